"""`stridelab ask`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stridelab.cli.common import JsonFlag, console, print_json, write_new
from stridelab.cli.run_flags import MaxCost
from stridelab.errors import InputError
from stridelab.text.display import printable

if TYPE_CHECKING:
    from stridelab.advice.answer import Answer


def ask(
    text: Annotated[str, typer.Argument(help="The situation and your question; - reads stdin.")],
    files: Annotated[
        list[Path] | None,
        typer.Option("--file", "-f", help="Attach a table or an instance file. Repeatable."),
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Supply or correct an input. Repeatable."),
    ] = None,
    corrections: Annotated[
        list[str] | None,
        typer.Option("--correct", metavar="WORDS", help='Such as "no, she opens". Repeatable.'),
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the reading as .yaml or .rules.py.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="The model that reads, or none; by default a built-in one.")
    ] = None,
    base_url: Annotated[str | None, typer.Option(help="The address of the model's server.")] = None,
    tools: Annotated[
        Path | None, typer.Option(metavar="FILE.py", help="Functions to route tasks to.")
    ] = None,
    experts: Annotated[
        list[str] | None,
        typer.Option("--expert", metavar="TOPIC=MODEL", help="A model to route a topic to."),
    ] = None,
    cues: Annotated[
        bool | None,
        typer.Option(help="Let code read what it can first. On for a model that you run yourself."),
    ] = None,
    cache: Annotated[bool, typer.Option(help="Reuse the model's earlier replies.")] = True,
    max_cost: MaxCost = None,
    as_json: JsonFlag = False,
) -> None:
    """Describe a decision in plain words, and get the solver's advice."""
    from stridelab.advice.stages import MAX_CHARACTERS
    from stridelab.api import advice

    request = sys.stdin.read(10 * MAX_CHARACTERS) if text == "-" else text
    given = _pairs(assignments)
    given |= {f"correction_{n}": words for n, words in enumerate(corrections or (), start=1)}
    options: dict[str, Any] = {
        "files": files or (),
        "tools": tools or (),
        "experts": _pairs(experts),
        "max_cost": max_cost,
    }
    options |= {"model": model, "base_url": base_url, "cues": cues, "cache": cache}
    answer = advice.ask(request, given=given, **options)
    interactive = not as_json and sys.stdin.isatty() and sys.stdout.isatty()
    while interactive and (replies := _put_questions(answer)):
        try:
            answer = advice.ask(request, given=given | replies, **options)
            given |= replies
        except InputError as error:
            print(printable(str(error)), file=sys.stderr)
    if as_json:
        print_json(answer.model_dump(mode="json"))
    else:
        _show(answer)
    if save is not None and answer.status != "answered":
        print("Nothing was saved, as there is no complete answer.", file=sys.stderr)
    elif save is not None:
        saved = answer.instance_files(save)
        write_new(saved)
        for path, task in zip(saved, (t for t in answer.tasks if t.instance), strict=True):
            source = path if path.suffix == ".py" else f"{task.game} --instance {path}"
            again = f"stridelab solve {source}"
            print(printable(f"Saved. To solve it again: {again}"), file=sys.stderr)


def _pairs(assignments: list[str] | None) -> dict[str, str]:
    """The KEY=VALUE flags as a mapping. Values stay text, to be read like the request's words."""
    pairs = {}
    for assignment in assignments or []:
        name, _, value = (part.strip() for part in assignment.partition("="))
        if not (name and value):
            raise InputError(f"expected NAME=VALUE, but got {assignment!r}")
        pairs[name] = value
    return pairs


def _put_questions(answer: "Answer") -> dict[str, str]:
    """Ask the user each question, and return the replies. An empty one ends the questions."""
    replies = {}
    for question in answer.questions:
        options = f" ({' or '.join(question.options)})" if question.options else ""
        try:
            reply = input(printable(f"{question.text}{options} ")).strip()
        except EOFError:
            reply = ""
        if not reply:
            break
        replies[question.name] = reply
    return replies


def _show(answer: "Answer") -> None:
    from rich.padding import Padding
    from rich.text import Text

    from stridelab.cli.tables import print_table
    from stridelab.figures.data import Table

    output = console()
    for task in answer.tasks:
        if len(answer.tasks) > 1:
            output.print(Text(printable(f"Task {task.number}: {task.text}\n"), style="underline"))
        # Where the advice is one move, the solver's tables only say it again.
        tables = [e for e in task.exhibits if isinstance(e, Table) and not task.later]
        for section in (*task.sections(), *tables):
            if isinstance(section, Table):
                print_table(output, section)
            else:
                output.print(Text(section[0], style="bold"))
                for line in section[1]:
                    output.print(Padding(Text(printable(line)), (0, 0, 0, 2), expand=False))
            output.print()
    if answer.questions:
        output.print(printable(f"Add it to the text, or with --set {answer.questions[0].name}=..."))
    if answer.model:
        output.print(Text(printable(f"Read with the help of {answer.model}."), style="dim"))
