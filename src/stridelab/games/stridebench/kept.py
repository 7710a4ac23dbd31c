"""Keeps on disk the suite's instances, whose trees take seconds to list.

A file that is missing, damaged or cannot be written only costs that time again.
"""

import os
import tempfile
import zlib
from contextlib import suppress
from dataclasses import MISSING, fields
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from pydantic import TypeAdapter

from stridelab.models.environment import home
from stridelab.solvers.extensive_form import ExtensiveForm, Step
from stridelab.solvers.tree import Draw, InformationSet, Tree


class Instance(NamedTuple):
    terms: dict[str, Any]
    """Those that players are told."""
    text: str
    """A whole rules file."""
    form: ExtensiveForm


class _Names(NamedTuple):
    """All of an instance that is not an array."""

    name: str
    terms: dict[str, Any]
    text: str
    words: str
    steps: list[Step]
    states: list[Any]
    players: tuple[str, ...]
    sets: list[InformationSet]
    draws: list[Draw]
    stages: list[str]


_NAMES = TypeAdapter(_Names)
_IN_FORM = ("words", "steps", "states", "step_at")
_UNREADABLE = (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile, zlib.error)


def read(file: str, name: str) -> Instance | None:
    """None unless `file` holds the instance of that name."""
    with suppress(*_UNREADABLE), _path(file).open("rb") as opened:
        parts = dict(np.load(opened))
        parts |= _NAMES.validate_json(parts.pop("names").tobytes())._asdict()
        if parts.pop("name") != name:
            return None
        terms, text = parts.pop("terms"), parts.pop("text")
        own = {part: parts.pop(part) for part in _IN_FORM}
        return Instance(terms, text, ExtensiveForm(model=Tree(**parts), **own))
    return None


def has(file: str) -> bool:
    return os.access(_path(file), os.R_OK)


def write(file: str, name: str, instance: Instance) -> None:
    terms, text, form = instance
    required = (each.name for each in fields(Tree) if each.default is MISSING)
    parts = {part: getattr(form.tree, part) for part in required}
    parts |= {part: getattr(form, part) for part in _IN_FORM}
    parts |= {"name": name, "terms": terms, "text": text}
    names = _NAMES.dump_json(_Names(*map(parts.pop, _Names._fields)), warnings=False)
    parts["names"], path = np.frombuffer(names, np.uint8), _path(file)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as drafts:
            np.savez_compressed(draft := Path(drafts, path.name), **parts)
            draft.replace(path)


def _path(file: str) -> Path:
    return home() / "instances" / version("stridelab") / f"{file}.npz"
