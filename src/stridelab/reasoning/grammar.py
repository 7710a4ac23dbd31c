"""A GBNF grammar of Thoughts, for servers that can decode under one.

It is built from the operations' signatures and legal ranges alone. It allows any order of
calls and any answer, so it keeps a small model's syntax right and tells it nothing else.
"""

from collections.abc import Mapping, Sequence

from stridelab.core.toolkit import Toolkit
from stridelab.reasoning.calls import call_grammar
from stridelab.text import gbnf

MAX_INDENT = 4
MAX_LISTED_VALUES = 200

_BUILTINS = "abs all any enumerate float int len list max min print range reversed round sorted sum"
_OPERATORS = "+ - * / // % ** == != < <= > >= and or in is"

_EXPRESSIONS = r"""
root ::= "```python\n" (statement0+ closing? | closing) "```"
closing ::= "answer(" expression ")\n"
comment ::= "#" [^\n`]* "\n"
simple ::= (target (" = " | " += " | " -= ") expression | call) "\n"
target ::= name ("[" expression "]" | (", " name)*)
expression ::= term rest
rest ::= (" " operator " " term)* (" if " expression " else " expression)?
term ::= ("-" | "not ")? (number | text | symbolic | list)
symbolic ::= (name | call | "(" expression ")") ("[" expression "]")*
list ::= "[" (expression ((", " expression)* | comprehension))? "]"
comprehension ::= " for " target " in " term (" if " term (" " operator " " term)*)?
call ::= operation | builtin "(" (expression ((", " expression)* | comprehension))? ")" | "plan()"
name ::= [a-zA-Z_] [a-zA-Z_0-9]{0,23}
number ::= [0-9]{1,9} ("." [0-9]{1,12})?
text ::= "\"" [^"\\\n]* "\"" | "'" [^'\\\n]* "'"
"""


def thought_grammar(toolkit: Toolkit, ranges: Mapping[str, Sequence[int | str]]) -> str:
    listed = {
        name: gbnf.either(gbnf.any_value(legal), "symbolic rest")
        for name, legal in ranges.items()
        if 0 < len(legal) <= MAX_LISTED_VALUES
    }
    operations = [
        call_grammar(each.call_name(), each, "expression", listed) for each in toolkit.operations
    ]
    return _EXPRESSIONS.lstrip() + gbnf.rules(
        operator=gbnf.any_of(_OPERATORS.split()),
        builtin=gbnf.any_of(_BUILTINS.split()),
        operation=operations,
        **{f"statement{level}": _statement(level) for level in range(MAX_INDENT + 1)},
    )


def _statement(level: int) -> str:
    indent = f'"{"    " * level}" ' if level else ""
    choices = ["comment", "simple"]
    if level:
        choices.append(r'("return " expression | "answer(" expression ")" | "break") "\n"')
    if level < MAX_INDENT:
        block = rf'":\n" statement{level + 1}+'
        choices += [
            f'"for " target " in " expression {block}',
            f'"while " expression {block}',
            f'"if " expression {block} ({indent}"elif " expression {block})* '
            f'({indent}"else" {block})?',
        ]
    if not level:
        choices += [f'"def plan()" {block}', r'"\n"']
    return indent + gbnf.either(*choices)
