"""Runs the examples of the docs, and checks the output that they show."""

import io
import shlex
import subprocess
from contextlib import contextmanager, redirect_stdout

from stridelab.cli import main


@contextmanager
def printing(shown):
    """Each of the `shown` lines must be printed, spacing aside. One may be cut short by `...`."""
    with redirect_stdout(io.StringIO()) as output:
        yield
    printed = [" ".join(line.split()) for line in output.getvalue().splitlines()]
    for line in filter(None, (" ".join(line.split()) for line in shown.splitlines())):
        start = line.removesuffix("...").strip()
        matches = (each == line or (start != line and each.startswith(start)) for each in printed)
        assert any(matches), f"{line!r} is not in:\n{output.getvalue()}"


def command(line):
    words = shlex.split(line, comments=True)
    if words[0] != "stridelab" or {"|", ">", "&&"} & set(words):
        subprocess.run(line, shell=True, check=True)
        return
    try:
        main(words[1:])
    except SystemExit as stopped:
        assert not stopped.code, f"{line} exited with {stopped.code}"
