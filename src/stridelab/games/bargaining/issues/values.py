"""What each option is worth to a side, as users state it, and the issues that follow."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import BeforeValidator, Field

from stridelab.core.issues import Issue, Scale, folded, on_scale, point_as_text
from stridelab.distributions import Money
from stridelab.errors import InputError, shorten

MAX_ISSUES = 50
MAX_OPTIONS = 20_000
"""Of all the issues together."""


def _as_text(name: object) -> object:
    """Numbers and dates name options too."""
    if isinstance(name, bool):
        return "yes" if name else "no"  # YAML reads those two words so.
    return point_as_text(name) if isinstance(name, float) else str(name).strip()


Name: TypeAlias = Annotated[str, Field(min_length=1, max_length=200), BeforeValidator(_as_text)]
Domain: TypeAlias = Annotated[
    dict[Name, Annotated[tuple[Name, ...], Field(min_length=1, max_length=MAX_OPTIONS)]],
    Field(min_length=1, max_length=MAX_ISSUES),
]
Stated: TypeAlias = Annotated[
    dict[Name, Annotated[dict[Name, Money], Field(min_length=1, max_length=MAX_OPTIONS)]],
    Field(min_length=1, max_length=MAX_ISSUES),
]
Steps: TypeAlias = dict[Name, Annotated[float, Field(gt=0)]]
Values: TypeAlias = tuple[tuple[float, ...], ...]
"""For each issue, what each of its options is worth."""


def issues_of(domain: Mapping[str, Sequence[str]], steps: Mapping[str, float]) -> tuple[Issue, ...]:
    """Raises a `ValueError` that names the issue at fault."""
    for name in steps.keys() - domain.keys():
        raise ValueError(f"steps names {name!r}, but the issues are {', '.join(domain)}")
    for what, names in (("issue", domain), *((f"option of {n}", o) for n, o in domain.items())):
        if len({folded(each) for each in names}) < len(names):
            raise ValueError(f"an {what} is named twice")
    issues = tuple(
        _stepped(name, options, steps[name]) if name in steps else Issue(name=name, options=options)
        for name, options in domain.items()
    )
    if (count := sum(len(issue.options) for issue in issues)) > MAX_OPTIONS:
        raise ValueError(f"the issues have {count:,} options, and the limit is {MAX_OPTIONS:,}")
    return issues


def _stepped(name: str, options: Sequence[str], step: float) -> Issue:
    scale: Scale = "number" if on_scale(options[0], "date") is None else "date"
    points: list[Any] = [on_scale(option, scale) for option in options]
    if None in points or len(set(points)) < len(points):
        raise ValueError(
            f"{name} has a step, so its options must be different numbers, or dates such as "
            f"2027-03-01. They are {shorten(', '.join(options))}"
        )
    if scale == "date" and not step.is_integer():
        raise ValueError(f"the step of {name} is in whole days")
    low, high = min(points), max(points)
    if (high - low) / step > MAX_OPTIONS:
        raise ValueError(f"the step of {name} gives more than {MAX_OPTIONS:,} options")
    grid = (low + step * np.arange(int((high - low) / step + 1e-9) + 1)).round(10)
    texts = (point_as_text(point, scale) for point in np.union1d(grid, points).tolist())
    return Issue(name=name, options=tuple(dict.fromkeys(texts)), scale=scale)


def values_over(issues: Sequence[Issue], stated: Mapping[str, Mapping[str, float]]) -> Values:
    """On a scale, worth runs straight from one stated option to the next."""
    by_name = {folded(name): worths for name, worths in stated.items()}
    if len(stated) != len(issues) or any(folded(i.name) not in by_name for i in issues):
        known = ", ".join(issue.name for issue in issues)
        raise InputError(f"the issues are {known}, not {shorten(', '.join(stated))}")
    return tuple(_values_of(issue, by_name[folded(issue.name)]) for issue in issues)


def _values_of(issue: Issue, stated: Mapping[str, float]) -> tuple[float, ...]:
    listed = set(issue.options)
    worths = {o if o in listed else issue.point(o): worth for o, worth in stated.items()}
    needed = {issue.options[0], issue.options[-1]} if issue.scale else listed
    if None in worths or len(worths) < len(stated) or not needed <= worths.keys():
        given = shorten(", ".join(stated))
        raise InputError(f"give a worth for each option of {issue.describe()}, not for {given}")
    if issue.scale is None:
        return tuple(worths[option] for option in issue.options)
    points, heights = zip(*sorted((point_of(issue, o), w) for o, w in worths.items()), strict=True)
    return tuple(np.interp([point_of(issue, o) for o in issue.options], points, heights).tolist())


def point_of(issue: Issue, option: object) -> float:
    assert issue.scale is not None
    point = float(str(option)) if issue.scale == "number" else on_scale(option, "date")
    assert point is not None
    return point
