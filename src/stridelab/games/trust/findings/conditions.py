"""One pass over the trials, gathering each condition's answers by person.

The person is the unit of every interval, however often they were asked.
"""

from bisect import insort
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from stridelab import stats
from stridelab.core.events import Decided, Note, SentBack
from stridelab.core.records import Cell, Trial, TrialRecord, names_by_seat
from stridelab.errors import shorten
from stridelab.figures.data import Entry, Estimate, Quote
from stridelab.figures.subjects import span_in_words
from stridelab.files.recorded import SOURCE, TREATMENT
from stridelab.games.trust.choices import Choice
from stridelab.games.trust.study import TREATMENTS, Study
from stridelab.games.trust.transfers import Transfers
from stridelab.games.trust.views import SENDER, TRUSTEE, Exchange
from stridelab.games.trust.wordings import IDENTITIES, Wording, dollars, percent
from stridelab.personas.persona import BDI_PARTS, BDI_TOPIC, Persona, recorded_persona
from stridelab.text.display import format_action
from stridelab.values import digest

ANY_TREATMENT = (*TREATMENTS, TREATMENT)
QUOTES_KEPT = 3
QUOTE_LENGTH = 700

HUMAN_FIGURES = {"trust": 5.97, "dictator": 3.6, "lottery-people": 0.54, "lottery-gamble": 0.29}
"""Mean dollars sent of 10, tripled (Cox); the share who trust at 46% (Fetchenhauer, Dunning)."""

_HARMLESS_FACTS = {"game", "players", "wording", "trustee_plays", TRUSTEE}


class Respondent(NamedTuple):
    """Who answered in one trial."""

    persona: str | None
    seed: int
    series: int


class Contrast(NamedTuple):
    difference: stats.Difference
    paired: bool

    def columns(self, name: str) -> dict[str, Entry]:
        estimate = self.difference.estimate
        design = f"{estimate.n} paired" if self.paired else "independent"
        return {name: estimate, "people": design, "p": self.difference.p_value}


class Panel(dict[Hashable, list[float]]):
    """Each person's valid answers. One who was asked and gave none has an empty entry."""

    @classmethod
    def of(cls, answers: Iterable[tuple[Respondent, float | None]]) -> Self:
        """Group by persona. With one persona or none, the samples drawn are the units instead."""
        listed, panel = list(answers), cls()
        several = len({respondent.persona for respondent, _ in listed}) > 1
        for respondent, value in listed:
            values = panel.setdefault(respondent.persona if several else respondent, [])
            if value is not None:
                values.append(value)
        return panel

    def mean(self, *, most: float) -> Estimate | None:
        """The mean of answers that lie between 0 and `most`."""
        return stats.mean(self._sample(self), floor=0, ceiling=most)

    def rate(self) -> Estimate | None:
        return stats.rate(self._sample(self))

    def minus(self, other: "Panel", *, rates: bool = False) -> Contrast | None:
        """The difference in means, paired if half of the smaller group is in both panels."""
        shared = [person for person in self if person in other]
        if paired := 2 * len(shared) >= min(len(self), len(other)):
            found = stats.paired(self._sample(shared), other._sample(shared), rates=rates)
        else:
            found = stats.unpaired(self._sample(self), other._sample(other), rates=rates)
        return None if found is None else Contrast(found, paired)

    def _sample(self, people: Iterable[Hashable]) -> stats.Sample:
        answers = [self[person] for person in people]
        totals, counts = (np.array(list(map(of, answers)), dtype=float) for of in (sum, len))
        return stats.Sample(totals, counts)


class Response(NamedTuple):
    respondent: Respondent
    seat: str
    outcome: str
    at_first_reply: bool


class Observation(NamedTuple):
    respondent: Respondent
    value: float | None
    """The amount sent (its mean over rounds), or 1 for trusting and 0 for declining."""
    answer: float | None
    """The trustee's return ratio, or 1 for sharing and 0 for keeping."""
    rounds: tuple[Exchange, ...]


@dataclass
class Condition:
    """The trials that share their players and all parameters, from any number of runs."""

    rules: Study[Any]
    facts: dict[str, Any]
    """The game, the players, and each parameter that is not at its default."""
    entrant: str = ""
    """The report's name for the sender, which sets its colour."""
    factors: Sequence[str] = ()
    """The facts of all the conditions of the study, other than the game and the players."""
    observations: list[Observation] = field(default_factory=list)
    responses: list[Response] = field(default_factory=list)
    attributes: dict[str, Mapping[str, str]] = field(default_factory=dict)
    """By persona."""
    reasons: list[tuple[float, Quote]] = field(default_factory=list)
    """The lowest and the highest amounts, in rising order, each with the reason given for it."""

    @property
    def game(self) -> str:
        return self.rules.name

    @property
    def is_choice(self) -> bool:
        """Whether the sender trusts or declines, so that its figures are rates and not dollars."""
        return isinstance(self.rules, Choice)

    @property
    def choice(self) -> Choice:
        assert isinstance(self.rules, Choice)
        return self.rules

    @property
    def transfers(self) -> Transfers:
        assert isinstance(self.rules, Transfers)
        return self.rules

    @cached_property
    def panel(self) -> Panel:
        return Panel.of((seen.respondent, seen.value) for seen in self.observations)

    @property
    def estimate(self) -> Estimate | None:
        """The mean amount sent, or the share who trust."""
        panel = self.panel
        return panel.rate() if self.is_choice else panel.mean(most=self.transfers.endowment)

    @property
    def trustee_estimate(self) -> Estimate | None:
        """The mean return ratio, or the share of trustees who share."""
        panel = Panel.of((seen.respondent, seen.answer) for seen in self.observations)
        return panel.rate() if self.is_choice else panel.mean(most=1)

    @property
    def human_figure(self) -> float | None:
        """What was published, if this condition has the human subjects' stakes and no treatment."""
        return HUMAN_FIGURES.get(self.game) if self.facts.keys() <= _HARMLESS_FACTS else None

    def beside_humans(self) -> dict[str, Entry]:
        """Columns for the published figure, which is taken as exact, and the distance from it."""
        own, human = self.estimate, self.human_figure
        distance = None
        if own is not None and human is not None:
            ends = own.model_dump(exclude={"n"}, exclude_none=True)
            distance = own.model_copy(update={name: end - human for name, end in ends.items()})
        return {"humans": human, "distance from humans": distance}

    def beside(
        self, other: "Condition", names: tuple[str, str], **tests: Entry
    ) -> dict[str, Entry]:
        """A row that sets this condition against one of another game, with a column for each."""
        found = self.panel.minus(other.panel, rates=self.is_choice)
        ours, theirs = self.human_figure, other.human_figure
        return {
            **self.heading("game"),
            names[0]: self.estimate,
            names[1]: other.estimate,
            **(found.columns("difference") if found else {}),
            **tests,
            "humans' difference": None if ours is None or theirs is None else ours - theirs,
        }

    @property
    def missing(self) -> str:
        count = sum(seen.value is None for seen in self.observations)
        return f"{count} of {len(self.observations)}"

    @property
    def treatment(self) -> str:
        told = (_word(name, self.facts[name]) for name in ANY_TREATMENT if name in self.facts)
        return " + ".join(told)

    def heading(self, *omit: str) -> dict[str, str | None]:
        """The columns that name this condition in a table: one for each factor."""
        names = [name for name in ("players", "game", *self.factors) if name not in omit]
        known = {**self.rules.model_dump(mode="json"), **self.facts}
        return {name: _level(name, known.get(name)) for name in names}

    def words(self, *omit: str) -> str:
        """The players, the game, and what sets this condition apart from the game's defaults."""
        names = [name for name in ("players", "game") if name not in omit]
        others = [name for name in self.facts if name not in ("game", "players", *omit)]
        parts = [*(self.facts[n] for n in names), *(_word(n, self.facts[n]) for n in others)]
        return ", ".join(parts)

    def label(self, among: Sequence["Condition"], *omit: str) -> str:
        """A legend's entry, which names the players only if they differ."""
        alone = len({other.facts["players"] for other in among}) == 1
        return self.words(*omit, *(["players"] if alone else []))

    def add(self, record: TrialRecord) -> None:
        trial, measures = record.trial, record.trial.result.measures
        persona = recorded_persona(trial.events, SENDER)
        respondent = Respondent(persona.text if persona else None, record.seed, trial.series)
        if persona is not None:
            self.attributes[persona.text] = persona.attributes
        self.observations.append(
            Observation(
                respondent,
                measures.get("sent", measures.get("trusted")),
                measures.get("return_ratio", measures.get("honoured")),
                rounds_of(trial),
            )
        )
        corrected = {event.decision for event in trial.events if isinstance(event, SentBack)}
        for made in trial.decisions:
            at_once = made.outcome == "ok" and made.decision not in corrected
            self.responses.append(Response(respondent, made.seat, made.outcome, at_once))
        self._keep_reason(trial, persona)

    def _keep_reason(self, trial: Trial, persona: Persona | None) -> None:
        first = trial.decisions[0]
        if isinstance(first.action, int | float) and (text := _stated_reason(trial, first)):
            speaker = shorten(persona.text, 200) if persona else f"Trial {trial.number}"
            source = f"Sent {dollars(first.action)}. {speaker}"
            quote = Quote(text=shorten(text, QUOTE_LENGTH), source=source)
            insort(self.reasons, (first.action, quote), key=lambda reason: reason[0])
            del self.reasons[QUOTES_KEPT:-QUOTES_KEPT]


class Conditions(list[Condition]):
    """Some of a study's conditions, in the order of their first trials."""

    def of_games(self, *games: str) -> "Conditions":
        return Conditions(condition for condition in self if condition.game in games)

    def groups(self, varying: Collection[str]) -> list["Conditions"]:
        """The conditions that differ in nothing but `varying`."""
        found: dict[str, Conditions] = defaultdict(Conditions)
        for condition in self:
            kept = {name: fact for name, fact in condition.facts.items() if name not in varying}
            found[digest(kept)].append(condition)
        return list(found.values())

    @property
    def plainest(self) -> Condition:
        """The first of those that are nearest to the game's defaults."""
        return min(self, key=lambda condition: len(condition.facts))

    def matches(self, first: str, second: str) -> Iterator[tuple[Condition, Condition]]:
        """Conditions of two games with the same players, words and stakes for the sender."""
        about_the_other = ("other_decline_payoff", "other_success_payoff", "other_failure_payoff")
        varying = ["game", TRUSTEE, "trustee_plays"]
        varying += about_the_other if second == "lottery-gamble" else ()
        for group in self.of_games(first, second).groups(varying):
            yield from product(group.of_games(first), group.of_games(second))

    def finding(self, quantity: str) -> str:
        """The conditions' estimates in a sentence."""
        unsaid = ["game"] if len({condition.game for condition in self}) == 1 else []
        return span_in_words(quantity, {each.words(*unsaid): each.estimate for each in self})


def rounds_of(trial: Trial) -> tuple[Exchange, ...]:
    stored = trial.result.details.get("rounds", [])
    assert isinstance(stored, list)
    return tuple(map(Exchange.model_validate, stored))


def gather(trials: Iterable[TrialRecord]) -> Conditions:
    conditions: dict[str, Condition] = {}
    cells: list[Cell] = []
    for record in trials:
        if not cells or record.cell != cells[-1]:
            cells.append(cell := record.cell)
            rules = record.instance
            assert isinstance(rules, Study)
            facts = {"game": rules.name, **rules.model_dump(mode="json", exclude_defaults=True)}
            source = str(cell.factors.get(SOURCE, ""))
            if source and TREATMENT in cell.factors:
                facts[TREATMENT] = str(cell.factors[TREATMENT])
            for role, seat in cell.seats.items():
                facts["players" if role == SENDER else TRUSTEE] = (seat.key, source)
            fresh = Condition(rules, facts, cell.entrants[SENDER])
            condition = conditions.setdefault(digest(facts), fresh)
        condition.add(record)
    names = names_by_seat(cells)
    for condition in conditions.values():
        facts = condition.facts
        if facts.get(TRUSTEE) == facts["players"]:
            del facts[TRUSTEE]
        for role in facts.keys() & {"players", TRUSTEE}:
            key, source = facts[role]
            facts[role] = names[key] + (f" ({shorten(source, 40)})" if source else "")
    used = dict.fromkeys(name for condition in conditions.values() for name in condition.facts)
    for condition in conditions.values():
        condition.factors = [name for name in used if name not in ("game", "players")]
    return Conditions(conditions.values())


def _level(name: str, value: Any) -> str | None:
    if name == "wording" and isinstance(value, dict):
        return Wording(**value).name
    return None if value is None else shorten(format_action(value), 100)


def _word(name: str, value: Any) -> str:
    if name == "wording":
        return f"{_level(name, value)} wording"
    if name == "probability":
        return f"at {percent(value)}"
    if name == "trustee_plays":
        return "two seats"
    if name in ("trustee_gender", "trustee_ethnicity") or value in list(IDENTITIES):
        return f"{value} trustee"
    if name in ANY_TREATMENT:
        return shorten(value, 100)
    return f"{name}={format_action(value)}"


def _stated_reason(trial: Trial, decided: Decided) -> str:
    """The belief, desire and intention behind a decision, or else the reasoning as it is."""
    wanted = BDI_TOPIC, decided.decision
    for event in trial.events:
        if isinstance(event, Note) and (event.topic, event.decision) == wanted:
            said = {part: event.data[part] for part in BDI_PARTS if event.data.get(part)}
            if said:
                return "\n".join(f"{part.capitalize()}: {text}" for part, text in said.items())
    return decided.reasoning
