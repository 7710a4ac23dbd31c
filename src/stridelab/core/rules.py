"""The interface that a game's author implements."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import JsonValue

from stridelab.core.assumptions import Assumptions
from stridelab.core.beliefs import Beliefs
from stridelab.core.chance import Chance
from stridelab.core.decision import Move, Score
from stridelab.core.errors import InputError
from stridelab.core.exhibits import Exhibit
from stridelab.core.history import replay_history
from stridelab.core.presentation import Audience, Scene, Situation
from stridelab.core.recorded import ImportFormat
from stridelab.core.records import Bounds, Result, TrialRecord
from stridelab.core.seat import Seat
from stridelab.core.spaces import Action
from stridelab.core.toolkit import Toolkit
from stridelab.core.values import Frozen
from stridelab.core.view import View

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


class Solution(Frozen):
    """The exact answer to an instance. Each game subclasses it."""

    def exhibits(self) -> Sequence[Exhibit]:
        """The answer as tables and charts, for the terminal and the web app."""
        return ()


class Rules(Frozen, Generic[StateT]):
    """One instance of a game: the fields are its parameters, the methods its rules.

    States are immutable and methods are pure, so a trial can be replayed from its moves.
    The docstring's first paragraph is the game's line in `stridelab games`.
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
    """Whether the seats are rivals whose payoffs rank them, so that reports rate them."""
    import_format: ClassVar[ImportFormat | None] = None
    """How `stridelab import` reads decisions that were made elsewhere, if it can."""

    @classmethod
    def toolkit_for(cls, view: View) -> Toolkit | None:
        """The toolkit for `view`. Override this where the answer key depends on the instance."""
        return next((toolkit for toolkit in cls.toolkits if toolkit.view_type is type(view)), None)

    # Setting up

    @classmethod
    def variant(cls, given: Mapping[str, Any]) -> "type[Rules[Any]]":
        """The class to play, in a game where a `given` value decides what its parameters are."""
        return cls

    @classmethod
    def prepare(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """The user's parameters in their stored form, where a game accepts several forms.

        It runs once, before validation, and must accept its own result.
        """
        return given

    @classmethod
    def draw(cls, given: Mapping[str, Any], chance: Chance) -> Mapping[str, Any]:
        """Values for the `Drawn` parameters. Those already in `given` are ignored."""
        return {}

    @classmethod
    def drawn_given(
        cls, given: Mapping[str, Any], marked: Mapping[str, Drawn]
    ) -> Mapping[str, Drawn]:
        """The parameters that `draw` fills in, where that depends on what is `given`."""
        return marked

    @classmethod
    def read_source(cls, source: str, folder: Path) -> Mapping[str, Any] | None:
        """Parameters from an instance source other than JSON or YAML, if this game knows it."""
        return None

    def json_chunks(self) -> Iterator[str]:
        """`model_dump_json()` in pieces. Override it if an instance can be too large to hold so."""
        yield self.model_dump_json()

    def parameters_for_seats(self, seats: frozenset[str]) -> Mapping[str, Any]:
        """Parameters that bring optional seats into play when the user names them."""
        return {}

    def suggested_parameters(self) -> Mapping[str, Any]:
        """Values that suit people, such as a tick of a cent. Forms use them for blank fields."""
        return {}

    @property
    @abstractmethod
    def seats(self) -> tuple[str, ...]:
        """The roles to fill. They must not depend on what is drawn."""

    def seating(self) -> Mapping[str, Mapping[str, JsonValue]]:
        """What the instance itself says of its seats: `agent`, `options`, `model` and so on."""
        return {}

    def among(self, seats: Mapping[str, Seat]) -> Self:
        """This instance as played by `seats`, for games whose benchmark depends on the rivals."""
        return self

    # Play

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

    def recall(self, history: Sequence[object], facts: Mapping[str, Any]) -> StateT:
        """The state that a caller's own record leads to.

        This replays `history`, each entry an action or `{action, message, seat}`, and takes the
        outcomes of chance from the fact `chance`. A game may override it to take other `facts`,
        such as the current state.
        """
        if others := sorted(facts.keys() - {"chance"}):
            raise InputError(f"{self.name} takes a history alone, not {', '.join(others)}")
        state: StateT = replay_history(self, history, facts.get("chance", {}))
        return state

    # Hidden information

    def hidden_from(self, seat: str) -> frozenset[str]:
        """What `seat` must not learn. The contract suite changes each and compares the views.

        A name is that of a parameter, of the purpose of a draw by chance, or of a part of the
        state, such as `cards.1` for `state.cards[1]`.
        """
        return frozenset()

    def twin(self, seat: str, chance: Chance) -> "Rules[StateT]":
        """An instance that differs from this one only in parameters hidden from `seat`."""
        hidden = self.hidden_from(seat)
        fields = type(self).model_fields.items()
        known = {f.alias or name: getattr(self, name) for name, f in fields if name not in hidden}
        return type(self)(**{**self.draw(known, chance), **known})

    def has_revealed(self, state: StateT, seat: str) -> bool:
        """Whether play has by now rightly shown `seat` something that depends on hidden values."""
        return False

    def knows_the_model(self, seat: str) -> bool:
        """False if `seat` is scored with knowledge that it lacks, so that no agent can be exact."""
        return True

    # Judging

    def score(self, state: StateT, seat: str, action: Action | None) -> Score:
        """How `action` compares with the best that `seat` could do here."""
        return Score()

    def counted_regret(self, kind: str, regret: float) -> float:
        """What a decision's regret adds to a seat's loss, where not all regret is payoff."""
        return regret

    def regret_allows_for(self, seat: str, rival: str) -> bool:
        """Whether the regret of `seat` is right for whoever sits as `rival`, optimal or not."""
        return False

    def random_regret(self, seat: str) -> float | None:
        """The expected regret of a whole trial of random play. None leaves it to playouts."""
        return None

    @property
    def has_mixed_strategies(self) -> bool:
        """Whether optimal play may be a mixed strategy."""
        return False

    @abstractmethod
    def result(self, state: StateT) -> Result:
        """The payoffs and measures of a finished trial."""

    def measure_bounds(self) -> Mapping[str, Bounds]:
        """The least and most that `payoff` and each measure can be, whatever is drawn.

        Intervals stay within them.
        """
        return {}

    def payoffs_so_far(self, state: StateT) -> Mapping[str, float]:
        """What seats have earned in an unfinished trial, in games that pay along the way."""
        return {}

    def scene(self, states: Sequence[StateT], seat: str, audience: Audience) -> Scene | None:
        """A drawing of what `seat` sees in the last of `states`. None shows the view's words."""
        return None

    def situation(self, state: StateT, seat: str) -> Situation | None:
        """The decision that `seat` faces. None counts it by its number, beside the best move."""
        return None

    def solve(self) -> Solution:
        """The exact answer to this instance, which `sl.solve` gives."""
        raise InputError(f"{self.name} has no exact solution to give; play it with `stridelab run`")

    def solve_assuming(self, assumptions: Assumptions) -> Solution:
        """`solve`, with some players' strategies fixed or with an attitude to risk."""
        raise InputError(
            f"{self.name} is solved only as it stands. Fixed opponents and a risk tolerance are "
            "for rules files and imported games"
        )

    def to_efg(self) -> str:
        """The game's tree, as the text of a Gambit file."""
        raise InputError(f"{self.name} has no tree to export; rules files and imported games do")

    @classmethod
    def exhibits(cls, trials: Iterable[TrialRecord]) -> Sequence[Exhibit]:
        """This game's own figures and tables, from one pass over a report's trials of it.

        Games that share this method, by inheriting it, get their trials together in one call.
        They should show the seats in a record's `subjects`, and leave its opponents out.
        """
        return ()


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
    scores = {option: rules.score(state, seat, space.check(option)) for option in probabilities}
    worst = max(scores.values(), key=lambda score: score.regret or 0)
    regret = sum(share * (scores[option].regret or 0) for option, share in probabilities.items())
    return worst.model_copy(update={"regret": regret}) if worst.regret else worst
