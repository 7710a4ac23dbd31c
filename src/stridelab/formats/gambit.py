"""Reads Gambit's two file formats, as https://www.gambit-project.org documents them.

An `.efg` file lists every node of a tree in depth-first order. An `.nfg` file lists the payoffs or
the outcome of every profile, with the first player's strategy changing fastest.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from math import isnan, prod
from operator import add
from typing import NamedTuple, NoReturn, TypeVar

import numpy as np

from stridelab.errors import InputError, cache_with_notes, shorten, warn
from stridelab.formats.imported import MAX_DEPTH, MAX_NODES, ImportedGame, distinct, with_knowledge
from stridelab.solvers.building import TreeBuilder, simultaneous
from stridelab.solvers.forbidden import allowed
from stridelab.solvers.tree import MAX_PAYOFF, MAX_PLAYERS, Draw, Floats, InformationSet, Tree

CHANCE = 0
"""Chance's place among the players, who count from 1."""
ROUNDED_PROBABILITIES = 1e-4
"""How far from 1 a sum may be. Old files write a third as 0.333333."""

KeyT = TypeVar("KeyT")
ItemT = TypeVar("ItemT")

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}"]|[^\s{}",]+', re.DOTALL)
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?:/(0*[1-9]\d*))?", re.ASCII)


def is_gambit(text: str) -> bool:
    return bool(re.match(r"\s*[EN]FG\s+\d", text, re.IGNORECASE))


@cache_with_notes(4)
def read_gambit(text: str) -> ImportedGame:
    tokens = Tokens(text)
    if tokens.word(["efg", "nfg"], "EFG or NFG, with which a Gambit file starts") == "efg":
        title, players = tokens.prologue("2")
        comment = tokens.comment()
        tree = _EfgReader(tokens, players).tree()
    else:
        title, players = tokens.prologue("1")
        strategies = _strategies(tokens, len(players))
        comment = tokens.comment()
        tree = simultaneous(players, strategies, _payoffs(tokens, list(map(len, strategies))))
    tokens.give_notes()
    return ImportedGame(title, comment, allowed(tree).tree, lambda: text)


class Tokens:
    """Reads a file from left to right. Each error names the line and what was expected."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._matches = _TOKEN.finditer(text)
        self._taken_at = self._next_at = 0
        self._notes: dict[str, str] = {}
        self.next = ""
        """The token that comes next, or nothing at the end of the file."""
        self._take()

    @property
    def at_label(self) -> bool:
        return self.next.startswith('"')

    def word(self, allowed: Sequence[str], what: str) -> str:
        if self.next.lower() not in allowed:
            self.expected(what)
        return self._take().lower()

    def label(self, what: str) -> str:
        if self.next == '"':
            self._take()
            self.fail("a quotation mark is never closed")
        if not self.at_label:
            self.expected(f"{what} in quotation marks")
        return re.sub(r'\\(["\\])', r"\1", self._take()[1:-1]).strip()

    def whole_number(self, what: str) -> int:
        if not (self.next.isdecimal() and len(self.next) < 19):
            self.expected(what)
        return int(self._take())

    def number(self, what: str) -> float:
        """A decimal, or a fraction such as 1/3."""
        written = _NUMBER.fullmatch(self.next)
        if written is None:
            self.expected(what)
        self._take()
        number = float(written[1]) / float(written[2] or 1)
        if not abs(number) <= MAX_PAYOFF:
            self.fail(f"{shorten(written[0])} is past the limit of {MAX_PAYOFF:g}")
        return number

    def listed(self, read_item: Callable[[], ItemT], what: str) -> list[ItemT]:
        self.word(["{"], f"{{ and {what}")
        items = []
        while self.next != "}":
            items.append(read_item())
        self._take()
        return items

    def payoff(self, what: str) -> float:
        """A number, or `-inf` for a forbidden move and `inf` for what that gives an opponent."""
        if re.fullmatch(r"[-+]?inf(inity)?", self.next, re.IGNORECASE):
            return float(self._take())
        return self.number(what)

    def names(self, labels: Sequence[str], prefix: str = "") -> tuple[str, ...]:
        names = distinct(labels, prefix)
        if len(set(named := list(filter(None, labels)))) < len(named):
            repeated = shorten(repr(Counter(named).most_common(1)[0][0]))
            self.note("name", f"the name {repeated} is repeated, so the repeat gets its number")
        return names

    def note(self, kind: str, assumption: str) -> None:
        """Only the first of each kind is told."""
        if kind not in self._notes:
            self._notes[kind] = f"line {self._line()}: {assumption}"

    def give_notes(self) -> None:
        for note in self._notes.values():
            warn(f"{note}. Any later case is read alike")

    def payoffs(self, players: int) -> tuple[float, ...]:
        """One for each player, up to and with the closing brace."""
        paid = tuple(self.payoff(f"{players} payoffs") for _ in range(players))
        self.word(["}"], f"}} after {players} payoffs, one for each player")
        return paid

    def prologue(self, version: str) -> tuple[str, tuple[str, ...]]:
        """The title and the players, which follow the name of the format."""
        self.word([version], f"the version number {version}")
        self.word(["r", "d"], "the letter R")
        title = self.label("the title")
        players = self.listed(lambda: self.label("a player's name"), "the players")
        if not 0 < len(players) <= MAX_PLAYERS:
            self.fail(f"a game needs a player, and the limit is {MAX_PLAYERS}")
        return title, self.names(players, "Player ")

    def comment(self) -> str:
        return self.label("a comment") if self.at_label else ""

    def expected(self, what: str) -> NoReturn:
        found = shorten(repr(self.next)) if self.next else "the end of the file"
        self._take()
        self.fail(f"expected {what}, but found {found}")

    def fail(self, problem: str) -> NoReturn:
        raise InputError(f"line {self._line()}: {problem}")

    def _line(self) -> int:
        return self._text.count("\n", 0, self._taken_at) + 1

    def _take(self) -> str:
        taken, self._taken_at = self.next, self._next_at
        match = next(self._matches, None)
        self.next, self._next_at = (match[0], match.start()) if match else ("", self._next_at)
        return taken


class _Path(NamedTuple):
    """What has happened on the way to a node."""

    paid: tuple[float, ...]
    depth: int


class _EfgReader:
    def __init__(self, tokens: Tokens, players: tuple[str, ...]) -> None:
        self._tokens, self._players = tokens, players
        self._builder = TreeBuilder(players)
        self._sets: dict[tuple[int, int], Draw] = {}
        """By player and number. Only those of chance have probabilities."""
        self._outcomes: dict[int, tuple[float, ...]] = {}

    def tree(self) -> Tree:
        paths = [_Path((0.0,) * len(self._players), 0)]
        while paths:
            path = paths.pop()
            if len(self._builder) + len(paths) >= MAX_NODES or path.depth > MAX_DEPTH:
                self._tokens.fail(
                    f"the tree passes the limit of {MAX_NODES:,} nodes or {MAX_DEPTH:,} moves in a "
                    "row. Use a smaller version of the game"
                )
            paths += reversed(self._node(path))
        if self._tokens.next:
            self._tokens.expected("the end of the file, since every action has its node")
        names = [found.name for (player, _), found in self._sets.items() if player != CHANCE]
        return with_knowledge(self._builder.build(), names)

    def _node(self, path: _Path) -> list[_Path]:
        """Read one node, and return the path to each of its children."""
        tokens = self._tokens
        kind = tokens.word(["c", "p", "t"], "a node (c, p or t) for each action listed so far")
        tokens.label("the node's name")
        if kind == "t":
            self._builder.ending(self._paid(path))
            return []
        player = CHANCE if kind == "c" else tokens.whole_number("a player's number")
        if kind == "p" and not 1 <= player <= len(self._players):
            tokens.fail(f"there is no player {player}; they count from 1 to {len(self._players)}")
        key = (player, tokens.whole_number("an information set's number"))
        found = self._declared(self._sets, key, self._set(player), f"information set {key[1]}")
        if player == CHANCE:
            self._builder.chance(found._replace(name=found.name.removesuffix(f" #{key[1]}")))
        else:
            self._builder.decision(InformationSet(player - 1, found.outcomes), key)
        return [_Path(self._paid(path), path.depth + 1)] * len(found.outcomes)

    def _set(self, player: int) -> Draw | None:
        tokens = self._tokens
        if not tokens.at_label:
            return None
        name = " ".join(tokens.label("the set's name").split())

        def action() -> tuple[str, float]:
            label = tokens.label("an action")
            return label, tokens.number("its probability") if player == CHANCE else 0

        listed = tokens.listed(action, "the actions")
        if not listed:
            tokens.fail("a node needs at least one action")
        labels, chances = zip(*listed, strict=True)
        if player != CHANCE:
            return Draw(tokens.names(labels), (), name)
        if min(chances) < 0:
            tokens.fail(f"the probability {min(chances):g} is negative")
        if abs((total := sum(chances)) - 1) > ROUNDED_PROBABILITIES:
            tokens.fail(f"the probabilities add up to {total:g}, not 1")
        if abs(total - 1) > 1e-12:
            tokens.note(
                "sum", f"the probabilities add up to {total:.12g}, and are scaled to make 1"
            )
        return Draw(tokens.names(labels), rescaled(chances), name)

    def _paid(self, path: _Path) -> tuple[float, ...]:
        """The payoffs so far, with those of the node's own outcome."""
        tokens = self._tokens
        number = tokens.whole_number("an outcome's number")
        if number == 0:
            return path.paid
        written = None
        if tokens.at_label:
            tokens.label("the outcome's name")
            tokens.word(["{"], "{ and the payoffs")
            written = tokens.payoffs(len(self._players))
        paid = self._declared(self._outcomes, number, written, f"outcome {number}")
        total = tuple(map(add, path.paid, paid))
        if any(map(isnan, total)):
            tokens.fail("inf and -inf are paid to one player on the same path")
        return total

    def _declared(
        self, known: dict[KeyT, ItemT], key: KeyT, written: ItemT | None, what: str
    ) -> ItemT:
        """A description may be left out once it has been given, but must not change."""
        if written is None and key not in known:
            self._tokens.fail(f"{what} is used before it is described")
        if written is not None and known.setdefault(key, written) != written:
            self._tokens.fail(f"{what} differs from its earlier description")
        return known[key]


def rescaled(probabilities: Sequence[float]) -> tuple[float, ...]:
    total = sum(probabilities)
    return tuple(probability / total for probability in probabilities)


def _strategies(tokens: Tokens, players: int) -> list[tuple[str, ...]]:
    profiles = 1

    def of_one_player() -> tuple[str, ...]:
        nonlocal profiles
        labels = []
        if tokens.next == "{":
            labels = tokens.listed(lambda: tokens.label("a strategy"), "the strategies")
            count = len(labels)
        else:
            count = tokens.whole_number("a number of strategies, or { and their names")
        profiles *= count
        if not count:
            tokens.fail("each player needs at least one strategy")
        if profiles > MAX_NODES:
            tokens.fail(
                f"the game passes the limit of {MAX_NODES:,} profiles. Use fewer strategies"
            )
        return tokens.names(labels or [""] * count)

    strategies = tokens.listed(of_one_player, "each player's strategies")
    if len(strategies) != players:
        tokens.fail(f"there are {players} players, but strategies for {len(strategies)}")
    return strategies


def _by_outcome(tokens: Tokens, players: int, profiles: int) -> Floats:
    def outcome() -> tuple[float, ...]:
        tokens.word(["{"], "{ and an outcome")
        tokens.label("the outcome's name")
        return tokens.payoffs(players)

    outcomes = [(0.0,) * players, *tokens.listed(outcome, "the outcomes")]
    chosen = []
    for _ in range(profiles):
        chosen.append(tokens.whole_number(f"{profiles:,} outcome numbers, one for each profile"))
        if chosen[-1] >= len(outcomes):
            tokens.fail(f"there is no outcome {chosen[-1]}; {len(outcomes) - 1} are listed")
    return np.array(outcomes)[chosen]


def _payoffs(tokens: Tokens, counts: Sequence[int]) -> Floats:
    """[profile, player], with the last player's strategy changing fastest."""
    players, profiles = len(counts), prod(counts)
    if tokens.next == "{":
        listed = _by_outcome(tokens, players, profiles)
    else:
        what = f"{profiles * players:,} payoffs, one for each player in each profile"
        listed = np.array([tokens.payoff(what) for _ in range(profiles * players)])
    if tokens.next:
        tokens.expected(f"the end of the file after {profiles:,} profiles")
    return reversed_profiles(listed.reshape(profiles, players), counts[::-1])


def reversed_profiles(payoffs: Floats, counts: Sequence[int]) -> Floats:
    """The rows reordered, so that the strategy that changed slowest changes fastest.

    `counts` has each player's number of strategies, the slowest first.
    """
    # An array has at most 64 axes, so a player with no choice gets none.
    rows = np.arange(len(payoffs)).reshape([count for count in counts if count > 1])
    return payoffs[rows.T.ravel()]
