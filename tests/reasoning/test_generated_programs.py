"""Programs drawn from a grammar give the same in the sandbox as in CPython.

`see` prints its argument, so the output shows the order and the number of evaluations.
"""

import io
import re
from contextlib import redirect_stdout

from hypothesis import given, settings
from hypothesis import strategies as st

from stridelab.reasoning.sandbox import MAX_PRINTED, Sandbox

OPENING = """
def see(value):
    print(value, end=" ")
    return value
n, xs = 2, [3, 0, 1]
"""
FRACTIONS = "from fractions import Fraction\nimport math\n"
CLASSES = """
import functools
@functools.total_ordering
class Box:
    def __init__(self, size):
        self.size = size
    def __repr__(self):
        return f"Box{self.size}"
    def __len__(self):
        return abs(self.size)
    def __eq__(self, other):
        return self.size == getattr(other, "size", other)
    def __lt__(self, other):
        return self.size < getattr(other, "size", other)
class Crate(Box):
    def __init__(self, size):
        super().__init__(size + 1)
    def __bool__(self):
        return self.size > 1
"""
GRAMMAR = {
    "INT": [
        *("0", "1", "n", "see(2)", "see(0)", "see(INT)", "CALL(INT)", "(INT - INT)", "len(LIST)"),
        *("(6 // INT)", "xs[INT]", "sum(ITER)", "next(ITER, 7)", "max(ITER, default=INT)"),
        *("min(LIST, key=KEY, default=9)", "max(INT, INT, key=KEY)", "(INT if TEST else INT)"),
        *("(INT or INT)", "(INT and INT and INT)", "(lambda len: len + 1)(INT)"),
        *("(lambda max: max([INT], key=abs))(lambda *_, **__: 5)", "LIST.count(INT)"),
    ],
    "VALUE": [
        *("INT", "OBJECT", "see(OBJECT)", "(VALUE or VALUE)", "(VALUE and VALUE)"),
        *("max(VALUE, VALUE)", "min([VALUE, VALUE])", "(VALUE if TEST else VALUE)"),
    ],
    "TEST": [
        *("VALUE", "(not VALUE)", "(VALUE SIGN VALUE)", "(VALUE SIGN VALUE SIGN VALUE)"),
        *("(TEST and TEST)", "(TEST or TEST)", "(INT < INT in LIST)", "bool(VALUE)"),
        *("any(TEST for n in ITER)", "all(VALUE for n in ITER if TEST)", "any(ITER)"),
        *("any(see(n) > m for n in LIST for m in ITER)", "all(map(bool, [VALUE, VALUE]))"),
        *("((VALUE, INT) SIGN (VALUE, INT))", "callable(KEY)"),
    ],
    "SIGN": ["<", "<=", ">", ">=", "==", "!="],
    "KEY": ["abs", "see", "CALL", "(lambda n: INT)", "xs.count", "{0: 1, 1: 0, 2: 2, 3: 0}.get"],
    "LIST": [
        *("xs", "[INT, INT]", "list(ITER)", "[*ITER]", "[INT for n in ITER if TEST]"),
        *("sorted(LIST, key=KEY)", "sorted(LIST, reverse=True)", "[a - b for a, b in PAIRS]"),
    ],
    "ITER": [
        *("iter(LIST)", "map(KEY, LIST)", "filter(KEY, ITER)", "filter(None, LIST)"),
        *("iter(INT for n in ITER if TEST)", "iter(see(n + m) for n in LIST for m in ITER)"),
        "steps(INT)",
    ],
    "PAIRS": ["zip(LIST[:], LIST[:])", "enumerate(ITER)"],
    "STEP": [
        *("yield INT", "yield from ITER", "n = INT", "if TEST:\n\tSTEP\nelse:\n\tSTEP"),
        *("for n in LIST[:]:\n\tSTEP\n\tif TEST:\n\t\tJUMP\n\tSTEP", "if TEST:\n\treturn see(8)"),
        "while n > 0:\n\tn = min(n, 2) - 1\n\tyield n\nelse:\n\tSTEP",
    ],
    "JUMP": ["break", "continue"],
    "LINE": [
        *("print(TEST)", "print(VALUE)", "print(LIST)", "n = INT", "xs = [*LIST, 1]"),
        *("if TEST:\n\tLINE\nelse:\n\tLINE", "for n in ITER:\n\tprint(n)\n\tif TEST:\n\t\tbreak"),
        *("del xs[INT]", "del xs[INT:], xs[::2]", "xs.sort(key=CALL)", "assert TEST"),
        "items = (INT for n in ITER)\nn = 1\nprint(next(items, 5), list(items))",
        "first, second = map(KEY, [INT, INT])\nprint(first, second)",
        "pairs = PAIRS\nprint(next(pairs, 5), dict(pairs))",
        "print(sorted([VALUE, VALUE, VALUE]))",
        "print((m := VALUE) or (m := VALUE), m)",
        "class Has:\n\tk = INT\n\tv = VALUE and k\n\tw = k < VALUE <= k\nprint(Has.v, Has.w)",
        "import heapq\nheap = [VALUE, VALUE, VALUE, VALUE]\nheapq.heapify(heap)\nprint(heap)",
        "def local(any, sorted):\n\treturn any(n for n in sorted)\nprint(local(list, LIST))",
        "type = isinstance = range = hasattr = slice = 3",
    ],
}
OBJECTS = {
    "": ["INT"],
    FRACTIONS: ["Fraction(INT, 2)", "Fraction(0)"],
    CLASSES: ["Box(INT)", "Crate(INT)", "Box(0)"],
}
WORDS = "fractions __lt__ __len__ __bool__ cmp_to_key worth map yield # line 9"


def expanded(symbol, grammar, rng, depth):
    choices = grammar[symbol]
    symbols = rf"\b(?:{'|'.join(grammar)})\b"
    if depth <= 0:
        fewest = min(len(re.findall(symbols, choice)) for choice in choices)
        choices = [choice for choice in choices if len(re.findall(symbols, choice)) == fewest]

    def filled(line):
        indent = line[: len(line) - len(line.lstrip("\t"))]
        line = re.sub(symbols, lambda found: expanded(found[0], grammar, rng, depth - 1), line)
        return line.replace("\n", f"\n{indent}")

    return "\n".join(map(filled, rng.choice(choices).split("\n")))


def program_from(rng):
    definitions = rng.choice(list(OBJECTS))
    grammar = GRAMMAR | {"OBJECT": OBJECTS[definitions], "CALL": [rng.choice(["worth", "abs"])]}
    without_recursion = grammar | {"ITER": grammar["ITER"][:-1]}
    steps = "\n".join(expanded("STEP", without_recursion, rng, 2) for _ in range(2))
    generator = "def steps(n):\n\tyield n\n\t" + steps.replace("\n", "\n\t")
    lines = [expanded("LINE", grammar, rng, 3) for _ in range(3)]
    used = [generator] if "steps" in str(lines) else []
    return "\n".join([definitions + OPENING, *used, *lines])


def outcome(run):
    """What a program printed, the operation's arguments, and the kind of its error."""
    calls = []

    def worth(action):
        calls.append(action)
        return 1 - action

    printed, error = run(worth)
    return printed[: MAX_PRINTED - 1], calls, error


def in_cpython(program):
    def run(worth):
        with redirect_stdout(io.StringIO()) as printed:
            try:
                exec(program, {"worth": worth})  # noqa: S102 - the test's own programs
            except (ArithmeticError, AssertionError, LookupError, TypeError) as error:
                return printed.getvalue(), type(error).__name__
        return printed.getvalue(), None

    return outcome(run)


def in_sandbox(program):
    def run(worth):
        execution = Sandbox().run(program, {}, {"worth": worth}, 10_000)
        return execution.printed, execution.error and re.search(r"\w+Error", execution.error)[0]

    return outcome(run)


@settings(max_examples=150)
@given(st.randoms(use_true_random=True))
def test_a_program_gives_the_same_as_in_cpython(rng):
    program = program_from(rng)
    assert in_sandbox(program) == in_cpython(program), program


@given(st.randoms(use_true_random=True))
def test_comments_docstrings_and_strings_change_nothing(rng):
    program = program_from(rng)
    documented = re.sub(
        r"(?m)^([ \t]*)(?:def|class) .*:\n(?=([ \t]+))",
        rf'\g<0>\2"""{WORDS}\n{WORDS}"""\n',
        program,
    )
    commented = "\n".join(f"{line}  # {WORDS}" for line in program.split("\n"))
    for changed in (documented, commented, f"note = {WORDS!r}\n{program}\n{WORDS!r}"):
        assert in_sandbox(changed) == in_sandbox(program), changed
