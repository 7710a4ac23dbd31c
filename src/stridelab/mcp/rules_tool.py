"""The tool that solves a problem which the client has written as a rules file."""

from heapq import nlargest
from typing import Annotated, Any

from pydantic import Field

from stridelab.api.problems import game_from_rules, solve_instance
from stridelab.games import RULES_FORMAT
from stridelab.mcp.arguments import Against, RiskTolerance, read_json
from stridelab.mcp.paging import Pager
from stridelab.mcp.solve_tools import tables_in_words
from stridelab.reasoning.thoughts import code_blocks
from stridelab.values import Frozen

OPTIONS_SHOWN = 30

RULES_DESCRIPTION = f"""\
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


class RulesSolved(Frozen):
    tables: str
    """The answer's main figures with their meaning, rounded."""
    option_values: list[dict[str, Any]]
    """For each `player` and `situation`, the earliest first, the `values` of its options."""
    solution: dict[str, Any]
    """`value` and `strategy` by player, the `concept`, and any `other_equilibria`."""
    left_out: list[str]


class RulesTool:
    def __init__(self, pager: Pager) -> None:
        self._pager = pager

    def solve_rules(
        self,
        rules: Annotated[str, Field(description=_MORE_OF_THE_FORMAT)],
        against: Against = "",
        risk_tolerance: RiskTolerance = None,
    ) -> RulesSolved:
        text = "\n".join(code_blocks(rules)) if rules.lstrip().startswith("```") else rules
        problem = game_from_rules(text).to_solve()
        answer: Any = solve_instance(problem, read_json("against", against, dict), risk_tolerance)
        options, more_options = self._pager.first_items(
            "option_values", answer.option_values, _best_options
        )
        solution, left_out = self._pager.fit(answer)
        return RulesSolved(
            tables=self._pager.text(tables_in_words(answer)),
            option_values=options,
            solution=solution,
            left_out=[*more_options, *left_out],
        )


def _best_options(situation: Any) -> Any:
    """`situation` with only its best options, in their own order."""
    values = situation.values
    best = set(nlargest(OPTIONS_SHOWN, values, key=values.get))
    return situation.model_copy(update={"values": {o: v for o, v in values.items() if o in best}})
