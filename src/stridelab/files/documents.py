"""JSON, YAML and plain text, as people really save them."""

import json
import re
from collections import ChainMap
from collections.abc import Hashable, Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml
import yamlcore

from stridelab.errors import InputError, located, warn
from stridelab.files.paths import BACKSLASH_REMEDY

MAX_FILE_BYTES = 500 * 2**20
MAX_DEPTH = 40
MAX_ALIASED_VALUES = 5_000_000
DOCUMENT_SUFFIXES = (".json", ".yaml", ".yml")


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1) if path.stat().st_size <= MAX_FILE_BYTES else None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from None
    if data is None or len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 2**20} MB")
    return data


def read_text(path: Path) -> str:
    """The file's text with plain line ends, in the encoding that its mark or its bytes show."""
    from bs4.dammit import UnicodeDammit
    from chardetng_py import detect

    data = read_bytes(path)
    decoded = UnicodeDammit(data, user_encodings=[detect(data, allow_utf8=True)])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if "\0" in text:
        raise InputError(f"{path}: not a text file; save it as UTF-8")
    if not encoding.lower().startswith("utf"):
        warn(f"{path}: read as {encoding}; if letters come out wrong, save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_data(path: Path) -> Any:
    """Whatever a JSON or YAML file holds."""
    text = read_text(path)
    with located(path):
        return parse_json(text) if path.suffix.lower() == ".json" else parse_yaml(text)


def read_document(path: Path) -> dict[str, Any]:
    """The mapping in a JSON or YAML file."""
    if not isinstance(data := read_data(path), dict):
        found = "nothing" if data is None else f"a {type(data).__name__}"
        raise InputError(f"{path}: expected keys with values, but found {found}")
    return {str(key): value for key, value in data.items()}


def parse_json(text: str) -> Any:
    try:
        data = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{place}: {_with_remedy(error.msg)}") from None
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise InputError(str(error)) from None
    _check_shape(data, len(text))
    return data


def parse_yaml(text: str) -> Any:
    try:
        _check_events(text)
        data = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"line {mark.line + 1}, column {mark.column + 1}: " if mark else ""
        raise InputError(f"{place}{_with_remedy(str(error.problem))}") from None
    except (yaml.YAMLError, ValueError, TypeError, LookupError) as error:
        raise InputError(" ".join(str(error).split())) from None
    _check_shape(data, len(text) + MAX_ALIASED_VALUES)
    return data


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` pairs from the command line. Numbers, booleans and lists are read as such."""
    values = {}
    for key, text in split_assignments(assignments).items():
        with located(key):
            typed = text.startswith(("[", "{", '"')) or re.fullmatch(r"[\w.+-]+", text)
            values[key] = parse_yaml(text) if typed and text.strip(".-") else text
    return values


def split_assignments(assignments: Iterable[str]) -> dict[str, str]:
    texts = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals or not key:
            raise InputError(f"expected KEY=VALUE, but got {assignment!r}")
        if key in texts:
            raise InputError(f"{key} is given twice")
        texts[key] = text
    return texts


class _Loader(getattr(yamlcore, "CCoreLoader", yamlcore.CoreLoader)):  # type: ignore[misc]
    """YAML 1.2, in which `no` is text and `1e-3` a number, with the `<<` merges of 1.1."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        own = super().construct_mapping(node, deep=True)
        merged = own.pop("<<", [])
        return dict(ChainMap(own, *(merged if isinstance(merged, list) else [merged])))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise InputError(f"the key {key!r} appears twice")
        mapping[key] = value
    return mapping


def _check_events(text: str) -> None:
    """Refuse deep nesting, which can overflow the C parser's stack, and `[10,000]`."""
    depth = 0
    events: Iterable[Any] = yaml.parse(text, _Loader)
    for before, event in pairwise(events):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise _too_deep()
        first, second = (getattr(scalar, "value", "") for scalar in (before, event))
        adjacent = event.start_mark.index == before.end_mark.index + 1
        if adjacent and len(second) == 3 and second[0] == "0" and (first + second).isdigit():
            problem = f"a comma parts values here, so write {first},{second} as {first}{second}"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=before.start_mark)


def _with_remedy(problem: str) -> str:
    if "escape" in problem or "hexdecimal" in problem or "hexadecimal" in problem:
        return f"{problem}. {BACKSLASH_REMEDY}"
    return problem


def _check_shape(data: object, max_values: int) -> None:
    """Refuse deep nesting, and YAML aliases that multiply a small file into a vast one."""
    level, values = [data], 0
    for _ in range(MAX_DEPTH):
        collections = [
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, dict | list)
        ]
        values += sum(map(len, collections))
        if values > max_values:
            raise InputError(f"its aliases expand to more than {MAX_ALIASED_VALUES:,} values")
        level = [item for items in collections for item in items if isinstance(item, dict | list)]
        if not level:
            return
    raise _too_deep()


def _too_deep() -> InputError:
    return InputError(f"nested more than {MAX_DEPTH} levels deep")
