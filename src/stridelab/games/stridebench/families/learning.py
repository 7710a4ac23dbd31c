"""Learning: which arm of a Bernoulli bandit to try once, before committing to one."""

from collections.abc import Mapping, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import JsonValue

from stridelab.games.stridebench.problem import (
    Family,
    Option,
    Problem,
    Task,
    Values,
    operation,
    pick,
    whole,
)

MACHINES = ("amber", "blue", "coral", "denim", "ebony", "fawn")


class Bandit(Problem):
    rules = (
        "Each machine succeeds with its own unknown probability, and each success pays 100. After "
        "s successes and f failures, its chance of success is (s + 1) / (s + f + 2). You try one "
        "machine once and see the result. Then you pick one machine for all later uses. You want "
        "the highest expected total, the try included."
    )

    family: Literal["learning"] = "learning"
    records: dict[str, tuple[int, int]]
    """Each machine's successes and failures so far."""
    later_uses: int

    @classmethod
    def draw(cls, size: int, rng: np.random.Generator) -> Self:
        counts = {name: pick(rng, (0, 1, 2, 3, 4, 6, 10, 20)) for name in MACHINES[: 4 + size]}
        # The records are alike, or no try could change which machine looks best.
        wins = {name: round(count * rng.uniform(0.3, 0.75)) for name, count in counts.items()}
        records = {name: (wins[name], counts[name] - wins[name]) for name in counts}
        return cls(records=records, later_uses=whole(rng, 5, 40))

    def describe(self) -> str:
        lines = [f"{name}: successes {s}, failures {f}." for name, (s, f) in self.records.items()]
        return "\n".join([*lines, f"There are {self.later_uses} later uses."])

    def variables(self) -> dict[str, JsonValue]:
        return {"machines": list(self.records), "later_uses": self.later_uses}

    def ranges(self) -> Mapping[str, Sequence[Option]]:
        return {"machine": list(self.records)}

    @operation
    def chance_now(self, machine: str) -> float:
        """The chance that this machine's next use succeeds."""
        return _chance(*self.records[machine])

    @operation
    def best_chance_after(self, machine: str, success: bool) -> float:
        """The best chance among all machines, after a try of this one has this result."""
        successes, failures = self.records[machine]
        updated = self.records | {machine: (successes + success, failures + (not success))}
        return max(_chance(*record) for record in updated.values())

    def try_values(
        self, machine: str = "", fee: int = 0, prize: int = 100, sure: int = 0
    ) -> Values:
        values = {}
        for name, (wins, losses) in self.records.items():
            others = (_chance(*record) for other, record in self.records.items() if other != name)
            rival, chance = max(sure / 100, *others), _chance(wins, losses)
            later = chance * max(rival, _chance(wins + 1, losses))
            later += (1 - chance) * max(rival, _chance(wins, losses + 1))
            values[name] = prize * chance + 100 * self.later_uses * later - fee * (name == machine)
        return values

    def chances(self) -> Values:
        return {name: _chance(*record) for name, record in self.records.items()}

    def later_chances(self) -> Values:
        return self.try_values(prize=0)


def _chance(successes: int, failures: int) -> float:
    return (successes + 1) / (successes + failures + 2)


MAIN = Task(
    "Which machine do you try?",
    """
# A try pays now, and what it teaches pays in every later use.
values = []
for m in machines:
    p = chance_now(machine=m)
    up = 100 * best_chance_after(machine=m, success=True)
    down = 100 * best_chance_after(machine=m, success=False)
    values += [100 * p + later_uses * (p * up + (1 - p) * down)]
answer(best(options=machines, values=values))
""",
    Bandit.try_values,
)

LEARNING = Family(
    Bandit,
    MAIN,
    parts={
        "chance-later": Task(
            "Which try gives the highest expected chance of success in one later use?",
            """
# Weigh the best chance after each result by how likely that result is.
values = []
for m in machines:
    p = chance_now(machine=m)
    up = best_chance_after(machine=m, success=True)
    down = best_chance_after(machine=m, success=False)
    values += [p * up + (1 - p) * down]
answer(best(options=machines, values=values))
""",
            Bandit.later_chances,
        ),
        "chance-now": Task(
            "Which machine is the most likely to succeed in its next use?",
            """
# Compare the chances as they stand.
answer(best(options=machines, values=[chance_now(machine=m) for m in machines]))
""",
            Bandit.chances,
        ),
    },
    twists={
        "fee": MAIN.twisted(
            "Trying the machine {machine} costs a fee of {fee}. Its later uses are free.",
            {"down)]": 'down) - ({fee} if m == "{machine}" else 0)]'},
            lambda bandit, rng: {
                "machine": pick(rng, list(bandit.records)),
                "fee": whole(rng, 20, 150),
            },
        ),
        "larger-prize": MAIN.twisted(
            "A success in the try itself pays {prize} instead of 100. Later uses pay as usual.",
            {"[100 * p": "[{prize} * p"},
            lambda bandit, rng: {"prize": 100 * whole(rng, 8, 50)},
        ),
        "outside-option": MAIN.twisted(
            "After the try you may take a sure {sure} for each later use, in place of any machine.",
            {"p * up": "p * max(up, {sure})", "* down)": "* max(down, {sure}))"},
            lambda bandit, rng: {"sure": whole(rng, 55, 85)},
        ),
    },
)
