"""Finds games and agent designs by name: built in, installed as entry points, or in a file.

An exception in a user's plug-in is reported by its file and line, in place of a long traceback.
"""

import hashlib
import importlib
import importlib.util
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Generic, TypeVar

from stridelab.errors import InputError, StridelabError, located, unknown_name
from stridelab.files.paths import typed_path

FILE_MODULE_PREFIX = "stridelab_plugin_"
_FILE_REFERENCE = re.compile(r"(.*\.py)(?::([^/\\]*))?", re.DOTALL)

PluginT = TypeVar("PluginT")


class Registry(Generic[PluginT]):
    """The named subclasses of `base`.

    A reference is a name, `FILE.py`, `FILE.py:NAME` if the file defines several, or the folder
    that `stridelab new` wrote. `package` holds the built-in ones, one folder deeper if they are
    `grouped`, and is also the entry-point group for installed ones.

    A built-in gives way to a user's class of its name, so that a new release never breaks a program
    that had the name first. Only the `reserved` ones, which scoring and seating rely on, do not.
    """

    def __init__(
        self,
        what: str,
        base: type[PluginT],
        package: str,
        *,
        reserved: tuple[str, ...] = (),
        grouped: bool = False,
    ) -> None:
        self.what = what
        self._base = base
        self._package = package
        self._reserved = reserved
        self._grouped = grouped
        self._found: dict[str, type[PluginT]] = {}
        self._files: dict[str, Path] = {}
        self._searched = self._has_installed = False

    def find(self, reference: str, folder: Path | None = None) -> type[PluginT]:
        """A path runs code, so it is refused without the `folder` that it starts at.

        Give one only for a reference that the user has written.
        """
        if found := self.get(reference):
            return found
        if folder is not None and (file := file_named(reference, folder)):
            return self._from_file(*file)
        if _FILE_REFERENCE.fullmatch(reference):
            raise InputError(f"give the {self.what}'s name here, not a file's path")
        raise InputError(unknown_name(self.what, reference, self.all()))

    def get(self, name: str) -> type[PluginT] | None:
        """The class of this name, if it is built in, installed or already added."""
        name = name.strip().casefold()
        self._add_installed()
        if name not in self._found and not self._searched:
            # Reading every source takes far less time than importing them.
            naming = re.compile(f'(?:name|NAME) = "{re.escape(name)}"')
            for module, sources in self._built_in_modules().items():
                if any(naming.search(path.read_text("utf-8")) for path in sources):
                    self._add_module(importlib.import_module(module))
        return self._found.get(name) or self.all().get(name)

    def all(self) -> dict[str, type[PluginT]]:
        if not self._searched:
            self._add_installed()
            for module in self._built_in_modules():
                self._add_module(importlib.import_module(module))
            self._searched = True
        return dict(sorted(self._found.items()))

    def add(self, plugin: type[PluginT]) -> None:
        """Make a class findable by its name for the rest of this process."""
        name: str = vars(plugin)["name"]
        if missing := sorted(getattr(plugin, "__abstractmethods__", ())):
            raise InputError(f"the {self.what} {plugin.__name__} lacks {', '.join(missing)}")
        if plugin.__module__.startswith(f"{self._package}."):
            self._found.setdefault(name, plugin)
        elif name in self._reserved:
            raise InputError(f"the name {name!r} belongs to a built-in {self.what}; rename yours")
        else:
            self._found[name] = plugin

    def add_file(self, path: Path) -> dict[str, type[PluginT]]:
        """Make the classes that a user's file defines findable by name."""
        self._add_installed()
        module = import_file(path)
        with located(path):
            defined = self._add_module(module)
        self._files.update(dict.fromkeys(defined, path))
        return defined

    def file_of(self, name: str) -> Path | None:
        """The file that another process must add to find `name`, if it came from one."""
        return self._files.get(name)

    def _built_in_modules(self) -> dict[str, Iterable[Path]]:
        """The source files of each module or folder, by the name that imports it."""
        (root,) = map(Path, importlib.import_module(self._package).__path__)
        if self._grouped:
            files = sorted(root.glob("*/[!_]*.py"))
            return {f"{self._package}.{path.parent.name}.{path.stem}": [path] for path in files}
        folders = sorted(path.parent for path in root.glob("*/__init__.py"))
        return {f"{self._package}.{folder.name}": folder.rglob("*.py") for folder in folders}

    def _add_installed(self) -> None:
        if self._has_installed:
            return
        self._has_installed = True
        for entry in entry_points(group=self._package):
            try:
                loaded = entry.load()
                self._add_module(loaded) if isinstance(loaded, ModuleType) else self.add(loaded)
            except Exception as error:  # noqa: BLE001
                # One broken package must not take the built-in ones down with it.
                print(f"Skipped the {self.what} {entry.value}: {error!r}", file=sys.stderr)

    def _add_module(self, module: ModuleType) -> dict[str, type[PluginT]]:
        defined = {
            vars(value)["name"]: value
            for value in vars(module).values()
            if isinstance(value, type)
            and value.__module__.startswith(module.__name__)
            and self._base in value.__mro__
            and "name" in vars(value)
        }
        for plugin in defined.values():
            self.add(plugin)
        return defined

    def _from_file(self, path: Path, name: str) -> type[PluginT]:
        defined = self.add_file(path)
        if not defined:
            raise InputError(f"{path}: defines no {self._base.__name__} subclass with a `name`")
        if not name and len(defined) > 1:
            raise InputError(f"{path}: defines {', '.join(defined)}; choose one as FILE.py:NAME")
        if name and name not in defined:
            raise InputError(f"{path}: {unknown_name(self.what, name, defined)}")
        return defined[name or next(iter(defined))]


def file_named(reference: str, folder: Path) -> tuple[Path, str] | None:
    """The Python file that `reference` stands for, and the name after its colon if it has one."""
    if match := _FILE_REFERENCE.fullmatch(reference):
        return typed_path(match[1], folder).resolve(), match[2] or ""
    # `stridelab new` names a project's module after its folder.
    project = typed_path(reference, folder)
    with suppress(OSError, ValueError):
        module = project.resolve() / f"{project.resolve().name.replace('-', '_')}.py"
        return (module, "") if module.is_file() else None
    return None


def is_imported(path: Path) -> bool:
    return _module_name(path) in sys.modules


def _module_name(path: Path) -> str:
    return f"{FILE_MODULE_PREFIX}{hashlib.sha256(bytes(path)).hexdigest()[:12]}"


def imported_files() -> list[str]:
    modules = dict(sys.modules).items()
    return [str(module.__file__) for name, module in modules if name.startswith(FILE_MODULE_PREFIX)]


def import_file(path: Path) -> ModuleType:
    """Import a user's own Python file, once a process."""
    name = _module_name(path)
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None or not path.is_file():
        raise InputError(f"{path}: no such file")
    if _is_rules_file(path):
        raise InputError(
            f"{path}: a rules file runs only in the sandbox, and never as a plug-in. Name it "
            "NAME.rules.py, and give that path as the game"
        )
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:  # noqa: BLE001
        del sys.modules[name]
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise InputError(f"{path}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from None
    return module


def _is_rules_file(path: Path) -> bool:
    """By its name, or by a function `play` in a file that makes no use of this package."""
    text = path.read_bytes()
    has_play = re.search(rb"^def play\(", text, re.MULTILINE) is not None
    is_plain = b"stridelab" not in text and not re.search(rb"^class .*\(", text, re.MULTILINE)
    return path.name.casefold().endswith(".rules.py") or (has_play and is_plain)


@contextmanager
def blaming_plugins(moment: str = "") -> Iterator[None]:
    """Turn an exception from a plug-in into an `InputError`, which ends with `moment`."""
    try:
        yield
    except StridelabError:
        raise
    except Exception as error:
        if message := blame_on_plugin(error):
            raise InputError(f"{message} ({moment})" if moment else message) from error
        raise


def blame_on_plugin(error: Exception) -> str | None:
    """A message that places `error` in a plug-in, or None if no plug-in seems to be its cause."""
    fault = f"{type(error).__name__}: {error}"
    if place := _place_in_plugin(error):
        return f"{place}: {fault}"
    if isinstance(error, TypeError | AttributeError) and (files := imported_files()):
        return f"{', '.join(files)}: a method may take or give the wrong things: {fault}"
    return None


def _place_in_plugin(error: Exception) -> str | None:
    installed = {
        entry.module.partition(".")[0]
        for group in ("stridelab.games", "stridelab.agents")
        for entry in entry_points(group=group)
    }
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package in installed or package.startswith(FILE_MODULE_PREFIX):
            return f"{frame.f_code.co_filename}, line {line}, in {frame.f_code.co_name}"
    return None
