"""The names that the docs show, which programs may rely on, as pinned in public-surface.txt.

Add a line when the docs begin to show a name. Remove one only with a step in CHANGELOG.md.
"""

import asyncio
import inspect
import re
from pathlib import Path

import typer

import stridelab as sl
from stridelab.agents.base.context import Context
from stridelab.agents.base.design import DESIGNS
from stridelab.api.catalog import describe_agent, describe_game
from stridelab.cli.app import app
from stridelab.games import GAMES
from stridelab.mcp.server import Server
from stridelab.runs.document import Document

ROOT = Path(__file__).parents[1]
PINNED = Path(__file__).with_name("public-surface.txt").read_text().splitlines()
NAME = re.compile(r"[\w-]+")


def members(name, kind):
    """The fields and methods of a class, and the arguments that callers and overriders rely on."""
    own = [base for base in kind.__mro__ if base.__module__.startswith("stridelab.")]
    declared = {m for base in own for m in (*vars(base), *inspect.get_annotations(base))}
    for member in declared:
        if not member.startswith(("_", "model_")):
            yield f"python {name}.{member}"
            if inspect.isroutine(method := getattr(kind, member, None)) and callable(method):
                named = (p for p in inspect.signature(method).parameters if p != "self")
                yield from (f"python {name}.{member} {parameter}" for parameter in named)


def surface():
    for name in sl.__all__:
        yield f"python {name}"
        if inspect.isfunction(value := getattr(sl, name)):
            named = [p for p in inspect.signature(value).parameters.values() if "*" not in str(p)]
            yield from (f"python {name} {parameter.name}" for parameter in named)
        elif inspect.isclass(value):
            yield from members(name, value)
    yield from members("Design.context", Context)
    for name, command in typer.main.get_command(app).commands.items():
        yield f"command {name}"
        flags = [flag for parameter in command.params for flag in parameter.opts]
        yield from (f"command {name} {flag}" for flag in flags if flag.startswith("-"))
    yield from (f"experiment {key}" for key in Document.model_fields)
    for tool in asyncio.run(Server().list_tools()):
        yield f"mcp {tool.name}"
        yield from (f"mcp {tool.name} {name}" for name in tool.input_schema["properties"])
        results = (tool.output_schema or {}).get("properties", ())
        yield from (f"mcp {tool.name} gives {name}" for name in results)
    for what, registry, describe in [
        ("game", GAMES, describe_game),
        ("agent", DESIGNS, describe_agent),
    ]:
        for name, plugin in registry.all().items():
            if plugin.__module__.startswith("stridelab."):
                yield f"{what} {name}"
                yield from (f"{what} {name} {p['name']}" for p in describe(plugin)["parameters"])


def test_no_pinned_name_has_gone():
    assert set(PINNED) - set(surface()) == set()


def test_only_names_that_the_docs_show_are_pinned():
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md"), *(ROOT / "examples").glob("*.py")]
    shown = set(NAME.findall(" ".join(page.read_text() for page in pages)))
    # `--help`, `stridelab games` and `stridelab agents` are the manual of the other kinds.
    written = [line for line in PINNED if line.startswith(("python", "mcp", "experiment"))]
    assert [line for line in written if NAME.findall(line)[-1] not in shown] == []
