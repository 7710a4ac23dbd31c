"""The tables that show a solution. Each is None, or has no rows, where it does not apply."""

from collections.abc import Sequence
from itertools import chain, zip_longest

import numpy as np

from stridelab.errors import shorten
from stridelab.figures.data import AllRows, Entry, Table, format_number
from stridelab.games.extensive.solution.information import InformationValue
from stridelab.games.extensive.solution.problem import Problem
from stridelab.games.extensive.solution.sensitivity import Bound, Range
from stridelab.games.extensive.solution.strategy import (
    START,
    Instruction,
    choice_in_words,
    instructions,
    mix,
)
from stridelab.solvers.amounts import MAX_RESIDUE, RESIDUE, digits_to_show, scale_of
from stridelab.solvers.evaluation import Equilibrium, node_values, probability_into
from stridelab.solvers.normal_form import NormalForm
from stridelab.solvers.sequence_form import SequenceForm, baselines
from stridelab.solvers.tree import Floats, Policy, Tree
from stridelab.solvers.tree import ranges as spans

MAX_INSTRUCTIONS = 40
MAX_EQUILIBRIA = 10
MAX_MATRIX_SIDE = 10
MAX_DRAWN_NODES = 60
DIGITS, VALUE_DIGITS = 6, 8

_CONCEPTS = {
    "optimal": "The optimal strategy",
    "subgame-perfect": "The subgame-perfect equilibrium",
    "minimax": "Minimax strategies",
    "Nash": "A Nash equilibrium",
}


def payoffs(problem: Problem, solved: Equilibrium) -> Table:
    players = problem.model.players
    columns = {"expected payoff": problem.expected_payoffs(solved)}
    assumed = ""
    if fixed := [players[player] for player in problem.fixed_players]:
        assumed = f" when the strategy of {' and '.join(fixed)} is as given"
    if (tolerance := problem.assumptions.risk_tolerance) is not None:
        columns["certainty equivalent"] = solved.values
        assumed = f" at a risk tolerance of {tolerance:g}"
    return Table(
        title="Value",
        caption=f"{_CONCEPTS[solved.concept]}{assumed}, by {solved.method}. {solved.choice} "
        f"Exploitability: {solved.exploitability:.2g}.",
        columns=("player", *columns),
        rows=tuple(
            zip(players, *(_rounded(problem, each) for each in columns.values()), strict=True)
        ),
        digits=_digits(problem, solved.values, VALUE_DIGITS),
    )


def strategy(problem: Problem, solved: Equilibrium) -> Table:
    tree = problem.model
    if not isinstance(tree, Tree):
        choice = choice_in_words(mix(tree.actions, solved.policy))
        return Table.of("Strategy", [{"player": "each", "choice": choice}])

    def row(each: Instruction) -> dict[str, Entry]:
        return {
            "player": tree.players[each.player],
            "situation": each.situation + " (not reached)" * (not each.is_reached),
            "choice": each.choice,
            "next best": _next_best(tree, solved, each.sets),
        }

    listed = instructions(tree, solved.policy)
    listed = [each for each in listed if each.player not in problem.fixed_players]
    rows = [row(each) for each in _fair_share(listed)]
    caption = f"{len(rows)} of {len(listed):,} rows; `strategy` in the JSON holds them all."
    table = Table.of("Strategy", rows, caption if len(rows) < len(listed) else "")
    return table.excerpt_of(AllRows(listed, lambda each: tuple(map(row(each).get, table.columns))))


def _fair_share(listed: list[Instruction]) -> list[Instruction]:
    """As many as fit, taken from each player in turn, in their own order."""
    players = {each.player for each in listed}
    places = [[at for at, each in enumerate(listed) if each.player == own] for own in players]
    in_turn = [at for at in chain(*zip_longest(*places)) if at is not None]
    return [listed[at] for at in sorted(in_turn[:MAX_INSTRUCTIONS])]


def _next_best(tree: Tree, solved: Equilibrium, sets: Sequence[int]) -> str:
    """The unused option that loses least, in the state where it comes closest."""
    moves = spans(tree.first_move[sets], tree.first_move[1:][sets])
    unused = moves[solved.policy[moves] == 0]
    if not len(unused):
        return ""
    move = unused[solved.regrets[unused].argmin()]
    index = tree.set_of_move[move]
    action, lost = tree.sets[index].actions[move - tree.first_move[index]], solved.regrets[move]
    if lost == 0:
        return f"{action} loses nothing"
    return f"{action} loses {format_number(lost, 4)}" + " or more" * (len(sets) > 1)


def other_equilibria(problem: Problem, solved: Equilibrium) -> Table:
    model = problem.model

    def play(policy: Policy) -> str:
        if not isinstance(model, Tree):
            return f"each: {choice_in_words(mix(model.actions, policy))}"
        steps = (
            f"{model.players[each.player]}"
            f"{'' if each.situation == START else f' ({each.situation})'}: {each.choice}"
            for each in instructions(model, policy)
            if each.is_reached
        )
        return shorten(". ".join(steps), 400)

    shown = model.players if isinstance(model, Tree) else ("each",)
    notes = ["The search was not exhaustive."]
    if solved.lists_all:
        notes = ["Play in any further equilibrium is a mixture of these and the one above."]
    if len(solved.others) > MAX_EQUILIBRIA:
        notes.insert(0, f"The JSON holds {len(solved.others) - MAX_EQUILIBRIA} more.")
    return Table(
        title="Other equilibria",
        caption=" ".join(notes),
        columns=("play", *shown),
        rows=tuple(
            (play(policy), *_rounded(problem, values)[: len(shown)])
            for policy, values in solved.others[:MAX_EQUILIBRIA]
        ),
        digits=_digits(problem, solved.values),
    )


def matrix(problem: Problem, *, marks_best: bool = True) -> Table | None:
    """For two players who each make one choice, at once."""
    tree = problem.model
    if not isinstance(tree, Tree) or len(tree.links) or tree.has_perfect_information:
        return None
    sets = [found for found in tree.sets if len(found.actions) > 1]
    if not len(sets) == len(tree.choosers) == 2:
        return None
    sets.sort()
    if max(len(found.actions) for found in sets) > MAX_MATRIX_SIDE:
        return None
    game = NormalForm.of(SequenceForm(tree, tree.choosers))
    assert game is not None
    first, second = (
        _marked(game, place, baselines(tree).high[0, player], "*" * marks_best)
        for place, player in enumerate(tree.choosers)
    )
    rows, columns = (tree.players[player] for player in tree.choosers)
    return Table(
        title="Payoff matrix",
        caption=f"Each cell has the payoff of {rows}, then of {columns}."
        + " * marks a best reply." * marks_best,
        columns=(f"{rows} \\ {columns}", *sets[1].actions),
        rows=tuple(
            (action, *map(", ".join, zip(mine, theirs, strict=True)))
            for action, mine, theirs in zip(sets[0].actions, first, second, strict=True)
        ),
    )


def _marked(game: NormalForm, player: int, baseline: float, mark: str) -> list[list[str]]:
    """The payoffs in words, with `mark` after each best reply of `player`."""
    paid, error = game.payoffs[player], game.errors[player]
    amounts = np.where(np.abs(paid + baseline) <= error, 0, paid + baseline)
    digits = digits_to_show(amounts.reshape(-1, 1), scale_of(amounts), DIGITS)
    words = [[format_number(amount, digits) for amount in row] for row in amounts]
    marks = np.where(game.is_best_reply(player), mark, "")
    marked: list[list[str]] = np.strings.add(words, marks).tolist()
    return marked


def drawn_tree(problem: Problem, solved: Equilibrium) -> Table | None:
    tree = problem.model
    if not isinstance(tree, Tree) or len(tree.links) or len(tree) > MAX_DRAWN_NODES:
        return None
    into, values = probability_into(tree, solved.policy), node_values(tree, solved.policy)
    rows = []
    for node, lines, branch in tree.outline():
        label = " → ".join(filter(None, (branch, tree.mover(node))))
        # Pages collapse ordinary spaces, which would lose the indentation.
        drawn = lines.replace(" ", "\N{NO-BREAK SPACE}") + label
        rows.append((drawn, float(into[node]) if node else None, *_rounded(problem, values[node])))
    return Table(
        title="Game tree",
        caption="A line is a branch, then who moves next. It has the probability of that branch "
        "and each player's expected payoff from there.",
        columns=("branch", "probability", *tree.players),
        rows=tuple(rows),
        digits=_digits(problem, solved.values),
    )


def information(values: Sequence[InformationValue]) -> Table:
    return Table(
        title="Value of information",
        caption="The most that it is worth paying to learn the outcome of each draw.",
        columns=("draw", "learnt", "worth"),
        rows=tuple(
            (each.draw, "before any choice" if each.in_advance else "once drawn", each.value)
            for each in values
        ),
        digits=DIGITS,
    )


def ranges(found: Sequence[Range]) -> Table:
    return Table(
        title="Where the advice holds",
        caption="The same options stay best while one parameter moves within its range and the "
        "others are fixed. The probabilities of a mixed strategy may shift.",
        columns=("parameter", "now", "holds from", "holds to", "advice below", "advice above"),
        rows=tuple(
            (r.parameter, r.value, _end(r.low), _end(r.high), _beyond(r.low), _beyond(r.high))
            for r in found
        ),
        digits=DIGITS,
    )


def _end(bound: Bound) -> float | None:
    return None if bound.beyond == "not tried" else bound.value


def _beyond(bound: Bound) -> str:
    if bound.beyond == "not tried":
        return f"no change as far as {format_number(bound.value, DIGITS)}"
    return bound.change or "not the same game"


def _rounded(problem: Problem, values: Floats) -> list[float]:
    """[player], without the rounding error that would show as a tiny payoff."""
    noise = np.minimum(RESIDUE * _scale(problem), MAX_RESIDUE)
    tidy: list[float] = np.where(np.abs(values) <= noise, 0.0, values).tolist()
    return tidy


def _digits(problem: Problem, values: Floats, digits: int = DIGITS) -> int:
    return digits_to_show(values, _scale(problem), digits)


def _scale(problem: Problem) -> Floats | float:
    model = problem.model
    return model.scale if isinstance(model, Tree) else scale_of(model.against_unanimous())
