"""Mechanisms: a participant's VCG payment when a group chooses one project."""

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
    best_of,
    listed,
    operation,
    pick,
    right_answer,
    whole,
)

PROJECTS = ("bridge", "clinic", "library", "park", "pool", "school", "theatre")
PEOPLE = ("Ada", "Ben", "Cy", "Dee", "Eli", "Flo", "Gus", "Hal")
MAX_VALUE = 40


class PublicProject(Problem):
    rules = (
        "A group builds the one project with the highest total value. Under the VCG mechanism, a "
        "person pays the highest total that the others could have had from any project, minus the "
        "total that they have from the project that is built."
    )

    family: Literal["mechanisms"] = "mechanisms"
    values: dict[str, dict[str, int]]
    """By project and person."""
    payer: str

    @classmethod
    def draw(cls, size: int, rng: np.random.Generator) -> Self:
        projects, people = [(3, 3), (5, 5), (7, 8)][size]
        values = {
            project: {person: whole(rng, 0, MAX_VALUE) for person in PEOPLE[:people]}
            for project in PROJECTS[:projects]
        }
        return cls(values=values, payer=pick(rng, PEOPLE[:people]))

    @property
    def people(self) -> list[str]:
        return list(self.values[PROJECTS[0]])

    def describe(self) -> str:
        lines = [f"The {p} is worth: {listed(v, v.values())}." for p, v in self.values.items()]
        return "\n".join([*lines, f"The payer is {self.payer}."])

    def variables(self) -> dict[str, JsonValue]:
        return {"projects": list(self.values), "payer": self.payer}

    def ranges(self) -> Mapping[str, Sequence[Option]]:
        return {"project": list(self.values), "person": self.people}

    @operation
    def total(self, project: str) -> int:
        """Everyone's total value of this project."""
        return sum(self.values[project].values())

    @operation
    def total_without(self, project: str, person: str) -> int:
        """The total value of this project to everyone but this person."""
        return self.total(project) - self.values[project][person]

    def payments(self, project: str = "", cost: int = 0, banned: str = "", fee: int = 0) -> Values:
        """No answer is right where projects tie, so that such problems are drawn again."""
        own = {p: worth[self.payer] for p, worth in self.values.items() if p != banned}
        totals = {p: sum(self.values[p].values()) - cost * (p == project) for p in own}
        built, others = best_of(totals), {p: totals[p] - own[p] for p in own}
        tied = list(totals.values()).count(totals[built]) > 1
        payment = max(others.values()) - others[built]
        # Most people are not pivotal, and a payment of 0 could be guessed.
        return right_answer(-1 if tied or not payment else payment + fee, range(2 * MAX_VALUE))

    def totals(self) -> Values:
        return {project: sum(worth.values()) for project, worth in self.values.items()}

    def best_for_others(self) -> Values:
        most = max(sum(worth.values()) - worth[self.payer] for worth in self.values.values())
        return right_answer(most, range(MAX_VALUE * len(self.people)))


MAIN = Task(
    "How much does the payer pay?",
    """
# The payer makes up what the others lose because it takes part.
built = best(options=projects, values=[total(project=p) for p in projects])
could_have = max([total_without(project=p, person=payer) for p in projects])
have = total_without(project=built, person=payer)
answer(could_have - have)
""",
    PublicProject.payments,
)

MECHANISMS = Family(
    PublicProject,
    MAIN,
    parts={
        "project-built": Task(
            "Which project is built?",
            """
# The project with the highest total is built.
answer(best(options=projects, values=[total(project=p) for p in projects]))
""",
            PublicProject.totals,
        ),
        "best-for-others": Task(
            "What is the highest total that the others could have had without the payer?",
            """
# Leave the payer out, and take the best project for the rest.
answer(max([total_without(project=p, person=payer) for p in projects]))
""",
            PublicProject.best_for_others,
        ),
    },
    twists={
        "fee": MAIN.twisted(
            "A handling fee of {fee} is added to each person's payment.",
            {"- have)": "- have + {fee})"},
            lambda group, rng: {"fee": whole(rng, 3, 30)},
        ),
        "forbidden-project": MAIN.twisted(
            "The {banned} is forbidden, so it is not among the projects that could be built.",
            {"built = best": 'projects = [p for p in projects if p != "{banned}"]\nbuilt = best'},
            lambda group, rng: {"banned": pick(rng, list(group.values))},
        ),
        "building-cost": MAIN.twisted(
            "The {project} costs {cost} to build, which comes off every total for that project.",
            {
                "(project=p)": '(project=p) - ({cost} if p == "{project}" else 0)',
                "payer) for": 'payer) - ({cost} if p == "{project}" else 0) for',
                "built, person=payer)": (
                    'built, person=payer) - ({cost} if built == "{project}" else 0)'
                ),
            },
            lambda group, rng: {
                "project": pick(rng, list(group.values)),
                "cost": whole(rng, 5, 30),
            },
        ),
    },
)
