"""The orders in which the three axes of an array of transitions may come."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from stridelab.errors import InputError, unknown_name
from stridelab.games.mdp.arrays import Floats, subscripts

OURS, BY_ACTION, ACTIONS_LAST = (
    "states-actions-states",
    "actions-states-states",
    "states-states-actions",
)
_AXES = {OURS: (0, 1, 2), BY_ACTION: (1, 0, 2), ACTIONS_LAST: (0, 2, 1)}
"""For each layout, the axes that hold the state, the action and the next state."""
_SPELLINGS = {
    **{layout: layout for layout in _AXES},
    **{"".join(word[0] for word in layout.split("-")): layout for layout in _AXES},
    **{layout.replace("s-", "-").removesuffix("s"): layout for layout in _AXES},
    "quantecon": OURS,
    "pymdptoolbox": BY_ACTION,
    "matlab": ACTIONS_LAST,
}
_ROUGHLY = 0.05


@dataclass(frozen=True)
class ArrayOfUnknownLayout:
    array: Floats
    usual: str = OURS
    """The layout to take if the numbers allow several."""


def plausible_layouts(transitions: ArrayOfUnknownLayout, given: Mapping[str, Any]) -> list[str]:
    """The layouts that the shape and the sums allow and that differ, the likeliest first."""
    array = transitions.array
    if array.ndim != 3:
        return [OURS]
    ordered = sorted(_AXES, key=lambda layout: layout != transitions.usual)
    fitting = [layout for layout in ordered if _ends_match(in_our_layout(array, layout))]
    if given.get("layout") is not None:
        layout = _layout_named(given["layout"])
        if layout not in fitting:
            raise InputError(f"transitions: the shape {subscripts(array.shape)} is not {layout}")
        return [layout]
    if len(fitting) < 2:
        return fitting or [OURS]
    first, *others = [layout for layout in fitting if _sums_to_one(array, layout)] or fitting[:1]
    taken = in_our_layout(array, first)
    differing = (o for o in others if not np.array_equal(in_our_layout(array, o), taken, True))
    return [first, *differing]


def in_our_layout(array: Floats, layout: str, leading_axes: int = 0) -> Floats:
    """`array` as `[state][action][next state]`, after any axes that come before those."""
    if array.ndim != leading_axes + 3:
        return array
    return array.transpose(*range(leading_axes), *(leading_axes + a for a in _AXES[layout]))


def _layout_named(name: object) -> str:
    words = str(name).casefold().replace("_", "-").replace("\u00d7", " ").replace(",", " ").split()
    spelled = "-".join(word for word in words if word != "x")
    if spelled not in _SPELLINGS:
        raise InputError(unknown_name("layout", name, _AXES))
    return _SPELLINGS[spelled]


def _ends_match(array: Floats) -> bool:
    return bool(array.shape[0] == array.shape[2])


def _sums_to_one(array: Floats, layout: str) -> bool:
    """Rows that are null or all 0 pass, as they may be actions that a state lacks."""
    sums = in_our_layout(array, layout).sum(axis=2)
    return not ((np.abs(sums - 1) > _ROUGHLY) & (sums != 0)).any()
