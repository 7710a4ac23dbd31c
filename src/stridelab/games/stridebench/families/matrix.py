"""Matrix games: the best row against a rival who avoids dominated columns."""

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
    right_answer,
    whole,
)

ROWS = ("red", "green", "blue", "white", "black", "grey", "pink")
COLUMNS = ("oak", "elm", "ash", "fir", "yew", "pine", "birch")


class MatrixGame(Problem):
    rules = (
        "You pick a row while the rival picks a column. A column is dominated if another column "
        "pays the rival more in every row. The rival picks at random, evenly, among the columns "
        "that are not dominated. You want the highest expected payoff."
    )

    family: Literal["matrix"] = "matrix"
    mine: list[list[int]]
    theirs: list[list[int]]
    """Both by row and column."""

    @classmethod
    def draw(cls, size: int, rng: np.random.Generator) -> Self:
        rows, columns = [(4, 3), (5, 5), (7, 7)][size]
        # Some columns are better for the rival throughout, or none would be dominated.
        theirs = rng.integers(0, 15, (rows, columns)) + rng.integers(0, 20, columns)
        return cls(mine=rng.integers(0, 31, (rows, columns)).tolist(), theirs=theirs.tolist())

    @property
    def rows(self) -> list[str]:
        return list(ROWS[: len(self.mine)])

    @property
    def columns(self) -> list[str]:
        return list(COLUMNS[: len(self.mine[0])])

    def describe(self) -> str:
        lines = ["Each pair is (your payoff, the rival's payoff)."]
        for row, mine, theirs in zip(self.rows, self.mine, self.theirs, strict=True):
            lines.append(f"Row {row}: {listed(self.columns, zip(mine, theirs, strict=True))}.")
        return "\n".join(lines)

    def variables(self) -> dict[str, JsonValue]:
        return {"rows": list(self.rows), "columns": list(self.columns)}

    def ranges(self) -> Mapping[str, Sequence[Option]]:
        return {"row": self.rows, "column": self.columns}

    @operation
    def my_payoff(self, row: str, column: str) -> int:
        """Your payoff from this row and column."""
        return self.mine[ROWS.index(row)][COLUMNS.index(column)]

    @operation
    def is_dominated(self, column: str) -> bool:
        """Whether another column pays the rival more in every row."""
        own = COLUMNS.index(column)
        others = range(len(self.columns))
        return any(all(row[other] > row[own] for row in self.theirs) for other in others)

    @operation
    def best_reply(self, row: str) -> str:
        """The column that pays the rival most against this row."""
        payoffs = self.theirs[ROWS.index(row)]
        return COLUMNS[payoffs.index(max(payoffs))]

    def row_values(self, sign: int = 1, row: str = "", fee: int = 0, seen: int = 0) -> Values:
        mine, theirs = sign * np.array(self.mine), np.array(self.theirs)
        if seen:
            replies = theirs == theirs.max(axis=1, keepdims=True)
            # A tie would leave the reply open, so such a problem is drawn again.
            values = mine[replies] if replies.sum() == len(mine) else np.zeros(len(mine))
        else:
            values = mine[:, self._undominated()].mean(axis=1)
        values = values - fee * (np.array(self.rows) == row)
        return dict(zip(self.rows, values.tolist(), strict=True))

    def columns_in_play(self) -> Values:
        return right_answer(int(self._undominated().sum()), range(1, len(self.columns) + 1))

    def row_averages(self) -> Values:
        return dict(zip(self.rows, np.mean(self.mine, axis=1).tolist(), strict=True))

    def _undominated(self) -> NDArray[np.bool_]:
        theirs = np.array(self.theirs)
        return np.asarray(~np.all(theirs[:, :, None] < theirs[:, None, :], axis=0).any(axis=1))


MAIN = Task(
    "Which row do you pick?",
    """
# Drop the dominated columns, and average each row over the rest.
values = []
for r in rows:
    played = [c for c in columns if not is_dominated(column=c)]
    values += [sum([my_payoff(row=r, column=c) for c in played]) / len(played)]
answer(best(options=rows, values=values))
""",
    MatrixGame.row_values,
)

MATRIX = Family(
    MatrixGame,
    MAIN,
    parts={
        "dominance": Task(
            "How many columns are not dominated?",
            """
# Drop the dominated columns, and count the rest.
played = [c for c in columns if not is_dominated(column=c)]
answer(len(played))
""",
            MatrixGame.columns_in_play,
        ),
        "average": Task(
            "If the rival picked evenly among all the columns, which row would be best?",
            """
# Average each row over the columns.
values = []
for r in rows:
    values += [sum([my_payoff(row=r, column=c) for c in columns]) / len(columns)]
answer(best(options=rows, values=values))
""",
            MatrixGame.row_averages,
        ),
    },
    twists={
        "costs": MAIN.twisted(
            "Your payoffs are really costs, and you want the lowest expected cost.",
            {"+= [sum": "+= [-sum"},
            lambda game, rng: {"sign": -1},
        ),
        "order-of-moves": MAIN.twisted(
            "You pick first. The rival sees your row, and then picks the column that pays it most.",
            {"[c for c in columns if not is_dominated(column=c)]": "[best_reply(row=r)]"},
            lambda game, rng: {"seen": 1},
        ),
        "fee": MAIN.twisted(
            "Picking the row {row} costs you a fee of {fee}.",
            {"len(played)]": 'len(played) - ({fee} if r == "{row}" else 0)]'},
            lambda game, rng: {"row": pick(rng, game.rows), "fee": whole(rng, 5, 18)},
        ),
    },
)
