"""A seat under study, and the tables, series and sentences that name such seats."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

from stridelab.errors import shorten
from stridelab.figures.data import Entry, Estimate, Mark, Series, Table
from stridelab.text.display import format_action

Level: TypeAlias = str | int | float | None
"""The value of a factor or a setting, as a table shows it."""

MAX_LEVEL_LENGTH = 32
MAX_LISTED = 4

ItemT = TypeVar("ItemT")
KeyT = TypeVar("KeyT", bound=Hashable)


@dataclass(frozen=True)
class Subject:
    """A seat under study. No two of a study are equal."""

    entrant: str
    """Who fills it, by a name that is the same in every seat and game."""
    seat: str = ""
    """Empty in a game of one player."""
    levels: Mapping[str, Level] = field(default_factory=dict)
    """Of all that the study varied, the game included. None where one does not apply."""

    def __hash__(self) -> int:
        return hash((self.entrant, self.seat, frozenset(self.levels.items())))

    @property
    def traits(self) -> dict[str, Level]:
        game = {"game": self.levels["game"]} if "game" in self.levels else {}
        return {"entrant": self.entrant, **game, "seat": self.seat or None, **self.levels}

    def words(self, names: Collection[str]) -> str:
        """The named traits, as in `greedy, as buyer, rounds=3`."""
        forms = {"entrant": "{1}", "seat": "as {1}", "game": "in {1}", "opponent": "against {1}"}
        return ", ".join(
            forms.get(name, "{0}={1}").format(name, format_action(level))
            for name, level in self.traits.items()
            if name in names and level is not None
        )

    def without(self, *names: str) -> "Subject":
        """What this has in common with those that differ from it only in the named traits."""
        levels = {name: level for name, level in self.levels.items() if name not in names}
        entrant = "" if "entrant" in names else self.entrant
        return Subject(entrant, "" if "seat" in names else self.seat, levels)

    def row(self, figures: Mapping[str, Entry]) -> dict[str, Entry]:
        """A column for each trait, and then `figures`."""
        texts = {
            n: None if level is None else format_action(level) for n, level in self.traits.items()
        }
        return {**{f"factor {n}" if n in figures else n: t for n, t in texts.items()}, **figures}


def subject_table(
    title: str, rows: Iterable[tuple[Subject, Mapping[str, Entry]]], caption: str = ""
) -> Table:
    """A row for each subject that has any of the figures."""
    kept = [row for row in rows if any(entry is not None for entry in row[1].values())]
    unsaid = {"game"} - varied(subject for subject, _ in kept)
    return Table.of(title, (s.without(*unsaid).row(figures) for s, figures in kept), caption)


def subject_series(
    points: Mapping[Subject, Mapping[Any, Estimate | None]], mark: Mark = "line"
) -> tuple[Series, ...]:
    """A series for each subject that has any point, in its entrant's colour."""
    drawn = {subject: own for subject, own in points.items() if any(own.values())}
    labels = subject_labels(drawn)
    return tuple(Series.of(labels[s], own, mark, entrant=s.entrant) for s, own in drawn.items())


def joined(subjects: Collection[Subject]) -> Subject:
    """One cell's subjects as one, for a figure of its whole trials."""
    first, *others = subjects
    if not others:
        return first
    entrants = " vs ".join(dict.fromkeys(subject.entrant for subject in subjects))
    apart = varied(subjects)
    return Subject(entrants, "", {n: None if n in apart else v for n, v in first.levels.items()})


def varied(subjects: Iterable[Subject]) -> set[str]:
    """The traits in which `subjects` differ."""
    return varying(subject.traits for subject in subjects)


def subject_labels(subjects: Collection[Subject]) -> dict[Subject, str]:
    """For a legend: each entrant, and whatever else sets the subjects apart."""
    names = {"entrant", *varied(subjects)}
    return {subject: subject.words(names) for subject in subjects}


def shared_levels(subjects: Collection[Subject]) -> str:
    """For the end of a title: the levels that all of `subjects` have, in brackets."""
    first = next(iter(subjects))
    words = first.words(first.levels.keys() - varied(subjects) - {"game"})
    return f" ({words})" if words else ""


def as_level(value: object) -> Level:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    return shorten(format_action(value), MAX_LEVEL_LENGTH)


def short_levels(settings: Mapping[str, Any]) -> dict[str, Level]:
    """The settings that fit in a name. A nested agent goes by its own name."""
    named = {k: v.get("agent") if isinstance(v, dict) else v for k, v in settings.items()}
    return {
        name: as_level(value)
        for name, value in named.items()
        if isinstance(value, str | int | float) and len(format_action(value)) <= MAX_LEVEL_LENGTH
    }


def grouped(items: Iterable[ItemT], key: Callable[[ItemT], KeyT]) -> dict[KeyT, list[ItemT]]:
    """The items that share each key, in the order in which they come."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def varying(traits: Iterable[Mapping[str, object]], groups: Sequence[Hashable] = ()) -> set[str]:
    """The names of the traits that differ: within some group, if each has one in `groups`."""
    first: dict[Hashable, Mapping[str, object]] = {}
    names: set[str] = set()
    for index, own in enumerate(traits):
        peer = first.setdefault(groups[index] if groups else None, own)
        names.update(name for name in {*own, *peer} if own.get(name) != peer.get(name))
    return names


def told_apart(
    names: Sequence[str], traits: Sequence[Mapping[str, Level]], groups: Sequence[Hashable] = ()
) -> list[str]:
    """Each name with the traits that are `varying` among its namesakes, as `noisy, error=0.1`."""
    longer = list(names)
    for peers in grouped(range(len(names)), lambda index: names[index]).values():
        shown = varying([traits[i] for i in peers], groups and [groups[i] for i in peers])
        for index in peers:
            for name, level in traits[index].items():
                if name in shown and level is not None:
                    longer[index] += f", {name}={format_action(level)}"
    return longer


def numbered(names: Sequence[str]) -> list[str]:
    """`names`, with a number after each that occurs more than once."""
    totals, seen = Counter(names), Counter[str]()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(f"{name} #{seen[name]}" if totals[name] > 1 else name)
    return distinct


def span_in_words(quantity: str, estimates: Mapping[str, Estimate | None]) -> str:
    """A sentence that gives the lowest and the highest of `estimates`, by their labels."""
    known = {label: estimate for label, estimate in estimates.items() if estimate is not None}
    if not known:
        return ""
    lowest, *_, highest = sorted([*known, *known], key=lambda label: known[label].value)
    if len(known) == 1:
        return f"{quantity} is {known[lowest]} for {lowest}."
    if known[lowest].words()[0] == known[highest].words()[0]:
        return f"{quantity} is {known[lowest].words()[0]} throughout."
    return f"{quantity} runs from {known[lowest]} for {lowest} to {known[highest]} for {highest}."


def ranking_in_words(quantity: str, estimates: Mapping[str, Estimate], close: Sequence[str]) -> str:
    """`estimates` fall from the leader's, and `close` names those that no test tells from it."""
    leader, *others = estimates
    values = {name: estimate.words()[0] for name, estimate in estimates.items()}
    if level := [other for other in close if values[other] == values[leader]]:
        return f"{listed([leader, *level])} share the highest {quantity}, {values[leader]}."
    opening = f"{leader} has the highest {quantity}, {estimates[leader]}"
    rest = listed([f"{other} ({values[other]})" for other in close or others])
    verdict = "but these trials cannot tell it from" if close else "clearly ahead of"
    return f"{opening}, {verdict} {rest}."


def listed(words: Sequence[str]) -> str:
    """As in `a, b and c`. A long list ends with a count."""
    if len(words) > MAX_LISTED:
        words = [*words[: MAX_LISTED - 1], f"{len(words) - MAX_LISTED + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
