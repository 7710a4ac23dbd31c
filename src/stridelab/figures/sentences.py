"""Findings in a sentence."""

from collections.abc import Mapping, Sequence

from stridelab.figures.data import Estimate

MAX_LISTED = 4


def span_in_words(quantity: str, estimates: Mapping[str, Estimate | None]) -> str:
    """A sentence that gives the lowest and the highest of `estimates`, by their labels."""
    known = {label: estimate for label, estimate in estimates.items() if estimate is not None}
    if not known:
        return ""
    lowest, *_, highest = sorted([*known, *known], key=lambda label: known[label].value)
    if len(known) == 1:
        return f"{quantity} is {known[lowest]} for {lowest}."
    if known[lowest].words()[0] == known[highest].words()[0]:
        return f"{quantity} is {known[lowest].words()[0]} throughout."
    return f"{quantity} runs from {known[lowest]} for {lowest} to {known[highest]} for {highest}."


def ranking_in_words(quantity: str, estimates: Mapping[str, Estimate], close: Sequence[str]) -> str:
    """`estimates` fall from the leader's, and `close` names those that no test tells from it."""
    leader, *others = estimates
    values = {name: estimate.words()[0] for name, estimate in estimates.items()}
    if level := [other for other in close if values[other] == values[leader]]:
        return f"{listed([leader, *level])} share the highest {quantity}, {values[leader]}."
    opening = f"{leader} has the highest {quantity}, {estimates[leader]}"
    rest = listed([f"{other} ({values[other]})" for other in close or others])
    verdict = "but these trials cannot tell it from" if close else "clearly ahead of"
    return f"{opening}, {verdict} {rest}."


def listed(words: Sequence[str]) -> str:
    """As in `a, b and c`. A long list ends with a count."""
    if len(words) > MAX_LISTED:
        words = [*words[: MAX_LISTED - 1], f"{len(words) - MAX_LISTED + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
