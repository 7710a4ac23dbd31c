"""The tasks of the benchmark `stridebench-1`. Their instances, wording and scoring never change."""

from stridelab.games.stridebench.rules import Stridebench

__all__ = ["Stridebench"]
