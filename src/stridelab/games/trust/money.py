"""The amounts that players of the trust games may pass on."""

from stridelab.core.multiples import check_step
from stridelab.games.trust.wordings import dollars


def multiplied(sent: float, multiplier: float) -> float:
    """What arrives, without floating-point noise: 0.7 tripled is exactly 2.1."""
    return float(f"{sent * multiplier:.15g}")


def check_tick(tick: float | None, endowment: float, multiplier: float) -> None:
    if tick is not None:
        if tick > endowment:
            raise ValueError("tick must be at most the endowment, or nothing could be sent")
        check_step(tick, endowment * multiplier)


def describe_tick(tick: float | None) -> str:
    """A sentence to append to a question; empty for continuous amounts."""
    return "" if tick is None else f" The amount must be a multiple of {dollars(tick)}."
