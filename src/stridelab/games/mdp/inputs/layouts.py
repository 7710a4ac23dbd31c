"""The orders in which the three axes of an array of transitions may come."""

from collections.abc import Callable
from typing import Any

import numpy as np

from stridelab.errors import InputError, unknown_name, warn
from stridelab.games.mdp.arrays import Floats, subscripts

OURS, BY_ACTION, ACTIONS_LAST = (
    "states-actions-states",
    "actions-states-states",
    "states-states-actions",
)
_AXES = {OURS: (0, 1, 2), BY_ACTION: (1, 0, 2), ACTIONS_LAST: (0, 2, 1)}
"""For each layout, the axes that hold the state, the action and the next state."""
_INDICES = {OURS: "[s][a][s']", BY_ACTION: "[a][s][s']", ACTIONS_LAST: "[s][s'][a]"}
_PROGRAMS = {OURS: "QuantEcon", BY_ACTION: "pymdptoolbox", ACTIONS_LAST: "MATLAB"}
_SPELLINGS = {
    **{layout: layout for layout in _AXES},
    **{"".join(word[0] for word in layout.split("-")): layout for layout in _AXES},
    **{layout.replace("s-", "-").removesuffix("s"): layout for layout in _AXES},
    **{program.casefold(): layout for layout, program in _PROGRAMS.items()},
}
_ROUGHLY = 0.05


def read_in_its_layout(
    array: Floats, stated: object, read: Callable[[Floats, str], dict[str, Any]], *, foreign: bool
) -> dict[str, Any]:
    """The parameters that `read` makes of `array`, given it in our layout and told its own.

    A `stated` layout decides. Otherwise ours does, if it fits and the array is not another
    program's. Failing that, all the layouts that fit must give the same process.
    """
    layouts = _plausible_layouts(array, stated)
    forms: dict[str, dict[str, Any]] = {}
    faults = []
    for layout in layouts:
        ours = in_our_layout(array, layout)
        try:
            forms[layout] = read(ours.copy() if layouts[1:] else ours, layout)
        except InputError as error:
            faults.append(error if layout == OURS else InputError(f"read as {layout}: {error}"))
        if OURS in forms and not foreign:
            break
    if not forms:
        raise faults[0]
    (layout, form), *others = forms.items()
    if any(form.get(k) != other.get(k) for _, other in others for k in ("transitions", "rewards")):
        choices = (f"layout={each} ({_INDICES[each]}, as in {_PROGRAMS[each]})" for each in forms)
        raise InputError(
            "transitions: with as many actions as states, the numbers do not show which axis is "
            f"the action, and each reading is another process. Set {' or '.join(choices)}"
        )
    if layout != OURS and not stated:
        warn(f"transitions: read as {layout}, the one layout that fits the numbers")
    # The stored array is in our layout. Where the shape does not show that, the form says so.
    is_square = len(set(array.shape)) == 1
    return {**form, "layout": OURS} if is_square and (stated or layout != OURS) else form


def _plausible_layouts(array: Floats, stated: object) -> list[str]:
    """The layouts that the shape allows, or the `stated` one. Those whose sums fit come first."""
    if array.ndim != 3:
        return [OURS]
    sizes = array.shape
    fitting = [name for name, (first, _, last) in _AXES.items() if sizes[first] == sizes[last]]
    if stated is not None:
        layout = _layout_named(stated)
        if layout not in fitting:
            raise InputError(f"transitions: the shape {subscripts(array.shape)} is not {layout}")
        return [layout]
    if len(fitting) < 2:
        return fitting or [OURS]
    return sorted(fitting, key=lambda layout: not _sums_to_one(array, layout))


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


def _sums_to_one(array: Floats, layout: str) -> bool:
    """Rows that are null or all 0 pass, as they may be actions that a state lacks."""
    sums = in_our_layout(array, layout).sum(axis=2)
    return not ((np.abs(sums - 1) > _ROUGHLY) & (sums != 0)).any()
