"""What `play` returned at each ending, checked and put into arrays."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from stridelab.errors import shorten, unknown_name
from stridelab.solvers.tree import MAX_PAYOFF, MAX_PLAYERS, NONE, Floats, Indices

_NUMBERS = {int, float, bool}


class EndingError(Exception):
    """One ending, known by its number, is malformed."""

    def __init__(self, ending: int, problem: str) -> None:
        super().__init__(problem)
        self.ending = ending


class Endings:
    """Faults are kept until `payoffs`, by when the caller can find the line of an ending."""

    def __init__(self) -> None:
        self._count = 0
        self._paid: list[tuple[Indices, dict[str, Floats]]] = []
        self._next_stage: list[Indices] = []
        self._discount: list[Floats] = []
        self._first_named: dict[frozenset[str], int] = {}
        self._names: dict[str, None] = {}
        self._fault: EndingError | None = None

    def add(self, returned: Sequence[Any]) -> None:
        if not returned:
            return
        rows = [("again", NONE, item, 0) if type(item) is dict else item for item in returned]
        try:
            self._add_rows(rows)
        except (TypeError, ValueError, OverflowError):
            problems = ((i, problem) for i, row in enumerate(rows) if (problem := _problem(row)))
            index, problem = next(problems)
            self._fault = self._fault or EndingError(self._count + index, problem)
            self._add_rows([("again", NONE, None, 0) if _problem(row) else row for row in rows])
        self._count += len(rows)

    def _add_rows(self, rows: Sequence[Any]) -> None:
        """All at once, for speed. Any fault raises, for `_problem` to put into words."""
        marks, stages, payoffs, discounts = zip(*rows, strict=True)
        if marks.count("again") < len(rows) or set(map(type, payoffs)) - {dict, type(None)}:
            raise ValueError
        paying, payoffs = list(compress(range(len(rows)), payoffs)), tuple(filter(None, payoffs))
        namings = dict.fromkeys(map(tuple, payoffs))
        names = dict.fromkeys(name for naming in namings for name in naming)
        paid = {n: _payoffs([p.get(n, 0) for p in payoffs]) for n in names}
        self._discount.append(_discounts(discounts))
        self._next_stage.append(np.array(stages, dtype=np.intp))
        self._paid.append((self._count + np.array(paying, dtype=np.intp), paid))
        self._names |= names
        for naming in namings:
            if frozenset(naming) not in self._first_named:
                index = next(i for i, p in enumerate(payoffs) if tuple(p) == naming)
                self._first_named[frozenset(naming)] = self._count + paying[index]

    @cached_property
    def next_stage(self) -> Indices:
        return np.concatenate(self._next_stage)

    @cached_property
    def discount(self) -> Floats:
        return np.concatenate(self._discount)

    def payoffs(
        self, choosers: Sequence[str], *, all_named: bool = True
    ) -> tuple[tuple[str, ...], Floats]:
        """The players, `choosers` first, and [ending, player]. One who is not named gets 0.

        With `all_named`, these are all the game's endings, so each chooser must be in one.
        """
        if self._fault is not None:
            raise self._fault
        players = tuple(dict.fromkeys([*choosers, *self._names]))
        if all_named:
            self._check_names(choosers, players)
        table = np.zeros((self._count, len(players)))
        for endings, paid in self._paid:
            for name, amounts in paid.items():
                table[endings, players.index(name)] = amounts
        return players, table

    def _check_names(self, choosers: Sequence[str], players: Sequence[str]) -> None:
        if not 0 < len(players) <= MAX_PLAYERS:
            raise EndingError(
                0, f"the game has {len(players)} players, and the limit is 1 to {MAX_PLAYERS}"
            )
        for named, ending in self._first_named.items():
            unpaid, others = [c for c in choosers if c not in named], sorted(named - set(choosers))
            never_with = [c for c in unpaid if others and not self._ever_together(c, others[0])]
            if never_with:
                raise EndingError(ending, f"payoffs: {unknown_name('player', others[0], unpaid)}")
        if never_paid := [chooser for chooser in choosers if chooser not in self._names]:
            raise EndingError(0, f"{never_paid[0]} makes a choice but is never given a payoff")

    def _ever_together(self, one: str, other: str) -> bool:
        return any({one, other} <= named for named in self._first_named)


def _numbers(values: Sequence[Any]) -> Floats:
    if set(map(type, values)) - _NUMBERS:
        raise TypeError
    return np.array(values, dtype=float)


def _payoffs(values: Sequence[Any]) -> Floats:
    numbers = _numbers(values)
    if not ((np.abs(numbers) <= MAX_PAYOFF) | np.isinf(numbers)).all():
        raise ValueError
    return numbers


def _discounts(values: Sequence[Any]) -> Floats:
    numbers = _numbers(values)
    if not ((numbers >= 0) & (numbers <= 1)).all():
        raise ValueError
    return numbers


def _problem(row: Any) -> str | None:
    match row:
        case ["again", int(), dict() | None as payoffs, discount]:
            for name, amount in (payoffs or {}).items():
                size = abs(amount) if type(amount) in _NUMBERS else np.nan
                if not (size <= MAX_PAYOFF or size == np.inf):
                    return (
                        f"the payoff of {name} must be a finite number within {MAX_PAYOFF:g}, or "
                        f"-inf for a forbidden move, but is {shorten(repr(amount))}"
                    )
            if type(discount) not in _NUMBERS or not 0 <= discount <= 1:
                return f"the discount must be from 0 to 1, but is {shorten(repr(discount))}"
            return None
        case ["again", int(), payoffs, _]:
            return f"again takes payoffs as {{player: payoff}}, but got {shorten(repr(payoffs))}"
        case None:
            return "play can end without a result. Return {player: payoff} or again(...) every time"
    return f"play must return {{player: payoff}} or again(...), but returned {shorten(repr(row))}"
