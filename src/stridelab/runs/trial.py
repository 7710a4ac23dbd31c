"""Plays one trial: asks each agent in turn, scores its decision and records the events."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from pydantic import JsonValue

from stridelab.agents.base.context import Context, Outside, Query
from stridelab.agents.base.design import Design
from stridelab.core.chance import Chance
from stridelab.core.decision import Decision, Move
from stridelab.core.events import Decided, Event
from stridelab.core.game import Game
from stridelab.core.records import Cell, Trial
from stridelab.core.rules import Rules
from stridelab.core.stepper import Stepper, settled
from stridelab.core.view import TALK, Ending, View
from stridelab.errors import DecisionError
from stridelab.runs.scoring import Scorer
from stridelab.runs.seating import choice_of

MAX_DRAWN_CHARACTERS = 1_000_000
"""Larger drawn instances are drawn again from the seed instead of stored."""

ResultT = TypeVar("ResultT")


@dataclass(frozen=True)
class TrialPlan:
    cell: Cell
    game: Game
    seed: int
    number: int
    learned: Mapping[str, JsonValue] = field(default_factory=dict)
    """What each seat brings from the previous trial of its series."""

    @property
    def series(self) -> int:
        return self.number // self.cell.series_length

    @property
    def place(self) -> str:
        return f"in trial {self.number} of {self.cell.id}"

    @property
    def instance_number(self) -> int:
        return self.series if self.cell.repeat_instance else self.number

    @cached_property
    def instance(self) -> Rules[Any]:
        return self.game.instance(self.seed, self.instance_number)

    @cached_property
    def scorer(self) -> Scorer:
        """It measures each move against the opponents who are seated."""
        return Scorer.of(self.instance, self.cell, self.learned)


@dataclass(frozen=True)
class StoredJournal:
    """One trial's journal. Each answer is stored as it arrives, and never asked for again."""

    answers: Mapping[str, JsonValue]
    """By key, those that were stored before this attempt at the trial."""
    store: Callable[[Query, JsonValue, float], Awaitable[JsonValue]]
    """Stores an answer with the seconds that it took, and gives it back as stored."""

    async def once(self, query: Query, fetch: Callable[[], Awaitable[JsonValue]]) -> JsonValue:
        if query.key in self.answers:
            return self.answers[query.key]
        started = time.monotonic()
        answer = await fetch()
        return await self.store(query, answer, time.monotonic() - started)


async def play_trial(
    plan: TrialPlan,
    outside: Outside,
    on_state: Callable[[Rules[Any], Any], None] = lambda instance, state: None,
    scorer: Scorer | None = None,
) -> Trial:
    """Play one trial to its end.

    Given the same answers from `outside` it takes the same course, so an interrupted trial
    resumes by being played again over its journal. A `ProviderError` leaves it unfinished.
    With no `scorer`, moves are scored as if nobody's policy were known.
    """
    specified = plan.instance
    scorer = scorer or Scorer(specified.among(plan.cell.seats), {})
    instance = scorer.instance
    chance = Chance(plan.seed, plan.number)
    agents = {
        role: choice_of(seat).start(
            Context(role, seat, chance, outside, plan.learned.get(role), plan.series + place)
        )
        for place, (role, seat) in enumerate(plan.cell.seats.items())
    }
    events: list[Event] = []
    decisions = 0
    stepper = Stepper(instance, chance)
    while movers := stepper.movers:
        on_state(instance, stepper.state)
        for role in movers:
            agents[role].context.decision = decisions
            decisions += 1
        moves = await _together(_move(scorer, stepper.state, agents[role]) for role in movers)
        # Seat by seat, so that the record does not depend on who answered first.
        events += [event for role in movers for event in agents[role].context.take_events()]
        stepper.play(dict(zip(movers, moves, strict=True)))
    on_state(instance, stepper.state)

    result = instance.result(stepper.state)
    for agent in agents.values():
        agent.context.decision = decisions
    learned = await _together(
        agent.finish(Ending(view=stepper.view(role), payoff=result.payoffs.get(role)))
        for role, agent in agents.items()
    )
    events += [event for agent in agents.values() for event in agent.context.take_events()]
    return Trial(
        cell=plan.cell.id,
        number=plan.number,
        series=plan.series,
        drawn=plan.game.drawn_if_short(specified, MAX_DRAWN_CHARACTERS),
        instance_number=plan.instance_number,
        fingerprint=plan.game.fingerprint(specified),
        events=tuple(events),
        result=result,
        learned={r: kept for r, kept in zip(agents, learned, strict=True) if kept is not None},
    )


async def checked_decision(agent: Design, view: View) -> Decision:
    """The agent's decision, checked again here so that no design can make an illegal move."""
    agent.context.short_term.view = view
    decide = agent.talk if view.kind == TALK else agent.decide
    return checked(await decide(view), view, agent.context.chance)


def checked(decision: Decision, view: View, chance: Chance) -> Decision:
    """`decision` with a legal action, drawn from its mix if it has one, or a `DecisionError`."""
    action, probabilities = settled(view, decision.action, chance)
    message = decision.message if view.takes_message else None
    changes = {"action": action, "probabilities": probabilities, "message": message}
    return decision.model_copy(update=changes)


def judged(scorer: Scorer, state: object, view: View, answer: Decision | DecisionError) -> Decided:
    """The record of a checked decision or of a failure, with its score and the move to play."""
    moment: dict[str, Any] = {
        "seat": view.seat,
        "episode": view.episode,
        "step": view.step,
        "kind": view.kind,
        "question": view.question(),
    }
    if isinstance(answer, DecisionError):
        return Decided(
            **moment,
            source="default",
            outcome=answer.outcome,
            action=None,
            played=scorer.instance.default_action(state, view.seat),
            score=scorer.failed(state, view.seat),
            reply=answer.reply,
            fault=answer.fault,
        )
    score = scorer.score(state, view.seat, answer.action, answer.probabilities)
    told = answer.model_dump(exclude={"usage"})
    return Decided(**moment, **told, outcome="ok", played=answer.action, score=score)


async def _move(scorer: Scorer, state: object, agent: Design) -> Move:
    view = scorer.instance.view(state, agent.context.role)
    answer: Decision | DecisionError
    try:
        answer = await checked_decision(agent, view)
    except DecisionError as failure:
        answer = failure
    agent.context.record(decided := judged(scorer, state, view, answer))
    return Move(action=decided.played, message=decided.message)


async def _together(waits: Iterable[Awaitable[ResultT]]) -> list[ResultT]:
    """Wait for all. If one fails, the others still finish, as their replies are being paid for."""
    pending = list(waits)
    if len(pending) == 1:
        return [await pending[0]]
    results = []
    for result in await asyncio.gather(*pending, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results
