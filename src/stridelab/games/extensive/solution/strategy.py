"""Strategies as people read and write them: as data, by situation and option, and in words."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, groupby, islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from stridelab.errors import InputError, located, shorten, unknown_name
from stridelab.figures.data import format_number
from stridelab.garbage import uncollected
from stridelab.solvers.best_response import avoided_sets
from stridelab.solvers.evaluation import reached_sets
from stridelab.solvers.symmetric import SymmetricGame
from stridelab.solvers.tree import Floats, Policy, Tree
from stridelab.text.numerals import readings

Strategy: TypeAlias = dict[str, dict[str, float]]

START = "start"
OTHERWISE = "otherwise"
RANDOM = "random"
MAX_OPTIONS_NAMED = 12
_NUMBER, _NUMBERED_STATE = re.compile(r"-?\d{1,15}"), re.compile(r"state: (-?\d{1,15})")


def situations(tree: Tree) -> list[str]:
    """[set]: the state and what the player has seen, which tell it from their other sets."""
    states = [(f"state: {name}",) if name else () for name in tree.stages]
    return [
        "; ".join((*states[stage], *found.seen)) or START
        for found, stage in zip(tree.sets, tree.stage_of_set.tolist(), strict=True)
    ]


@uncollected()
def strategies(model: Tree | SymmetricGame, policy: Policy) -> dict[str, Strategy]:
    """Each player's strategy, without the options that are never taken."""
    if isinstance(model, SymmetricGame):
        return {player: {START: mix(model.actions, policy)} for player in model.players}
    listed: dict[str, Strategy] = {player: {} for player in model.players}
    own = list(listed.values())
    for found, situation, used in zip(
        model.sets, situations(model), _mixes(model, policy), strict=True
    ):
        own[found.player][situation] = used
    return listed


def _mixes(tree: Tree, policy: Policy) -> Iterator[dict[str, float]]:
    """The `mix` of each set."""
    used = np.flatnonzero(policy)
    sets = tree.set_of_move[used]
    taken = zip((used - tree.first_move[sets]).tolist(), policy[used].tolist(), strict=True)
    counts = np.bincount(sets, minlength=len(tree.sets)).tolist()
    for found, count in zip(tree.sets, counts, strict=True):
        if count == 1:
            branch, probability = next(taken)
            yield {found.actions[branch]: probability}
        else:
            yield {found.actions[branch]: share for branch, share in islice(taken, count)}


def mix(actions: tuple[str, ...], probabilities: Floats) -> dict[str, float]:
    return {actions[index]: float(probabilities[index]) for index in np.flatnonzero(probabilities)}


def with_strategy(tree: Tree, policy: Policy, player: int, written: Any) -> Policy:
    """`policy`, with the player's part as a user wrote it.

    That is one choice for all situations, or a choice for each. It may stand under the player's
    name, and that under `strategy`, as `solve --json` prints it.
    """
    for key in ("strategy", tree.players[player]):
        if isinstance(written, Mapping) and isinstance(written.get(key), Mapping):
            written = written[key]
    names = situations(tree)
    own = {names[index]: index for index in np.flatnonzero(tree.player_of_set == player).tolist()}
    options = {action for index in own.values() for action in tree.sets[index].actions}
    folded = {option.casefold() for option in options}
    if not isinstance(written, Mapping) or (
        written and {_label(key).casefold() for key in written} <= folded
    ):
        written = {OTHERWISE: written}
    for situation in written:
        if situation != OTHERWISE and situation not in own:
            raise InputError(unknown_name("situation or option", situation, [*own, *options]))

    policy = policy.copy()
    missing = []
    for situation, index in own.items():
        if (choice := written.get(situation, written.get(OTHERWISE))) is None:
            missing.append(index)
            continue
        with located(shorten(situation)):
            policy[tree.moves(index)] = read_choice(tree.sets[index].actions, choice)
    avoided = avoided_sets(tree, policy, player)
    if needed := [index for index in missing if not avoided[index]]:
        raise InputError(
            f"no choice is given for {shorten(repr(names[needed[0]]), 200)}. Add it, or add a "
            f"choice for {OTHERWISE!r}"
        )
    return policy


def read_choice(actions: tuple[str, ...], choice: Any) -> Floats:
    """The probabilities of `actions`, from an option, `random`, or `{option: probability}`."""
    if choice == RANDOM and RANDOM not in actions:
        return np.full(len(actions), 1 / len(actions))
    probabilities = np.zeros(len(actions))
    for option, chance in (choice if isinstance(choice, Mapping) else {_label(choice): 1}).items():
        matches = [a for a in actions if a.casefold() == _label(option).casefold()]
        if len(matches) != 1 and _label(option) not in actions:
            raise InputError(unknown_name("option", option, actions))
        number = min(readings(str(chance)).values(), default=-1)
        if not 0 <= number <= 1:
            raise InputError(f"{option}: {shorten(repr(chance))} is not a probability")
        probabilities[actions.index(matches[0] if len(matches) == 1 else _label(option))] += number
    if abs((total := float(probabilities.sum())) - 1) > 1e-3 + 1e-9:
        raise InputError(f"the probabilities add up to {total:g}, not 1")
    return probabilities / total


def _label(option: object) -> str:
    return str(option).strip()


class Instruction(NamedTuple):
    player: int
    situation: str
    choice: str
    is_reached: bool
    sets: Sequence[int]


def choice_in_words(used: Mapping[str, float], name: str = "") -> str:
    if len(used) == 1:
        return f"{name}: " * bool(name) + next(iter(used))
    used = {action: chance for action, chance in used.items() if chance > 1e-4}
    parts = [f"{action} ({format_number(100 * chance)}%)" for action, chance in used.items()]
    if len(parts) > MAX_OPTIONS_NAMED:
        parts[MAX_OPTIONS_NAMED:] = [f"and {len(parts) - MAX_OPTIONS_NAMED} more"]
    return f"{name}: " * bool(name) + (", ".join(parts) if len(used) != 1 else next(iter(used)))


@uncollected()
def instructions(tree: Tree, policy: Policy) -> list[Instruction]:
    """One for each real choice, those that play reaches first. States that agree share one."""
    reached, stages = reached_sets(tree, policy).tolist(), tree.stage_of_set.tolist()
    alike = defaultdict(list)
    for index, (found, used) in enumerate(zip(tree.sets, _mixes(tree, policy), strict=True)):
        if len(found.actions) > 1:
            choice = choice_in_words(used, found.name)
            alike[reached[index], found.player, found.seen, choice].append(index)
    listed = []
    for (is_reached, player, seen, choice), sets in alike.items():
        states = _states([tree.stages[stages[index]] for index in sets])
        situation = "; ".join(filter(None, (states, *seen))) or START
        listed.append(Instruction(player, situation, choice, is_reached, sets))
    numbers = cache(lambda words: [*map(int, _NUMBER.findall(words))])

    def order(each: Instruction) -> tuple[bool, int, int, int, list[int]]:
        """Numbered states in order. Within one, earlier decisions first, and then lower numbers."""
        parts, numbered = each.situation.split(";"), _NUMBERED_STATE.match(each.situation)
        state, depth = int(numbered[1]) if numbered else 0, len(parts) - (parts == [START])
        return not each.is_reached, each.player, state, depth, [*chain(*map(numbers, parts))]

    return sorted(listed, key=order)


def _states(names: list[str]) -> str:
    """Such as "state: 0 to 4, 7"."""
    if not any(names):
        return ""
    if all(map(_NUMBER.fullmatch, names)):
        numbered = enumerate(sorted(map(int, names)))
        runs = [[n for _, n in run] for _, run in groupby(numbered, lambda pair: pair[1] - pair[0])]
        names = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    listed = ", ".join(names)
    return f"state: {listed if len(listed) <= 80 else f'{shorten(listed)} ({len(names)} in all)'}"
