"""The tools that find a game and give its exact answer."""

from typing import Annotated, Any, get_type_hints

from pydantic import Field

from stridelab.api.catalog import describe_game
from stridelab.core.exhibits import Table
from stridelab.core.rules import Rules, Solution
from stridelab.core.spaces import format_action
from stridelab.core.values import Frozen, summary_of
from stridelab.games import GAMES
from stridelab.mcp.arguments import GameLoader, GameName, Instance, Parameters, Seed
from stridelab.mcp.paging import Pager

FILES_LISTED = 100


class Listed(Frozen):
    name: str
    summary: str
    has_solver: bool
    has_operations: bool


class Catalogue(Frozen):
    games: list[Listed]
    instances: list[str]
    """Files that the `instance` argument can name. Rules files and Gambit files go in `game`."""
    instances_left_out: int
    """How many more there are. They can be named too."""


class Parameter(Frozen):
    name: str
    description: str
    required: bool
    default: Any
    drawn: str | None
    """How it is drawn if left open. `solve` draws nothing unless it is given a seed."""


class Description(Frozen):
    name: str
    summary: str
    rules: list[str]
    parameters: list[Parameter]
    solution_schema: dict[str, Any] | None
    """The JSON Schema of `solution` in the result of `solve`."""


class Solved(Frozen):
    game: str
    tables: str
    """The answer's main figures with their meaning, rounded."""
    solution: dict[str, Any]
    """The answer in full precision, of the type that `describe_game` gives."""
    drawn: dict[str, Any]
    """The parameters that the seed chose."""
    left_out: list[str]
    """Each key that was too large to include, and how to read it."""


class SolveTools:
    def __init__(self, games: GameLoader, pager: Pager) -> None:
        self._games = games
        self._pager = pager

    def list_games(self) -> Catalogue:
        """List the decision problems that can be solved and played."""
        games = [
            Listed(
                name=name,
                summary=summary_of(rules),
                has_solver=rules.solve is not Rules.solve,
                has_operations=bool(rules.toolkits),
            )
            for name, rules in GAMES.all().items()
        ]
        files = self._games.files()
        more = len(files[FILES_LISTED:])
        return Catalogue(games=games, instances=files[:FILES_LISTED], instances_left_out=more)

    def describe_game(self, game: GameName) -> Description:
        """Give a game's rules, its parameters and the type of its solution."""
        rules = self._games.rules(game)
        kind = get_type_hints(rules.solve).get("return")
        is_typed = isinstance(kind, type) and issubclass(kind, Solution) and kind is not Solution
        return Description(
            name=rules.name,
            summary=summary_of(rules),
            rules=list(dict.fromkeys(view.general_rules for view in rules.view_types)),
            parameters=describe_game(rules)["parameters"],
            solution_schema=_schema_of(kind) if is_typed else None,
        )

    def solve(
        self,
        game: GameName,
        parameters: Parameters = "",
        instance: Instance = "",
        seed: Annotated[
            Seed, Field(description="Draws the missing parameters. Only for made-up examples.")
        ] = None,
    ) -> Solved:
        """Give the exact answer to a problem: optimal actions, equilibrium prices or values.

        A missing parameter is named in an error, never invented.
        """
        chosen = self._games.game(game, parameters, instance)
        problem = chosen.to_solve(seed)
        answer = problem.solve()
        solution, left_out = self._pager.fit(answer)
        drawn, more = self._pager.fit({} if seed is None else chosen.drawn(problem))
        tables = (_in_words(shown) for shown in answer.exhibits() if isinstance(shown, Table))
        return Solved(
            game=chosen.name,
            tables=self._pager.text("\n\n".join(tables)),
            solution=solution,
            drawn=drawn,
            left_out=[*left_out, *more],
        )


def _schema_of(kind: Any) -> dict[str, Any]:
    """The solution's JSON Schema with no key required, since large values are left out."""
    schema = kind.model_json_schema(mode="serialization")
    return {key: value for key, value in schema.items() if key != "required"}


def _in_words(table: Table) -> str:
    rows = (
        " | ".join("" if entry is None else format_action(entry) for entry in row)
        for row in (table.columns, *table.rows)
    )
    return "\n".join([f"{table.title}. {table.caption}".strip(), *rows])
