"""A situation read as a game, by whichever means, and the checks that every reading passes."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from stridelab.advice.answer import Parameter, Question, Value
from stridelab.advice.form import Measure
from stridelab.advice.route import Advice

_SAME_NUMBER = 2e-3
"""Two formulations may put a continuous amount on different grids."""


@dataclass(frozen=True)
class Reading:
    kind: str
    """A pattern's name, or `rules`."""
    statements: Sequence[str]
    """The game as read, in words that the user can check."""
    parameters: Sequence[Parameter] = ()
    measures: Mapping[str, Measure] = field(default_factory=dict)
    """The parameters that are numbers."""
    set_aside: Sequence[str] = ()
    """The numbers of the request that play no part, each with the reason."""
    questions: Sequence[Question] = ()
    """If there are any, there is no advice."""
    advise: Callable[[Mapping[str, Value]], Advice] | None = None
    """Solves the game with these values of `parameters`."""
    advice: Advice | None = None
    is_unsolvable: bool = False
    """Whether every number has a place, but they do not fit together."""

    @property
    def values(self) -> dict[str, Value]:
        return {parameter.name: parameter.value for parameter in self.parameters}


def agree(one: Reading, other: Reading) -> bool:
    """Whether two readings give the same advice. An option may be named in fewer words."""
    if one.advice is None or other.advice is None:
        return False
    first, second = one.advice.value, other.advice.value
    if isinstance(first, str) and isinstance(second, str):
        words, others = set(first.casefold().split()), set(second.casefold().split())
        negations = {"no", "not", "don't", "never"}
        return (words <= others or others <= words) and not (words ^ others) & negations
    if isinstance(first, int | float) and isinstance(second, int | float):
        return math.isclose(first, second, rel_tol=_SAME_NUMBER, abs_tol=1e-9)
    return False


def point_of_difference(one: Reading, other: Reading) -> str:
    """A question about the first statements on which two readings differ."""
    own, others = (
        " ".join([s for s in first.statements if s not in second.statements][:2])
        or "(nothing more)"
        for first, second in ((one, other), (other, one))
    )
    return f'This was read in two ways that lead to different advice: "{own}" or "{others}". Which?'
