"""Strategies in words."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from stridelab.errors import shorten
from stridelab.figures.data import format_number
from stridelab.games.extensive.solution.strategy import START, mix
from stridelab.solvers.evaluation import reached_sets
from stridelab.solvers.tree import Floats, Policy, Tree

MAX_OPTIONS_NAMED = 12


class Instruction(NamedTuple):
    player: int
    situation: str
    choice: str
    is_reached: bool
    sets: Sequence[int]


def choice_in_words(actions: tuple[str, ...], probabilities: Floats, name: str = "") -> str:
    used = {
        action: chance for action, chance in mix(actions, probabilities).items() if chance > 1e-4
    }
    parts = [f"{action} ({format_number(100 * chance)}%)" for action, chance in used.items()]
    if len(parts) > MAX_OPTIONS_NAMED:
        parts[MAX_OPTIONS_NAMED:] = [f"and {len(parts) - MAX_OPTIONS_NAMED} more"]
    return f"{name}: " * bool(name) + (", ".join(parts) if len(used) != 1 else next(iter(used)))


def instructions(tree: Tree, policy: Policy) -> list[Instruction]:
    """One for each real choice, those that play reaches first. States that agree share one."""
    reached = reached_sets(tree, policy)
    alike = defaultdict(list)
    for index, found in enumerate(tree.sets):
        if len(found.actions) > 1:
            choice = choice_in_words(found.actions, policy[tree.moves(index)], found.name)
            alike[not reached[index], found.player, found.seen, choice].append(index)
    listed = []
    for (is_avoided, player, seen, choice), sets in alike.items():
        states = _states([tree.stages[stage] for stage in tree.stage_of_set[sets]])
        situation = "; ".join(filter(None, (states, *seen))) or START
        listed.append(Instruction(player, situation, choice, not is_avoided, sets))
    return sorted(
        listed, key=lambda each: (not each.is_reached, each.player, _order(each.situation))
    )


def _states(names: list[str]) -> str:
    """Such as "state: 0 to 4, 7"."""
    if not any(names):
        return ""
    if all(re.fullmatch(r"-?\d{1,15}", name) for name in names):
        numbered = enumerate(sorted(map(int, names)))
        runs = [[n for _, n in run] for _, run in groupby(numbered, lambda pair: pair[1] - pair[0])]
        names = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    listed = ", ".join(names)
    return f"state: {listed if len(listed) <= 80 else f'{shorten(listed)} ({len(names)} in all)'}"


def _order(situation: str) -> tuple[int, int, list[int]]:
    """Numbered states in order. Within one, earlier decisions first, and then lower numbers."""
    numbered = re.match(r"state: (-?\d{1,15})", situation)
    depth = situation.count(";") - (situation == START)
    numbers = [int(number) for number in re.findall(r"-?\d{1,15}", situation)]
    return int(numbered[1]) if numbered else 0, depth, numbers
