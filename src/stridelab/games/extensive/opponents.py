"""An opponent's strategy in words, for a player who is scored against it."""

from dataclasses import replace

import numpy as np

from stridelab.core.policies import OutOfReachError, Policy
from stridelab.errors import InputError
from stridelab.games.extensive.benchmark import Benchmark, ViewAt, benchmark_for
from stridelab.games.extensive.reciprocity import RECIPROCATORS
from stridelab.games.extensive.solution.strategy import START, mix, situations
from stridelab.solvers.best_response import avoided_sets
from stridelab.solvers.extensive_form import ExtensiveForm
from stridelab.solvers.tree import Floats, Tree

MOST_LINES_OFFERED = 200
"""For a strategy that a few words nearly fix: a script's, or an equilibrium of the one value."""
MOST_LINES = 2000


def strategy_in_words(
    form: ExtensiveForm, player: str, policy: Policy, view_at: ViewAt
) -> str | None:
    """What `policy` does when it does not err. None if saying what kind of player it is must do."""
    if (policy.name in RECIPROCATORS and not form.is_simultaneous) or not policy.is_quick:
        return None
    try:
        shares = Benchmark(form, {player: replace(policy, error=0)}, view_at).behaviour(player)
    except OutOfReachError:
        return None
    is_one_of_several = policy.script is None and not benchmark_for(form).has_one_value
    if policy.is_reference and not is_one_of_several and np.isin(shares, (0, 1)).all():
        return None
    choices = _choices(form, player, shares, errs=bool(policy.error))
    if len(alike := set(choices.values())) == 1:
        return f"{'' if START in choices else 'always '}chooses {alike.pop()}."
    if is_one_of_several and len(choices) > MOST_LINES:
        raise InputError(
            f"{player} plays one of several equilibria, and its {len(choices):,} situations are "
            f"too many to tell (at most {MOST_LINES:,}); choose another opponent, or self"
        )
    if not choices or (len(choices) > MOST_LINES_OFFERED and not is_one_of_several):
        return None
    lines = (f"\n- {situation} -> {choice}" for situation, choice in choices.items())
    return f"chooses as follows, by what it has seen:{''.join(lines)}"


def _choices(form: ExtensiveForm, player: str, shares: Floats, *, errs: bool) -> dict[str, str]:
    """By situation, for each real choice that the player can come to."""
    tree = form.model
    if not isinstance(tree, Tree):
        return {START: _mix_in_words(tree.actions, shares)}
    number, policy = tree.players.index(player), tree.uniform_policy()
    policy[tree.player_of_move == number] = shares
    is_told = (tree.player_of_set == number) & tree.has_choice
    if not errs:
        is_told &= ~avoided_sets(tree, policy, number)
    names = situations(tree)
    return {
        names[n]: _mix_in_words(tree.sets[n].actions, policy[tree.moves(n)])
        for n in np.flatnonzero(is_told).tolist()
    }


def _mix_in_words(options: tuple[str, ...], shares: Floats) -> str:
    used = mix(options, shares)
    listed = ", ".join(f"{option} (probability {share:.6g})" for option, share in used.items())
    return listed if len(used) > 1 else next(iter(used))
