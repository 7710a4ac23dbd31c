"""Builds the game tree from a walk, and finds each player's information sets."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NoReturn

import numpy as np

from stridelab.errors import shorten, unknown_name
from stridelab.rules_files.endings import EndingError, Endings
from stridelab.rules_files.enumeration import Batch, check_size
from stridelab.rules_files.secrecy import Histories, Secrets, offer
from stridelab.rules_files.session import RulesError, Session, line_at
from stridelab.solvers.building import parents
from stridelab.solvers.extensive_form import ExtensiveForm, Step
from stridelab.solvers.forbidden import InfinitePayoffError, allowed
from stridelab.solvers.tree import NONE, Draw, Indices, InformationSet, Mask, Tree, compact


class Assembly:
    """A walk's nodes in depth-first order. `step_at` is a step's number, or `NONE` at an ending."""

    def __init__(self, session: Session, batches: Iterable[Batch]) -> None:
        self._session = session
        self._endings = Endings()
        parts = []
        for returned, visits in batches:
            steps, places = np.array(visits, dtype=np.intp).reshape(-1, 2).T
            parts.append(np.insert(np.full(len(returned), NONE), places, steps))
            self._endings.add(returned)
        kinds, self.steps = np.concatenate(parts), session.steps
        branches = np.array([*(len(step.labels) for step in self.steps), 0])
        self._ending_at: Indices | slice = slice(None)
        """For each ending of the tree, its number in the walk."""
        if (kinds < NONE).any():
            source = _unfolded(kinds, branches[np.maximum(kinds, NONE)], session)
            self._ending_at = (kinds == NONE).cumsum()[source[kinds[source] == NONE]] - 1
            kinds = kinds[source]
        self.step_at = compact(kinds)
        self._ending_nodes = np.flatnonzero(kinds == NONE)
        self._parent = compact(parents(branches[kinds]))

    def form(self) -> ExtensiveForm:
        """The game without its forbidden moves, and as yet without words."""
        whole = self._tree()
        try:
            tree, nodes, stages, _ = allowed(whole)
        except InfinitePayoffError as error:
            self._refuse(error.node, str(error))
        steps, step_at = list(self.steps), self.step_at[nodes]
        if tree is not whole:
            numbers: dict[Step, int] = {}
            for node in tree.decisions.tolist():
                step = steps[step_at[node]]._replace(labels=tree.labels(node))
                step_at[node] = numbers.setdefault(step, len(steps) + len(numbers))
            steps += numbers
        states = [self._session.states[stage] for stage in stages]
        form = ExtensiveForm("", tree, steps, step_at, states)
        Secrets(form, lambda node: self._line(nodes[node])).check()
        return form

    def _tree(self) -> Tree:
        choosers = self._choosers()
        try:
            players, paid = self._endings.payoffs(choosers)
        except EndingError as error:
            is_first = np.arange(len(self._endings.discount))[self._ending_at] == error.ending
            self._refuse(int(self._ending_nodes[is_first.argmax()]), str(error))
        self._check_audiences(players)
        sets: list[InformationSet] = []
        chance = [number for number, step in enumerate(self.steps) if step.player is None]
        draw_of_step = np.full(len(self.steps) + 1, NONE)
        draw_of_step[chance] = np.arange(len(chance))
        names = self._session.state_names
        recurs = (self._endings.next_stage != NONE).any()
        tree = Tree(
            players=players,
            sets=sets,
            draws=[Draw(*self.steps[number][1:4]) for number in chance],
            stages=names if recurs else [""],
            parent=self._parent,
            set_at=np.full_like(self.step_at, NONE),
            draw_at=compact(draw_of_step[self.step_at]),
            payoffs=self._over_nodes(paid, 0.0),
            next_stage=compact(self._over_nodes(self._endings.next_stage, NONE)),
            discount=self._over_nodes(self._endings.discount, 0.0),
        )
        self._add_information_sets(tree, sets, len(choosers))
        return tree

    def _over_nodes(self, over_endings: Any, elsewhere: float) -> Any:
        values = np.full((len(self.step_at), *over_endings.shape[1:]), elsewhere)
        values[self._ending_nodes] = over_endings[self._ending_at]
        return values

    def _choosers(self) -> tuple[str, ...]:
        """The players who move, in the order in which the walk first met them."""
        numbers, first = np.unique(self.step_at[self.step_at != NONE], return_index=True)
        met = (self.steps[number].player for number in numbers[np.argsort(first)])
        return tuple(dict.fromkeys(player for player in met if player is not None))

    def _check_audiences(self, players: Sequence[str]) -> None:
        for number, step in enumerate(self.steps):
            if step.seen_by and (strangers := sorted(step.seen_by - set(players))):
                node = int(np.argmax(self.step_at == number))
                self._refuse(node, f"seen_by: {unknown_name('player', strangers[0], players)}")

    def _add_information_sets(self, tree: Tree, sets: list[InformationSet], choosers: int) -> None:
        """Fill in `tree.set_at` and its `sets`, which are numbered in the order of their nodes."""
        seat = {player: index for index, player in enumerate(tree.players)}
        seats = np.array([*(seat.get(step.player or "", NONE) for step in self.steps), NONE])
        nodes = np.flatnonzero(seats[self.step_at] != NONE)
        steps, history = self.step_at[nodes], np.zeros(len(nodes), dtype=np.intp)
        histories = Histories(tree, self.steps, self.step_at)
        for player, name in enumerate(tree.players[:choosers]):
            is_seen = np.array([step.is_seen_by(name) for step in self.steps])
            is_own = seats[steps] == player
            history[is_own] = histories.of(is_seen, at_endings=False)[nodes[is_own]]
        seen = histories.in_words()
        keys = (tree.stage_of[nodes] * len(seen) + history) * choosers + seats[steps]
        _, first, which = np.unique(keys, return_index=True, return_inverse=True)
        # Equal steps have one number, unless they differ in who sees them or were met very late.
        other = np.flatnonzero(steps != steps[first[which]])
        pairs = steps[other] * np.intp(len(self.steps)) + steps[first[which[other]]]
        for place in other[np.sort(np.unique(pairs, return_index=True)[1])].tolist():
            here, there = (self.steps[steps[each]] for each in (place, first[which[place]]))
            if (here.labels, here.name) != (there.labels, there.name):
                self._refuse_leak(nodes[place], nodes[first[which[place]]], seen[history[place]])
        tree.set_at[nodes] = first.argsort().argsort()[which]
        first.sort()

        @cache
        def described(number: int, history: int) -> InformationSet:
            step = self.steps[number]
            return InformationSet(seat[step.player or ""], step.labels, step.name, seen[history])

        sets += map(described, steps[first].tolist(), history[first].tolist())

    def _refuse_leak(self, node: int, other: int, seen: Sequence[str]) -> NoReturn:
        here, there = (self.steps[self.step_at[place]] for place in (node, other))
        lines = [self._line(place) for place in (node, other)]
        elsewhere = "another time" if lines[0] == lines[1] else f"at line {lines[1]}"
        raise RulesError(
            f"the {'options' if here.labels != there.labels else 'names of the choice'} differ "
            f"within one information set. Having seen {shorten('; '.join(seen), 200) or 'nothing'}"
            f", {here.player} is offered {offer(here)} here and {offer(there)} {elsewhere}, "
            "which would give away something hidden. Offer the same, or show the player what "
            "makes the difference, with seen_by or reveal",
            lines[0],
        )

    def _refuse(self, node: int, problem: str) -> NoReturn:
        raise RulesError(problem, self._line(node)) from None

    def _line(self, node: int) -> int | None:
        return line_at(self._session.script, self._session.given, self._routes(node))

    def _routes(self, node: int) -> list[list[int]]:
        """The branches that lead to `node` from the start of the game, stage by stage."""
        next_stage = self._endings.next_stage[self._ending_at]
        roots = np.flatnonzero(self._parent == NONE)
        # A sampled play may have numbered a state before the walk met it, so search from the start.
        stage_of_ending = np.searchsorted(roots, self._ending_nodes, side="right") - 1
        entrances = {0: NONE}
        reached = [0]
        for stage in reached:
            for ending in range(*np.searchsorted(stage_of_ending, [stage, stage + 1])):
                target = int(next_stage[ending])
                if target != NONE and target not in entrances:
                    entrances[target] = int(self._ending_nodes[ending])
                    reached.append(target)
            if np.searchsorted(roots, node, side="right") - 1 in entrances:
                break
        routes: list[list[int]] = []
        while node != NONE:
            routes.append([])
            while (above := int(self._parent[node])) != NONE:
                routes[-1].insert(0, int((self._parent[above:node] == above).sum()))
                node = above
            node = entrances.get(int(np.searchsorted(roots, node)), NONE)
        return routes[::-1]


def _unfolded(kinds: Indices, branches: Indices, session: Session) -> Indices:
    """[node]: its place in the walk, with each repeat replaced by the subtree that it repeats.

    The count of endings is checked against the limit before any memory is spent on them.
    """
    repeats = np.flatnonzero(kinds < NONE)
    firsts = NONE - 1 - kinds[repeats]
    # A subtree ends where the count of missing children first falls below what it was at its root.
    missing = np.append(0, np.cumsum(branches - 1)) * (len(kinds) + 1) + np.arange(len(kinds) + 1)
    ordered = np.sort(missing)
    stops = ordered[ordered.searchsorted(missing[firsts] - len(kinds) - 1)] % (len(kinds) + 1)
    spans = np.column_stack([firsts, stops])
    earlier = repeats.searchsorted(spans).tolist()

    def totals(counted: Mask) -> list[int]:
        """How many of the counted nodes the repeats stand for, up to each."""
        own, added = np.diff(np.append(0, counted.cumsum())[spans])[:, 0].tolist(), [0]
        for count, (first, stop) in zip(own, earlier, strict=True):
            added.append(added[-1] + count + added[stop] - added[first])
        return added

    check_size(session, totals(kinds == NONE)[-1] + int((kinds == NONE).sum()))
    sizes = np.ones(len(kinds), dtype=np.intp)
    sizes[repeats] = np.diff(totals(kinds >= NONE))
    source, starts = np.arange(len(kinds)).repeat(sizes), sizes.cumsum() - sizes
    for to, start, size in np.column_stack(
        [starts[repeats], starts[firsts], sizes[repeats]]
    ).tolist():
        source[to : to + size] = source[start : start + size]
    return source
