"""`game.view(history=)` takes the outcomes of chance from the caller, and never invents one."""

import pytest
from support.kuhn import Deal, Kuhn

import stridelab as sl


@pytest.fixture
def sale(house_hunt):
    return sl.game(str(house_hunt), ceiling=500)


def test_an_outcome_that_the_view_shows_is_asked_for(sale):
    with pytest.raises(sl.InputError, match=r"chance decides 'offer'"):
        sale.view(history=["reject"], chance={"offer": [120]})


def test_outcomes_are_taken_in_order(sale):
    assert sale.view(history=["reject"], chance={"offer": [120, 310.5]}).offer == 310.5


@pytest.mark.parametrize("offers", [[None, 310.5], [120, None]])
def test_a_draw_that_the_game_does_not_hide_cannot_be_left_out(sale, offers):
    with pytest.raises(sl.InputError, match=r"chance decides 'offer'"):
        sale.view(history=["reject"], chance={"offer": offers})


def test_a_trial_of_a_run_is_replayed_from_its_streams(sale):
    expected = sale.sample.offer(1, sl.Chance(3, 2))
    assert sale.view(history=["reject"], chance=sl.Chance(3, 2)).offer == expected


@pytest.mark.parametrize(
    ("chance", "fault"),
    [
        ({"offer": [1, 2]}, "more outcomes than this history draws"),
        ({"offer": ["high"]}, "an outcome of 'offer' looks like"),
        ([120], "must map each purpose"),
    ],
)
def test_a_record_that_does_not_fit_is_refused(sale, chance, fault):
    with pytest.raises(sl.InputError, match=fault):
        sale.view(chance=chance)


class DealtApart(Kuhn):
    def start(self, chance):
        return Deal(tuple(int(chance.stream(seat).integers(3)) for seat in self.seats))

    def hidden_from(self, seat):
        return frozenset(self.seats) - {seat}


def test_a_draw_that_is_hidden_from_the_seat_need_not_be_known():
    game = sl.Game(DealtApart, {})
    assert game.view(history=["bet"], chance={"second": 2}).cards == (2,)
    for lacking in ({}, {"second": None}):
        with pytest.raises(sl.InputError, match="chance decides 'second'"):
            game.view(history=["bet"], chance=lacking)
    with pytest.raises(sl.InputError, match="raise is not legal"):
        game.view(history=["raise"], chance={"first": 1})


def test_a_showdown_needs_every_card():
    with pytest.raises(sl.InputError, match="chance decides 'second'"):
        sl.Game(DealtApart, {}).view("first", ["bet", "bet"], chance={"first": 2})


def test_none_stands_for_a_draw_in_a_hidden_part_of_the_state():
    class DealtInTurn(Kuhn):
        def start(self, chance):
            return Deal(tuple(int(chance.stream("card", n).integers(3)) for n in range(2)))

    game = sl.Game(DealtInTurn, {})
    assert game.view(history=["bet"], chance={"card": [None, 2]}).cards == (2,)
    with pytest.raises(sl.InputError, match="chance decides 'card'"):
        game.view(chance={"card": [1]})


def test_a_rare_event_is_not_assumed_away():
    class RareJoker(Kuhn):
        def start(self, chance):
            return Deal((9 if chance.stream("joker").random() < 1e-6 else 1, 2))

    with pytest.raises(sl.InputError, match="chance decides 'joker'"):
        sl.Game(RareJoker, {}).view()
