"""The tools that find a game and give its exact answer."""

from collections.abc import Callable
from heapq import nlargest
from typing import Annotated, Any, get_args, get_type_hints

import numpy as np
from pydantic import Field, TypeAdapter

from stridelab.api.catalog import describe_game
from stridelab.api.problems import game_from_rules, solve_instance
from stridelab.core.game import Game
from stridelab.core.rules import Rules, Solution
from stridelab.figures.data import Table
from stridelab.games import GAMES, RULES_FORMAT
from stridelab.reasoning.thoughts import code_blocks
from stridelab.text.display import format_action
from stridelab.tools.arguments import (
    Against,
    GameLoader,
    GameName,
    Instance,
    Parameters,
    RiskTolerance,
    Seed,
    read_json,
)
from stridelab.tools.negotiating import negotiate
from stridelab.tools.paging import Pager
from stridelab.values import Described, Frozen, summary_of

FILES_LISTED = 100
LONG_TABLE = 1500
OPTIONS_SHOWN = 30

_RULES_DESCRIPTION = f"""\
Solve exactly any finite decision problem or game that you write as a short rules file: decision \
trees, value of information, insurance and risk aversion, optimal stopping and search, \
replacement, stock and newsvendor, MDPs, matrix games and mixed strategies, entry and deterrence, \
signalling, voting, discrete bargaining and auctions, and best responses. Gives the best strategy \
or the equilibria, the value of every option, the value of information, and break-even points.

{RULES_FORMAT}"""

_MORE_OF_THE_FORMAT = """\
The file's text. Beyond the format above:
- Costs are negative payoffs. Only draw with chance, never with random. math, itertools and \
fractions can be imported.
- Simultaneous or secret moves: seen_by=[] on each choice. A private type: \
chance(..., seen_by=["seller"]).
- A test or survey: draw the truth with seen_by=[], then its result, with probabilities that \
depend on the truth. Give each draw a name="...": the worth of learning it perfectly is reported.
- Write numbers as defaults, def play(fee=20), to learn at what value of each the advice changes.
- For a utility such as sqrt or log, return the utility of final wealth.
- Many periods, or no last one: return again(next_state, {player: payoff_now}, discount) goes on \
at play(state=next_state). The state is public, may be a tuple such as (week, stock), and must \
take finitely many values. With no last period, the discount must be below 1.
def play(state="good", overhaul=30):
    if choose("me", ["run", "overhaul"]) == "overhaul":
        return again("good", {"me": -overhaul}, 0.9)
    after = chance({"good": 0.7, "worn": 0.3}) if state == "good" else "worn"
    return again(after, {"me": 20 if state == "good" else 5}, 0.9)"""


class Listed(Frozen):
    name: str
    summary: str
    has_solver: bool
    has_operations: bool


class Catalogue(Described):
    games: list[Listed]
    instances: list[str]
    """Files that the `instance` argument can name. Rules files and Gambit files go in `game`."""
    instances_left_out: int
    """How many more there are. They can be named too."""


class Parameter(Described):
    name: str
    description: str
    required: bool
    default: Any
    drawn: str | None
    """How it is drawn if left open. `solve` draws nothing unless it is given a seed."""


class Description(Described):
    name: str
    summary: str
    rules: list[str]
    parameters: list[Parameter]
    solution_schema: dict[str, Any] | None
    """The JSON Schema of `solution` in the result of `solve`."""


class Solved(Described):
    game: str
    notes: list[str]
    """What was assumed or ignored in reading the problem. Tell the user."""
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


class RulesSolved(Described):
    notes: list[str]
    """What was assumed or ignored in reading the problem. Tell the user."""
    tables: str
    """The answer's main figures with their meaning, rounded."""
    option_values: list[dict[str, Any]]
    """For each `player` and `situation`, the earliest first, the `values` of its options."""
    solution: dict[str, Any]
    """`value` and `strategy` by player, the `concept`, and any `other_equilibria`."""
    left_out: list[str]


class SolverTools:
    def __init__(
        self,
        games: GameLoader,
        pager: Pager,
        on_solved: Callable[[Game, Solution], None] = lambda game, solution: None,
    ) -> None:
        self._games = games
        self._pager = pager
        self._on_solved = on_solved

    def functions(self) -> list[Callable[..., Frozen]]:
        """Every tool that answers a question. None of them changes anything."""
        solving: list[Callable[..., Frozen]] = [self.solve_rules, self.solve, negotiate]
        return [*solving, self.list_games, self.describe_game, self._pager.read_more]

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
        files = list(self._games.files())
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
        `bargaining-multi` and `negotiation-multi` (several issues).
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
        answer = self._solve(chosen, problem, against, risk_tolerance)
        assumed, more_assumed = self._pager.fit(chosen.defaults_used(problem))
        solution, left_out = self._pager.fit(answer)
        drawn, more = self._pager.fit({} if seed is None else _drawn(chosen, problem))
        return Solved(
            game=chosen.name,
            notes=list(answer.notes),
            assumed=assumed,
            tables=self._pager.text(_tables_in_words(answer)),
            solution=solution,
            drawn=drawn,
            left_out=[*left_out, *more, *more_assumed],
        )

    def solve_rules(
        self,
        rules: Annotated[str, Field(description=_MORE_OF_THE_FORMAT)],
        against: Against = "",
        risk_tolerance: RiskTolerance = None,
    ) -> RulesSolved:
        text = "\n".join(code_blocks(rules)) if rules.lstrip().startswith("```") else rules
        game = game_from_rules(text)
        answer: Any = self._solve(game, game.to_solve(), against, risk_tolerance)
        options, more_options = self._pager.first_items(
            "option_values", answer.option_values, _best_options
        )
        solution, left_out = self._pager.fit(answer)
        return RulesSolved(
            notes=list(answer.notes),
            tables=self._pager.text(_tables_in_words(answer)),
            option_values=options,
            solution=solution,
            left_out=[*more_options, *left_out],
        )

    solve_rules.__doc__ = _RULES_DESCRIPTION

    def _solve(
        self, game: Game, problem: Rules[Any], against: str, risk_tolerance: float | None
    ) -> Solution:
        fixed = read_json("against", against, dict)
        answer = solve_instance(problem, fixed, risk_tolerance, game.notes)
        self._on_solved(game, answer)
        return answer


def _drawn(game: Game, problem: Rules[Any]) -> dict[str, Any]:
    """`game.drawn`, with arrays as they are: as lists they take several times the memory."""
    values = {name: value for name, value in problem if name in game.open}
    arrays = {name: np.asarray(v) for name, v in values.items() if hasattr(v, "__array__")}
    return values | arrays | problem.model_dump(mode="json", include=values.keys() - arrays.keys())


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


def _tables_in_words(solution: Solution) -> str:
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


def _best_options(situation: Any) -> Any:
    """`situation` with only its best options, in their own order."""
    values = situation.values
    best = set(nlargest(OPTIONS_SHOWN, values, key=values.get))
    return situation.model_copy(update={"values": {o: v for o, v in values.items() if o in best}})
