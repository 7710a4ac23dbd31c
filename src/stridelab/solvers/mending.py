"""Gets an answer that passes its check from a numerical method, however wide the payoffs are.

Linear programs and path following see payoffs only down to about 1e-10 of the largest. A huge
payoff that play avoids does its work just as well when it is merely large, so the method is also
tried on the game with its payoffs cut off at some distance from the value. Each answer is checked
against the game as it was given. If none passes, two players are solved in exact arithmetic.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from stridelab.errors import InputError
from stridelab.solvers.amounts import Amounts
from stridelab.solvers.best_response import Gains, deviation_gains
from stridelab.solvers.evaluation import stage_amounts
from stridelab.solvers.lemke import exact_equilibrium
from stridelab.solvers.sequence_form import SequenceForm, baselines, centred
from stridelab.solvers.subgames import Subgames
from stridelab.solvers.tree import Floats, Policy, Tree

WIDE = 1e4
"""Payoffs are wide when they range over more than this many times a player's scale."""
ZOOM = 1e3
"""The ratio of one cut-off to the next, and of the closest to a player's scale."""
CANDIDATES_WHEN_CUT_OFF = 20

Method = Callable[[Tree], Iterator[Policy]]
"""Gives candidates for an equilibrium of a game whose stages are unlinked."""


def mended(tree: Tree, method: Method, finish: Callable[[Policy], Policy] = np.copy) -> Policy:
    """An equilibrium of every stage, or else an `InputError`. Each candidate gets its `finish`."""
    gains = None
    for policy in map(finish, _candidates(tree, method)):
        gains = deviation_gains(tree, policy)
        if gains.is_rounding.all():
            return policy
    raise unverified(tree, gains)


def unverified(tree: Tree, gains: Gains | None) -> InputError:
    """The refusal of a game for which no answer passed the check."""
    found = "no solution was found"
    if gains is not None:
        failed = np.where(gains.is_rounding, 0, gains.amounts).max(axis=0)
        found = (
            f"the best solution found fails its check, since {tree.players[failed.argmax()]} "
            f"could gain {failed.max():.3g} by deviating"
        )
    return InputError(
        f"{found}. Bring the largest payoffs nearer to the others, write a forbidden move as -inf, "
        "or make the game smaller"
    )


def _candidates(tree: Tree, method: Method) -> Iterator[Policy]:
    scale = np.where(tree.scale > 0, tree.scale, np.inf)
    centres = baselines(tree)
    distance = np.abs(centred(tree, centres)).max(axis=0)
    if is_wide := (distance > WIDE * scale).any():
        yield from islice(method(_cut_off(tree, centres, ZOOM * scale)), CANDIDATES_WHEN_CUT_OFF)
        yield from _exactly(tree)
    policy = tree.uniform_policy()
    for policy in method(tree):
        yield policy
    if len(tree.stages) > 1:
        yield Subgames(tree).solve(lambda stage: mended(stage, method), batched=False)
        return
    # Each answer places the value more closely, so that the next cut-off can be nearer.
    while (distance > ZOOM * scale).any():
        centres = stage_amounts(tree, policy)
        apart = np.abs(centred(tree, centres))
        within = np.where(apart < distance / ZOOM**2, apart, 0).max(axis=0)
        distance = ZOOM * np.maximum(within, scale)
        for policy in islice(method(_cut_off(tree, centres, distance)), CANDIDATES_WHEN_CUT_OFF):
            yield policy
    if not is_wide:
        yield from _exactly(tree)


def _exactly(tree: Tree) -> Iterator[Policy]:
    if len(tree.stages) == 1 and len(tree.choosers) == 2:
        policy = exact_equilibrium(SequenceForm(tree, tree.choosers))
        yield from () if policy is None else (policy,)


def _cut_off(tree: Tree, centres: Amounts, distance: Floats) -> Tree:
    """The game with no payoff further than its player's `distance` from the stage's centre."""
    payoffs = np.zeros_like(tree.payoffs)
    payoffs[tree.endings] = np.clip(centred(tree, centres), -distance, distance)
    return replace(tree, payoffs=payoffs, computed=None)
