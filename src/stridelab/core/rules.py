"""The interface that a game's author implements."""

from abc import abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import Field

from stridelab.core.beliefs import Beliefs
from stridelab.core.chance import Chance
from stridelab.core.decision import Move, Score
from stridelab.core.records import Result, Seat
from stridelab.core.spaces import Action
from stridelab.core.toolkit import Toolkit
from stridelab.core.view import View
from stridelab.errors import InputError
from stridelab.figures.data import Figure, Table
from stridelab.text.display import format_action
from stridelab.values import Described

StateT = TypeVar("StateT")


@dataclass(frozen=True)
class Drawn:
    """Marks a parameter that `Rules.draw` fills in when the user leaves it open."""

    how: str
    """The distribution, in words for `stridelab games`."""
    needed_to_solve: bool = True
    shown_in_part: bool = False
    """Whether seats see some of it though it is hidden, so that a caller's view must give it."""
    if_unknown: object = None
    """If set, what `solve` finds in its place when it is left open and there is no seed."""
    hint: str = ""
    """Added to the message that says the parameter is missing."""


class Solution(Described):
    """The exact answer to an instance. Each game subclasses it."""

    notes: tuple[str, ...] = Field((), exclude_if=lambda notes: not notes)
    """What was assumed or ignored in reading the problem. The answer rests on these."""

    def __iter__(self) -> Generator[tuple[str, Any], None, None]:
        """The keys of the answer itself, with their values."""
        yield from (item for item in super().__iter__() if item[0] != "notes")

    def exhibits(self) -> Sequence[Figure]:
        """The answer as tables and charts, for the terminal and the web app."""
        rows = tuple((key, format_action(value)) for key, value in self)
        return [Table(title="Solution", columns=("key", "value"), rows=rows)]


class Rules(Described, Generic[StateT]):
    """One instance of a game: the fields are its parameters, the methods its rules.

    States are immutable and methods are pure, so a trial can be replayed from its moves.
    The docstring's first paragraph is the game's line in `stridelab games`.

    A game may define further methods, such as `scene` or `random_regret`. Each belongs to a small
    protocol beside the code that uses it.
    """

    name: ClassVar[str]
    view_types: ClassVar[tuple[type[View], ...]]
    """One for each role or format that knows different things or has different rules."""
    toolkits: ClassVar[tuple[Toolkit, ...]] = ()
    """Operations and a reference algorithm for each view type that STRIDE agents can play."""
    beliefs: ClassVar[type[Beliefs[Any]] | None] = None
    """Beliefs about the other seats with a best response to them, which `adaptive` plays."""
    default_agent: ClassVar[str] = "stride"
    contest: ClassVar[bool] = False
    """Whether the seats are rivals whose payoffs rank them."""

    @classmethod
    def toolkit_for(cls, view: View) -> Toolkit | None:
        """The toolkit for `view`. Override this where the answer key depends on the instance."""
        return next((toolkit for toolkit in cls.toolkits if toolkit.view_type is type(view)), None)

    @classmethod
    def draw(cls, given: Mapping[str, Any], chance: Chance) -> Mapping[str, Any]:
        """Values for the `Drawn` parameters. Those already in `given` are ignored."""
        return {}

    @property
    @abstractmethod
    def seats(self) -> tuple[str, ...]:
        """The roles to fill. They must not depend on what is drawn."""

    def among(self, seats: Mapping[str, Seat]) -> Self:
        """This instance as played by `seats`, for games whose benchmark depends on the rivals."""
        return self

    @abstractmethod
    def start(self, chance: Chance) -> StateT:
        """The state in which a trial begins."""

    @abstractmethod
    def movers(self, state: StateT) -> tuple[str, ...]:
        """The seats that decide now, simultaneously if several. Empty when the trial is over."""

    @abstractmethod
    def view(self, state: StateT, seat: str) -> View:
        """What `seat` knows. Any seat may ask in any state; one not to move gets `Nothing`."""

    @abstractmethod
    def advance(self, state: StateT, moves: Mapping[str, Move], chance: Chance) -> StateT:
        """The state after each mover's move, which the loop has already found legal."""

    @abstractmethod
    def default_action(self, state: StateT, seat: str) -> Action | None:
        """What is played when a decision fails. It must never come from the solver."""

    def hidden_from(self, seat: str) -> frozenset[str]:
        """What `seat` must not learn. The contract suite changes each and compares the views.

        A name is that of a parameter, of the purpose of a draw by chance, or of a part of the
        state, such as `cards.1` for `state.cards[1]`.
        """
        return frozenset()

    def score(self, state: StateT, seat: str, action: Action | None) -> Score:
        """How `action` compares with the best that `seat` could do here against optimal rivals."""
        return Score()

    @abstractmethod
    def result(self, state: StateT) -> Result:
        """The payoffs and measures of a finished trial."""

    def solve(self) -> Solution:
        """The exact answer to this instance, which `sl.solve` gives."""
        raise InputError(f"{self.name} has no exact solution to give; play it with `stridelab run`")


def score_decision(
    rules: Rules[StateT],
    state: StateT,
    seat: str,
    action: Action | None,
    probabilities: Mapping[str, float] | None,
) -> Score:
    """`rules.score`, or for an action that was drawn from `probabilities`, their expected regret.

    A mixture is optimal only if all its options are.
    """
    if not probabilities:
        return rules.score(state, seat, action)
    space = rules.view(state, seat).space
    return mixed_score(lambda option: rules.score(state, seat, space.check(option)), probabilities)


def mixed_score(score: Callable[[str], Score], probabilities: Mapping[str, float]) -> Score:
    scores = {option: score(option) for option in probabilities}
    worst = max(scores.values(), key=lambda each: each.regret or 0)
    regret = sum(share * (scores[option].regret or 0) for option, share in probabilities.items())
    return worst.model_copy(update={"regret": regret}) if worst.regret else worst
