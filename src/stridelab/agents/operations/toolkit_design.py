"""The shared parts of agents that work through a game's operations."""

import asyncio
from abc import abstractmethod

from stridelab.agents.base.context import Context
from stridelab.agents.base.design import Design, Options
from stridelab.agents.base.toolkits import find_toolkit, new_sandbox
from stridelab.core.decision import Decision
from stridelab.core.spaces import Action
from stridelab.core.view import View
from stridelab.errors import DecisionError
from stridelab.reasoning.thoughts import same_code
from stridelab.reasoning.workspace import FOLLOW_PLAN, Attempt, Workspace


class OperatingDesign(Design):
    """A design with a workspace, which lasts for the trial."""

    aid = "with operations"

    def __init__(self, options: Options, context: Context) -> None:
        super().__init__(options, context)
        self._workspace: Workspace | None = None

    @classmethod
    def check(cls, options: Options, view: View) -> None:
        find_toolkit(view, cls.name)

    def workspace_at(self, view: View) -> Workspace:
        if self._workspace is None:
            sandbox = new_sandbox(self.context)
            self._workspace = Workspace(find_toolkit(view, self.name), view, sandbox)
        self._workspace.memory.view = view
        return self._workspace


class ThinkingDesign(OperatingDesign):
    """A design that decides by running programs. A `plan()` that one defines makes later moves."""

    def __init__(self, options: Options, context: Context) -> None:
        super().__init__(options, context)
        self._plan_reasoning = ""

    @abstractmethod
    async def think_afresh(self, workspace: Workspace, plan_fault: str | None) -> Decision:
        """Decide by new Thoughts, because there is no plan or it failed with `plan_fault`."""

    def follows_plans(self) -> bool:
        return True

    async def decide(self, view: View) -> Decision:
        workspace = self.workspace_at(view)
        plan_fault = None
        if workspace.has_plan and self.follows_plans():
            try:
                action = await self.answer_by(workspace, FOLLOW_PLAN, source="plan")
            except DecisionError as error:
                plan_fault = error.fault
            else:
                return Decision(action=action, source="plan", reasoning=self._plan_reasoning)
        workspace.has_plan = False
        try:
            decision = await self.think_afresh(workspace, plan_fault)
        except DecisionError:
            workspace.has_plan = False
            raise
        self._plan_reasoning = decision.reasoning
        return decision

    async def run(
        self, workspace: Workspace, program: str, source: str, shown: list[str] | None = None
    ) -> Attempt:
        """Run and record a Thought. `shown` holds the programs that it may have copied."""
        attempt = await asyncio.to_thread(workspace.think, program, source)
        copied = any(same_code(program, other) for other in shown) if shown else None
        self.context.record(attempt.thought.model_copy(update={"copied": copied}))
        return attempt

    async def answer_by(self, workspace: Workspace, program: str, source: str) -> Action:
        """Run `program` and give its action. Raises `DecisionError` if it does not answer."""
        action = action_of(await self.run(workspace, program, source), workspace.memory.view)
        if action is None:
            raise DecisionError("unanswered", "the program never called answer")
        return action


def action_of(attempt: Attempt, view: View) -> Action | None:
    """The legal action that a Thought answered; None if it ran well but has not answered yet."""
    if attempt.answered:
        return view.space.check(attempt.thought.answer)
    if attempt.thought.unsupported:
        raise DecisionError("unsupported", str(attempt.thought.error))
    if attempt.thought.error is not None:
        raise DecisionError("error" if attempt.parsed else "unreadable", attempt.thought.error)
    return None
