"""Generates tasks: a request in words, over a drawn instance, with calls that fulfil it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import JsonValue

from stridelab.core.chance import Chance
from stridelab.core.events import Call
from stridelab.core.game import Game
from stridelab.core.stepper import Stepper
from stridelab.core.view import View
from stridelab.games import GAMES
from stridelab.reasoning.workspace import Workspace


@dataclass(frozen=True)
class Task:
    view: View
    """The first decision of the instance that the tools work on."""
    request: str
    given: Sequence[Call]
    """Made before the agent starts."""
    solution: Sequence[Call]
    probe: Sequence[Call]
    """Made afterwards, to read what a tool without a result has written."""

    def workspace(self) -> Workspace:
        """The working memory as the agent finds it."""
        workspace = _workspace(self.view)
        for call in self.given:
            workspace.call(call.operation, call.arguments)
        return workspace


class _Draft:
    """A task being written. Each call is really made, so later ones can use its result."""

    def __init__(self, game: str, parameters: Mapping[str, JsonValue], chance: Chance) -> None:
        instance = Game(GAMES.find(game), parameters).instance(chance.seed, chance.trial)
        stepper = Stepper(instance, chance)
        self.view = stepper.view(stepper.movers[0])
        self.calls: list[Call] = []
        self._workspace = _workspace(self.view)

    def call(self, name: str, **arguments: JsonValue) -> JsonValue:
        self.calls.append(call := self._workspace.call(name, arguments))
        assert call.error is None, call.error
        return call.result

    def task(self, request: str, *, asked: int = 1, probes: int = 0) -> Task:
        """The last `probes` calls check the task, and the `asked` before them fulfil it."""
        stop = len(self.calls) - probes
        parts = self.calls[: stop - asked], self.calls[stop - asked : stop], self.calls[stop:]
        return Task(self.view, request, *parts)


def draw_task(several_calls: bool, chance: Chance) -> Task:
    rng = chance.stream("task")
    writers = _SEVERAL_CALLS if several_calls else _ONE_CALL
    return writers[rng.integers(len(writers))](chance, rng)


def _workspace(view: View) -> Workspace:
    toolkit = GAMES.find(view.game).toolkit_for(view)
    assert toolkit is not None
    return Workspace(toolkit, view)


def _negotiation(chance: Chance, rng: np.random.Generator) -> tuple[_Draft, int]:
    """Bargaining with the prices stored for every round after the one returned."""
    rounds = int(rng.integers(4, 13))
    draft = _Draft("bargaining", {"rounds": rounds, "buyer_value": 100}, chance)
    now = int(rng.integers(2, rounds))
    for later in range(rounds, now, -1):
        _price(draft, later)
    return draft, now


def _price(draft: _Draft, number: int) -> None:
    waiting = draft.call("waiting_utility", round=number)
    draft.call("set_price", round=number, responder_utility=waiting)


def _process(chance: Chance, rng: np.random.Generator) -> tuple[_Draft, int, int]:
    """An MDP with V stored for every step after the one returned, and one of its states."""
    horizon, states = int(rng.integers(4, 10)), int(rng.integers(3, 9))
    draft = _Draft("mdp", {"horizon": horizon, "states": states, "actions": 3}, chance)
    step = int(rng.integers(1, horizon - 1))
    for later in range(horizon - 1, step, -1):
        _fill_q(draft, later)
        draft.call("update_value", step=later)
    return draft, step, int(rng.integers(states))


def _fill_q(draft: _Draft, step: int) -> None:
    draft.call("add_reward", step=step)
    draft.call("add_lookahead", step=step)


def _ask_waiting(chance: Chance, rng: np.random.Generator) -> Task:
    draft, now = _negotiation(chance, rng)
    draft.call("waiting_utility", round=now)
    return draft.task(
        f"In our negotiation, what is rejecting worth to the responder in round {now}?"
    )


def _ask_price(chance: Chance, rng: np.random.Generator) -> Task:
    draft, now = _negotiation(chance, rng)
    draft.call("get_price", round=now + 1)
    return draft.task(f"Remind me which price we stored for round {now + 1} of the negotiation.")


def _ask_to_set_price(chance: Chance, rng: np.random.Generator) -> Task:
    draft, now = _negotiation(chance, rng)
    gain = int(rng.integers(15, 90))
    draft.call("set_price", round=now, responder_utility=gain)
    return draft.task(
        f"I want the responder to gain exactly {gain} in round {now}. Save that price."
    )


def _ask_verdict(chance: Chance, rng: np.random.Generator) -> Task:
    draft, _ = _negotiation(chance, rng)
    price, least = (int(number) for number in rng.choice(range(10, 90), 2, replace=False))
    draft.call("accept_if_worth", price=price, utility=least)
    return draft.task(f"I need a utility of at least {least}. Should I accept a price of {price}?")


def _ask_q(chance: Chance, rng: np.random.Generator) -> Task:
    draft, step, state = _process(chance, rng)
    draft.call("get_q", step=step + 1, state=state)
    return draft.task(f"Show me the Q of every action in state {state} at step {step + 1}.")


def _ask_action(chance: Chance, rng: np.random.Generator) -> Task:
    draft, step, state = _process(chance, rng)
    draft.call("best_action", step=step + 1, state=state)
    return draft.task(f"I am in state {state} at step {step + 1}. Which action is best?")


def _ask_for_rewards(chance: Chance, rng: np.random.Generator) -> Task:
    draft, step, state = _process(chance, rng)
    _fill_q(draft, step)
    draft.call("get_q", step=step, state=state)
    return draft.task(f"Put the immediate rewards into the Q table of step {step}.", probes=2)


def _ask_for_values(chance: Chance, rng: np.random.Generator) -> Task:
    draft, step, state = _process(chance, rng)
    _fill_q(draft, step)
    draft.call("update_value", step=step)
    _fill_q(draft, step - 1)
    draft.call("get_q", step=step - 1, state=state)
    return draft.task(f"The Q table of step {step} is complete. Store each state's V.", probes=3)


def _ask_for_a_round(chance: Chance, rng: np.random.Generator) -> Task:
    draft, now = _negotiation(chance, rng)
    _price(draft, now)
    request = (
        f"In our negotiation the rounds after round {now} have their prices. Store the price of "
        f"round {now} that gives its responder just what rejecting is worth."
    )
    return draft.task(request, asked=2)


def _ask_for_two_rounds(chance: Chance, rng: np.random.Generator) -> Task:
    draft, now = _negotiation(chance, rng)
    _price(draft, now)
    _price(draft, now - 1)
    draft.call("get_price", round=now)
    request = (
        f"In our negotiation the rounds after round {now} have their prices, each giving its "
        f"responder just what rejecting is worth. Carry that on back to round {now - 1}."
    )
    return draft.task(request, asked=4, probes=1)


def _ask_for_a_verdict_on_waiting(chance: Chance, rng: np.random.Generator) -> Task:
    draft, now = _negotiation(chance, rng)
    now += now % 2
    price = int(rng.integers(10, 90))
    draft.call("accept_if_worth", price=price, utility=draft.call("waiting_utility", round=now))
    request = (
        f"I am the responder in round {now}, and am offered a price of {price}. Compare it with "
        "what rejecting is worth: should I accept?"
    )
    return draft.task(request, asked=2)


def _ask_for_a_step(chance: Chance, rng: np.random.Generator) -> Task:
    draft, step, state = _process(chance, rng)
    _fill_q(draft, step)
    draft.call("get_q", step=step, state=state)
    request = (
        f"V is stored for the steps after step {step}, whose Q is still empty. Fill it with the "
        f"rewards and the expected V, and show me each action's Q in state {state}."
    )
    return draft.task(request, asked=3)


def _ask_for_two_steps(chance: Chance, rng: np.random.Generator) -> Task:
    draft, step, state = _process(chance, rng)
    _fill_q(draft, step)
    draft.call("update_value", step=step)
    _fill_q(draft, step - 1)
    draft.call("best_action", step=step - 1, state=state)
    draft.call("get_q", step=step - 1, state=state)
    request = (
        f"V is stored for the steps after step {step}. Carry value iteration on, with the rewards "
        f"and the expected V, and find the best action in state {state} at step {step - 1}."
    )
    return draft.task(request, asked=6, probes=1)


_Writer = Callable[[Chance, np.random.Generator], Task]
_ONE_CALL: tuple[_Writer, ...] = (
    _ask_waiting,
    _ask_price,
    _ask_to_set_price,
    _ask_verdict,
    _ask_q,
    _ask_action,
    _ask_for_rewards,
    _ask_for_values,
)
_SEVERAL_CALLS: tuple[_Writer, ...] = (
    _ask_for_a_round,
    _ask_for_two_rounds,
    _ask_for_a_verdict_on_waiting,
    _ask_for_a_step,
    _ask_for_two_steps,
)
