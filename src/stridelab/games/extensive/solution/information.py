"""What it would be worth to a lone player to learn each draw that they decide without."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from stridelab.errors import shorten
from stridelab.games.extensive.solution.problem import Problem
from stridelab.solvers.evaluation import Equilibrium, shortfall
from stridelab.solvers.foresight import informed
from stridelab.solvers.tree import Tree
from stridelab.values import Frozen

MAX_NODES = 100_000
MAX_DRAWS = 20


class InformationValue(Frozen):
    draw: str
    value: float
    """The most that the player should pay to learn its outcome."""
    in_advance: bool
    """Whether it is learnt before the first choice, or else as soon as it is drawn."""


def information_values(problem: Problem, solved: Equilibrium) -> Iterator[InformationValue]:
    """Draws that share a name count as one."""
    tree = problem.model
    if not isinstance(tree, Tree) or len(tree.players) > 1 or len(tree) > MAX_NODES:
        return
    by_name = defaultdict(list)
    for index, draw in enumerate(tree.draws):
        by_name[draw.name or shorten(" or ".join(draw.outcomes))].append(index)
    for name, draws in [*by_name.items()][:MAX_DRAWS] if not problem.fixed_players else ():
        if told := informed(tree, draws):
            knowing = replace(problem, model=told.tree).solve().values[0]
            gain = float(shortfall(solved.values[0], knowing, tree.largest_payoff))
            yield InformationValue(draw=name, value=gain, in_advance=told.in_advance)
