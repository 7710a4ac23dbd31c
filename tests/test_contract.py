"""Every game keeps the contract, and the contract suite catches games that do not."""

import asyncio
import json
import random
from typing import Annotated

import pytest
from support.gbnf import accepts
from support.kuhn import Deal, Kuhn

import stridelab as sl
from stridelab.agents.base.replies import read_value
from stridelab.agents.prompting.chain_of_thought import facts_of
from stridelab.contract import check_game
from stridelab.core.game import Game
from stridelab.games import GAMES
from stridelab.reasoning.demonstration import example_traces, example_view
from stridelab.reasoning.grammar import thought_grammar
from stridelab.reasoning.sandbox import Sandbox
from stridelab.reasoning.thoughts import fenced

BUILT_IN = {n: r for n, r in GAMES.all().items() if r.__module__.startswith("stridelab.games")}
OWNERS = {toolkit: rules for rules in BUILT_IN.values() for toolkit in rules.toolkits}
TOOLKITS = [
    pytest.param(rules, toolkit, id=f"{rules.name}-{toolkit.view_type.__name__}")
    for toolkit, rules in OWNERS.items()
]
SMALLER = {"mdp-unknown": {"episodes": 3}}


@pytest.mark.parametrize("name", BUILT_IN)
def test_game_keeps_the_contract(name):
    sl.check(sl.game(name, **SMALLER.get(name, {})), trials=2)


def test_the_checks_run_inside_an_event_loop():
    async def in_a_notebook():
        return check_game(sl.game("bargaining"), trials=1)

    reference = asyncio.run(in_a_notebook())[-1]
    assert "reference algorithm" in reference.promise
    assert (reference.verdict, reference.detail) == ("kept", "")


def test_no_trials_cannot_pass_for_a_kept_contract():
    with pytest.raises(sl.InputError, match="at least 1"):
        sl.check("bargaining", trials=0)


@pytest.mark.parametrize("name", BUILT_IN)
def test_view_round_trips_through_the_public_reader(name):
    instance = sl.game(name).instance(seed=3)
    state = instance.start(sl.Chance(3))
    for seat in instance.seats:
        text = instance.view(state, seat).model_dump_json()
        assert sl.read_view(text).model_dump_json() == text


@pytest.mark.parametrize(("rules", "toolkit"), TOOLKITS)
def test_grammar_allows_the_reference_algorithm(rules, toolkit):
    view = example_view(rules, toolkit.examples[0], 0)
    grammar = thought_grammar(toolkit, toolkit.memory(view).ranges())
    assert accepts(grammar, fenced(toolkit.algorithm))


@pytest.mark.parametrize(("rules", "toolkit"), [t for t in TOOLKITS if t.values[1].worked_code])
def test_worked_code_agrees_with_the_reference_algorithm(rules, toolkit):
    view = example_view(rules, toolkit.examples[0], 0)
    run = Sandbox(max_seconds=10).run(toolkit.worked_code, {"facts": facts_of(view)}, {}, 1000)
    expected = view.space.check(example_traces(toolkit, rules)[0].answer)
    found = read_value(run.printed.splitlines()[-1], view.space)
    if str(expected).startswith("{"):
        found, expected = json.loads(found), json.loads(expected)
    assert found == (expected if isinstance(expected, str) else pytest.approx(expected, rel=1e-6))


class GuessView(sl.View):
    general_rules = "Guess the coin."
    hint: float = 0

    def describe_instance(self):
        return "A coin lies hidden."

    def describe_situation(self):
        return ""

    def question(self):
        return "Heads or tails?"


class Guess(sl.Rules):
    name = "guess"
    view_types = (GuessView,)
    secret: Annotated[float, sl.Drawn("0 to 1")]
    seats = property(lambda self: ("player",))

    @classmethod
    def draw(cls, given, chance):
        return {"secret": chance.stream("secret").random()}

    def hidden_from(self, seat):
        return frozenset({"secret"})

    def hint(self):
        return 0

    def start(self, chance):
        return None

    def movers(self, state):
        return () if state else self.seats

    def view(self, state, seat):
        space = sl.Nothing() if state else sl.OneOf(options=("heads", "tails"))
        return GuessView(
            game="guess", seat=seat, kind="guess", step=0, space=space, hint=self.hint()
        )

    def advance(self, state, moves, chance):
        return moves["player"].action

    def default_action(self, state, seat):
        return "heads"

    def result(self, state):
        return sl.Result(payoffs={"player": float((self.secret < 0.5) == (state == "heads"))})


class Leaky(Guess):
    def hint(self):
        return self.secret


class Unseeded(Guess):
    def result(self, state):
        return sl.Result(payoffs={"player": random.random()})


class IllegalDefault(Guess):
    def default_action(self, state, seat):
        return "edge"


class NegativeRegret(Guess):
    def score(self, state, seat, action):
        return sl.Score(regret=-1.0, optimal=False)


class Crashing(Guess):
    def score(self, state, seat, action):
        return 1 / 0


class BareScore(Guess):
    def score(self, state, seat, action):
        return 0.5


class Deaf(Guess):
    def advance(self, state, moves, chance):
        return "heads" if moves["player"] == "heads" else "tails"


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (Guess, None),
        (Leaky, "can tell two hidden values apart"),
        (Unseeded, "took another course"),
        (IllegalDefault, "edge is not legal"),
        (NegativeRegret, "regret of -1"),
        (BareScore, "BareScore.score must give a Score, not 0.5"),
        (Deaf, "advance ignores the action"),
        (Crashing, "ZeroDivisionError"),
    ],
)
def test_planted_breach_is_found(rules, expected):
    broken = [f.detail for f in check_game(Game(rules, {})) if f.verdict == "broken"]
    assert len(broken) == (expected is not None)
    assert all(expected in detail for detail in broken)


class DealtApart(Kuhn):
    def start(self, chance):
        return Deal(tuple(int(chance.stream(seat).integers(3)) for seat in self.seats))

    def hidden_from(self, seat):
        return frozenset(self.seats) - {seat}


def leak_finding(rules, **parameters):
    findings = check_game(Game(rules, parameters))
    return next(finding for finding in findings if "hidden" in finding.promise)


@pytest.mark.parametrize("rules", [Kuhn, DealtApart])
def test_a_secret_in_the_state_is_checked(rules):
    assert leak_finding(rules).verdict == "kept"
    assert "can tell two hidden values apart" in leak_finding(rules, shows_both=True).detail


def test_a_secret_that_names_nothing_is_a_breach():
    class Misspelt(Kuhn):
        def hidden_from(self, seat):
            return frozenset({"crads"})

    assert "'crads', which is no parameter" in leak_finding(Misspelt).detail


def test_undeclared_draws_are_said_to_count_as_public():
    class Silent(Kuhn):
        def hidden_from(self, seat):
            return frozenset()

    assert "draws for deal count as public" in leak_finding(Silent, shows_both=True).detail


def test_a_new_game_is_checked_by_its_name_on_any_seed(cli):
    assert cli("new", "lemonade").status == 0
    checked = cli("check", "lemonade", "--seed", 5, "-n", 1)
    assert (checked.status, checked.out.count("pass")) == (0, 7)
