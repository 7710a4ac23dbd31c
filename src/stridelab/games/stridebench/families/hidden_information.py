"""Hidden information: the best response to a rival whose type shows only through a signal."""

from collections.abc import Mapping, Sequence
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from stridelab.core.toolkit import OperationError
from stridelab.games.stridebench.problem import (
    Family,
    Option,
    Problem,
    Task,
    Values,
    listed,
    operation,
    pick,
    tenths,
    whole,
)

TYPES = ("weak", "strong", "reckless", "careful", "desperate", "patient")
SIGNALS = ("check", "bet", "raise")
ACTIONS = ("fold", "call", "bluff", "stall", "bargain", "attack")


class Signalling(Problem):
    rules = (
        "The rival has a hidden type, drawn with known prior probabilities. It gives a signal, "
        "with known probabilities that depend on its type. You see the signal and pick an action, "
        "whose payoff depends on the type. You want the highest expected payoff."
    )

    family: Literal["hidden-information"] = "hidden-information"
    prior: list[float]
    likelihoods: list[list[float]]
    """By type and signal."""
    payoffs: list[list[int]]
    """By action and type."""
    signal: str

    @classmethod
    def draw(cls, size: int, rng: np.random.Generator) -> Self:
        types, actions = [(2, 4), (4, 5), (6, 6)][size]
        return cls(
            prior=tenths(rng, types),
            likelihoods=[tenths(rng, len(SIGNALS)) for _ in range(types)],
            payoffs=rng.integers(0, 51, (actions, types)).tolist(),
            signal=pick(rng, SIGNALS),
        )

    @property
    def types(self) -> list[str]:
        return list(TYPES[: len(self.prior)])

    @property
    def actions(self) -> list[str]:
        return list(ACTIONS[: len(self.payoffs)])

    def describe(self) -> str:
        lines = [f"The prior is: {listed(self.types, self.prior)}."]
        for kind, chances in zip(self.types, self.likelihoods, strict=True):
            lines.append(f"A {kind} rival signals: {listed(SIGNALS, chances)}.")
        for action, payoffs in zip(self.actions, self.payoffs, strict=True):
            lines.append(f"The action {action} pays, by type: {listed(self.types, payoffs)}.")
        return "\n".join([*lines, f"The signal that you see is {self.signal}."])

    def variables(self) -> dict[str, JsonValue]:
        return {
            "types": list(self.types),
            "prior": list(self.prior),
            "signal": self.signal,
            "actions": list(self.actions),
        }

    def ranges(self) -> Mapping[str, Sequence[Option]]:
        return {"signal": SIGNALS, "action": self.actions}

    @operation
    def update(self, beliefs: list[float], signal: str) -> list[float]:
        """Bayes' rule: the probability of each type once this signal is seen."""
        likelihoods = (row[SIGNALS.index(signal)] for row in self.likelihoods)
        weights = [p * q for p, q in zip(self._checked(beliefs), likelihoods, strict=True)]
        return [weight / sum(weights) for weight in weights]

    @operation
    def expected_payoff(self, action: str, beliefs: list[float]) -> float:
        """This action's expected payoff, given the probability of each type."""
        return float(np.dot(self.payoffs[ACTIONS.index(action)], self._checked(beliefs)))

    def _checked(self, beliefs: list[float]) -> list[float]:
        if len(beliefs) != len(self.types) or min(beliefs) < 0 or not sum(beliefs):
            raise OperationError(f"beliefs must be {len(self.types)} probabilities, one a type")
        return beliefs

    def action_values(
        self, second: str = "", sign: int = 1, action: str = "", fee: int = 0
    ) -> Values:
        values = sign * np.array(self.payoffs) @ self._posterior(self.signal, second)
        values = values - fee * (np.array(self.actions) == action)
        return dict(zip(self.actions, values.tolist(), strict=True))

    def type_chances(self) -> Values:
        return dict(zip(self.types, self._posterior(self.signal).tolist(), strict=True))

    def values_unseen(self) -> Values:
        return dict(zip(self.actions, np.dot(self.payoffs, self.prior).tolist(), strict=True))

    def _posterior(self, *signals: str) -> NDArray[np.float64]:
        seen = [SIGNALS.index(signal) for signal in signals if signal]
        joint = self.prior * np.array(self.likelihoods)[:, seen].prod(axis=1)
        return np.asarray(joint / joint.sum())


MAIN = Task(
    "Which action do you pick?",
    """
# Update the beliefs by Bayes' rule, and compare the actions under them.
beliefs = update(beliefs=prior, signal=signal)
values = [expected_payoff(action=a, beliefs=beliefs) for a in actions]
answer(best(options=actions, values=values))
""",
    Signalling.action_values,
)

HIDDEN_INFORMATION = Family(
    Signalling,
    MAIN,
    parts={
        "likeliest-type": Task(
            "Given the signal, which type is the most likely?",
            """
# Update the beliefs by Bayes' rule.
beliefs = update(beliefs=prior, signal=signal)
answer(best(options=types, values=beliefs))
""",
            Signalling.type_chances,
        ),
        "no-signal": Task(
            "If you had seen no signal, which action would be best?",
            """
# Compare the actions under the prior.
values = [expected_payoff(action=a, beliefs=prior) for a in actions]
answer(best(options=actions, values=values))
""",
            Signalling.values_unseen,
        ),
    },
    twists={
        "second-signal": MAIN.twisted(
            "You also see a second signal, drawn independently in the same way. It is {second}.",
            {"values = [": 'beliefs = update(beliefs=beliefs, signal="{second}")\nvalues = ['},
            lambda game, rng: {"second": pick(rng, SIGNALS)},
        ),
        "costs": MAIN.twisted(
            "The payoffs are really losses, and you want the lowest expected loss.",
            {"[expected_payoff": "[-expected_payoff"},
            lambda game, rng: {"sign": -1},
        ),
        "fee": MAIN.twisted(
            "The action {action} costs you a fee of {fee}.",
            {"beliefs=beliefs) for": 'beliefs=beliefs) - ({fee} if a == "{action}" else 0) for'},
            lambda game, rng: {"action": pick(rng, game.actions), "fee": whole(rng, 8, 30)},
        ),
    },
)
