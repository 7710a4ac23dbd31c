"""The game's own algorithm as an agent: without fault, or with random slips."""

from pydantic import Field

from stridelab.agents.base.design import Options
from stridelab.agents.operations.toolkit_design import ThinkingDesign
from stridelab.core.decision import Decision
from stridelab.core.policies import Policy
from stridelab.core.spaces import Action
from stridelab.core.view import View
from stridelab.reasoning.thoughts import reasoning_in
from stridelab.reasoning.workspace import Workspace


class Reference(ThinkingDesign):
    """Runs the game's reference algorithm over the same operations, with no model."""

    name = "reference"
    uses_model = False

    def known_policy(self) -> Policy:
        return Policy(self.name)

    async def think_afresh(self, workspace: Workspace, plan_fault: str | None) -> Decision:
        algorithm = workspace.toolkit.algorithm.strip()
        action = await self.answer_by(workspace, algorithm, source="program")
        return Decision(action=action, source="program", reasoning=reasoning_in(algorithm))


class NoisyOptions(Options):
    error: float = Field(0.1, ge=0, le=1)
    """The probability of a random move in place of the reference's."""


class Noisy(Reference):
    """Plays the reference's move, or with probability `error` a random one, with no model."""

    name = "noisy"
    options: NoisyOptions

    def known_policy(self) -> Policy:
        return Policy(self.name, error=self.options.error)

    async def decide(self, view: View) -> Decision:
        # The reference runs even when it is overruled, as its working memory follows the game.
        best = await super().decide(view)
        slip = self.slip(view)
        return best if slip is None else Decision(action=slip, source="program")

    def slip(self, view: View) -> Action | None:
        """The random move that it makes here, if it errs."""
        rng = self.context.chance.stream("noisy", view.seat, view.episode, view.step)
        return view.space.sample(rng) if rng.random() < self.options.error else None
