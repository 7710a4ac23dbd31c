"""A Bayesian best response as an agent. Each family of games supplies the beliefs."""

import asyncio
from typing import Any

from pydantic import Field, JsonValue

from stridelab.agents.base.design import Design, Options
from stridelab.core.beliefs import Beliefs, Prior
from stridelab.core.decision import Decision
from stridelab.core.policies import Lottery, Policy, as_lottery
from stridelab.core.rules import Rules
from stridelab.core.view import Ending, View
from stridelab.errors import InputError
from stridelab.games import GAMES


def beliefs_type(view: View, agent: str) -> type[Beliefs[Any]]:
    kind = GAMES.find(view.game).beliefs
    if kind is None:
        raise InputError(f"{agent} needs beliefs about the other players, and {view.game} has none")
    return kind


class AdaptiveOptions(Options):
    max_exploitability: float | None = Field(None, ge=0)
    """In a game tree, the most that its policy may lose to a best-responding rival."""


class Adaptive(Design):
    """Learns what kind of counterpart it faces and plays the best response, with no model."""

    name = "adaptive"
    uses_model = False
    options: AdaptiveOptions
    _beliefs: Beliefs[Any] | None = None

    @classmethod
    def check(cls, options: AdaptiveOptions, view: View) -> None:
        kind = beliefs_type(view, cls.name)
        kind.check(view)
        if options.max_exploitability is not None and not kind.bounds_exploitability:
            raise InputError(
                f"max_exploitability is for rules files and imported games, not for {view.game}"
            )

    @classmethod
    def learns_in(cls, options: AdaptiveOptions, rules: type[Rules[Any]]) -> bool:
        return rules.beliefs is not None and rules.beliefs.learns

    def known_policy(self) -> Policy:
        def script(view: View) -> Lottery:
            return as_lottery(view.space, self._updated(view).best_response().action)

        return Policy(self.name, script=script, is_quick=False)

    async def decide(self, view: View) -> Decision:
        best = await asyncio.to_thread(lambda: self._updated(view).best_response())
        return Decision(action=best.action, reasoning=" ".join(best.reasons), source="program")

    async def finish(self, ending: Ending) -> JsonValue:
        learns = beliefs_type(ending.view, self.name).learns
        return self._updated(ending.view).to_keep(ending.payoff) if learns else None

    def _updated(self, view: View) -> Beliefs[Any]:
        if self._beliefs is None:
            context = self.context
            prior = Prior(context.chance, context.learned, self.options.max_exploitability)
            self._beliefs = beliefs_type(view, self.name)(view, prior)
        self._beliefs.update(view)
        return self._beliefs
