"""How `stride` meets a problem with a rule that its demonstration lacks.

Left alone, a small model copies the demonstration. So the rule is pointed out, and a program that
cannot be following it is sent back. The check reads the rule and the program, and nothing else.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from stridelab.agents.base.prompts import Prompt
from stridelab.core.errors import DecisionError
from stridelab.reasoning.thoughts import same_code

WAYS_TO_ADAPT = Prompt(
    "stride-ways-to-adapt",
    """
When a rule changes, one or two lines of the program change. For example:
- A cost of 7 for one choice: gain - (7 if x == "name" else 0)
- A choice that is not allowed: [x for x in choices if x != "name"]
- The lowest instead of the highest: -gain
- A sure 7 that can be had instead: max(gain, 7)
""",
)
ADAPT = Prompt(
    "stride-adapt",
    """
The earlier program and the operations ignore this rule: {rule}
Write that program again with the smallest change that follows the rule. No variable holds the \
rule's names or numbers, so type them in.
""",
)


def check_adapted(
    program: str, rule: str, shown: Iterable[str], ranges: Mapping[str, Sequence[int | str]]
) -> None:
    """Raise a `DecisionError` if `program` is a copy, or lacks a name or a number of `rule`."""
    if any(same_code(program, other) for other in shown):
        raise DecisionError("error", f"that is the earlier program, which ignores this: {rule}")
    names = {value for legal in ranges.values() for value in legal if isinstance(value, str)}
    used = set(_words(re.sub("#.*", "", program)))
    for word in _words(rule):
        if (word.isdecimal() or word in names) and word not in used:
            raise DecisionError("error", f"the code never uses {word}, so it ignores this: {rule}")


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)
