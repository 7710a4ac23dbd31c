"""The list of commands, and how errors become exit statuses."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

import stridelab
from stridelab.cli.analysing import compare, exploitability, export, import_, report, rescore
from stridelab.cli.ask import ask
from stridelab.cli.authoring import check, demonstrate, new, prompts
from stridelab.cli.common import BAD_INPUT, INTERRUPTED, UNFINISHED
from stridelab.cli.help import FIRST_STEPS, Command, Group, epilog_of
from stridelab.cli.run import bench, reproduce, resume, run
from stridelab.cli.serving import mcp, serve
from stridelab.cli.solving import agents, games, solve
from stridelab.errors import InputError, InputWarning, StridelabError
from stridelab.text.display import printable

_COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Solve": [games, agents, solve, ask],
    "Play": [run, resume, bench, reproduce, serve, mcp],
    "Analyse": [report, compare, rescore, exploitability, export, import_],
    "Extend": [demonstrate, prompts, new, check],
}

app = typer.Typer(
    name="stridelab",
    cls=Group,
    epilog=FIRST_STEPS,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

for _panel, _commands in _COMMANDS.items():
    for _command in _commands:
        _name = _command.__name__.rstrip("_")
        app.command(_name, cls=Command, epilog=epilog_of(_name), rich_help_panel=_panel)(_command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"stridelab {stridelab.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Language-model agents in strategic decision problems, scored against the optimum."""


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        _tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows, or an old locale, cannot carry every name that a table holds.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _warnings_as_notes():
            app(arguments, prog_name="stridelab")
    except StridelabError as error:
        _fail(str(error), BAD_INPUT if isinstance(error, InputError) else UNFINISHED)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Keep Python from complaining at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}", BAD_INPUT if error.filename else UNFINISHED)
    except Exception as error:
        from stridelab.plugins import blame_on_plugin

        if (message := blame_on_plugin(error)) is None:
            raise
        _fail(message, BAD_INPUT)


def _tune_process() -> None:
    """Spare a short command the work that Python and OpenBLAS do for a long program."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Idle threads would otherwise spin for a tenth of a second after each use.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")


@contextmanager
def _warnings_as_notes() -> Iterator[None]:
    """Print each `InputWarning` once, as a plain line on standard error."""
    shown: set[str] = set()

    def show(message: Warning | str, *details: Any) -> None:
        if not isinstance(message, InputWarning):
            show_others(message, *details)
        elif str(message) not in shown:
            shown.add(str(message))
            print(f"Note: {printable(str(message))}", file=sys.stderr)

    with warnings.catch_warnings(action="always", category=InputWarning):
        show_others, warnings.showwarning = warnings.showwarning, show  # type: ignore[assignment]
        yield


def _fail(message: str, status: int) -> None:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(status)
