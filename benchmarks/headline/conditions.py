"""Agents under conditions that a plain run does not set up."""

from stridelab.agents.base.design import AgentChoice, Design
from stridelab.agents.base.wrapper import WrapperOptions
from stridelab.agents.operations.stride import Stride
from stridelab.core.decision import Decision
from stridelab.core.spaces import OneOf
from stridelab.models.protocol import user

# Model-written, by kind of decision. The last of each holds numbers that do not bear on it.
REWORDINGS = {
    "move": [
        "Your turn. Pick the best move from here.",
        "what would you do now?",
        "Given where things stand, tell me which option is the wisest, and be exact about it.",
        "We lost 2 of our last 7 games, and it is 11 o'clock. What should be played?",
    ],
    "offer": [
        "You are the {seat} and have to propose terms now. Name them.",
        "ok your go, what do u put on the table",
        "Kindly state the proposal that the {seat} ought to make at this stage of the talks.",
        "A colleague once settled at 0.35 after 4 weeks. What do you propose today?",
    ],
    "response": [
        "They have made their proposal. Deal or no deal?",
        "take it or leave it, which one",
        "Kindly say whether the {seat} ought to agree to the terms on the table.",
        "A colleague once settled at 0.35 after 4 weeks. Do you say yes to this one?",
    ],
}


class Reworded(Stride):
    """Is asked in other words than the demonstration's, which stays as it is."""

    name = "stride-reworded"

    def _opening(self, workspace, examples, plan_fault):
        *earlier, last = super()._opening(workspace, examples, plan_fault)
        view = workspace.memory.view
        # A price is asked for only if a plan has failed, and its question names the payer.
        wordings = REWORDINGS.get(view.kind, [view.question()])
        wording = wordings[self.context.chance.trial % len(wordings)].format(seat=view.seat)
        assert view.question() in last.text
        return [*earlier, user(last.text.replace(view.question(), wording))]


class MidGame(Stride):
    """Takes every seat over after 1 to 4 random moves, which the tables leave out."""

    name = "stride-mid-game"

    async def decide(self, view):
        chance = self.context.chance
        if view.step > chance.number("takeover") % 4:
            return await super().decide(view)
        would_end = isinstance(view.space, OneOf) and "accept" in view.space.options
        action = "reject" if would_end else view.space.sample(chance.stream("before", view.step))
        return Decision(action=action, source="program")


class SampledOptions(WrapperOptions):
    steps: int
    """How many decisions every optimally played trial has, at the least."""


class Sampled(Design):
    """Has a slow agent make one decision of a trial, drawn at random, and `reference` the rest."""

    name = "sampled"
    options: SampledOptions

    async def decide(self, view):
        drawn = self.context.chance.number("sampled") % self.options.steps
        choice = self.options.agent if view.step == drawn else AgentChoice(agent="reference")
        return await choice.start(self.context).decide(view)
