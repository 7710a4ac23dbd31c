"""Arithmetic on the numbers of the request, and on the results of earlier tasks."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from stridelab.advice.form import Form, Passage, Slot
from stridelab.advice.quantities import Quantity, find_quantities, folded
from stridelab.advice.route import Advice, SolverRoute
from stridelab.errors import DecisionError, InputError, shorten

EXPRESSION = Slot("expression", "the sum", "Which calculation answers it, as in (12 + 3) * 4?")

_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FRAME = re.compile(
    r"\b(?:what(?:'s|s| is| are| would| does)?|how much(?: is)?|calculate|compute|work out|evaluate"
    r"|tell me|(?:can|could) you|for me|please|thanks|then|also|now|next|first|equals?|be|exactly"
    r"|evenly|equally|if (?:i|we)|the|(?:does )?each(?: get| pay)?)\b|^\W*and\b|[?!=:,]|\.(?=\s|$)"
)
_FACTORIAL = re.compile(r"[\d)]!+ *(?:[-+*/^)?=]|(?:x|plus|minus|times|divided|over)\b)")
"""Not covered, and its mark must not be dropped like the end of a sentence."""
# In these patterns, `n3` is the fourth number, and `p3` is the same if it is a share.
_N = r"([np]\d+)"
_PHRASES = (
    (rf"(?:add|sum of) {_N} (?:to|and) {_N}", r"(\2 + \1)"),
    (rf"(?:subtract|take) {_N} from {_N}", r"(\2 - \1)"),
    (rf"(?:multiply|product of) {_N} (?:by|and) {_N}", r"(\1 * \2)"),
    (
        rf"(?:divide|split|share) {_N} (?:by|among|between|into) {_N}(?: [a-z]+s\b| people)?",
        r"(\1 / \2)",
    ),
    (rf"(?:increase|raise) {_N} by {_N}", r"(\1 + \2)"),
    (rf"(?:decrease|reduce|cut) {_N} by {_N}", r"(\1 - \2)"),
    (rf"(p\d+) off(?: of)? {_N}", r"(\2 - \1)"),
    (rf"(p\d+) (?:of|(?:tip|tax|vat|commission|fee|interest) on) {_N}", r"(\1 * \2)"),
    (r"(p\d+) of \(", r"\1 * ("),
    (rf"(?:square root of|sqrt) ?(\( )?{_N}(?(1) \))", r"(\2 ** 0.5)"),
    (r"\bplus\b", "+"),
    (r"\b(?:minus|less)\b", "-"),
    (r"\b(?:times|multiplied by|x)\b|\N{MULTIPLICATION SIGN}", "*"),
    (r"\b(?:divided by|over)\b|÷", "/"),
    (r"\bto (?:the )?power of\b|\^", "**"),
    (r"\bsquared\b", "** 2"),
    (r"\bcubed\b", "** 3"),
    # As on a shop's calculator, 200 + 10% is 220.
    (r"^\(?(n\d+) ?([-+]) ?(p\d+)\)?$", r"\1 * (1 \2 \3)"),
)


class Calculator(SolverRoute):
    name = "calculation"
    summary = "plain arithmetic on numbers that the request states"

    def fit(self, passage: Passage) -> float:
        return float(_expression(passage.text, passage) is not None)

    async def read(self, form: Form) -> None:
        passage = form.passage
        if EXPRESSION.name in form.given:
            typed = shorten(str(form.given[EXPRESSION.name]), 1000)
            if (expression := _expression(typed, passage)) is None:
                raise InputError(f"expression: {shorten(repr(typed))} is not arithmetic")
            form.note(EXPRESSION.name, EXPRESSION.meaning, expression, typed, "you")
        elif expression := _expression(passage.text, passage):
            form.note(EXPRESSION.name, EXPRESSION.meaning, expression, passage.text, "code")
        elif not form.cues and (expression := await _set_out_by_model(form)):
            form.note(EXPRESSION.name, EXPRESSION.meaning, expression, passage.text, "model")
        else:
            form.ask_back(EXPRESSION)
        form.use_all()

    def advise(self, values: Mapping[str, Any], passage: Passage) -> Advice:
        expression = values[EXPRESSION.name]
        try:
            result = _evaluated(ast.parse(expression, mode="eval").body)
        except ZeroDivisionError:
            raise InputError("it divides by zero") from None
        except (OverflowError, ValueError):
            result = math.nan
        if not math.isfinite(result):
            raise InputError("the result is too large, or is not a real number")
        result = float(f"{result:.15g}")
        return Advice(f"{expression} = {result:z,.12g}", result)


async def _set_out_by_model(form: Form) -> str | None:
    passage = form.passage
    stated = {quantity.value for quantity in _numbers(passage.text, passage)} | {1}

    def check(reply: str) -> str:
        if foreign := [q.text for q in _numbers(reply, passage) if q.value not in stated]:
            raise DecisionError("illegal", f"{foreign[0]} is not a number of the request")
        if (expression := _expression(reply, passage)) is None:
            raise DecisionError("unreadable", "it is not arithmetic with + - * / ^ and brackets")
        return expression

    shape = "arithmetic on 1 and the request's numbers as it writes them, not worked out"
    return await form.reader.write(passage.text, EXPRESSION.question, shape, check)


def _numbers(text: str, passage: Passage) -> Sequence[Quantity]:
    return find_quantities(text, passage.results, passage.number, ranges=False)


def _expression(text: str, passage: Passage) -> str | None:
    """`text` in symbols, if every word of it is arithmetic or a polite frame around that."""
    if _FACTORIAL.search(text):
        return None
    text = re.sub(r"(?<=\d)x(?=\d)", " x ", text).replace("**", "^")
    # A power binds tighter than a slash, so 6/2^2 holds no fraction.
    text = re.sub(r"/(?=\d+ ?\^)", " / ", text)
    numbers, words = _numbers(text, passage), folded(text)
    if any(quantity.value is None for quantity in numbers) or re.search(r"\b[np]\d", words):
        return None
    for index, quantity in reversed(list(enumerate(numbers))):
        name = f"{'p' if quantity.kind == 'share' and '/' not in quantity.text else 'n'}{index}"
        name += " of" * (
            name[0] == "p" and quantity.spelled and not quantity.after.startswith(" of")
        )
        words = f"{words[: quantity.start]} {name} {words[quantity.end :]}"
    words = " ".join(_FRAME.sub(" ", words).split())
    for pattern, symbols in _PHRASES:
        words = re.sub(pattern, symbols, words)
    lone_fraction = len(numbers) == 1 and "/" in numbers[0].text
    # In a longer sum, "minus 10%" does not say of what.
    dangling = re.search(r"n\d.*(?<!\(1 )[-+] ?p\d+\b(?! ?[*/])", words)
    if dangling or not re.fullmatch(r"(?:[np]\d+|[-+*/(). 0-5])+", words):
        return None
    # In brackets, as an earlier result may be negative.
    words = re.sub(r"[np](\d+)", lambda found: f"({numbers[int(found[1])].value:.15g})", words)
    try:
        tree = ast.parse(words, mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        return None
    known = (ast.BinOp, ast.UnaryOp, ast.Constant, *_OPERATORS)
    nodes = list(ast.walk(tree))
    if len(nodes) > 500 or not all(isinstance(node, known) for node in nodes) or "..." in words:
        return None
    return ast.unparse(tree) if isinstance(tree, ast.BinOp) or lone_fraction else None


def _evaluated(node: ast.expr) -> float:
    if isinstance(node, ast.BinOp):
        return _OPERATORS[type(node.op)](_evaluated(node.left), _evaluated(node.right))
    if isinstance(node, ast.UnaryOp):
        return _OPERATORS[type(node.op)](_evaluated(node.operand))
    return float(ast.literal_eval(node))
