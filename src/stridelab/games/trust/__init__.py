"""The seven games of the Agent Trust study (Xie et al. 2024, arXiv:2402.04559)."""

from stridelab.core.presentation import Family
from stridelab.games.trust.rules import (
    Dictator,
    LotteryGamble,
    LotteryPeople,
    MapTrust,
    RepeatedTrust,
    RiskyDictator,
    Trust,
)

__all__ = [
    "Dictator",
    "LotteryGamble",
    "LotteryPeople",
    "MapTrust",
    "RepeatedTrust",
    "RiskyDictator",
    "Trust",
]

FAMILY = Family("trust", "Trust", rank=30)
