"""What a solver returns."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from stridelab.solvers.tree import Floats, Policy

Concept: TypeAlias = Literal["optimal", "subgame-perfect", "minimax", "Nash"]

EXACT = 1e-10
"""An exploitability below this share of the payoffs at stake is rounding error."""


class Profile(NamedTuple):
    """A policy for all players, and what each of them expects from it."""

    policy: Policy
    values: Floats


@dataclass(frozen=True, eq=False)
class Equilibrium:
    policy: Policy
    values: Floats
    """[player]: the expected, discounted payoff from the start."""
    regrets: Floats
    """[move]: the payoff lost against `policy`'s own play there, undiscounted within its stage."""
    exploitability: float
    """The most that one player could gain by changing their whole strategy alone."""
    concept: Concept
    method: str
    choice: str
    """How this solution was picked where there are several, as a sentence."""
    others: tuple[Profile, ...] = ()
    """Further equilibria, each with a different course of play."""
    lists_all: bool = False
    """Whether the search was exhaustive, so that any equilibrium mixes those listed."""
    certainty_equivalents: Floats | None = None
    """[move]: what it is worth to a player who is not neutral to risk, within its stage."""
