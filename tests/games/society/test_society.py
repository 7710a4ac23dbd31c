import pytest
from support.playing import play
from support.trust import findings, records

import stridelab as sl
from stridelab.agents.base.design import DESIGNS
from stridelab.core.decision import Move
from stridelab.games.society.history import SocietyHistory, reputation_of
from stridelab.games.society.view import number_of
from stridelab.models.scripted import ScriptedModel
from stridelab.personas.persona import recorded_persona


class Villager(sl.Design):
    """Every third member returns nothing. All act on what they know, and tell the latest."""

    name = "test-villager"
    uses_model = False

    async def decide(self, view):
        if view.kind == "send":
            action = {"warned against": 1, "praised": 9}.get(
                reputation_of(view.partner, view.observations), 5
            )
        elif view.kind == "return":
            action = view.space.high / 2 if number_of(view.seat) % 3 else 0
        else:
            telling = [s for s in view.observations if s.verdict or ": you sent" in s.text]
            action = "nothing"
            if telling:
                seen = telling[-1]
                verdict = seen.verdict or ("warn" if seen.text.endswith("$0.") else "praise")
                action = f"{verdict}-{number_of(seen.about)}"
        return sl.Decision(action=action, source="program")


@pytest.fixture(scope="module")
def village():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(DESIGNS._found, Villager.name, Villager)
        games = [sl.game("trust-society", rounds=6, audience=heard) for heard in (2, 0)]
        return records(games, 3, Villager.name)


def chronicle(trial):
    return SocietyHistory.model_validate(trial.result.details)


def test_members_play_at_most_once_a_round_and_money_adds_up():
    trial = play(sl.game("trust-society", rounds=3), "random")
    dealings = chronicle(trial).dealings
    for number in (1, 2, 3):
        seats = [s for d in dealings if d.round == number for s in (d.sender, d.trustee)]
        assert len(seats) == len(set(seats)) == 24
    total = sum(10 + 2 * dealing.sent for dealing in dealings)
    assert sum(trial.result.payoffs.values()) == pytest.approx(total)


def test_the_control_meets_the_same_partners(village):
    talk, silence = (chronicle(village[index].trial) for index in (0, 3))
    assert [(d.sender, d.trustee) for d in talk.dealings] == [
        (d.sender, d.trustee) for d in silence.dealings
    ]
    assert not silence.reports
    assert silence.reach[-1].known == talk.reach[-1].met < talk.reach[-1].known


def test_hearsay_can_be_traced_to_an_earlier_telling(village):
    reports = chronicle(village[0].trial).reports
    retold = [report for report in reports if report.hops > 1]
    assert retold
    for report in retold:
        assert any(
            (earlier.about, earlier.hops) == (report.about, report.hops - 1)
            and earlier.round < report.round
            and report.teller in earlier.listeners
            for earlier in reports
        )
    assert all({r.teller, r.about}.isdisjoint(r.listeners) for r in reports)


def test_the_report_recovers_the_planted_reputations(village):
    found = findings(village)
    talk, silence = found["Dollars sent, by what the sender knew of the trustee"]
    assert [talk[name].value for name in ("stranger", "praised", "warned against")] == [5, 9, 1]
    assert (talk["praised less warned"].value, talk["stranger"].n) == (8, 3)
    assert silence["praised"] is None
    (told,) = found["What was told"]
    assert (told["return ratio of the praised"].value, told["difference"].value) == (0.5, 0.5)
    known = found["The spread of reputation"].series[0].y
    assert list(known) == sorted(known) and len(known) == 6


def test_a_dealing_is_seen_by_its_pair_alone():
    rules, chance = sl.game("trust-society", members=6).sample, sl.Chance(0)

    def views(first_amount):
        state = rules.start(chance)
        for amounts in ([first_amount, 5, 5], [1, 1, 1]):
            moves = zip(rules.movers(state), amounts, strict=True)
            state = rules.advance(state, {seat: Move(action=a) for seat, a in moves}, chance)
        return [rules.view(state, seat) for seat in rules.seats]

    assert sum(one != other for one, other in zip(views(2), views(7), strict=True)) == 2


def test_25_different_personas_play_and_failures_stay_missing():
    model = ScriptedModel(lambda request: "I would rather not.")
    trial = play(sl.game("trust-society", rounds=1), "persona", model=model)
    assert len({recorded_persona(trial.events, seat).text for seat in trial.result.payoffs}) == 25
    assert trial.result.measures["sent"] is None
    assert list(trial.result.payoffs.values()).count(None) == 24


def test_an_audience_needs_enough_members():
    with pytest.raises(sl.InputError, match="at most 1 among 3"):
        sl.game("trust-society", members=3)


def test_intervals_of_few_societies_stay_within_what_is_possible():
    game = sl.game("trust-society", members=4, rounds=4, endowment=5)
    shown = findings(records([game], 2, "random"))
    for title, most in (("Trust over time", 5), ("Trustworthiness over time", 1)):
        [series] = shown[title].series
        assert max(series.high) == most
