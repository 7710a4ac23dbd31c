"""ExtensiveGame games in play: views, regret, mixed answers, operations and the fronts."""

import json
import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from support.serving import Served, play_form

import stridelab as sl
from stridelab.agents.base.replies import read_action
from stridelab.core.decision import Move
from stridelab.core.stepper import Stepper
from stridelab.games.extensive import play
from stridelab.games.extensive.references import EXAMPLES, starter_text
from stridelab.models.scripted import ScriptedModel
from stridelab.reasoning.workspace import Workspace
from stridelab.runs.scoring import Scorer

CASES = Path(__file__).parents[2] / "cases/rules"
KUHN = str(CASES / "kuhn.rules.py")

SECRETIVE = '''"""Guess the code. A hit pays {prize}."""
# A comment for the author alone.
def play(prize=31, fee=4177):
    code = chance([7001, 7002], name="code", seen_by=["setter"])
    for _ in range(code - 7000):
        choose("setter", ["whistle", "hum"], seen_by=[])
    hit = choose("guesser", ["odd", "even"]) == ("odd" if code % 2 else "even")
    return {"guesser": prize * hit - fee, "setter": -prize * hit}
'''


def prompt_of(agent, view):
    model = ScriptedModel(lambda request: "")
    with pytest.raises(sl.DecisionError):
        sl.agent(agent, model=model, retries=0).decide(view)
    return "\n".join(message.text for message in model.requests[0].messages)


@pytest.mark.parametrize("agent", ["direct", "cot-code", "few-shot-cot-code", "stride", "react"])
def test_a_prompt_has_the_docstring_and_nothing_unseen(agent):
    game = sl.game_from_rules(SECRETIVE, prize=32)
    view = game.view("guesser", ["hum"], chance={"code": 7001})
    assert view == game.view("guesser", ["whistle", "hum"], chance={"code": 7002})
    prompt = prompt_of(agent, view)
    assert "Guess the code. A hit pays 32." in prompt
    assert not any(word in prompt for word in ("700", "4177", "author", "whistle", "opponents"))


def test_views_differ_exactly_where_a_poker_player_knows_something_different():
    instance, views = sl.game("kuhn-poker").sample, defaultdict(set)
    for trial in range(150):
        stepper, bets = Stepper(instance, sl.Chance(0, trial)), ()
        rng = np.random.default_rng(trial)
        tree = instance.model
        deal = tree.parent[stepper.state.node], stepper.state.node
        cards = [tree.draws[tree.draw_at[tree.parent[n]]].outcomes[tree.branch[n]] for n in deal]
        while stepper.movers:
            (seat,) = stepper.movers
            view = stepper.view(seat)
            views[cards[len(bets) % 2], bets].add(view.model_dump_json())
            bets += (view.space.sample(rng),)
            stepper.play({seat: Move(action=bets[-1])})
    assert [len(alike) for alike in views.values()] == [1] * 12
    assert len(set.union(*views.values())) == 12


@pytest.mark.parametrize("name", ["kuhn-poker", "signalling", "bayesian-persuasion"])
def test_no_view_tells_apart_two_places_in_one_information_set(name):
    instance, views, places = sl.game(name).sample, defaultdict(set), set()
    for trial in range(40):
        stepper, rng = Stepper(instance, sl.Chance(0, trial)), np.random.default_rng(trial)
        while stepper.movers:
            view = stepper.view(stepper.movers[0])
            views[view.information_set].add(view.model_dump_json())
            places.add(stepper.state.node)
            stepper.play({view.seat: Move(action=view.space.sample(rng))})
    assert sum(map(len, views.values())) == len(views) < len(places)


def test_the_contract_suite_would_catch_a_leak(monkeypatch):
    from stridelab.contract import check_game
    from stridelab.games.extensive.rules import ExtensiveGame

    def verdict():
        return next(f.verdict for f in check_game(sl.game(KUHN), 1) if "hidden" in f.promise)

    assert verdict() == "kept"
    honest = ExtensiveGame._view
    monkeypatch.setattr(
        ExtensiveGame,
        "_view",
        lambda self, state, seat: honest(self, state, seat).model_copy(
            update={"earlier": state.seen[1]}
        ),
    )
    assert verdict() == "broken"


def test_a_record_must_hold_what_the_seat_saw_and_no_more_than_happened():
    game = sl.game(KUHN)
    view = game.view("second", ["bet"], chance={"second's card": 3})
    assert view.seen == ("second's card: 3", "first chose bet")
    assert sl.agent("reference").decide(sl.read_view(view.model_dump_json())).action == "call"
    for history, chance, message in [
        (["bet"], {}, "leaves out something that second saw"),
        (["raise"], {}, r"history\[0\]: raise is not legal"),
        (["bet", "fold", "bet"], {}, "already over"),
        ([], {"first's card": 2, "second's card": 2}, "second's card: 2 is not legal"),
        ([], {"card": 2}, "unknown draw"),
    ]:
        with pytest.raises(sl.InputError, match=message):
            game.view("second", history, chance=chance)
    assert sl.game("inventory").view(state=2).space.options == (0, 1)


@pytest.mark.parametrize(("seat", "value"), [("first", 1 / 2), ("second", 5 / 12)])
def test_against_random_play_the_benchmark_is_the_best_response(seat, value):
    seats = {role: sl.agent("random").seat for role in ("first", "second")}
    yardstick = Scorer(sl.game(KUHN).sample, seats).yardstick(seat)
    random_play = 1 / 8 if seat == "first" else -1 / 8
    assert yardstick.basis == "best-response"
    assert yardstick.random_loss() == pytest.approx(value - random_play)


@pytest.mark.parametrize(
    "game", [KUHN, "signalling", "chicken", "public-goods", str(EXAMPLES / "patrol.rules.py")]
)
def test_the_reference_cannot_be_exploited(game):
    losses = sl.exploitability(game, sl.agent("reference"))
    assert losses == pytest.approx(dict.fromkeys(sl.game(game).seats, 0), abs=1e-8)


def test_random_play_is_measured_exactly():
    losses = sl.exploitability(KUHN, sl.agent("random"))
    assert losses == pytest.approx({"first": 5 / 12 - 1 / 18, "second": 1 / 2 + 1 / 18})


def test_a_predictable_player_has_no_regret_but_is_exploitable(tmp_path, cli):
    model = ScriptedModel(lambda request: "Answer: rock")
    run = sl.run("rock-paper-scissors", agent="direct", model=model, trials=3, out=tmp_path / "run")
    assert run.decisions()["optimal"].all()
    assert cli("report", tmp_path / "run").status == 0
    assert "Exploitability" in (tmp_path / "run/report.html").read_text()
    asked = cli("exploitability", "rock-paper-scissors", "--agent=greedy", "--json")
    assert json.loads(asked.out) == {"exploitability": {"first": 1, "second": 1}}
    uneven = ScriptedModel(lambda request: "Answer: rock: 50%, paper: 25%, scissors: 25%")
    agent = sl.agent("direct", model=uneven)
    assert sl.exploitability("rock-paper-scissors", agent, seat="first") == {"first": 0.25}


def test_probabilities_are_drawn_from_by_the_trial_and_scored_as_a_whole(tmp_path, cli):
    def played(folder):
        model = ScriptedModel(lambda request: 'Answer: {"cooperate": 0.25, "defect": 0.75}')
        run = sl.run("prisoners-dilemma", agent="direct", model=model, trials=40, out=folder)
        return run.decisions()

    decisions = played(tmp_path / "a")
    assert 10 <= (decisions["action"] == "cooperate").sum() <= 30
    assert set(decisions["regret"]) == {0.25}
    assert list(played(tmp_path / "b")["action"]) == list(decisions["action"])
    assert cli("rescore", tmp_path / "a").status == 0
    assert set(sl.open_run(tmp_path / "a").decisions()["regret"]) == {0.25}


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("[0,2]", "(0, 2)"),
        ("**2, 0**", "(2, 0)"),
        ("0.50", "0.5"),
        ('{"(0, 2)": 1}', "(0, 2)"),
        ("(0,2): 1/4; 0.5: 3/4", '{"(0, 2)": 0.25, "0.5": 0.75}'),
        ('{"(0, 2)": 0.5, "0.5": 0.4}', "add up to 0.9"),
        ('{"(0, 2)": 1.5, "0.5": -0.5}', "from 0 to 1"),
        ('{"(0, 2)": 0.5, "(1, 1)": 0.5}', "is not legal"),
    ],
)
def test_lists_and_mixtures_are_read_or_sent_back(reply, expected):
    space = sl.OneOf(options=("(0, 2)", "(2, 0)", "0.5"), mixable=True)
    try:
        assert read_action(f"Answer: {reply}", space) == expected
    except sl.DecisionError as error:
        assert expected[0].isalpha() and expected in error.fault


@pytest.mark.parametrize("thinned_after", [1000, 2])
def test_an_infinite_horizon_ends_without_bias(monkeypatch, thinned_after):
    monkeypatch.setattr(play, "STAGES_BEFORE_THINNING", thinned_after)
    monkeypatch.setattr(play, "THINNED_SURVIVAL", 0.7)
    text = 'def play(state=0):\n    return again(0, {"a": 1}, 0.75)'
    instance = sl.game_from_rules(text).sample
    totals = [instance.start(sl.Chance(0, trial)).earned[0] for trial in range(1500)]
    assert np.mean(totals) == pytest.approx(4, abs=0.3)


def test_the_reference_does_not_wait_for_ever_where_that_ties(tmp_path):
    text = (
        "def play(state=0):\n"
        '    return again(0) if choose("a", ["wait", "collect"]) == "wait" else {"a": 5}'
    )
    run = sl.run(sl.game_from_rules(text), agent="reference", out=tmp_path)
    assert list(run.decisions()["action"]) == ["collect"]


def test_a_game_that_cannot_be_solved_is_scored_against_known_opponents_alone(tmp_path):
    text = (
        "def play(state=0):\n"
        '    a, b = [choose(p, [0, 1], seen_by=[]) for p in "ab"]\n'
        '    return again(0, {"a": 2 * b - a, "b": 2 * a - b}, 0.5)'
    )
    seats = {"a": "greedy", "b": sl.agent("direct", model=ScriptedModel(lambda _: "Answer: 1"))}
    decisions = sl.run(sl.game_from_rules(text), seats=seats, out=tmp_path).decisions()
    assert decisions.query("seat == 'a'")["regret"].isna().all()
    assert set(decisions.query("seat == 'b'")["regret"]) == {1}
    with pytest.raises(sl.InputError) as unsolved:
        sl.solve(sl.game_from_rules(text))
    with pytest.raises(sl.InputError, match="as it cannot be solved") as unplayed:
        sl.run(sl.game_from_rules(text), agent="reference", out=tmp_path / "reference")
    assert str(unplayed.value).endswith(str(unsolved.value).partition(": ")[2])


def think(view, program):
    return Workspace(sl.game("nim").rules.toolkit_for(view), view).think(program).thought


def test_operations_give_the_textbook_steps():
    view = sl.game(str(CASES / "drilling.rules.py")).view(
        history=["survey"], chance={"survey": "promising"}
    )
    beliefs = think(view, "update_beliefs()\nanswer(list(likely_histories().values()))").answer
    assert beliefs == pytest.approx([24 / 31, 7 / 31])
    steps = "update_beliefs()\nfor level in range(levels): back_up(level)\nanswer(option_values())"
    assert think(view, steps).answer == pytest.approx({"drill": 270 * 24 / 31 - 80, "leave": -10})
    for seat, history in [("first", []), ("second", [None])]:
        dilemma = sl.game("prisoners-dilemma").view(seat, history)
        assert think(dilemma, "answer(dominated())").answer == {"cooperate": "defect"}
    assert think(sl.game("stag-hunt").view(), "answer(dominated())").answer == {}


@pytest.mark.parametrize(
    "shortcut",
    [
        "best_responses()",
        "back_up(level=levels - 1)",
        "indifference(among=options)",
        "expect_equilibrium()\nindifference(among=options)",
    ],
)
def test_no_operation_skips_the_work(shortcut):
    view = sl.game(KUHN).view(chance={"first's card": 1})
    assert "first" in think(view, shortcut).error


def test_a_run_keeps_the_text_and_needs_no_file(cli):
    shutil.copy(KUHN, "mine.rules.py")
    flags = ["--agent=copy-demonstration", "--set=bet=2", "--out=run", "--json"]
    first = cli("run", "mine.rules.py", "-n", 3, *flags)
    assert (
        "The parameter bet is 2."
        in sl.game("mine.rules.py", bet=2).view(chance={"first's card": 1}).rules
    )
    Path("mine.rules.py").unlink()
    again = cli("run", "run/run.sqlite", "--out=again", "--json")
    assert json.loads(again.out)["cells"] == json.loads(first.out)["cells"]
    assert cli("resume", "run").status == 0


def test_new_writes_a_file_that_keeps_the_contract(cli):
    assert cli("new", "--rules", "lamp").status == 0
    assert cli("check", "lamp.rules.py", "-n", 1).status == 0
    assert "The probability that the lamp is old." in cli("games", "lamp.rules.py").out


def test_the_web_app_solves_and_plays_a_text_but_reads_no_path(tmp_path):
    text = (CASES / "entry.rules.py").read_text()
    with Served(tmp_path) as served:
        assert "def play(" in served.host.get("/solve?game=rules-file").text
        form = {"game": "rules-file", "set.rules": starter_text()}
        upload = {"file.rules": ("entry.py", text.encode())}
        assert "seller" in served.submit("/solve", form)["html"]
        assert "incumbent" in served.submit("/solve", form, files=upload)["html"]
        assert "not a file's path" in served.refused("/solve", {**form, "set.rules": KUHN})
        seats = {"incumbent": "human", "rival": "reference"}
        (player,) = served.open_session("rules-file", seats, play_form({}, rules=text))
        player.move("build")
        assert "rival chose stay out" in player.sees("The game is over")


def test_the_web_app_says_why_two_people_have_no_score(tmp_path):
    with Served(tmp_path) as served:
        seats = {"first": "human", "second": "human"}
        players = served.open_session("battle-of-the-sexes", seats, play_form({}))
        for player in players:
            player.move("football")
        page = players[0].sees("The game is over")
    assert "a single equilibrium payoff" in page and "Your score" not in page
