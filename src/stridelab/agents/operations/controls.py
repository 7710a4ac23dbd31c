"""Controls that show how much of a STRIDE score the model has earned."""

import json
from typing import Any

import numpy as np

from stridelab.agents.base.context import Context
from stridelab.agents.base.design import Design, Options
from stridelab.agents.operations.stride import DemonstrationOptions, ThoughtWriter
from stridelab.agents.operations.toolkit_design import ThinkingDesign
from stridelab.core.decision import Decision
from stridelab.core.toolkit import Operation, WorkingMemory
from stridelab.core.view import View
from stridelab.errors import DecisionError, InputError
from stridelab.reasoning.thoughts import reasoning_in
from stridelab.reasoning.workspace import Workspace

MAX_RANDOM_CALLS = 8


class NoDemonstration(ThoughtWriter):
    """Control: `stride` with the operations described but never shown in use."""

    name = "no-demonstration"


class CopyDemonstration(ThinkingDesign):
    """Control: replays the demonstration's last Thought word for word, with no model."""

    name = "copy-demonstration"
    uses_model = False
    options: DemonstrationOptions

    async def think_afresh(self, workspace: Workspace, plan_fault: str | None) -> Decision:
        examples = self.options.examples(workspace)
        if not examples:
            raise DecisionError("unanswered", "the demonstration has no example to copy")
        program = examples[-1].thought
        action = await self.answer_by(workspace, program, source="program")
        return Decision(action=action, source="program", reasoning=reasoning_in(program))


class RandomThoughts(ThinkingDesign):
    """Control: random calls with legal arguments, answering the last one's result."""

    name = "random-thoughts"
    uses_model = False

    def __init__(self, options: Options, context: Context) -> None:
        super().__init__(options, context)
        self._rng = context.chance.stream("random-thoughts", context.role)

    async def think_afresh(self, workspace: Workspace, plan_fault: str | None) -> Decision:
        retries_left = self.context.seat.retries
        while True:
            try:
                action = await self.answer_by(workspace, self._program(workspace), "program")
            except DecisionError:
                if not retries_left:
                    raise
                retries_left -= 1
            else:
                return Decision(action=action, source="program")

    def _program(self, workspace: Workspace) -> str:
        operations = workspace.toolkit.operations
        picks = self._rng.integers(len(operations), size=self._rng.integers(MAX_RANDOM_CALLS) + 1)
        *steps, last = (_random_call(operations[i], workspace.memory, self._rng) for i in picks)
        return "\n".join([*steps, f"answer({last})"])


def _random_call(
    operation: type[Operation[Any]], memory: WorkingMemory[Any], rng: np.random.Generator
) -> str:
    ranges, variables = memory.ranges(), list(memory.variables())
    arguments = []
    for name in operation.model_fields:
        if legal := ranges.get(name):
            value = json.dumps(legal[int(rng.integers(len(legal)))], ensure_ascii=False)
        elif variables and rng.random() < 0.5:
            value = variables[rng.integers(len(variables))]
        else:
            value = f"{rng.random():.2f}"
        arguments.append(f"{name}={value}")
    return f"{operation.call_name()}({', '.join(arguments)})"


class Greedy(Design):
    """Control: takes the best immediate payoff and never looks ahead."""

    name = "greedy"
    uses_model = False
    is_scripted = True

    @classmethod
    def check(cls, options: Options, view: View) -> None:
        if type(view).greedy_action is View.greedy_action:
            raise InputError(f"greedy cannot play {view.game}, which defines no immediate payoff")

    async def decide(self, view: View) -> Decision:
        action = view.greedy_action()
        if action is None:
            raise DecisionError("unanswered", f"a {view.kind} has no immediate payoff to go by")
        return Decision(action=action, source="program")
