"""Plays trials with a stand-in for every model, to see what the real ones would be asked."""

import json
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from pydantic import JsonValue

from stridelab.agents.base.context import Outside, Query
from stridelab.agents.base.design import DESIGNS, designs_in
from stridelab.agents.operations.stride_stepwise import StrideStepwise, as_steps
from stridelab.agents.operations.toolkit_design import ThinkingDesign
from stridelab.agents.tool_using.react import React
from stridelab.core.chance import Chance
from stridelab.core.decision import Decision
from stridelab.core.records import Trial
from stridelab.core.rules import Rules
from stridelab.core.spaces import Action, Nothing
from stridelab.core.view import View
from stridelab.models.pool import ModelPool
from stridelab.models.protocol import Reply, Request
from stridelab.reasoning.calls import write_call
from stridelab.reasoning.demonstration import trace
from stridelab.reasoning.thoughts import fenced
from stridelab.runs.trial import TrialPlan, play_trial
from stridelab.text.display import format_action

Manner: TypeAlias = Literal["able", "careless", "lost"]
"""Answers well at the first try; answers in due form but at random; or never answers."""


@dataclass(frozen=True)
class Exchange:
    seat: str
    model: str | None
    """None for the seat's own."""
    prompt_characters: int
    reply_characters: int
    limits: Request
    """The request, less its messages."""


async def rehearse(plan: TrialPlan, manner: Manner) -> tuple[list[Exchange], Trial]:
    stand_in = _StandIn(plan, manner)
    trial = await play_trial(plan, Outside(ModelPool(), stand_in, rehearsal=True), stand_in.see)
    return stand_in.exchanges, trial


class _StandIn:
    """A journal that has an answer to everything, so that no model is ever reached."""

    def __init__(self, plan: TrialPlan, manner: Manner) -> None:
        self.exchanges: list[Exchange] = []
        self._plan = plan
        self._manner = manner
        self._rng = Chance(plan.seed, plan.number).stream("rehearsal")
        self._scripts: dict[str, Iterator[str]] = {}

    def see(self, instance: Rules[Any], state: Any) -> None:
        self._instance, self._state, self._scripts = instance, state, {}

    async def once(self, query: Query, fetch: Callable[[], Awaitable[JsonValue]]) -> JsonValue:
        if query.kind == "lookup":
            return await fetch()
        view = self._instance.view(self._state, query.seat)
        if query.kind == "person":
            return Decision(action=self._action(view), source="person").model_dump(mode="json")
        assert isinstance(query.content, dict)
        fields = dict(query.content)
        model = str(fields.pop("model"))
        request = Request.model_validate(fields)
        text = self._reply(view, request)
        prompt = [message.text for message in request.messages]
        prompt += [tool.model_dump_json() for tool in request.tools]
        self.exchanges.append(
            Exchange(
                query.seat,
                None if model == self._plan.cell.seats[query.seat].model else model,
                sum(map(len, prompt)),
                len(text),
                request.model_copy(update={"messages": (), "tools": (), "grammar": None}),
            )
        )
        return Reply(text=text).model_dump(mode="json")

    def _reply(self, view: View, request: Request) -> str:
        if self._manner == "lost":
            words = (request.max_tokens or request.answer_tokens) // 2
            return "Hmm. " * min(words, 5000) + "\n" + fenced(f"print({len(self.exchanges)})")
        if isinstance(view.space, Nothing):
            return "Noted."
        if view.seat not in self._scripts:
            self._scripts[view.seat] = self._script(view)
        return (
            next(self._scripts[view.seat], None) or f"Answer: {format_action(self._action(view))}"
        )

    def _script(self, view: View) -> Iterator[str]:
        """The replies that come before the answer, for designs that work through operations."""
        for design in map(DESIGNS.find, designs_in(dict(self._plan.cell.seats[view.seat]))):
            toolkit = self._instance.toolkit_for(view)
            if toolkit and issubclass(design, ThinkingDesign):
                yield fenced(toolkit.algorithm.strip())
            elif toolkit and issubclass(design, React):
                calls = trace(toolkit, view, toolkit.algorithm).calls
                yield from (f"Action: {write_call(c.operation, c.arguments)}" for c in calls)
            elif toolkit and issubclass(design, StrideStepwise):
                bare = {each.call_name() for each in toolkit.operations if not each.model_fields}
                for step, made in as_steps(trace(toolkit, view, toolkit.algorithm)):
                    yield step.line()
                    yield from (json.dumps(c.arguments) for c in made if c.operation not in bare)

    def _action(self, view: View) -> Action:
        action = view.space.sample(self._rng)
        if self._manner != "able":
            return action
        best = self._instance.score(self._state, view.seat, action).best
        return action if best is None else best
