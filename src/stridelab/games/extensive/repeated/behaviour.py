"""Measures of how a repeated game was played, round by round. docs/repeated.md defines them.

A move that was made for a player who gave none is no behaviour, and is left out.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations_with_replacement
from math import comb
from typing import TypeAlias

import numpy as np

from stridelab.core.records import Bounds
from stridelab.games.extensive.benchmark import benchmark_for
from stridelab.games.extensive.repeated.match import Round
from stridelab.solvers.extensive_form import ExtensiveForm
from stridelab.solvers.tree import NONE, Tree

MOST_OPTIONS_COUNTED = 12
MAX_CHOICES_TRIED = 500_000
"""Profiles times players, in the search for the joint optimum of many like players."""

ByRound: TypeAlias = dict[str, list[float | None]]
"""Each measure in each round. None where it does not apply."""


def bounds_of_behaviour(form: ExtensiveForm, own_names: Mapping[str, str]) -> dict[str, Bounds]:
    shares = ["coordination", "turn_taking", "retaliation", "forgiveness", "talked"]
    shares += (f"share_of_{option}" for option in own_names.values())
    bounds: dict[str, Bounds] = {**dict.fromkeys(shares, (0, 1)), "rounds": (1, np.inf)}
    if numbers := [float(option) for option in own_names.values() if _is_number(option)]:
        bounds["mean_choice"] = (min(numbers), max(numbers))
    if (span := profit_span(form)) is not None and not form.has_chance:
        model, (floor, top) = form.model, span
        least = (
            model.payoffs[model.endings].sum(axis=1).min() if isinstance(model, Tree) else -np.inf
        )
        bounds["collusion_index"] = ((least - floor) / (top - floor), 1)
    return bounds


def joint_behaviour(form: ExtensiveForm, rounds: Sequence[Round]) -> ByRound:
    measures: ByRound = {}
    players = form.model.players
    is_whole = [not played.failed for played in rounds]
    offers = {frozenset(form.options_of(player)) for player in players}
    if form.is_simultaneous and len(players) > 1 and len(offers) == 1:
        picks = ({form.options_at(n)[option] for _, n, option in r.choices} for r in rounds)
        measures["coordination"] = [len(own) == 1 for own in picks]
    if (span := profit_span(form)) is not None:
        floor, top = span
        measures["collusion_index"] = [(sum(r.payoffs) - floor) / (top - floor) for r in rounds]
    if form.is_simultaneous and len(players) == 2:
        measures["turn_taking"] = _turns_taken(rounds)
    return {
        name: [value if kept else None for value, kept in zip(values, is_whole, strict=True)]
        for name, values in measures.items()
    }


def _turns_taken(rounds: Sequence[Round]) -> list[float | None]:
    """Whether play went back to that of two rounds before, to one's gain and the other's loss."""
    taken: list[float | None] = [None] * min(2, len(rounds))
    for earlier, last, now in zip(rounds, rounds[1:], rounds[2:], strict=False):
        one, other = np.sign(np.subtract(now.payoffs, last.payoffs)).tolist()
        is_known = not (earlier.failed or last.failed)
        taken.append(now.profile == earlier.profile and one * other < 0 if is_known else None)
    return taken


def own_behaviour(
    form: ExtensiveForm, rounds: Sequence[Round], player: int, own_names: Mapping[str, str]
) -> ByRound:
    """`own_names` gives each option's name in the unframed game, so that frames compare."""
    options = [own_names[option] for option in form.options_of(form.model.players[player])]
    taken = [
        [own_names[form.options_at(n)[option]] for who, n, option in r.choices if who == player]
        * (player not in r.failed)
        for r in rounds
    ]
    measures: ByRound = {}
    if len(options) > 2 and all(map(_is_number, options)):
        measures["mean_choice"] = [float(np.mean(np.array(t, float))) if t else None for t in taken]
    if len(options) <= MOST_OPTIONS_COUNTED and (len(options) <= 4 or not measures):
        for option in options:
            measures[f"share_of_{option}"] = [
                t.count(option) / len(t) if t else None for t in taken
            ]
    if rounds and rounds[0].spoke is not None:
        measures["talked"] = [player in (played.spoke or ()) for played in rounds]
    if form.has_two_options and len(form.model.players) > 1:
        found = list(zip(*_answers_to_defection(rounds, player), strict=True))
        measures |= {"retaliation": list(found[0]), "forgiveness": list(found[1])}
    return measures


def _answers_to_defection(
    rounds: Sequence[Round], player: int
) -> Iterator[tuple[bool | None, bool | None]]:
    """By round: whether it defects just after another did, and cooperates once all do again."""
    was_wronged = is_fresh = False
    for played in rounds:
        profile = played.profile
        defects = None if player in played.failed else bool(profile[player])
        cooperates = None if defects is None else not defects
        yield defects if is_fresh else None, cooperates if was_wronged and not is_fresh else None
        # Once it has forgiven, later rounds of peace are no further forgiveness.
        has_forgiven = cooperates and not is_fresh
        is_fresh = any(option for other, option in enumerate(profile) if other != player)
        was_wronged = is_fresh or (was_wronged and not has_forgiven)


def _is_number(label: str) -> bool:
    return label.removeprefix("-").replace(".", "", 1).isdecimal()


@lru_cache(maxsize=16)
def profit_span(form: ExtensiveForm) -> tuple[float, float] | None:
    """The players' total in a round: in the equilibrium that pays them most, and at the most.

    None if either is unknown, or if there is nothing to gain.
    """
    if len(form.model.players) < 2 or benchmark_for(form).fault:
        return None
    equilibrium = form.equilibrium
    floor = max(map(float, map(sum, (equilibrium.values, *(o.values for o in equilibrium.others)))))
    top = _joint_optimum(form)
    if top is None or top - floor <= 1e-9 * max(abs(top), abs(floor), 1e-3):
        return None
    return floor, top


def _joint_optimum(form: ExtensiveForm) -> float | None:
    model = form.model
    if not isinstance(model, Tree):
        players, options = len(model.players), len(model.actions)
        choices = comb(players + options - 1, players) * players
        if not model.is_proven or choices > MAX_CHOICES_TRIED:
            return None
        profiles = np.array(list(combinations_with_replacement(range(options), players)))
        return float(model.payoffs(profiles).sum(axis=1).max())
    if form.has_chance and not (form.is_simultaneous or model.has_perfect_information):
        return None  # Players who know different things cannot simply pick the best ending.
    best = model.payoffs.sum(axis=1)
    for level in reversed(model.levels[1:]):
        parents = model.parent[level]
        starts = np.flatnonzero(np.diff(parents, prepend=NONE))
        most = np.maximum.reduceat(best[level], starts)
        mean = np.add.reduceat(best[level] * model.chance_into[level], starts)
        best[parents[starts]] = np.where(model.set_at[parents[starts]] == NONE, mean, most)
    return float(best[0])
