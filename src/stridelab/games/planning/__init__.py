"""Classical planning: a problem in words, a domain in PDDL, and a plan scored by its cost."""

from stridelab.core.presentation import Family
from stridelab.games.planning.rules import ClassicalPlanning

__all__ = ["ClassicalPlanning"]

FAMILY = Family("planning", "Plans and tools", rank=60)
