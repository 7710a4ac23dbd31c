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


def test_an_outcome_that_no_longer_matters_may_be_left_out(sale):
    assert sale.view(history=["reject"], chance={"offer": [None, 310.5]}).offer == 310.5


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


def test_a_rivals_card_need_not_be_known():
    class DealtApart(Kuhn):
        def start(self, chance):
            return Deal(tuple(int(chance.stream(seat).integers(3)) for seat in self.seats))

    game = sl.Game(DealtApart, {})
    assert game.view(history=["bet"], chance={"second": 2}).cards == (2,)
    with pytest.raises(sl.InputError, match="chance decides 'second'"):
        game.view(history=["bet"])
    with pytest.raises(sl.InputError, match="raise is not legal"):
        game.view(history=["raise"])


def test_a_rare_event_is_not_assumed_away():
    class RareJoker(Kuhn):
        def start(self, chance):
            return Deal((9 if chance.stream("joker").random() < 1e-6 else 1, 2))

    with pytest.raises(sl.InputError, match="chance decides 'joker'"):
        sl.Game(RareJoker, {}).view()
