"""Recognises a play that has come to where an earlier one was, with the same values at hand."""

from typing import Any

from stridelab.rules_files.inside.values import shows_all

MAX_REMEMBERED = 200_000
MAX_LENGTH = 1_000
FIRST_TRIES, TRIES_FOR_A_FIND = 500, 6
"""A junction is given up when plays seldom meet there."""


class Junctions:
    def __init__(self) -> None:
        self.closed: list[bool] = []
        """The rules look here before they arrive at one."""
        self.tries: list[int] = []
        self.met: dict[str, tuple[int, list[int]]] = {}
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
        key = repr((junction, values, loops))
        if len(key) > MAX_LENGTH or not shows_all(key):
            return None
        for items, item in loops:
            if not isinstance(items, (range, dict, set)) and list(items).count(item) != 1:
                return None  # The item does not say how far the loop has come.
        if self.shared is not None:
            key += repr(sharing(values, {}, self.shared, []))
        if key in self.met:
            first, above = self.met[key]
            self.tries[junction] += TRIES_FOR_A_FIND
            return None if above == route[: len(above)] else first
        if len(self.met) < MAX_REMEMBERED:
            self.met[key] = (node, route)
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
