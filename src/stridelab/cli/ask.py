"""`stridelab ask`."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stridelab.cli.common import JsonFlag, console, option, print_json, write_new
from stridelab.cli.run_flags import MaxCost
from stridelab.errors import InputError
from stridelab.text.display import printable

if TYPE_CHECKING:
    from stridelab.advice.answer import Answer


def ask(
    command: typer.Context,
    text: Annotated[str, typer.Argument(help="The situation and your question; - reads stdin.")],
    files: list[Path] | None = option(
        "--file -f FILE", "Attach a table, rules or instance file. Repeatable."
    ),
    assignments: list[str] | None = option(
        "--set NAME=VALUE", "Supply or correct an input. Repeatable."
    ),
    corrections: list[str] | None = option(
        "--correct WORDS", 'Such as "no, she opens". Repeatable.'
    ),
    save: Path | None = option("--save FILE", "Save the reading as .yaml or .rules.py."),
    model: str | None = option(
        "--model MODEL", "A capable model. By default, STRIDELAB_ASK_MODEL."
    ),
    base_url: str | None = option("--base-url URL", "The address of the model's server."),
    tools: Path | None = option("--tools FILE.py", "Functions that the model may call."),
    experts: list[str] | None = option("--expert TOPIC=MODEL", "A model to pass a topic to."),
    cache: bool = option("--cache/--no-cache", "Reuse the model's earlier replies.", default=True),
    max_cost: MaxCost = None,
    as_json: JsonFlag = False,
) -> None:
    """Describe a decision in plain words, and get the solver's advice."""
    from stridelab.advice import asking
    from stridelab.advice.request import CORRECTION, MAX_CHARACTERS

    request = sys.stdin.read(2 * MAX_CHARACTERS) if text == "-" else text
    by_flag = {
        "assignments": _pairs(assignments),
        "corrections": {f"{CORRECTION}_{n}": words for n, words in enumerate(corrections or ())},
    }
    # The latest word wins, and the parameters come in the order in which their flags were typed.
    given = {k: v for flag in command.params for k, v in by_flag.get(flag, {}).items()}
    ask_with = partial(
        asking.ask,
        files=files or (),
        model=model,
        base_url=base_url,
        tools=tools or (),
        experts=_pairs(experts),
        cache=cache,
    )
    with console(stderr=True).status("Formulating, and checking by a second formulation"):
        answer = ask_with(request, given=given, max_cost=max_cost)
    interactive = not as_json and sys.stdin.isatty() and sys.stdout.isatty()
    while interactive and (replies := _put_questions(answer)):
        if max_cost is not None and answer.usage is not None:
            max_cost = max(max_cost - (answer.usage.cost or 0), 0)
        answer = ask_with("", given=replies, after=answer, max_cost=max_cost)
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
    pairs: dict[str, str] = {}
    for assignment in assignments or []:
        name, _, value = (part.strip() for part in assignment.partition("="))
        if not (name and value):
            raise InputError(f"expected NAME=VALUE, but got {assignment!r}")
        pairs.pop(name, None)
        pairs[name] = value
    return pairs


def _put_questions(answer: "Answer") -> dict[str, str]:
    """Ask the user each question, and return the replies. An empty one ends the questions."""
    replies = {}
    for task in answer.tasks:
        print(*map(printable, task.statements if task.questions else ()), sep="\n")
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
    cost = f", for ${answer.usage.cost:.2g}" if answer.usage and answer.usage.cost else ""
    output.print(Text(printable(f"Formulated by {answer.model}{cost}."), style="dim"))
