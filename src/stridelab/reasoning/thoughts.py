"""Thoughts as text: finding the program in a reply, and comparing programs."""

import ast
import re
import textwrap
from functools import lru_cache

from stridelab.errors import DecisionError
from stridelab.reasoning.python.syntax import parsed

FENCE = "```"

_ANSWERS = re.compile(r"^answer\(", re.MULTILINE)


def fenced(program: str) -> str:
    return f"{FENCE}python\n{program.strip()}\n{FENCE}"


def code_blocks(text: str) -> list[str]:
    """The Python in each fenced block of `text`. An unclosed last block runs to the end."""
    blocks = []
    for block in text.split(FENCE)[1::2]:
        language, _, code = block.partition("\n")
        if language.strip().lower() in ("", "python", "python3", "py"):
            blocks.append(textwrap.dedent(code).strip())
    return blocks


def program_in(text: str) -> str:
    """The program in a reply: its fenced blocks in order or, without any, the whole text."""
    blocks = code_blocks(text)
    # A program ends at its first answer, so a draft would win over its correction.
    if len({_canonical(block) for block in blocks if _ANSWERS.search(block)}) > 1:
        raise DecisionError(
            "unreadable", "several of its blocks call answer: give only the final one"
        )
    return "\n".join(blocks) or textwrap.dedent(text).strip().strip("`")


def reasoning_in(program: str) -> str:
    """The program's comments, which are its line of reasoning."""
    lines = (line.strip() for line in program.splitlines())
    return " ".join(line.lstrip("# ") for line in lines if line.startswith("#"))


@lru_cache(maxsize=64)
def defines_plan(program: str) -> bool:
    """Whether the program defines `plan()`, with no parameters, at its top level."""
    tree = parsed(program)
    return tree is not None and any(
        isinstance(node, ast.FunctionDef) and node.name == "plan" and not ast.unparse(node.args)
        for node in tree.body
    )


def same_code(one: str, other: str) -> bool:
    """Whether two programs differ only in comments and in layout that has no meaning."""
    return _canonical(one) == _canonical(other)


@lru_cache(maxsize=64)
def _canonical(program: str) -> str:
    program = textwrap.dedent(program).strip()
    tree = parsed(program)
    return program if tree is None else ast.dump(tree)
