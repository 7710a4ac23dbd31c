"""The courses that play can have taken between two views of one seat."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from stridelab.games.extensive.play import Position, TreePlay
from stridelab.games.extensive.view import MAX_EARLIER_SHOWN, ExtensiveView
from stridelab.solvers.tree import NONE, Tree

MAX_POSITIONS = 20_000
"""A search of more positions is given up, and finds no course."""

Course: TypeAlias = tuple[int, ...]
"""The ending of each stage that was finished on the way."""


class _Partial(NamedTuple):
    position: Position
    course: Course
    step: int
    """How many decisions the seat has made."""


def courses_between(before: ExtensiveView | None, view: ExtensiveView) -> set[Course]:
    """Those that fit all that the seat saw. `before` is an earlier decision, or None for the start.

    A `view` in which the seat has nothing to decide is taken to be of the game's end.
    """
    search = _Search(view)
    waiting, found = search.starts(before), set[Course]()
    for _ in range(MAX_POSITIONS):
        if not waiting:
            return found
        partial = waiting.pop()
        if search.fits(partial):
            is_over = view.information_set is None
            found.add((*partial.course, partial.position.node) if is_over else partial.course)
        waiting += filter(search.may_fit, search.following(partial))
    return set()


class _Search:
    def __init__(self, view: ExtensiveView) -> None:
        description = view.source.description()
        assert isinstance(description.model, Tree)
        self.view, self.tree = view, description.model
        self.play = TreePlay(description, self.tree)
        self.player = self.tree.players.index(view.seat)
        self.sees_in_order = description.step_at is not None
        """Whether what the seat has seen only grows. In an imported game it is replaced."""

    def starts(self, before: ExtensiveView | None) -> list[_Partial]:
        first = Position.first(len(self.tree.players))
        if before is None:
            return [_Partial(first, (), 0)]
        # Only this seat's observations are compared, so the others may have the same ones.
        seen, earlier = ((each,) * len(first.seen) for each in (before.seen, before.earlier))
        nodes = (self.tree.set_at == before.information_set).nonzero()[0].tolist()
        known = replace(first, seen=seen, earlier=earlier, stage=int(self.tree.stage_of[nodes[0]]))
        return [_Partial(replace(known, node=node), (), before.step) for node in nodes]

    def following(self, partial: _Partial) -> Iterator[_Partial]:
        (position, course, step), tree = partial, self.tree
        if tree.next_stage[position.node] != NONE:
            yield _Partial(self.play.onward(position), (*course, position.node), step)
        step += self.player in self.play.due(position)
        if step <= self.view.step:
            for branch in range(tree.child_count[position.node]):
                yield _Partial(self.play.down(position, branch), course, step)

    def may_fit(self, partial: _Partial) -> bool:
        view, position = self.view, partial.position
        if position.is_over:
            return False
        if not self.sees_in_order or len(view.earlier) == MAX_EARLIER_SHOWN:
            return True
        so_far = position.earlier[self.player] + position.seen[self.player]
        return (view.earlier + view.seen)[: len(so_far)] == so_far

    def fits(self, partial: _Partial) -> bool:
        view, tree, position = self.view, self.tree, partial.position
        if partial.step != view.step or position.earlier[self.player] != view.earlier:
            return False
        if view.information_set is not None:
            return bool(tree.set_at[position.node] == view.information_set)
        return (
            not tree.child_count[position.node]
            and position.seen[self.player] == view.seen
            and tree.stages[position.stage] == view.state_name
        )
