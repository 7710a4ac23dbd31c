"""Games, their exact answers, their views and their contract."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from stridelab.core.game import Game, keeping_notes
from stridelab.core.rules import Rules, Solution
from stridelab.core.view import View
from stridelab.errors import InputError, located, noting
from stridelab.files.documents import DOCUMENT_SUFFIXES, parse_json, read_document
from stridelab.files.paths import typed_path
from stridelab.games import GAMES, game_from_text, make_game
from stridelab.values import validated

GameChoice = Game | str | Path | type[Rules[Any]]


@runtime_checkable
class HasTree(Protocol):
    """A game in extensive form, as rules files and imported games are."""

    def solve_assuming(self, against: Mapping[str, Any], risk_tolerance: float | None) -> Solution:
        """`solve`, with some players' strategies fixed or with an attitude to risk."""

    def to_efg(self) -> str:
        """The game's tree, as the text of a Gambit file."""


@keeping_notes
def game(
    name: str | Path | type[Rules[Any]],
    /,
    *,
    instance: str | Path | list[Any] | None = None,
    **parameters: Any,
) -> Game:
    """A game by name, by the path of a Python file that defines one, or by its `Rules` class.

    `instance` is a file of parameters, or another source that the game reads, such as
    `gym:FrozenLake-v1`. Keywords override it. What is left open is drawn for each trial.
    A list of instances, or a file that holds one, is a data set for a run to go through.
    """
    if not isinstance(name, str | Path):
        if not isinstance(name, type):
            raise InputError(f"a game is a name, a path or a class, not a {type(name).__name__}")
        GAMES.add(name)
        name = name.name
    return make_game(str(name), parameters, source=instance)


@keeping_notes
def game_from_rules(text: str, name: str = "game", /, **parameters: Any) -> Game:
    """A game from the text of a rules file or a Gambit file. The text runs only in the sandbox."""
    return game_from_text(text, name, parameters)


def as_game(choice: GameChoice) -> Game:
    return choice if isinstance(choice, Game) else game(choice)


def solve(
    game: GameChoice,
    *,
    seed: int | None = None,
    against: Mapping[str, Any] | None = None,
    risk_tolerance: float | None = None,
) -> Any:
    """The exact answer, with no model. Open parameters are an error unless `seed` draws them.

    Its attributes are the keys of `stridelab solve --json`, which differ by game. A rules file or
    an imported game also takes `against`, which fixes players at `"random"`, at a strategy or at
    the path of a file with one, and for one player a `risk_tolerance` in units of payoff.
    """
    with noting() as notes:
        strategies = {player: _strategy(given) for player, given in (against or {}).items()}
        chosen = as_game(game)
        instance = chosen.to_solve(seed)
    return solve_instance(instance, strategies, risk_tolerance, [*chosen.notes, *notes])


def solve_instance(
    instance: Rules[Any],
    against: Mapping[str, Any],
    risk_tolerance: float | None,
    notes: Iterable[str],
) -> Solution:
    """`solve`, for strategies that are given as they are. It reads no file.

    The solution keeps `notes`, which say how the instance was read, and those of the solver.
    """
    with noting() as more:
        solution = _solution(instance, against, risk_tolerance)
    if kept := tuple(dict.fromkeys([*notes, *more])):
        return solution.model_copy(update={"notes": (*kept, *solution.notes)})
    return solution


def _solution(
    instance: Rules[Any], against: Mapping[str, Any], risk_tolerance: float | None
) -> Solution:
    if not against and risk_tolerance is None:
        return instance.solve()
    if risk_tolerance == 0:
        raise InputError("the risk tolerance cannot be 0; leave it out to be neutral to risk")
    if not isinstance(instance, HasTree):
        raise InputError(
            f"{instance.name} is solved only as it stands. Fixed opponents and a risk tolerance "
            "are for rules files and imported games"
        )
    return instance.solve_assuming(against, risk_tolerance)


def _strategy(given: Any) -> Any:
    is_file = isinstance(given, str | Path) and Path(given).suffix.lower() in DOCUMENT_SUFFIXES
    return read_document(typed_path(given)) if is_file else given


def to_efg(game: GameChoice) -> str:
    """A rules file or an imported game, as the text of a Gambit `.efg` file."""
    instance = as_game(game).to_solve()
    if not isinstance(instance, HasTree):
        raise InputError(
            f"{instance.name} has no tree to export; rules files and imported games do"
        )
    return instance.to_efg()


def read_view(data: str | bytes | Mapping[str, Any]) -> View:
    """The view that `view.model_dump_json()` wrote."""
    with located("view"):
        if isinstance(data, bytes):
            data = data.decode(errors="replace")
        values = parse_json(data) if isinstance(data, str) else data
        if not isinstance(values, Mapping) or not isinstance(values.get("game"), str):
            raise InputError("expected an object with the key 'game'")
        kinds = GAMES.find(values["game"], None).view_types
        closest = min(kinds, key=lambda kind: len(kind.model_fields.keys() ^ values.keys()))
        return validated(closest, values)


def check(game: GameChoice, *, trials: int = 4, seed: int = 0) -> None:
    """Run the contract suite on `trials` instances; raise `AssertionError` at any breach."""
    from stridelab.contract import check_game  # It brings in the agents, which `solve` can spare.

    findings = check_game(as_game(game), trials, seed)
    if broken := [finding for finding in findings if finding.verdict == "broken"]:
        raise AssertionError("\n".join(f"{f.promise}: {f.detail}" for f in broken))
