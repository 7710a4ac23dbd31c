"""Rules files give their values, take the Python that people write, and fail with a line."""

import re
from pathlib import Path

import pytest

import stridelab as sl
from stridelab.rules_files import enumeration, session
from stridelab.solvers.symmetric import SymmetricGame

ROOT = Path(__file__).parents[3]
CASES = ROOT / "tests/cases/rules"


def rules(body, signature="", top=""):
    """A file whose `play` starts on line 2, after one line of `top`."""
    return f"{top}\ndef play({signature}):\n" + "".join(f"    {line}\n" for line in body)


def first_value(text, **parameters):
    return next(iter(sl.solve(sl.game_from_rules(text, **parameters)).value.values()))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("kuhn", {"first": -1 / 18, "second": 1 / 18}),
        ("penalty", {"kicker": 87 / 110, "keeper": 23 / 110}),
        ("entry", {"incumbent": 7, "rival": 0}),
        ("drilling", {"owner": 33.1}),
        ("forest", {"owner": 26.244}),
    ],
)
def test_case_gives_its_value(name, values):
    solution = sl.solve(str(CASES / f"{name}.rules.py"))
    assert list(solution.value) == list(values)
    assert solution.value == pytest.approx(values)


def test_the_games_in_the_manual_are_worth_what_it_says():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/rules-files.md").read_text(), re.S)
    games = [block for block in blocks if "def play" in block]
    assert len(games) == 3
    for text in games:
        assert first_value(text) == pytest.approx(float(re.search(r"# Worth (.*)", text)[1]))


NATURAL = {
    "fractions": (
        rules(
            ["assert p * 3 == 1", 'return {"a": choose("a", [p, 2]) * chance({1: p, 4: 1 - p})}'],
            "p=Fraction(1, 3)",
            "from fractions import Fraction",
        ),
        6,
    ),
    "a repeated outcome": (rules(['return {"a": chance([0, 3, 3])}']), 2),
    "an impossible outcome": (rules(['return {"a": 1 / chance({0: 0.0, 2: 1.0})}']), 0.5),
    "built-in names reused": (
        rules(['return {"a": choose("a", list) * len}'], top="list, len, sum = [1, 2], 3, 4"),
        6,
    ),
    "a step's name reused": (rules(['return {"a": choose("a", [chance, 0])}'], "chance=0.3"), 0.3),
    "a parameter with a method name": (rules(['return {"a": score + name}'], "score=1, name=2"), 3),
    "nested steps": (rules(['return {"a": choose("a", range(chance([2, 4])))}']), 2),
    "options with a side effect": (
        rules(["deck = [1, 2, 3]", 'chance([deck.pop(), 9]); choose("a", [0, 1])',
               'return {"a": len(deck)}']),
        2,
    ),
    "a changed default, option and state": (
        rules(
            [
                'deck.remove(chance(deck)); state["round"] += 1',
                'hand = choose("a", [[1], [2, 3]]); hand.append(0); chance([0, 1])',
                'return again(state, {"a": len(hand) + sum(deck)}) if state["round"] < 3 else {}',
            ],
            'deck=[1, 2, 3], state={"round": 0}',
        ),
        14,
    ),
    "a generator": (
        rules(["def sizes(): yield 1; yield 5", 'return {"a": choose("a", sizes())}']),
        5,
    ),
    "a named tuple, and a numbered player": (
        rules(
            ["return again(state._replace(n=state.n + 1), {1: choose(1, [0, 1])}) "
             "if state.n < 2 else {}"],
            "state=S(0)",
            'from collections import namedtuple; S = namedtuple("S", "n")',
        ),
        2,
    ),
    "outcomes that turn out to be the same": (
        rules(['return {"a": chance({min(n + 1, 3): 0.5, n: 0.25, 7: 0.25})}'], "n=3"),
        4,
    ),
    "a dataclass and a NamedTuple": (
        "from dataclasses import dataclass, replace\nfrom typing import NamedTuple\n"
        "class Bid(NamedTuple):\n    price: int\n    units: int = 2\n"
        "@dataclass(frozen=True)\nclass S:\n    day: int = 0\n"
        + rules(
            ['bid = choose("a", [Bid(1), Bid(3)])', "if state.day == 2: return {}",
             'return again(replace(state, day=state.day + 1), {"a": bid.price * bid.units})'],
            "state=S()",
        ),
        12,
    ),
    "a fence among words": ("Here:\n```python" + rules(['return {"a": 1}']) + "```\nDone!", 1),
    "an indented copy": ('  def play():\n      return {"a": 1}', 1),
    "a script's ending, a mark and Windows lines": (
        "\ufeff" + (rules(['print("é"); return {"é": chance([1, 3])}'])
        + 'if __name__ == "__main__":\n    play()\n').replace("\n", "\r\n"),
        2,
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", NATURAL)
def test_natural_python_is_accepted(case):
    text, value = NATURAL[case]
    assert first_value(text) == pytest.approx(value)


def test_a_set_parameter_takes_the_shape_of_its_default():
    text = rules(['return {"a": {pair: 1}[1, 2] + odds[3]}'], "pair=(0, 0), odds={1: 0.5}")
    assert first_value(text, pair=[1, 2], odds={"3": 4}) == 5


FAULTY = [
    (['while chance([1, 0]): choose("a", [1, 2])'], "line 3: .*depth limit"),
    (["return play()"], "line 3: .*depth limit"),
    (["x = [0] * 10**10"], "line 3: .*limit of 512 MB"),
    (['choose("a", range(10**12))'], "line 3: .*limit of 100,000"),
    (['return {"a": sum(choose("a", range(10)) for _ in range(12))}'], "line 3: .*12 endings"),
    (['return again(f"{state}" * 9)'], "line 3: the state has grown past the limit"),
    (["c = chance([1, 2], seen_by=[])", 'return {"a": choose("a", range(c + 1))}'],
     r"line 4: the options differ .* \[0, 1, 2\] here and \[0, 1\]"),
    (["if state < 2: return again(state + 1)", "if chance([0, 1], seen_by=[]):",
      '    return {"a": choose("a", [1, 2])}', 'return {"a": choose("a", [1, 3])}'],
     "line 5: the options differ .* at line 6"),
    (["c = chance([1, 2], seen_by=[])", 'return {"a": choose("a", [1, 2], name=f"card {c}")}'],
     "line 4: the names of the choice differ"),
    (["chance({1: 0.5, 2: 0.6})"], "line 3: the probabilities add up to 1.1"),
    (["chance({1: -0.5, 2: 1.5})"], "line 3: the probability of 1 must be from 0 to 1"),
    (['choose("a", [])'], "line 3: a has no options"),
    (["chance([1, 2], weights=[1, 3])"], r"line 3: .*'weights'. Write chance\(\[outcome"),
    (["chance(0.3)"], "line 3: .*got 0.3. Write chance"),
    (['choose("a", "yes")'], "line 3: expected a list"),
    (['choose("a", [1, "1"])'], "line 3: .*look alike"),
    (['if choose("a", [0, 1]): return {"a": 1}'], "line 2: play can end without a result"),
    (['return choose("a", [0, 1])'], "line 3: play must return .* returned 0"),
    (['if choose("a", [0, 1]): return {"a": 1}', 'return {"a": float("nan")}'], "line 4: .*finite"),
    (['if choose("ann", [0, 1]): return {"anne": 1}', 'return {"ann": 0}'],
     "line 3: .*did you mean 'ann'"),
    (['choose("a", [0, 1]); choose("b", [0, 1])', 'return {"a": 1}'], "line 4: b makes a choice"),
    (['chance([0, 1], seen_by=["an"])', 'return {"ann": 1}'], "line 3: seen_by: unknown player"),
    (['return again(0, {"a": 1}, 1.5)'], "line 3: the discount must be from 0 to 1"),
    (["DECK.remove(chance(DECK))", 'return {"a": 1}'], "line 3: the rules are not deterministic"),
    (['x = choose("a", range(40)) + chance(range(9))', "if x == 47: DECK.append(0)",
      'return {"a": len(DECK)}'], "line 4: the rules are not deterministic"),
    (["import random"], "line 3: .*Draw with chance"),
    (["import numpy"], "line 3: ModuleNotFoundError.*The sandbox has math"),
    (['open("data.csv")'], "line 3: .*cannot use files"),
    (["del DECK[5:]", 'return {"a": 1 / chance([1, 0])}'], "line 4: ZeroDivisionError"),
    (["return {"], "line 3: SyntaxError"),
]  # fmt: skip


@pytest.mark.parametrize(("body", "message"), FAULTY)
def test_fault_is_named_with_its_line(body, message, monkeypatch):
    monkeypatch.setattr(enumeration, "SURVEY_AFTER_SECONDS", 0)
    with pytest.raises(sl.InputError, match=rf"^game\.rules\.py: (?!game).*{message}"):
        first_value(rules(body, "state=0", "DECK = [1, 2, 3]"))


def test_endless_rules_are_stopped(monkeypatch):
    monkeypatch.setattr(session, "MAX_SECONDS", 0.2)
    monkeypatch.setattr(enumeration, "MAX_STATES", 500)
    with pytest.raises(sl.InputError, match=r"line 4: .*limit of 0\.2 seconds"):
        first_value(rules(["x = 0", "while True: x += 1"]))
    with pytest.raises(sl.InputError, match="line 3: again leads to more states than the limit"):
        first_value(rules(['return again(state + 1, {"a": 1}, 0.9)'], "state=0"))


def test_estimating_the_size_changes_nothing(monkeypatch):
    text = rules(
        ['return again((state * 3 + chance(range(4))) % 50, {"a": state}, 0.5)'], "state=0"
    )
    stages = []
    for seconds in (0, 100):
        monkeypatch.setattr(enumeration, "SURVEY_AFTER_SECONDS", seconds)
        stages.append(sl.game_from_rules(f"{text}# {seconds}").sample.model.stages)
    assert stages[0] == stages[1]


def test_a_survey_ends_however_slow_the_plays_are(monkeypatch):
    monkeypatch.setattr(enumeration, "SURVEY_AFTER_SECONDS", 0)
    monkeypatch.setattr(enumeration, "MAX_SECONDS", 30)
    monkeypatch.setattr(enumeration, "_MAX_BATCH", 20)
    assert first_value(rules(['return {"a": choose("a", range(50))}'])) == 49


def test_a_fence_keeps_the_lines_of_the_text():
    with pytest.raises(sl.InputError, match="line 5: ZeroDivisionError"):
        first_value("Here:\n```python\n" + rules(['return {"a": 1 / 0}']) + "```")


@pytest.mark.parametrize(
    "words", [("solve", "misnamed.py"), ("run", "nim", "--agent", "mine.rules.py")]
)
def test_rules_never_run_as_a_plug_in(cli, words):
    Path(words[-1]).write_text(rules(['return {"a": 1}'], top='open("ran", "w")'))
    refused = cli(*words)
    assert (refused.status, "NAME.rules.py" in refused.err) == (2, True)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("setting", "message"),
    [("bett=2", "did you mean 'bet'"), ("bet=high", "bet: should be a number")],
)
def test_a_bad_parameter_is_refused(cli, setting, message):
    refused = cli("solve", CASES / "kuhn.rules.py", "--set", setting)
    assert (refused.status, message in refused.err) == (2, True)


VOLUNTEER = rules(
    [
        "helps = [choose(p, [False, True], seen_by=[]) for p in range(players)]",
        "return {p: any(helps) - 0.2 * helps[p] for p in range(players)}",
    ],
    "players=30",
)


def test_many_like_players_need_no_tree():
    game = sl.game_from_rules(VOLUNTEER)
    assert isinstance(game.sample.model, SymmetricGame)
    # Each is indifferent when the other 29 all stay out with probability 0.2.
    assert sl.solve(game).strategy["7"]["start"]["False"] == pytest.approx(0.2 ** (1 / 29))


def test_a_draw_after_many_like_choices_is_averaged():
    body = [
        'bids = [choose(p, range(1, 7), name=f"bid of {p}", seen_by=[p]) for p in range(8)]',
        "reveal(sum(bids))",
        "winner = chance({p: bid / sum(bids) for p, bid in enumerate(bids)})",
        "return {p: 256 * (p == winner) / 7 - bids[p] for p in range(8)}",
    ]
    game = sl.game_from_rules(rules(body))
    assert isinstance(game.sample.model, SymmetricGame)
    # In Tullock's contest, each of n players spends (n - 1) / n^2 of the prize.
    solution = sl.solve(game)
    assert solution.strategy["0"]["start"] == {"4": 1}
    assert solution.value["7"] == pytest.approx(32 / 7 - 4)


def test_a_tie_that_is_broken_by_position_is_not_taken_for_symmetry():
    body = [
        "bids = [choose(p, range(14), seen_by=[]) for p in range(3)]",
        "return {p: p == bids.index(max(bids)) for p in range(3)}",
    ]
    assert not isinstance(sl.game_from_rules(rules(body)).sample.model, SymmetricGame)


def test_a_count_that_never_stops_is_refused_before_the_limit_of_states(monkeypatch):
    monkeypatch.setattr(enumeration, "MAX_ROUNDS", 50)
    with pytest.raises(sl.InputError, match=r"line 3: .*limit of 50 in a row"):
        first_value(rules(['return again(state + 2, {"a": 1}, 0.9)'], "state=0"))
    wide = rules(['return again(chance(range(99)), {"a": 1}, 0.5)'], "state=0")
    assert first_value(wide) == pytest.approx(2)


@pytest.mark.parametrize(
    ("start", "grown", "last"),
    [
        ("frozenset()", "state | {n}", "{0, 1, 2}"),
        ("set()", "{n} | state", "{0, 1, 2}"),
        ("{}", "{**state, n: 0}", "{0: 0, 1: 0, 2: 0}"),
        ("[]", "sorted({n, *state})", "(0, 1, 2)"),
    ],
)
def test_a_state_is_one_however_it_was_put_together(start, grown, last):
    body = ['n = choose("a", range(3))', f'return again({grown}, {{"a": len(state)}}, 0.5)']
    game = sl.game_from_rules(rules(body, f"state={start}"))
    assert len(game.sample.model.stages) == 8
    assert game.sample.model.stages[-1] == last
    assert sl.solve(game).value["a"] == pytest.approx(1 / 2 + 2 / 4 + 3 / 4)


def test_an_error_in_a_late_play_names_its_line():
    body = ['x = choose("a", range(500))', "y = 1 / (x - 377)", 'return {"a": y}']
    with pytest.raises(sl.InputError, match="line 4: ZeroDivisionError"):
        first_value(rules(body))
