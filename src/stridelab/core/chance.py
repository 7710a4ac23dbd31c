"""Randomness as an argument."""

import hashlib
import json
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Chance:
    """The random streams of one trial.

    A stream depends on the seed, the trial and its own key alone, never on what was drawn
    before, so every cell meets the same instances and the same luck whatever its agents do.
    """

    seed: int
    trial: int = 0

    def number(self, purpose: str, *step: int | str) -> int:
        """A 128-bit number fixed by this key."""
        key = json.dumps([self.seed, self.trial, purpose, *step])
        return int.from_bytes(hashlib.sha256(key.encode()).digest()[:16])

    def stream(self, purpose: str, *step: int | str) -> np.random.Generator:
        """A NumPy generator that is fixed by this key."""
        return np.random.default_rng(self.number(purpose, *step))
