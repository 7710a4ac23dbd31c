"""The tasks of stridebench-1: exact, proof against copying, and never changed."""

import pytest
from support.gbnf import accepts

import stridelab as sl
from stridelab.agents.operations.adapting import check_adapted
from stridelab.core.stepper import first_view
from stridelab.games.stridebench.families import FAMILIES
from stridelab.reasoning.demonstration import demonstrate, describe_problem, trace
from stridelab.reasoning.grammar import thought_grammar
from stridelab.reasoning.thoughts import fenced
from stridelab.suite.planning import FULL, QUICK, RUNGS
from stridelab.values import digest

SIZES = ("small", "medium", "large")
TASKS = [(name, task) for name, family in FAMILIES.items() for task in family.tasks]
TWISTS = [(name, task) for name, family in FAMILIES.items() for task in family.twists]


def drawn(seed=0, **parameters):
    instance = sl.game("stridebench-1", **parameters).instance(seed)
    view = first_view(instance, "player")
    return instance, view, instance.toolkit_for(view)


@pytest.mark.parametrize(("family", "task"), TASKS)
def test_the_answer_key_and_the_payoffs_agree(family, task):
    for seed, size in enumerate(SIZES):
        instance, view, toolkit = drawn(seed, family=family, task=task, size=size)
        payoffs = instance.payoffs
        assert payoffs[trace(toolkit, view, toolkit.algorithm).answer] == 1
        assert sum(payoffs.values()) == pytest.approx(0, abs=1e-9)
        assert sorted(payoffs.values())[-2] < 1


@pytest.mark.parametrize(("family", "task"), TASKS)
def test_the_grammar_allows_the_answer_key(family, task):
    _, view, toolkit = drawn(family=family, task=task)
    assert accepts(thought_grammar(toolkit, view.problem.ranges()), fenced(toolkit.algorithm))


@pytest.mark.parametrize(("family", "task"), [*TWISTS, *((name, "main") for name in FAMILIES)])
def test_copying_the_demonstration_does_no_better_than_chance(family, task):
    rung = "compose" if task == "main" else "adapt"
    for seed in range(3):
        instance, view, _ = drawn(seed, family=family, task=task, rung=rung)
        copied = sl.agent("copy-demonstration")
        try:
            assert instance.payoffs[copied.decide(view).action] <= 0
        except sl.DecisionError as error:
            assert error.outcome == "illegal"


@pytest.mark.parametrize(("family", "task"), TWISTS)
def test_a_twist_is_told_in_words_alone(family, task):
    _, view, toolkit = drawn(family=family, task=task, rung="adapt")
    plain = view.model_copy(update={"task_name": "main", "terms": {}})
    told = describe_problem(toolkit.memory(view))

    assert told == f"{view.describe_situation()}\n{describe_problem(toolkit.memory(plain))}"
    check_adapted(toolkit.algorithm, plain.task.program, toolkit.memory(view))


@pytest.mark.parametrize(
    ("rung", "shown"), [("direct", 0), ("repeat", 1), ("compose", 2), ("discover", 0)]
)
def test_a_rung_shows_only_its_own_demonstration(rung, shown):
    instance, view, toolkit = drawn(family="matrix", rung=rung)
    thoughts = [e.thought for e in demonstrate(toolkit, type(instance), view).examples]
    assert len(thoughts) == shown
    assert (toolkit.algorithm.strip() in thoughts) == (rung == "repeat")


def test_a_negotiation_matches_its_closed_form():
    """With two rounds the seller would take all in the second, so it needs its discount of that."""
    instance, view, _ = drawn(family="bargaining", task="two-rounds")
    terms = view.problem
    needed = terms.cost + terms.seller_discount * (terms.value - terms.cost)
    assert 0 <= instance.solve().answer - needed + 1e-9 < 1


def test_version_1_never_changes():
    """If this fails, published scores would no longer compare. Make a new version instead."""
    told = [list(FULL.tasks(RUNGS)), FULL.instances, QUICK.instances]
    for task in QUICK.tasks(RUNGS):
        instance, view, toolkit = drawn(1000, **task)
        told += [instance.solve().problem, toolkit.describe_operations(), view.space.describe()]
        told.append([f"{payoff:z.6f}" for payoff in instance.payoffs.values()])
        told.append(demonstrate(toolkit, type(instance), view).to_yaml())
    assert digest(told) == "58fc6ae70ff00398af49144459a8ed1e"
