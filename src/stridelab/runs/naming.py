"""A run's name, which its owner may change at any time, as it is kept beside the store."""

from pathlib import Path

from stridelab.errors import InputError

FILE_NAME = "name.txt"
MAX_LENGTH = 80


def given_name(folder: Path) -> str | None:
    try:
        return (folder / FILE_NAME).read_text("utf-8", "replace").strip()[:MAX_LENGTH] or None
    except OSError:
        return None


def checked_name(text: str) -> str:
    """`text` on one line."""
    if len(name := " ".join(text.split())) > MAX_LENGTH:
        raise InputError(f"name: it has {len(name)} characters, and the limit is {MAX_LENGTH}")
    return name


def give_name(folder: Path, name: str) -> None:
    (folder / FILE_NAME).write_text(checked_name(name), "utf-8", "replace")
