"""How `stride` meets a problem with a rule that its demonstration lacks.

Asked for a whole program, a small model copies the demonstration or loses its way. So it is asked
only for the lines that change, and an edit that cannot be following the rule is sent back. That
check reads the rule and the program, and nothing else.
"""

import re
from typing import Any

from stridelab.agents.base.context import Asking, Context
from stridelab.agents.base.prompts import Prompt
from stridelab.core.toolkit import Toolkit, WorkingMemory
from stridelab.errors import DecisionError, shorten
from stridelab.models.protocol import Message, assistant, system, user
from stridelab.reasoning.thoughts import code_blocks, fenced, same_code
from stridelab.reasoning.workspace import describe_variables
from stridelab.text import gbnf

EDIT_TOKENS = 300
MOST_EDITS = 3
"""Under the grammar. A model that decodes freely may make any number."""

SYSTEM = Prompt(
    "stride-edit-system",
    """
A program solves a problem, and then one rule of the problem changes. Edit the program so that it \
follows the new rule. The operations know nothing of it. Say in one line what must change, and \
give each edit as "Replace: LINE" and "With: NEW LINE", or as "Add first: NEW LINE".
""",
)
PROGRAM = Prompt(
    "stride-edit-program",
    "{rules}\n\nOperations:\n{operations}\n\n{program}\n\n"
    "Variables:\n{variables}\n\nNew rule: {rule}",
)
REMINDER = Prompt("stride-edit-reminder", "Give the edits to the original program again.")

TRIP_PROGRAM = """\
scores = []
for c in cities:
    fun = sunshine(city=c) * days
    scores += [fun]
answer(best(options=cities, values=scores))"""
_WORKED_EDITS = (
    (
        f"You pick a city for a trip.\n\n{fenced(TRIP_PROGRAM)}\n\n"
        "New rule: Oslo charges a tax of 7.",
        "Why: Only Oslo's score falls, by 7.\nReplace: scores += [fun]\n"
        'With: scores += [fun - (7 if c == "Oslo" else 0)]',
    ),
    (
        "The same program. New rule: You may not go to Rome.",
        'Why: Rome must leave the list.\nAdd first: cities = [c for c in cities if c != "Rome"]',
    ),
    (
        "The same program. New rule: You hate sunshine, and want the least of it.",
        "Why: The lowest is now the best, so the sign changes.\n"
        "Replace: fun = sunshine(city=c) * days\nWith: fun = -sunshine(city=c) * days",
    ),
    (
        "The same program. New rule: On any day you may visit a museum instead, for a sure 4.",
        "Why: Each day is worth at least 4.\n"
        "Replace: fun = sunshine(city=c) * days\nWith: fun = max(sunshine(city=c), 4) * days",
    ),
)
_EDIT = re.compile(
    r"^\W*(?:replace\W*:(?P<old>.+)\n+\W*with\W*:(?P<new>.*)|add first\W*:(?P<first>.+))",
    re.IGNORECASE | re.MULTILINE,
)


def edit_request(
    context: Context, toolkit: Toolkit, memory: WorkingMemory[Any], program: str
) -> list[Message]:
    """The prompt that asks for the edits to `program`. Its examples are of another problem."""
    messages = [system(context.words(SYSTEM))]
    for request, reply in _WORKED_EDITS:
        messages += [user(request), assistant(reply)]
    request = context.words(
        PROGRAM,
        rules=memory.view.general_rules,
        operations=toolkit.describe_operations(),
        program=fenced(program),
        variables=describe_variables(memory.variables()),
        rule=memory.changed_rule(),
    )
    return [*messages, user(request)]


def asking_for_edits(program: str, *, with_grammar: bool) -> Asking:
    lines = dict.fromkeys(line.strip() for line in program.splitlines())
    old = gbnf.any_of(line for line in lines if line and not line.startswith("#"))
    grammar = gbnf.rules(
        root=rf'"Why: " line ("\n" edit){{1,{MOST_EDITS}}}',
        edit=[rf'"Replace: " {old} "\nWith: " line', '"Add first: " line'],
        line=r"[^\n]{1,160}",
    )
    return Asking("edit", EDIT_TOKENS, grammar=grammar if with_grammar else None)


def edited(program: str, reply: str, memory: WorkingMemory[Any]) -> str:
    """`program` after the edits in `reply`; or the whole program that `reply` gives instead."""
    result = program
    for edit in (edits := list(_EDIT.finditer(reply))):
        old, new, first = ((edit[part] or "").strip(" `*") for part in ("old", "new", "first"))
        if first:
            result = f"{first}\n{result}"
        elif old in result:
            result = result.replace(old, new, 1)
        elif old not in program:
            raise DecisionError("unreadable", f"the program has no line {shorten(old)!r}")
    if not edits:
        result = "\n".join(code_blocks(reply)) or program
    check_adapted(result, program, memory)
    return result


def check_adapted(program: str, original: str, memory: WorkingMemory[Any]) -> None:
    """Raise a `DecisionError` if `program` is unchanged, or lacks a name or number of the rule."""
    rule = memory.changed_rule()
    if same_code(program, original):
        raise DecisionError("error", f"the program is unchanged, so it ignores this: {rule}")
    names = {value for legal in memory.ranges().values() for value in legal}
    used = set(re.findall(r"\w+", re.sub("#.*", "", program)))
    for word in re.findall(r"\w+", rule):
        if (word.isdecimal() or word in names) and word not in used:
            raise DecisionError("error", f"the code never uses {word}, so it ignores this: {rule}")
