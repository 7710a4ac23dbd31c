"""What a user may take as given when asking for a solution."""

from collections.abc import Mapping
from typing import Any

from stridelab.core.values import Frozen


class Assumptions(Frozen):
    against: Mapping[str, Any] = {}
    """For some players, the strategy that they follow."""
    risk_tolerance: float | None = None
    """Of exponential utility, in units of payoff. None is neutral, and below 0 seeks risk."""
