"""The planning game and its planner. Scripted replies test plumbing alone."""

import re
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support.files import FILES
from support.gbnf import accepts
from support.playing import play

import stridelab as sl
from stridelab.agents.tool_using.planner import problem_grammar
from stridelab.games.planning import blocks, pddl
from stridelab.games.planning.solver import cheapest_plan
from stridelab.models.scripted import ScriptedModel

EXAMPLES = Path(__file__).parents[3] / "examples/planning"
DOMAIN = (EXAMPLES / "delivery-domain.pddl").read_text()
PROBLEM = (EXAMPLES / "delivery-problem.pddl").read_text()
SUSSMAN = blocks.problem_text([["a", "c"], ["b"]], [["c", "b", "a"]])
"""The Sussman anomaly, which takes three moves of a block and so six steps."""
BEST = "(unstack c a) (put-down c) (pick-up b) (stack b c) (pick-up a) (stack a b)"


def fewest_steps(problem):
    """Breadth-first search over which block is on which, with no PDDL semantics."""
    start, goal = (dict(re.findall(r"\(on (\w+) (\w+)\)", part)) for part in problem.split(":goal"))
    names = set(re.findall(r"b\d+", problem))
    queue, seen = deque([(start, 0)]), set()
    while True:
        under, steps = queue.popleft()
        if goal.items() <= under.items():
            return steps
        clear = names - set(under.values())
        for block in clear:
            for target in [None, *(clear - {block})]:
                moved = {**under, block: target}
                if (key := frozenset(moved.items())) not in seen:
                    seen.add(key)
                    queue.append((moved, steps + 2))


def test_optimal_costs_match_a_breadth_first_search(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    problems = [blocks.draw_problem(n, np.random.default_rng(n)) for n in (2, 4, 5, 6)]
    with ThreadPoolExecutor(4) as pool:
        plans = list(pool.map(lambda problem: cheapest_plan(blocks.DOMAIN, problem), problems))
    assert [plan.cost for plan in plans] == [fewest_steps(problem) for problem in problems]
    assert not list(tmp_path.iterdir())


def test_arrangements_are_drawn_uniformly():
    rng = np.random.default_rng(0)
    drawn = Counter(frozenset(map(tuple, blocks.draw_towers(3, rng))) for _ in range(3900))
    assert len(drawn) == 13
    assert all(240 < count < 360 for count in drawn.values())


@pytest.mark.parametrize(
    ("plan", "regret", "told"),
    [
        (BEST, 0, "cost of 6. First lift c off a, then put c down on the table"),
        ("1. UNSTACK(c, a); 2. put-down(c), then " + BEST[27:], 0, "cost of 6"),
        (f"(pick-up b) (put-down b) {BEST}", 2, "cost of 8"),
        ("(pick-up a)", 94, "step 1, (pick-up a): its precondition does not hold"),
        (BEST[:26], 94, "ends short of the goal"),
        ("(unstack c)", 94, "unstack takes 2 objects"),
        ("(pickup b)", 94, "did you mean 'pick-up'"),
        ("(pick-up z)", 94, "unknown object 'z'"),
        (f"never {BEST}", 94, "is not a step"),
    ],
)
def test_plans_are_carried_out_and_priced(plan, regret, told):
    model = ScriptedModel([f"Answer: {plan}"])
    trial = play(sl.game("planning", problem=SUSSMAN), "direct", model=model)
    assert trial.decisions[0].score.regret == regret
    assert trial.result.payoffs == {"planner": 94 - regret}
    assert told in trial.result.details["outcome"]


def test_the_view_holds_the_problem_in_words_alone():
    view = sl.game("planning", problem=SUSSMAN).view()
    assert "c is on a; a is on the table" in view.description
    assert "(on c a)" not in view.model_dump_json()
    assert accepts(f"root ::= {view.space.grammar}", BEST)


def test_users_pddl_with_action_costs(cli):
    solved = cli("solve", "planning", "--instance", EXAMPLES / "delivery.yaml", "--json").json
    assert (solved["cost"], solved["steps_in_words"][1]) == (13, "drive from ely to bath")
    direct = "(load books ely) (drive ely york) (unload books york)"
    assert pddl.judge(DOMAIN, PROBLEM, direct).cost == 22


def test_conditional_effects_and_shared_names():
    domain = """(define (domain lamps) (:requirements :adl) (:predicates (lit ?l) (wire ?l))
      (:action wire :parameters (?l) :precondition (not (wire ?l)) :effect (wire ?l))
      (:action flip :parameters () :effect (forall (?l) (when (wire ?l) (lit ?l)))))"""
    problem = """(define (problem p) (:domain lamps) (:objects a b) (:init (wire a))
      (:goal (forall (?l) (lit ?l))))"""
    game = sl.game("planning", domain=domain, problem=problem)
    assert sl.solve(game).plan == ("(wire b)", "(flip)")
    assert "lit(" in game.view().description


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"domain": DOMAIN}, "problem is missing"),
        ({"domain": DOMAIN[:-5], "problem": PROBLEM}, "domain: .* more opening brackets"),
        ({"domain": PROBLEM, "problem": DOMAIN}, "domain: not valid PDDL"),
        ({"problem": SUSSMAN.replace("(clear b)", "(free b)")}, "problem: .*free.*line"),
        ({"problem": "(" * 50 + ")" * 50}, "nested deeper"),
        ({"problem": SUSSMAN.replace("(on b c)", "(on b a)")}, "no plan reaches its goal"),
        ({"problem": blocks.problem_text([["a", "b"]], [["a", "b"]])}, "already holds"),
        ({"problem": SUSSMAN, "example": SUSSMAN}, "give the translation away"),
        ({"phrases": {"on": "{1} is stacked"}}, r"exactly these slots: \{1\}, \{2\}"),
        (
            {"domain": DOMAIN.replace("(total-cost) 1", "(distance ?t ?t) 1"), "problem": PROBLEM},
            "only classical planning",
        ),
    ],
)
def test_bad_problems_are_refused_before_any_request(parameters, message):
    with pytest.raises(sl.InputError, match=message):
        play(sl.game("planning", **parameters), "planner", model=ScriptedModel([]))


def translated(*replies):
    model = ScriptedModel(replies)
    return play(sl.game("planning", problem=SUSSMAN), "planner", model=model), model


def test_planner_translates_solves_and_tells():
    unsolvable = SUSSMAN.replace(" (hand-empty)", "")
    fenced = f"Here:\n```pddl\n{SUSSMAN}\n```\n(That is all.)"
    trial, model = translated(SUSSMAN[:-1], unsolvable, fenced, "Free a, then build.")
    assert "leaves 1 brackets open" in model.requests[1].messages[-1].text
    assert "no plan reaches its goal" in model.requests[2].messages[-1].text
    assert BEST in model.requests[3].messages[-1].text
    (decision,) = trial.decisions
    assert (decision.score.optimal, decision.reasoning) == (True, "Free a, then build.")


def test_a_wrong_translation_is_judged_on_the_true_problem():
    trial, _ = translated(SUSSMAN.replace(" (on a b)", ""), "Done.")
    assert trial.decisions[0].outcome == "ok"
    assert trial.result.measures["valid_plan"] is False


def test_grammar_allows_true_translations():
    assert accepts(problem_grammar(pddl.signature(blocks.DOMAIN)), SUSSMAN)
    plain = " ".join(PROBLEM.partition("\n")[2].split())
    plain = plain.replace("(:goal (waiting books york))", "(:goal (and (waiting books york)))")
    assert accepts(problem_grammar(pddl.signature(DOMAIN)), plain)


def test_a_domain_with_either_types_is_solved_from_its_files(cli):
    flags = [f"--set={part}={FILES / f'f5-{part}.pddl'}" for part in ("domain", "problem")]
    assert len(cli("solve", "planning", *flags, "--json").json["plan"]) == 5


def test_either_types_admit_those_types_and_no_others():
    domain, problem = ((FILES / f"f5-{part}.pddl").read_text() for part in ("domain", "problem"))
    everything = "(forall (?x - (either letter parcel)) (lies ?x study))"
    quantified = problem.replace("(and (lies note study) (lies box study))", everything)
    assert sl.solve(sl.game("planning", domain=domain, problem=quantified)).cost == 5
    with pytest.raises(sl.InputError, match="no plan reaches its goal"):
        narrow = domain.replace("(?x - (either letter parcel) ?r", "(?x - (either letter room) ?r")
        sl.solve(sl.game("planning", domain=narrow, problem=problem))
