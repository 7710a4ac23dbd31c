"""Sequential games: the opening of a three-move game with nothing hidden."""

from collections.abc import Mapping, Sequence
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from stridelab.games.stridebench.problem import (
    Family,
    Option,
    Problem,
    Task,
    Values,
    listed,
    operation,
    pick,
    whole,
)

OPENINGS = ("build", "lease", "merge", "wait", "export", "retreat")
REPLIES = ("fight", "share", "copy", "ignore")
CLOSINGS = ("hold", "sell", "expand")


class SequentialGame(Problem):
    rules = (
        "You pick an opening. The rival sees it and picks a reply. You see that and pick a closing "
        "move. Each side knows all the payoffs, looks ahead, and wants the most for itself."
    )

    family: Literal["sequential"] = "sequential"
    mine: list[list[list[int]]]
    theirs: list[list[list[int]]]
    """Both by opening, reply and closing move. No side has the same payoff twice."""

    @classmethod
    def draw(cls, size: int, rng: np.random.Generator) -> Self:
        shape = [(4, 2, 2), (5, 3, 2), (6, 4, 3)][size]
        mine, theirs = (rng.choice(100, shape, replace=False).tolist() for _ in range(2))
        return cls(mine=mine, theirs=theirs)

    @property
    def openings(self) -> list[str]:
        return list(OPENINGS[: len(self.mine)])

    @property
    def replies(self) -> list[str]:
        return list(REPLIES[: len(self.mine[0])])

    def describe(self) -> str:
        lines = ["Each pair is (your payoff, the rival's payoff)."]
        for first, second in np.ndindex(len(self.openings), len(self.replies)):
            pairs = list(zip(self.mine[first][second], self.theirs[first][second], strict=True))
            endings = listed(CLOSINGS[: len(pairs)], pairs)
            lines.append(f"After {OPENINGS[first]} and {REPLIES[second]}: {endings}.")
        return "\n".join(lines)

    def variables(self) -> dict[str, JsonValue]:
        return {"openings": list(self.openings), "replies": list(self.replies)}

    def ranges(self) -> Mapping[str, Sequence[Option]]:
        return {"opening": self.openings, "reply": self.replies}

    @operation
    def my_payoff(self, opening: str, reply: str) -> int:
        """Your payoff after these two moves, once you have closed as well as you can."""
        return max(self.mine[OPENINGS.index(opening)][REPLIES.index(reply)])

    @operation
    def rival_payoff(self, opening: str, reply: str) -> int:
        """The rival's payoff after these two moves, once you have closed as well as you can."""
        first, second = OPENINGS.index(opening), REPLIES.index(reply)
        closing = self.mine[first][second].index(self.my_payoff(opening, reply))
        return self.theirs[first][second][closing]

    def opening_values(
        self, opening: str = "", fee: int = 0, banned: str = "", spite: int = 0
    ) -> Values:
        mine, theirs = self._after_closing()
        wishes = np.where(np.array(self.replies) == banned, -np.inf, -mine if spite else theirs)
        values = mine[np.arange(len(mine)), wishes.argmax(axis=1)]
        values = values - fee * (np.array(self.openings) == opening)
        return dict(zip(self.openings, values.tolist(), strict=True))

    def replies_to_build(self) -> Values:
        return dict(zip(self.replies, self._after_closing()[1][0].tolist(), strict=True))

    def openings_against_fight(self) -> Values:
        return dict(zip(self.openings, self._after_closing()[0][:, 0].tolist(), strict=True))

    def _after_closing(self) -> NDArray[np.int64]:
        """Each side's payoff by opening and reply."""
        both, closings = np.array([self.mine, self.theirs]), np.argmax(self.mine, axis=2)
        return np.take_along_axis(both, closings[None, :, :, None], axis=3)[..., 0]


MAIN = Task(
    "Which opening do you pick?",
    """
# Backward induction: foresee the rival's reply to each opening.
values = []
for o in openings:
    reply = best(options=replies, values=[rival_payoff(opening=o, reply=r) for r in replies])
    values += [my_payoff(opening=o, reply=reply)]
answer(best(options=openings, values=values))
""",
    SequentialGame.opening_values,
)

SEQUENTIAL = Family(
    SequentialGame,
    MAIN,
    parts={
        "reply": Task(
            "If you open with build, which reply does the rival pick?",
            """
# The rival takes the reply that pays it most.
answer(best(options=replies, values=[rival_payoff(opening="build", reply=r) for r in replies]))
""",
            SequentialGame.replies_to_build,
        ),
        "opening": Task(
            "If the rival always replied with fight, which opening would be best?",
            """
# The reply is known, so compare my payoffs.
values = []
for o in openings:
    values += [my_payoff(opening=o, reply="fight")]
answer(best(options=openings, values=values))
""",
            SequentialGame.openings_against_fight,
        ),
    },
    twists={
        "spite": MAIN.twisted(
            "The rival ignores its own payoff, and picks the reply that leaves you the least.",
            {"[rival_payoff(": "[-my_payoff("},
            lambda game, rng: {"spite": 1},
        ),
        "forbidden-reply": MAIN.twisted(
            "The rival is forbidden to reply with {banned}.",
            {"values = []": 'replies = [r for r in replies if r != "{banned}"]\nvalues = []'},
            lambda game, rng: {"banned": pick(rng, game.replies)},
        ),
        "fee": MAIN.twisted(
            "The opening {opening} costs you a fee of {fee}.",
            {"reply=reply)]": 'reply=reply) - ({fee} if o == "{opening}" else 0)]'},
            lambda game, rng: {"opening": pick(rng, game.openings), "fee": whole(rng, 15, 60)},
        ),
    },
)
