"""Cutting repeated plays short gives the very tree that walking every play gives."""

import random

import pytest

import stridelab as sl
from stridelab.rules_files import assembly, reading, rewriting, session
from stridelab.rules_files.script import read_script


def rules(body, top=""):
    return f"{top}\ndef play(state=0):\n" + "".join(f"    {line}\n" for line in body)


def listed(text):
    """The game, or its error, and whether any play was cut short."""
    cut = []
    unfolded = assembly._unfolded
    read_script.cache_clear()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(assembly, "_unfolded", lambda *given: cut.append(1) or unfolded(*given))
        try:
            form = reading.describe_rules(text, {})
        except sl.InputError as error:
            return str(error), bool(cut)
    return [*reading._contents(form), form.tree.set_at.tolist(), form.tree.sets], bool(cut)


def is_cut_short_without_change(text):
    game, is_cut = listed(text)
    with pytest.MonkeyPatch.context() as patch:
        for module in (rewriting, session):
            patch.setattr(module, "junctions_of", lambda script: ())
        assert listed(text) == (game, False), text
    return is_cut


PICK = 'choose("a", [0, 1])'
REPEATING = {
    "a sum in a loop": ["x = 0", f"for _ in range(4): x += {PICK}", 'return {"a": x}'],
    "a list that is changed": [
        "pots = [0, 0]",
        f'for p in ["a", "b"]: pots[{PICK}] += choose(p, [0, 1], seen_by=[])',
        f'return {{"a": pots[{PICK}], "b": 0}}',
    ],
    "another state": [
        f"x = (state + {PICK}) % 3",
        'return again(x + chance([0, 1]), {"a": x}, 0.5)',
    ],
    "a fault that only a repeat leads to": [
        f"x = {PICK} + {PICK}",
        f'return {{"a": 1 if {PICK} + x < 3 else "much"}}',
    ],
    "a secret that the options give away": [
        "chance([0, 1])",
        "x = chance([1, 2], seen_by=[])",
        'return {"a": choose("a", range(x + 1))}',
    ],
}
ALIKE_ONLY_IN_PRINT = {
    "one list under two names": [
        "x = [0]",
        f"y = x if {PICK} else [0]",
        f"y.append({PICK})",
        'return {"a": len(x)}',
    ],
    "one list twice in another": [
        f"x = [[0]] * 2 if {PICK} else [[0], [0]]",
        f"x[0].append({PICK})",
        'return {"a": len(x[1])}',
    ],
    "a loop over equal items": [
        "x = 0",
        'for p in ["a", "a", "a"]:',
        "    if choose(p, [0, 1]): break",
        'return {"a": x}',
    ],
    "a loop whose variable is set again": [
        "for i in range(3):",
        "    i = 0",
        f"    if {PICK}: break",
        'return {"a": 1}',
    ],
    "a loop over an iterator": [
        f"for i in iter([0, 1, 2] if {PICK} else [0, 5]):",
        f"    if {PICK}: break",
        'return {"a": i}',
    ],
    "a function that holds a value": [
        f"f = (lambda x: lambda: x)({PICK})",
        f'return {{"a": {PICK} + f()}}',
    ],
    "a variable that only a comprehension reads": [
        f"x = {PICK}",
        f'return {{"a": {PICK} + sum([x for x in [x, 1]])}}',
    ],
    "a variable that may be unset": [
        f"if first := {PICK}: x = 1",
        f'return {{"a": {PICK} + (x if first else 7)}}',
    ],
    "a variable that the next round reads": [
        "x = y = 0",
        "for _ in range(2):",
        f"    if {PICK}:",
        "        x, y = 1, x",
        "        continue",
        'return {"a": y}',
    ],
}


@pytest.mark.parametrize("name", REPEATING)
def test_repeated_plays_are_cut_short(name):
    assert is_cut_short_without_change(rules(REPEATING[name]))


@pytest.mark.parametrize("name", ALIKE_ONLY_IN_PRINT)
def test_plays_that_only_look_alike_are_walked(name):
    is_cut_short_without_change(rules(ALIKE_ONLY_IN_PRINT[name]))


def test_a_game_too_large_is_refused_before_its_repeats_are_copied():
    text = rules([f"for _ in range(200): {PICK}", 'return {"a": 1}'])
    with pytest.raises(sl.InputError, match=r"line 3: the game has about 1\.6e\+60 endings"):
        reading.describe_rules(text, {})


def random_rules(seed):
    pick = random.Random(seed).choice

    def number():
        return pick(["x", "y", "u[0]", "v[-1]", "len(u)", "1", "state"])

    def step():
        return pick([PICK, 'choose("b", [0, 1], seen_by=[])', "chance([0, 1])", "helper(u)"])

    def statement(depth):
        simple = [
            f"{pick('xy')} = ({number()} + {step()}) % 2",
            f"{pick('xy')} {pick(['+=', '='])} {pick([number(), step()])}",
            f"{pick('uv')} = {pick(['u', 'v', 'list(u)', '[0]'])}",
            f"{pick('uv')}[0] = {pick([number(), step()])}",
        ]
        heads = ["for i in range(2):", "for y in [0, 0]:", "for x in (0, 1):", "for i in v[:2]:"]
        head = pick([*heads, f"if {step()}:", f"if {number()}:", f"while x < 1 and {step()}:"])
        if not depth or pick([0, 1]):
            return [pick(simple)]
        body = [*statement(depth - 1), *statement(0)]
        if not head.startswith("if"):
            body += pick([[], [f"if {number()}: {pick(['break', 'continue'])}", pick(simple)]])
        return [head, *(f"    {line}" for line in ["x += 1"] * head.startswith("while") + body)]

    paid = f'{{"a": {number()} + 2 * {number()}, "b": {step()}}}'
    body = ["x = y = 0", "u, v = [0], [0]", *statement(1), *statement(0), *statement(1)]
    ending = pick([f"return {paid}", f"return again(1, {paid}) if not state else {paid}"])
    return rules([*body, ending], f"def helper(items): items[0] = {PICK}; return 0")


def test_random_rules():
    assert sum(is_cut_short_without_change(random_rules(seed)) for seed in range(40)) > 20
