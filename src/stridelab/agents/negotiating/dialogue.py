"""A negotiation as a model is shown it: the words and the moves, and nothing private."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from stridelab.core.issues import Issue
from stridelab.core.multiples import as_typed
from stridelab.core.spaces import Action
from stridelab.errors import shorten
from stridelab.games.bargaining.history import QUIT
from stridelab.games.bargaining.issues.terms import IssueTerms
from stridelab.games.bargaining.terms import opposite
from stridelab.games.bargaining.view import BargainerView

TALK = "talk"
"""Stands for the action of a turn that has only words."""
ASK = "ask"
WORDS = ("accept", "reject", QUIT, TALK, ASK)
TURNS_SHOWN = 30
LONGEST_SHOWN = 1500
"""Characters of an earlier message."""


@dataclass(frozen=True)
class Turn:
    is_own: bool
    action: Action
    message: str | None = None
    alternatives: tuple[Action, ...] = ()
    """Further packages that were put up with the action."""

    @property
    def offers(self) -> tuple[Action, ...]:
        return () if self.action in WORDS else (self.action, *self.alternatives)


@dataclass(frozen=True)
class Dialogue:
    side: str
    issues: tuple[Issue, ...]
    """Empty in talks over a price."""
    turns: Sequence[Turn]
    about: str = ""

    @classmethod
    def of(cls, view: BargainerView, turns: Sequence[Turn], about: str = "") -> "Dialogue":
        issues = view.terms.issues if isinstance(view.terms, IssueTerms) else ()
        return cls(view.seat, issues, turns, about)

    def latest_offers(self, *, own: bool) -> tuple[Action, ...]:
        return next((t.offers for t in reversed(self.turns) if t.is_own == own and t.offers), ())

    @property
    def open_offers(self) -> tuple[Action, ...]:
        """This side's offers that await an answer."""
        latest = next((turn for turn in reversed(self.turns) if turn.action != TALK), None)
        return latest.offers if latest and latest.is_own else ()

    def describe_setting(self) -> str:
        about = f" The subject: {self.about}" * bool(self.about)
        if not self.issues:
            return f"We are the {self.side} and they are the {opposite(self.side)}.{about}"
        listed = "".join(f"\n- {issue.describe()}" for issue in self.issues)
        return f"A deal has one option of each issue.{about}{listed}"

    def describe_turns(self) -> str:
        return "\n".join(map(_describe, self.turns[-TURNS_SHOWN:])) or "(nothing yet)"


def in_words(offer: Action) -> str:
    """A price or a package as a message states it."""
    if isinstance(offer, str):
        return "; ".join(f"{name}: {option}" for name, option in json.loads(offer).items())
    assert not isinstance(offer, tuple)
    price = as_typed(offer).normalize()
    return f"{price:,.2f}" if price.as_tuple().exponent == -1 else f"{price:,f}"


def in_quotes(message: str) -> str:
    """`message` in quotes that its own text cannot close."""
    return json.dumps(message, ensure_ascii=False)


def _describe(turn: Turn) -> str:
    parts = ["We:" if turn.is_own else "They:"]
    if turn.message:
        parts.append(in_quotes(shorten(turn.message, LONGEST_SHOWN)))
    if turn.offers:
        parts.append(f"[offer: {' OR '.join(map(in_words, turn.offers))}]")
    elif turn.action != TALK:
        parts.append(f"[{turn.action}]")
    return " ".join(parts)
