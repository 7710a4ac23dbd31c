"""Why each loss happened, read from a trial's events. Every loss has exactly one cause."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from stridelab.core.events import Call, Decided, Thought
from stridelab.core.records import TrialRecord
from stridelab.errors import InputError
from stridelab.runs.scoring import RespondsToRivals, TellsOfOpponents, knows_the_model

WORST_KEPT = 100
UNAIDED = "no-operations"


class Cause(NamedTuple):
    title: str
    meaning: str


CAUSES = {
    "bad-reply": Cause(
        "unreadable or illegal reply",
        "No legal action came back. The game played its default move, if it has one.",
    ),
    "sandbox-limit": Cause(
        "limit of the sandbox", "The last program used Python that the sandbox lacks."
    ),
    "operation-error": Cause(
        "operation error", "A program or an operation failed, and was not put right."
    ),
    "wrong-steps": Cause(
        "wrong or missing steps", "The operations ran, but did not lead to the best action."
    ),
    "result-ignored": Cause(
        "right result ignored", "An operation gave the best action, and another was played."
    ),
    UNAIDED: Cause(
        "worse option chosen", "The player called no operation, and another option was worth more."
    ),
    "hidden-information": Cause(
        "hidden information",
        "The player followed its operations. The best move rests on something that it was not "
        "told, such as how its opponent plays, so this need not be a mistake.",
    ),
}


def causes_of(record: TrialRecord) -> list[str | None]:
    """For each decision, a key of `CAUSES`, or None if it neither failed nor lost anything."""
    causes: list[str | None] = []
    thoughts: defaultdict[str, list[Thought]] = defaultdict(list)
    for event in record.trial.events:
        if isinstance(event, Thought):
            thoughts[event.seat].append(event)
        elif isinstance(event, Decided):
            own = [t for t in thoughts.pop(event.seat, []) if t.decision == event.decision]
            causes.append(_cause(record, event, own))
    return causes


def _cause(record: TrialRecord, decided: Decided, thoughts: Sequence[Thought]) -> str | None:
    if decided.outcome == "ok" and decided.score.optimal is not False and not decided.score.regret:
        return None
    if thoughts and thoughts[-1].unsupported:
        return "sandbox-limit"
    calls = [call for thought in thoughts for call in thought.calls]
    if decided.outcome != "ok":
        if decided.outcome == "error" or (decided.outcome == "unanswered" and _left_broken(calls)):
            return "operation-error"
        return "wrong-steps" if decided.outcome == "unanswered" else "bad-reply"
    if not calls:
        return UNAIDED
    results = [call.result for call in calls if call.result is not None]
    followed = bool(results) and _holds(results[-1], decided.action)
    if not followed and any(_holds(result, decided.score.best) for result in results):
        return "result-ignored"
    if _left_broken(calls):
        return "operation-error"
    return "hidden-information" if followed and _lacks_knowledge(record, decided) else "wrong-steps"


def _left_broken(calls: Sequence[Call]) -> bool:
    """Whether some operation's last call failed."""
    return any({call.operation: call.error for call in calls}.values())


def _holds(result: object, action: object) -> bool:
    """Whether an operation's result is `action`, or a record with it in one field."""
    if isinstance(result, dict):
        return any(_holds(value, action) for value in result.values())
    if isinstance(result, list) and isinstance(action, tuple):
        return len(result) == len(action) and all(map(_holds, result, action))
    if isinstance(result, int | float) and isinstance(action, int | float):
        return not isinstance(result, bool) and math.isclose(result, action, rel_tol=1e-9)
    return action is not None and result == action


def _met_untold_policies(record: TrialRecord, seat: str) -> bool:
    """Whether the seat is scored against policies that its operations do not answer."""
    instance, losses = record.instance, (record.trial.losses or {}).get(seat)
    if not losses or not losses.basis.startswith("best") or isinstance(instance, TellsOfOpponents):
        return False
    return any(
        role != seat
        and rival.agent != "reference"
        and not (isinstance(instance, RespondsToRivals) and instance.regret_allows_for(seat, role))
        for role, rival in record.cell.seats.items()
    )


def _lacks_knowledge(record: TrialRecord, decided: Decided) -> bool:
    try:
        instance, seat = record.instance, decided.seat
        return not knows_the_model(instance, seat) or _met_untold_policies(record, seat)
    except InputError:
        # The game's own file has gone, and the events are all there is to go by.
        return False


class Loss(NamedTuple):
    regret: float
    trial: int
    decision: int
    seat: str


@dataclass
class RegretByCause:
    """One cell's regret and its count of losses, by seat and cause."""

    regret: defaultdict[tuple[str, str], float] = field(default_factory=lambda: defaultdict(float))
    losses: Counter[tuple[str, str]] = field(default_factory=Counter)
    _worst: defaultdict[str, list[tuple[float, int, int, str]]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def add(self, record: TrialRecord, seats: Collection[str]) -> None:
        for decided, cause in zip(record.trial.decisions, causes_of(record), strict=True):
            if cause is not None and decided.seat in seats:
                regret = decided.score.regret or 0.0
                self.regret[decided.seat, cause] += regret
                self.losses[decided.seat, cause] += 1
                heap = self._worst[cause]
                # Negated numbers let the earlier of two equal losses stay.
                entry = (regret, -record.trial.number, -decided.decision, decided.seat)
                (heapq.heappush if len(heap) < WORST_KEPT else heapq.heappushpop)(heap, entry)

    def count(self, cause: str) -> int:
        return sum(count for (_, kind), count in self.losses.items() if kind == cause)

    def worst(self, cause: str) -> Iterator[Loss]:
        """The costliest decisions with this cause, costliest first."""
        for regret, trial, decision, seat in sorted(self._worst.get(cause, []), reverse=True):
            yield Loss(regret, -trial, -decision, seat)
