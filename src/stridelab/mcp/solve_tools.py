"""The tools that find a game and give its exact answer."""

from typing import Annotated, Any, get_args, get_type_hints

from pydantic import Field, TypeAdapter

from stridelab.api.catalog import describe_game
from stridelab.api.problems import solve_instance
from stridelab.core.rules import Rules, Solution
from stridelab.figures.data import Table
from stridelab.games import GAMES
from stridelab.mcp.arguments import (
    Against,
    GameLoader,
    GameName,
    Instance,
    Parameters,
    RiskTolerance,
    Seed,
    read_json,
)
from stridelab.mcp.paging import Pager
from stridelab.text.display import format_action
from stridelab.values import Frozen, summary_of

FILES_LISTED = 100
LONG_TABLE = 1500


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
    assumed: dict[str, Any]
    """The parameters that were left out, with the defaults that the answer rests on."""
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
        """List the built-in games, and the user's files."""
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
        # The suite's rules differ from task to task, so its view has no one text.
        told = (view.general_rules for view in rules.view_types)
        return Description(
            name=rules.name,
            summary=summary_of(rules),
            rules=[text for text in dict.fromkeys(told) if isinstance(text, str)],
            parameters=describe_game(rules)["parameters"],
            solution_schema=_schema_of(kind),
        )

    def solve(
        self,
        game: GameName,
        parameters: Parameters = "",
        instance: Instance = "",
        seed: Annotated[
            Seed, Field(description="Draws the missing parameters. Only for made-up examples.")
        ] = None,
        against: Against = "",
        risk_tolerance: RiskTolerance = None,
    ) -> Solved:
        """Solve a built-in game exactly. Get its parameters from describe_game first.

        - Alternating-offer bargaining from its start: `negotiation` (with a deadline or none,
        outside options, costs, breakdown), `bargaining-private` (one side's value is hidden),
        `bargaining-multi` (several issues).
        - Sealed auctions and tenders, with reserves and entry fees; best bid, revenue, best
        reserve: `auction-first-price`, `auction-second-price`, `auction-proxy`. Give the user's
        own value as "value"; the rivals' are not needed.
        - Markov decision processes (MDP): `mdp`. VCG prices: `vcg`. Board games: `connect`.
        - Textbook games such as `cournot` and `kuhn-poker`, which alone take against and
        risk_tolerance.

        The result's `assumed` has each default that was used. Check it against the user's facts.
        """
        chosen = self._games.game(game, parameters, instance)
        problem = chosen.to_solve(seed)
        answer = solve_instance(problem, read_json("against", against, dict), risk_tolerance)
        assumed, more_assumed = self._pager.fit(chosen.defaults_used(problem))
        solution, left_out = self._pager.fit(answer)
        drawn, more = self._pager.fit({} if seed is None else chosen.drawn(problem))
        return Solved(
            game=chosen.name,
            assumed=assumed,
            tables=self._pager.text(tables_in_words(answer)),
            solution=solution,
            drawn=drawn,
            left_out=[*left_out, *more, *more_assumed],
        )


def _schema_of(kind: Any) -> dict[str, Any] | None:
    """The solution's JSON Schema with no key required, since large values are left out."""
    kinds = get_args(kind) or (kind,)
    if not all(
        isinstance(k, type) and issubclass(k, Solution) and k is not Solution for k in kinds
    ):
        return None
    schema = TypeAdapter(kind).json_schema(mode="serialization")
    for each in kinds:
        schema.get("$defs", {}).get(each.__name__, {}).pop("required", None)
    return {key: value for key, value in schema.items() if key != "required"}


def tables_in_words(solution: Solution) -> str:
    """Long tables come last, so that they never push a short one out of a result."""
    tables = (_in_words(shown) for shown in solution.exhibits() if isinstance(shown, Table))
    text = "\n\n".join(sorted(tables, key=lambda table: len(table) > LONG_TABLE))
    return text.replace("\N{NO-BREAK SPACE}", " ")


def _in_words(table: Table) -> str:
    rows = (
        " | ".join("" if entry is None else format_action(entry) for entry in row)
        for row in (table.columns, *table.rows)
    )
    return "\n".join([f"{table.title}. {table.caption}".strip(), *rows])
