import io
import random
from collections import Counter

import pytest
from rich.cells import cell_len
from rich.console import Console

from stridelab.cli.tables import print_table
from stridelab.figures.data import Estimate, Table

WORDS = ["a", "buyer", "rounds=12", "(66.7%),", "openai:gpt-4o-2024-08-06", "価格", "1234567.891"]


def printed(table, width):
    console = Console(file=io.StringIO(), width=width)
    print_table(console, table)
    return console.file.getvalue()


def random_table(rng):
    def number():
        return rng.uniform(-1, 1) * 10 ** rng.randint(-3, 7)

    def estimate():
        low, value, high = sorted(number() for _ in range(3))
        return Estimate(value=value, low=low, high=high, n=5)

    def words():
        return " ".join(rng.choices(WORDS, k=rng.randint(1, 5)))

    kinds = rng.choices([number, estimate, words], k=rng.randint(1, 9))
    rows = tuple(tuple(kind() for kind in kinds) for _ in range(3))
    return Table(title="Title", columns=tuple(f"column {n}" for n in range(len(kinds))), rows=rows)


@pytest.mark.parametrize("width", [40, 80])
def test_no_word_or_number_is_cut_or_lost(width):
    rng = random.Random(width)
    for _ in range(100):
        table = random_table(rng)
        text = printed(table, width)
        entries = (" ".join(table.words(entry)) for row in table.rows for entry in row)
        assert Counter(" ".join(entries).split()) <= Counter(text.split()), text
        assert max(map(cell_len, text.splitlines())) <= width


def test_a_wide_table_comes_in_parts_that_each_name_their_rows():
    half = Estimate(value=0.5, low=0.25, high=0.75, n=9)
    table = Table(title="T", columns=("who", "a", "b", "c"), rows=(("ann", half, half, half),))
    assert printed(table, 80).splitlines()[3] == "ann" + "  0.500 [0.250, 0.750]" * 3
    lines = [line.split() for line in printed(table, 40).splitlines()]
    assert [line for line in lines if line[:1] in (["who"], ["ann"])] == [
        ["who", "a", "b"],
        ["ann", "0.500", "0.500"],
        ["who", "c"],
        ["ann", "0.500"],
    ]


@pytest.mark.parametrize("width", [24, 80])
def test_markup_and_escapes_stay_text(width):
    text = "[red]:smile:\x1b[2J"
    table = Table(title=text, caption=text, columns=(text, text), rows=((text, text),))
    assert printed(table, width).count("[red]:smile:\\x1b[2J") == 6
