"""What the web app draws of a game in extensive form."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, takewhile
from pathlib import Path

from stridelab.core.presentation import Audience, Scene, Situation
from stridelab.figures.data import Table
from stridelab.games.extensive.benchmark import benchmark_for
from stridelab.games.extensive.play import Position
from stridelab.games.extensive.solution.figures import matrix
from stridelab.games.extensive.solution.problem import Problem
from stridelab.games.extensive.solution.strategy import mix
from stridelab.games.extensive.view import ExtensiveView
from stridelab.solvers.extensive_form import ExtensiveForm, Step, as_action
from stridelab.solvers.normal_form import NormalForm
from stridelab.solvers.sequence_form import SequenceForm
from stridelab.solvers.tree import Tree


def scene_of(form: ExtensiveForm, position: Position, audience: Audience) -> Scene:
    """What the seat has seen. The host, and a player once it is over, get all that happened."""
    is_open = audience in ("reviewing", "everything")
    values = {
        "matrix": _matrix(form, marks_best=is_open),
        "history": list(_history(form, position)) if is_open else None,
    }
    return Scene(Path(__file__).with_name("scene.html"), values)


def situation_of(form: ExtensiveForm, view: ExtensiveView) -> Situation | None:
    """The view's information set, with the reported equilibrium's mix there."""
    benchmark = benchmark_for(form)
    if benchmark.fault or view.information_set is None:
        return None
    tree, number = benchmark.tree, view.information_set
    used = mix(tree.sets[number].actions, benchmark.solution.policy[tree.moves(number)])
    known = "; ".join(filter(None, (view.state_name and f"state: {view.state_name}", *view.seen)))
    name = ", ".join(filter(None, (view.choice, known and f"knowing: {known}")))
    return Situation(name, {as_action(label): chance for label, chance in used.items()})


@lru_cache(maxsize=16)
def has_like_players(form: ExtensiveForm) -> bool:
    """Whether all choose at once among the same options, and could change places."""
    tree = form.model
    if not isinstance(tree, Tree):
        return True
    if not form.is_simultaneous or len({found.actions for found in tree.sets}) > 1:
        return False
    game = NormalForm.of(SequenceForm(tree, tree.choosers))
    return game is not None and game.is_symmetric


def revealed_at_end(form: ExtensiveForm, end: Position) -> list[str]:
    """What all players are shown after the last choice."""
    if form.steps_after and end.is_over:
        taken = [(step, 0) for step in form.steps_after(end.profile)]
    else:
        taken = list(takewhile(lambda each: not each[0].player, _steps_taken(form, end)[::-1]))
        taken.reverse()
    return [step.observation(branch) for step, branch in taken if step.seen_by is None]


def _steps_taken(form: ExtensiveForm, position: Position) -> list[tuple[Step, int]]:
    """Those of the present stage with their branches, in a tree that comes from rules."""
    if form.step_at is None:
        return []
    path = pairwise(form.tree.path_to(position.node))
    return [(form.steps[form.step_at[node]], int(form.tree.branch[child])) for node, child in path]


@lru_cache(maxsize=16)
def _matrix(form: ExtensiveForm, *, marks_best: bool) -> Table | None:
    return matrix(Problem(form.model), marks_best=marks_best)


def _history(form: ExtensiveForm, position: Position) -> Iterator[str]:
    """Every choice and draw of the present stage, in order."""
    tree = form.model
    if not isinstance(tree, Tree):
        yield from (observation for seen in position.seen for observation in seen)
        yield from revealed_at_end(form, position)
    elif form.step_at is not None:
        yield from (step.observation(branch) for step, branch in _steps_taken(form, position))
    else:
        path = pairwise(tree.path_to(position.node))
        yield from (tree.events(node)[int(tree.branch[child])] for node, child in path)
