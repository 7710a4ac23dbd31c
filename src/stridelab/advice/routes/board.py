"""A position in tic-tac-toe or a game like it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from stridelab.advice.form import Form, Passage, Slot, can_be
from stridelab.advice.quantities import Quantity
from stridelab.advice.route import Advice, SolverRoute, solved
from stridelab.errors import InputError
from stridelab.games.connect.rules import ENDINGS

_TIC_TAC_TOE = r"ti[ck]+[ -]?ta[ck]+[ -]?toe|n[oa]ughts (?:and|&) crosses"
_EMPTY = r"empty board|board is empty|(?:best|my) (?:first|opening) move"
_CELL = r"[xo._*·-]"
_DRAWN = re.compile(r"(?m)(?:^[xo._*·|+= -]{3,}(?:\n|$)){3,}")
_IN_LINE = re.compile(
    rf"(?<![\w.])(?P<row>{_CELL}{{3,10}})(?:(?: ?[/;|,] ?| ){_CELL}{{3,11}}){{2,9}}"
    rf"|(?<![\w.]){_CELL}(?: {_CELL}){{2,9}}(?: ?[/;] ?{_CELL}(?: {_CELL}){{2,9}}){{2,9}}"
    rf"|(?<![\w.]){_CELL}{{9}}(?![\w])"
)

BOARD = Slot("board", "the position", "What is the board, row by row, as in X../.O./...?")
LINE = Slot("in_a_row", "marks in a winning line", "How many in a row win?", "count")
GRAVITY = Slot("gravity", "whether marks fall", "Do marks fall to the bottom of their column?")


class BoardGame(SolverRoute):
    name = "board game"
    summary = "the best move in tic-tac-toe or Connect Four"
    signs = (rf"{_TIC_TAC_TOE}|\bconnect[ -]?(?:three|four|five|[345])\b",)

    def fit(self, passage: Passage) -> float:
        return (
            1
            if _board_in(passage) and passage.says(r"\b(?:board|move|play)")
            else super().fit(passage)
        )

    async def read(self, form: Form) -> None:
        passage = form.passage
        if BOARD.name in form.given:
            typed = str(form.given[BOARD.name])
            form.note(BOARD.name, BOARD.meaning, typed, typed, "you")
        elif drawn := _board_in(passage):
            form.note(BOARD.name, BOARD.meaning, drawn, " ".join(drawn.split()), "code")
        elif (empty := passage.says(_EMPTY)) and passage.says(_TIC_TAC_TOE):
            form.note(BOARD.name, BOARD.meaning, ".../.../...", empty[0], "code")
        else:
            form.ask_back(BOARD)
        if not passage.says(_TIC_TAC_TOE):
            form.tag(_slots)
            await form.number(LINE)
            cues = ({"no": r"(?:no|without) gravity"}, {"yes": r"\bconnect|gravity|\bdrop"})
            await form.choice(GRAVITY, ("yes", "no"), cues, hint=r"\bfall")

    def advise(self, values: Mapping[str, Any], passage: Passage) -> Advice:
        if LINE.name in values:
            game, solution = solved("connect", {**values, "gravity": values["gravity"] == "yes"})
        else:
            game, solution = solved("tic-tac-toe", values)
        ending = ENDINGS[solution.value]
        if solution.to_move is None:
            return Advice(f"The game is over: {ending}.", None, game=game)
        mine = passage.says(r"\bi(?:'m| am| play|'m playing| am playing)(?: as)? ([xo])\b(?![./])")
        if mine and mine[1].upper() != solution.to_move:
            raise InputError(f"X moves first, so on this board it is {solution.to_move}'s turn")
        width = len(solution.board[0])
        places = [f"row {c // width + 1}, column {c % width + 1}" for c in solution.optimal_cells]
        others = f" Equally good: {'; '.join(places[1:])}." if places[1:] else ""
        return Advice(
            f"Play {solution.to_move} at {places[0]}. With best play {ending}.{others}",
            places[0],
            assumptions=("X moved first. Rows count from the top, and columns from the left.",),
            game=game,
            exhibits=solution.exhibits(),
        )


def _slots(quantity: Quantity) -> Sequence[str]:
    named = re.search(r"connect[ -]?$", quantity.lead) or re.match(r"[ -]in[ -]a", quantity.after)
    return (LINE.name,) if named and can_be(quantity, "count") else ()


def _board_in(passage: Passage) -> str | None:
    if drawn := _DRAWN.search(passage.plain):
        return passage.text[slice(*drawn.span())].strip("\n")
    found = _IN_LINE.search(passage.plain)
    if found is None:
        return None
    board = passage.text[slice(*found.span())]
    # A full stop after the last row ends the sentence.
    last = re.split(r"[/;|, ]", board)[-1]
    return board[:-1] if found["row"] and last[len(found["row"]) :] == "." else board
