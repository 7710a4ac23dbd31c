"""A seat under study, and the tables, series and sentences that name such seats."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from stridelab.figures.data import Entry, Estimate, Mark, Series, Table
from stridelab.text.display import format_action

Level: TypeAlias = str | int | float | None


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
    traits = [subject.traits for subject in subjects]
    return {name for own in traits for name in own if own[name] != traits[0].get(name)}


def subject_labels(subjects: Collection[Subject]) -> dict[Subject, str]:
    """For a legend: each entrant, and whatever else sets the subjects apart."""
    names = {"entrant", *varied(subjects)}
    return {subject: subject.words(names) for subject in subjects}


def shared_levels(subjects: Collection[Subject]) -> str:
    """For the end of a title: the levels that all of `subjects` have, in brackets."""
    first = next(iter(subjects))
    words = first.words(first.levels.keys() - varied(subjects) - {"game"})
    return f" ({words})" if words else ""
