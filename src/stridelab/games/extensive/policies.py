"""A seat's policy as its decisions show it: how exploitable it is, and its figures in a report.

Exploitability is what a policy loses when the other players know it and answer it at their best.
Regret cannot see this: where an equilibrium mixes, each option in the mix has none, so a player
who always takes the same one looks perfect.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stridelab.core.events import Decided
from stridelab.core.records import Trial, TrialRecord
from stridelab.core.spaces import Mix
from stridelab.errors import InputError, shorten
from stridelab.figures.data import Chart, Entry, Figure, Series
from stridelab.figures.subjects import Subject, shared_levels, subject_labels, subject_table
from stridelab.games.extensive.benchmark import Benchmark, benchmark_for
from stridelab.solvers.extensive_form import ExtensiveForm, as_action
from stridelab.solvers.solve import policy_exploitability
from stridelab.solvers.symmetric import SymmetricGame
from stridelab.solvers.tree import Floats, Policy
from stridelab.values import digest

SETS_MET = "information_sets"
"""The key in a result's details: for each seat, the information set of each of its decisions."""

_EXPLOITABILITY = (
    "The payoff that the seat loses, against the reported equilibrium, if the others know its "
    "policy. The policy is the mean of the probabilities that it gave, or of the moves that it "
    "made, at each information set. A set that it never met is filled in two ways. Few trials make "
    "a mixed policy look predictable; `stridelab exploitability` asks at every set."
)
COSTLIEST_SHOWN = 3
MAX_CHARTS = 12
MAX_BARS = 12


def exploitability(
    form: ExtensiveForm, seat: str, mixes: Mapping[int, Mix], elsewhere: Policy | None = None
) -> float:
    """Of `mixes`, by information set. Other sets follow `elsewhere`, or else an even mix."""
    model, equilibrium = form.model, form.equilibrium
    if isinstance(model, SymmetricGame):
        # With many rivals, the measure is what one of them gains if all the rest play this mix.
        mix = _probabilities(mixes[0], model.actions)
        return float(mix @ model.losses(mix)[0])
    policy = model.uniform_policy() if elsewhere is None else elsewhere.copy()
    for number, shares in mixes.items():
        policy[model.moves(number)] = _probabilities(shares, model.sets[number].actions)
    return policy_exploitability(model, policy, model.players.index(seat), equilibrium)


def _probabilities(mix: Mix, options: Sequence[str]) -> Floats:
    weights = np.array([mix.get(option, 0.0) for option in options], dtype=float)
    probabilities: Floats = weights / weights.sum()
    return probabilities


def _decisions_with_sets(trial: Trial) -> Iterator[tuple[Decided, int]]:
    met: Any = trial.result.details.get(SETS_MET, {})
    for seat, sets in met.items():
        yield from zip((d for d in trial.decisions if d.seat == seat), sets, strict=True)


@dataclass
class _Play:
    """What one subject chose at each information set over many trials, and what that cost."""

    seat: str
    benchmark: Benchmark
    mixes: dict[int, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    """The total weight of each option."""
    regret: dict[int, float] = field(default_factory=lambda: defaultdict(float))
    met: Counter[int] = field(default_factory=Counter)
    best: dict[int, str] = field(default_factory=dict)
    """The best move that the scores name."""
    given_as_probabilities: int = 0

    def add(self, decided: Decided, number: int) -> None:
        # A game that was stored as one of like players gave them all the set 0.
        number = own[0] if len(own := self.benchmark.form.sets_of(self.seat)) == 1 else number
        self.met[number] += 1
        if decided.score.best is not None:
            self.best[number] = str(decided.score.best)
        self.regret[number] += decided.score.regret or 0.0
        self.given_as_probabilities += bool(decided.probabilities)
        for option, share in (decided.probabilities or {str(decided.played): 1.0}).items():
            self.mixes[number][option] = self.mixes[number].get(option, 0.0) + share

    def shares(self, number: int) -> dict[str, float]:
        options = self.benchmark.tree.sets[number].actions
        return {o: self.mixes[number].get(o, 0.0) / self.met[number] for o in options}

    def situation(self, number: int) -> str:
        tree = self.benchmark.tree
        state = tree.stages[tree.stage_of_set[number]]
        return shorten("; ".join(filter(None, [state, *tree.sets[number].seen])), 120) or "start"

    def costliest(self) -> Iterator[dict[str, Entry]]:
        losses = Counter({number: loss for number, loss in self.regret.items() if loss})
        for number, loss in losses.most_common(COSTLIEST_SHOWN):
            yield {
                "situation": self.situation(number),
                "times met": self.met[number],
                "chose": _mix_in_words(self.shares(number)),
                "best": self.best[number],
                "share of regret": loss / sum(losses.values()),
            }

    def exploitability(self) -> dict[str, Entry]:
        form, seat = self.benchmark.form, self.seat
        if not form.mixes or not _are_quick(form, [self]):
            return {}
        try:
            losses: list[float | None] = [
                exploitability(form, seat, self.mixes, elsewhere)
                for elsewhere in (None, form.equilibrium.policy)
            ]
        except InputError:
            losses = [None, None]
        return {
            "exploitability, unmet sets at random": losses[0],
            "unmet sets as in equilibrium": losses[1],
            "sets met": f"{len(self.mixes):,} of {len(form.sets_of(seat)):,}",
            "decisions": self.met.total(),
            "given as probabilities": self.given_as_probabilities,
        }


def _are_quick(form: ExtensiveForm, plays: Iterable[_Play]) -> bool:
    """Whether their exploitability can be afforded. Among many players, a wide mix's cannot."""
    model = form.model
    if not isinstance(model, SymmetricGame):
        return True
    return model.are_quick_to_value(_probabilities(play.mixes[0], model.actions) for play in plays)


def exploitability_of_play(form: ExtensiveForm, trials: Iterable[TrialRecord]) -> dict[str, float]:
    """By seat, over one cell's trials. Sets that a seat never met follow the equilibrium."""
    policies: dict[str, _Play] = {}
    for record in trials if form.mixes else ():
        for decided, number in _decisions_with_sets(record.trial):
            if decided.seat not in policies:
                policies[decided.seat] = _Play(decided.seat, benchmark_for(form))
            policies[decided.seat].add(decided, number)
    if not _are_quick(form, policies.values()):
        return {}
    return {
        seat: exploitability(form, seat, own.mixes, form.equilibrium.policy)
        for seat, own in policies.items()
    }


def figures_of_play(trials: Iterable[TrialRecord]) -> Sequence[Figure]:
    """Where all players are alike, an entrant's seats count as one."""
    settings: dict[tuple[str, str, str], dict[Subject, _Play]] = defaultdict(dict)
    # The instances of a data set need not share their information sets.
    for record in (each for each in trials if not each.cell.instances):
        instance: Any = record.instance
        pooled_over = ["seat"] if isinstance(instance.model, SymmetricGame) else []
        parameters = digest(record.cell.parameters)
        for decided, number in _decisions_with_sets(record.trial):
            if (seat := decided.seat) in record.subjects:
                subject = record.subjects[seat].without(*pooled_over)
                peers = settings[record.cell.game, parameters, subject.seat]
                if subject not in peers:
                    peers[subject] = _Play(seat=seat, benchmark=benchmark_for(instance.form))
                peers[subject].add(decided, number)
    plays = [each for peers in settings.values() for each in peers.items()]
    tables = [
        subject_table(
            "The situations that cost most",
            ((subject, row) for subject, play in plays for row in play.costliest()),
            f"Up to {COSTLIEST_SHOWN} information sets a seat. The best move is that against "
            "opponents whose policy is known, or else against the equilibrium.",
        ),
        subject_table(
            "Exploitability", ((s, play.exploitability()) for s, play in plays), _EXPLOITABILITY
        ),
    ]
    charts = [_chart(game, peers) for (game, *_), peers in list(settings.items())[:MAX_CHARTS]]
    return [*charts, *(table for table in tables if table.rows)]


def _chart(game: str, peers: Mapping[Subject, _Play]) -> Chart:
    """The choices at the information set where most was lost, or else at the commonest."""
    plays, labels = list(peers.values()), subject_labels(peers)
    number = max(
        (number for play in plays for number in play.met),
        key=lambda n: (sum(p.regret.get(n, 0) for p in plays), sum(p.met[n] for p in plays)),
    )
    there = {subject: play for subject, play in peers.items() if play.met[number]}
    benchmark = plays[0].benchmark
    best = {} if benchmark.fault else {benchmark.name: benchmark.shares_at(number)}
    seat = next(iter(peers)).seat
    return Chart(
        title=f"Choices{f' of {seat}' if seat else ''} in {game}{shared_levels(peers)}",
        caption=f"In the situation that cost most in all: {plays[0].situation(number)}.",
        x_label=benchmark.tree.sets[number].name or "choice",
        y_label="share of choices",
        series=(
            *(_series(labels[s], p.shares(number), entrant=s.entrant) for s, p in there.items()),
            *(_series(name, shares, benchmark=True) for name, shares in best.items()),
        ),
        y_range=(0, 1),
    )


def _series(label: str, shares: Mapping[str, float], **look: Any) -> Series:
    """Bars, or a line over many options that are all numbers."""
    numbers = [n for n in map(as_action, shares) if isinstance(n, int)]
    if len(numbers) == len(shares) > MAX_BARS:
        x, y = zip(*sorted(zip(numbers, shares.values(), strict=True)), strict=True)
        return Series(label=label, x=x, y=y, **look)
    shown = {o: share for o, share in shares.items() if share or len(shares) <= MAX_BARS}
    return Series(label=label, x=tuple(shown), y=tuple(shown.values()), mark="bars", **look)


def _mix_in_words(shares: Mapping[str, float]) -> str:
    used = Counter({option: share for option, share in shares.items() if share > 1e-9})
    if len(used) == 1:
        return next(iter(used))
    words = [f"{option} ({share:.0%})" for option, share in used.most_common(2)]
    return ", ".join(words) + ", ..." * (len(used) > 2)
