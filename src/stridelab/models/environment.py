"""Settings from the environment or a `.env` file: keys, addresses, headers and the home folder."""

import io
import json
import os
import re
from pathlib import Path

from platformdirs import user_cache_path

from stridelab.errors import InputError
from stridelab.files.paths import typed_path

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def setting(*variables: str) -> str | None:
    """The first of `variables` that the environment sets, or else that `.env` does."""
    for variable in variables:
        if value := os.environ.get(variable, "").strip():
            return value
    saved = _dotenv() if variables else {}
    return next(filter(None, ((saved.get(name) or "").strip() for name in variables)), None)


def headers_in(variable: str) -> dict[str, str]:
    """The headers that `variable` holds, as a JSON object or as lines of `Name: value`.

    No message repeats them, since they may hold keys.
    """
    text = setting(variable) or ""
    try:
        lines = (line.split(":", 1) for line in text.splitlines() if line.strip())
        given = json.loads(text) if text.startswith("{") else dict(lines)
    except ValueError:
        raise InputError(
            f'{variable} should be `Name: value`, or JSON such as {{"X-Team": "a", "X-Key": "b"}}'
        ) from None
    headers = {name.strip().lower(): str(value).strip() for name, value in given.items()}
    for name, value in headers.items():
        if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise InputError(f"{variable} holds a character that a header cannot carry")
    return headers


def _dotenv() -> dict[str, str | None]:
    """The nearest `.env` at or above the working folder. The environment is left as it is."""
    from dotenv import dotenv_values

    here = Path.cwd()
    for path in (folder / ".env" for folder in (here, *here.parents)):
        try:
            if not path.is_file():
                continue
            data = path.read_bytes()
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}") from None
        # Windows editors and PowerShell save UTF-16, or UTF-8 with a byte-order mark.
        encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        return dotenv_values(stream=io.StringIO(data.decode(encoding, "replace"), newline=None))
    return {}


def home() -> Path:
    """`STRIDELAB_HOME`, or else the platform's cache folder for this user."""
    chosen = os.environ.get("STRIDELAB_HOME")
    return typed_path(chosen) if chosen else user_cache_path("stridelab", appauthor=False)
