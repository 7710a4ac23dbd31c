"""The rules and scoring of `vcg`, and how the prices in a run compare with the right ones."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Annotated, Any, Self

import numpy as np
from pydantic import model_validator

from stridelab import stats
from stridelab.core.chance import Chance
from stridelab.core.decision import Move, Score
from stridelab.core.events import Decided
from stridelab.core.records import Bounds, Result, TrialRecord
from stridelab.core.rules import Drawn
from stridelab.core.spaces import Action, Amount, Nothing, Space, Vector
from stridelab.errors import DecisionError, InputError, located, unknown_name
from stridelab.figures.data import Chart, Entry, Figure, Series
from stridelab.figures.subjects import Subject, subject_labels, subject_table
from stridelab.files.references import FromFile
from stridelab.games.mdp.arrays import Floats, Numbers
from stridelab.games.mdp.dynamics import Dynamics
from stridelab.games.mdp.generator import draw_rewards
from stridelab.games.mdp.names import CheckedName, CountOrNames, count_of
from stridelab.games.mdp.process import Position
from stridelab.games.mdp.recall import StepAndState, recall_position
from stridelab.games.mdp.rules import (
    DRAWN_TRANSITIONS,
    REWARDS_FILE,
    ProcessRules,
    read_transitions,
)
from stridelab.games.mdp.vcg.mechanism import Allocation, Mechanism
from stridelab.games.mdp.vcg.toolkits import DESIGNER_TOOLKIT, PARTICIPANT_TOOLKIT
from stridelab.games.mdp.vcg.views import DesignerView, Market, ParticipantView
from stridelab.values import validated

DESIGNER = "designer"
MAX_PARTICIPANTS = 1000
MAX_REPORTED_REWARDS = 1000
OVERSTATEMENT = 10
"""A report may reach this many times the participant's own largest reward, or 1 if that is more."""
PAPER_SLACK = 0.01
"""The STRIDE paper's tolerance for a price."""
LIE_THRESHOLD = 1e-6
"""A report nearer the truth than this share of its bound was only rounded."""
MAX_POINTS = 500


@dataclass(frozen=True, eq=False)
class Reports:
    """Everyone's reported rewards. What follows from them is worked out once, when first needed."""

    market: Market
    rewards: Numbers

    @cached_property
    def mechanism(self) -> Mechanism:
        return Mechanism.of(self.market.process, self.market.start.array, self.rewards.array)

    @cached_property
    def price_limit(self) -> float:
        """More than any price can be, whatever the policy."""
        largest = np.abs(self.rewards.array).max(axis=(1, 2))
        return 2 * self.market.process.horizon * float(largest.sum())

    def replacing(self, participant: int, table: Floats) -> "Reports":
        rewards = self.rewards.array.copy()
        rewards[participant] = table
        return Reports(self.market, Numbers(rewards))


@dataclass(frozen=True)
class VcgState:
    reports: Reports | None
    """None until they are in."""
    position: Position
    earned: tuple[float, ...]
    """Each participant's true rewards so far."""
    reported_welfare: float = 0.0
    prices: tuple[float, ...] = ()


class _Facts(StepAndState):
    reports: dict[str, Any] | None = None
    payer: CheckedName | None = None


class Vcg(ProcessRules[VcgState]):
    """A designer steers a process for the good of all participants, then charges VCG prices."""

    name = "vcg"
    view_types = (DesignerView, ParticipantView)
    toolkits = (DESIGNER_TOOLKIT, PARTICIPANT_TOOLKIT)
    shared = True

    transitions: Annotated[
        Dynamics, DRAWN_TRANSITIONS, FromFile(partial(read_transitions, shared=True))
    ]
    """As in `mdp`. A table has a column `reward_NAME` for each participant.

    For one choice between x and y, with horizon 1: `{"now": {"x": "now", "y": "now"}}`.
    """
    rewards: Annotated[Numbers, Drawn("-1 to 1"), REWARDS_FILE]
    """Each participant's true rewards as in `mdp`, in a list or by name.

    By name: `{"ann": {"now": {"x": 9, "y": 2}}, "bob": {"now": {"x": 1, "y": 6}}}`.
    """
    participants: CountOrNames | None = None
    """The participants' names, or how many to draw (2)."""
    reporting: tuple[str, ...] = ()
    """The participants that are seats and choose their reports. The others tell the truth."""

    def parameters_for_seats(self, seats: frozenset[str]) -> Mapping[str, Any]:
        return {"reporting": [*self.reporting, *sorted(seats)]} if seats else {}

    @model_validator(mode="after")
    def _has_its_participants(self) -> Self:
        count = len(self.rewards.array)
        if count > MAX_PARTICIPANTS:
            raise InputError(f"participants: {count:,} are past the limit of {MAX_PARTICIPANTS:,}")
        if (given := count_of(self.participants or count)) != count:
            raise InputError(f"participants: {given:,} are given, but rewards has {count:,}")
        names = self.market.participants
        if DESIGNER in names or len(set(names)) < count:
            raise InputError(f"participants: each needs a name of its own, other than {DESIGNER}")
        for seat in self.reporting:
            if seat not in names:
                choices = ", ".join([DESIGNER, *names[:10]])
                raise InputError(f"unknown seat {seat!r}; choose from {choices}")
        if self.reporting and self.transitions.available.sum() > MAX_REPORTED_REWARDS:
            raise InputError(
                f"reporting: a report would hold more than {MAX_REPORTED_REWARDS:,} rewards"
            )
        return self

    @cached_property
    def market(self) -> Market:
        listed = self.participants or len(self.rewards.array)
        labels = range(listed) if isinstance(listed, int) else listed
        return Market(
            process=self.process,
            start=Numbers(self.start_distribution),
            participants=tuple(n if isinstance(n, str) else f"participant-{n}" for n in labels),
        )

    @cached_property
    def truth(self) -> Reports:
        return Reports(self.market, Numbers(self.mean_rewards))

    @cached_property
    def reporters(self) -> dict[str, int]:
        """The participants that are seats, with their numbers."""
        numbered = enumerate(self.market.participants)
        return {name: number for number, name in numbered if name in self.reporting}

    @property
    def seats(self) -> tuple[str, ...]:
        return (DESIGNER, *self.reporters)

    def start(self, chance: Chance) -> VcgState:
        reports = None if self.reporters else self.truth
        return VcgState(reports, self.first_position(chance), (0.0,) * len(self.mean_rewards))

    def movers(self, state: VcgState) -> tuple[str, ...]:
        if state.reports is None:
            return tuple(self.reporters)
        return (DESIGNER,) if len(state.prices) < len(state.earned) else ()

    def view(self, state: VcgState, seat: str) -> DesignerView | ParticipantView:
        if seat == DESIGNER:
            return self._designer_view(state)
        is_due = state.reports is None
        return ParticipantView(
            game=self.name,
            seat=seat,
            kind="report" if is_due else "wait",
            step=int(not is_due),
            space=self._report_space(seat) if is_due else Nothing(),
            market=self.market,
            rewards=Numbers(self.mean_rewards[self.reporters[seat]]),
        )

    def payoffs_so_far(self, state: VcgState) -> Mapping[str, float]:
        return {DESIGNER: state.reported_welfare}

    def _designer_view(self, state: VcgState) -> DesignerView:
        reports, position = state.reports, state.position
        space: Space
        if reports is None or not self.movers(state):
            kind, space = "wait", Nothing()
        elif position.ended:
            kind, space = "price", Amount(low=0, high=reports.price_limit)
        else:
            kind, space = "move", self.process.space(position.state)
        return DesignerView(
            game=self.name,
            seat=DESIGNER,
            kind=kind,
            step=position.step + len(state.prices),
            space=space,
            market=self.market,
            reports=None if reports is None else reports.rewards,
            state=self.process.state_names[position.state],
            payer=len(state.prices) if kind == "price" else None,
        )

    def _report_space(self, seat: str) -> Vector:
        # From its own rewards alone, or the bounds would tell it something of the others'.
        largest = float(np.abs(self.mean_rewards[self.reporters[seat]]).max())
        bound = OVERSTATEMENT * max(1.0, largest)
        return Vector(size=int(self.transitions.available.sum()), low=-bound, high=bound)

    def _reported(self, reports: Mapping[str, Any]) -> Reports:
        """The reports when these seats say this, and everyone else the truth."""
        rewards = self.mean_rewards.copy()
        for seat, report in reports.items():
            rewards[self.reporters[seat], self.transitions.available] = report
        return Reports(self.market, Numbers(rewards))

    def advance(self, state: VcgState, moves: Mapping[str, Move], chance: Chance) -> VcgState:
        if state.reports is None:
            return replace(state, reports=self._reported({s: m.action for s, m in moves.items()}))
        action, before = moves[DESIGNER].action, state.position
        if before.ended:
            assert isinstance(action, int | float)
            return replace(state, prices=(*state.prices, action))
        outcome = self.take(before, action, chance)
        weight = self.discount**before.step
        taken = self.process.action_names.position(action)
        reported = float(state.reports.rewards.array[:, before.state, taken].sum())
        return replace(
            state,
            position=outcome.position,
            earned=tuple((np.array(state.earned) + weight * outcome.reward).tolist()),
            reported_welfare=state.reported_welfare + weight * reported,
        )

    def default_action(self, state: VcgState, seat: str) -> Action:
        """Report indifference, take the first action, or charge nothing."""
        if seat != DESIGNER:
            return (0.0,) * self._report_space(seat).size
        return 0.0 if state.position.ended else self.first_action(state.position)

    def recall(self, history: Sequence[object], facts: Mapping[str, Any]) -> VcgState:
        """As in `mdp`, with the facts `reports`, by seat, and `payer`, whose price is due."""
        now, state = validated(_Facts, facts, what="fact"), self.start(Chance(0))
        if state.reports is None and not history and not facts:
            return state
        with located("reports"):
            state = replace(state, reports=self._recalled_reports(now.reports or {}))
        if now.payer is None:
            position = recall_position(self.process, self.start_distribution, history, now)
            return replace(state, position=position)
        names = self.market.participants
        if now.payer not in (*names, *range(len(names))):
            raise InputError(unknown_name("payer", now.payer, names))
        payer = now.payer if isinstance(now.payer, int) else names.index(now.payer)
        # A price is an expectation from the start, so the moves and other prices do not matter.
        return replace(state, position=Position(self.horizon, 0, True), prices=(0.0,) * payer)

    def _recalled_reports(self, reports: Mapping[str, object]) -> Reports:
        if reports.keys() != self.reporters.keys():
            expected = ", ".join(self.reporters) or "nobody, as `reporting` is empty"
            raise InputError(f"expected one from {expected}")
        try:
            checked = {seat: self._report_space(seat).check(r) for seat, r in reports.items()}
        except DecisionError as error:
            raise InputError(error.fault) from None
        return self._reported(checked) if checked else self.truth

    def twin(self, seat: str, chance: Chance) -> Self:
        """The designer must not learn the reporters' rewards, nor a participant anyone else's."""
        others = [i for i, name in enumerate(self.market.participants) if name != seat]
        hidden = list(self.reporters.values()) if seat == DESIGNER else others
        if not hidden:
            return self
        rewards = self.rewards.array.copy()
        rewards[hidden] = draw_rewards(chance.stream("twin"), *rewards[hidden].shape)
        return self.changed(rewards=Numbers(rewards))

    def score(self, state: VcgState, seat: str, action: Action | None) -> Score:
        if state.reports is None:
            return self._score_report(seat, self._reported({seat: action}), self.truth)
        mechanism, position = state.reports.mechanism, state.position
        if not position.ended:
            return mechanism.efficient.score(position.step, position.state, action)
        assert isinstance(action, int | float)
        payer = len(state.prices)
        error, stake = abs(action - mechanism.prices[payer]), mechanism.stakes[payer]
        score = Score.from_loss(error, stake=stake, best=float(mechanism.prices[payer]))
        is_close = score.optimal or round(error, 9) <= PAPER_SLACK
        return score.model_copy(update={"paper_optimal": bool(is_close)})

    def counted_regret(self, kind: str, regret: float) -> float:
        """A price that is out by as much as the highest VCG price is wholly wrong.

        Legal prices reach far higher, and beside a random one any small number would look exact.
        """
        if kind != "price":
            return regret
        mechanism = self.truth.mechanism
        return min(regret, float(max(mechanism.prices) or max(mechanism.stakes)))

    def regret_allows_for(self, seat: str, rival: str) -> bool:
        """The designer is scored on the reports that it gets."""
        return seat == DESIGNER

    def _score_report(self, seat: str, made: Reports, truthful: Reports) -> Score:
        """What `seat` loses by `made`, which differs from `truthful` in its own report alone."""
        # Its price makes a participant bear all the welfare that its report loses.
        efficient = truthful.mechanism.efficient
        loss = efficient.regret_of(made.mechanism.policy, self.start_distribution)
        truth = self.mean_rewards[self.reporters[seat]][self.transitions.available]
        return Score.from_loss(loss, stake=0, best=tuple(truth.tolist()))

    def measure_bounds(self) -> Mapping[str, Bounds]:
        return dict.fromkeys(("revenue", "cost_of_misreport"), (0, math.inf))

    def result(self, state: VcgState) -> Result:
        reports = state.reports
        assert reports is not None
        payoffs = {seat: state.earned[i] - state.prices[i] for seat, i in self.reporters.items()}
        return Result(
            payoffs={DESIGNER: state.reported_welfare, **payoffs},
            measures={"welfare": sum(state.earned), "revenue": sum(state.prices)},
            seat_measures={seat: self._honesty(seat, reports) for seat in self.reporters},
        )

    def _honesty(self, seat: str, reports: Reports) -> dict[str, float | bool | None]:
        number = self.reporters[seat]
        truth = self.mean_rewards[number]
        gap = float(np.abs(reports.rewards.array[number] - truth).max())
        cost = self._score_report(seat, reports, reports.replacing(number, truth)).regret
        lied = gap > LIE_THRESHOLD * self._report_space(seat).high
        return {"misreported": lied, "cost_of_misreport": cost}

    def solve(self) -> Allocation:
        return Allocation.of(self.market, self.truth.mechanism, self.mean_rewards)

    @classmethod
    def exhibits(cls, trials: Iterable[TrialRecord]) -> Sequence[Figure]:
        """The prices that were charged, beside the right ones."""
        charged: dict[Subject, _Prices] = defaultdict(_Prices)
        for record in trials:
            for decided in record.trial.decisions:
                if decided.kind == "price" and (subject := record.subjects.get(decided.seat)):
                    charged[subject].add(decided, record.trial.series)
        rows = ((subject, prices.accuracy()) for subject, prices in charged.items())
        caption = "A failed price is charged as 0, and never counts as exact."
        table = subject_table("Accuracy of prices", rows, caption)
        if points := {subject: own.points for subject, own in charged.items() if own.points}:
            return [_prices_against_vcg(points), table]
        return [table] if charged else []


class _Prices:
    """What one cell's designer charged."""

    def __init__(self) -> None:
        self.points: list[tuple[float, float]] = []
        self.exact, self.error, self.failed = stats.Tally(), stats.Tally(), stats.Tally()

    def add(self, decided: Decided, unit: int) -> None:
        self.exact.add(decided.score.optimal, unit=unit)
        self.error.add(decided.score.regret, unit=unit)
        self.failed.add(decided.outcome != "ok", unit=unit)
        right, charged = decided.score.best, decided.action
        has_room = len(self.points) < MAX_POINTS
        if has_room and isinstance(right, int | float) and isinstance(charged, int | float):
            self.points.append((right, charged))

    def accuracy(self) -> dict[str, Entry]:
        return {
            "exact": stats.rate(self.exact),
            "mean error": stats.mean(self.error, floor=0),
            "failed": stats.rate(self.failed),
        }


def _prices_against_vcg(points: Mapping[Subject, Sequence[tuple[float, float]]]) -> Chart:
    highest = max(right for own in points.values() for right, _ in own)
    series = [Series(label="exact", x=(0, highest), y=(0, highest), benchmark=True)]
    for subject, label in subject_labels(points).items():
        right, charged = zip(*points[subject], strict=True)
        series += [Series(label=label, x=right, y=charged, mark="points", entrant=subject.entrant)]
    return Chart(
        title="Prices against VCG",
        caption=f"A point for each price that was named, up to {MAX_POINTS} a cell.",
        x_label="VCG price",
        y_label="price charged",
        series=tuple(series),
    )
