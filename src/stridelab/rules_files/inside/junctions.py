"""Recognises a play that has come to where an earlier one was, with the same values at hand."""

from typing import Any

from stridelab.rules_files.inside.values import shows_all

MAX_REMEMBERED = 200_000
MAX_LENGTH = 1_000
FIRST_TRIES, NODES_FOR_A_TRY = 500, 3
"""A junction is closed when it costs more than it spares. One try costs about this many nodes."""


class Junctions:
    def __init__(self) -> None:
        self.closed: list[bool] = []
        """The rules look here before they arrive at one."""
        self.tries: list[float] = []
        self.finished: dict[str, tuple[int, int]] = {}
        """By the values at a junction: the node that followed, and about how many are under it."""
        self.unfinished: list[tuple[list[int], str, int, int]] = []
        """Those on the way here, each with its route, key, node and count of nodes before it."""
        self.spared = 0
        self.shared: Any = None
        """If the rules change anything in place: the containers at the top of the file."""

    def prepare(self, count: int, shared: Any) -> None:
        self.closed.extend([False] * count)
        self.tries = [FIRST_TRIES] * count
        if count and shared is not None:
            self.shared = {}
            sharing(shared, self.shared, {}, [])

    def close_all(self) -> None:
        for junction in range(len(self.closed)):
            self.closed[junction] = True

    def earlier(self, junction: int, values: Any, loops: Any, node: int, route: list[int]) -> Any:
        """The node that an earlier play reached from here with these values, if its walk is over.

        This play is about to reach `node`, by `route`.
        """
        self.tries[junction] -= 1
        self.closed[junction] = self.tries[junction] < 0
        unfinished, count = self.unfinished, node + self.spared
        while unfinished and unfinished[-1][0] != route[: len(unfinished[-1][0])]:
            _, key, first, before = unfinished.pop()
            self.finished[key] = (first, count - before)
        key = repr((junction, values, loops))
        if len(key) > MAX_LENGTH or not shows_all(key):
            return None
        for items, item in loops:
            if not isinstance(items, (range, dict, set)) and list(items).count(item) != 1:
                return None  # The item does not say how far the loop has come.
        if self.shared is not None:
            key += repr(sharing(values, {}, self.shared, []))
        if key in self.finished:
            first, size = self.finished[key]
            self.spared += min(size, MAX_REMEMBERED) - 1
            self.tries[junction] += min(size / NODES_FOR_A_TRY, FIRST_TRIES)
            return first
        if len(self.finished) < MAX_REMEMBERED:
            unfinished.append((route, key, node, count))
        return None


def sharing(values: Any, met: dict[int, int], shared: dict[int, int], found: list[int]) -> Any:
    """A number for each container in `values`, equal where two are one and the same object."""
    for value in values.values() if isinstance(values, dict) else values:
        if value is None or isinstance(value, (int, float, str, range, frozenset)):
            continue
        if isinstance(value, tuple):
            sharing(value, met, shared, found)
        elif id(value) in shared:
            found.append(-1 - shared[id(value)])
        elif id(value) in met:
            found.append(met[id(value)])
        else:
            found.append(met.setdefault(id(value), len(met)))
            if isinstance(value, (list, dict)) or repr(value).startswith("deque("):
                sharing(value, met, shared, found)
    return found
