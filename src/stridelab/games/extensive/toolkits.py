"""The reference algorithms that between them play every described game."""

from stridelab.core.spaces import Action
from stridelab.core.toolkit import Example, Toolkit
from stridelab.games.extensive import operations, worked_code
from stridelab.games.extensive.benchmark import benchmark_for
from stridelab.games.extensive.memory import TreeMemory, needs_equilibrium
from stridelab.games.extensive.references import EXAMPLES, SUFFIX, TEXT
from stridelab.games.extensive.view import ExtensiveView
from stridelab.solvers.stage_graph import recurs_undiscounted

_OPERATIONS = (
    operations.ExpectEquilibrium,
    operations.UpdateBeliefs,
    operations.LikelyHistories,
    operations.BackUp,
    operations.ExpectedValue,
    operations.OptionValues,
    operations.BestResponses,
    operations.Dominated,
    operations.Indifference,
)

_EXPECT = """
# What is best depends on the others, so expect their equilibrium plans.
expect_equilibrium()"""
_INDUCTION = """
# Weigh what is hidden, then work back from the end of the game.
update_beliefs()
for level in range(levels):
    back_up(level=level)"""
_ITERATION = """
# States recur, so value the plan and improve it until it stays the same.
update_beliefs()
changed = True
while changed:
    expected_value()
    changed = any([back_up(level=level) for level in range(levels)])"""
_PURE = """
def plan():
    return best_responses()[0]
answer(plan())
"""
_MIXED = """
def plan():
    return indifference(among=best_responses())
answer(plan())
"""


def _example(name: str, *moves: Action, **parameters: float) -> Example:
    text = (EXAMPLES / f"{name}{SUFFIX}").read_text("utf-8")
    return Example({TEXT: text, **parameters}, moves)


def _toolkit(algorithm: str, code: str, *examples: Example) -> Toolkit:
    return Toolkit(ExtensiveView, TreeMemory, _OPERATIONS, algorithm, examples, code)


_BY_KIND = {
    # Whether an equilibrium is needed, and whether states recur.
    (False, False): _toolkit(
        _INDUCTION + _PURE, worked_code.USED_CAR, _example("used_car"), _example("lawsuit", "sue")
    ),
    (False, True): _toolkit(
        _ITERATION + _PURE,
        worked_code.MACHINE,
        _example("machine"),
        _example("machine", state=2, overhaul=4),
    ),
    (True, False): _toolkit(
        _EXPECT + _INDUCTION + _MIXED,
        worked_code.INSPECTION,
        _example("inspection"),
        _example("inspection", "pay", fine=9),
    ),
    (True, True): _toolkit(
        _EXPECT + _ITERATION + _MIXED,
        worked_code.PATROL,
        _example("patrol"),
        _example("patrol", "rest", haul=5),
    ),
}
TOOLKITS = tuple(_BY_KIND.values())


def toolkit_of(view: ExtensiveView) -> Toolkit | None:
    """None for a game that can be played but not solved."""
    description = view.source.description()
    benchmark = benchmark_for(description, view.opponents)
    if benchmark.fault:
        return None
    # Without a discount, waiting for ever ties with collecting, and only the solver's plan ends.
    may_stall = description.recurs and recurs_undiscounted(benchmark.tree)
    return _BY_KIND[needs_equilibrium(benchmark) or may_stall, description.recurs]
