"""Finds the GGUF file for `local:REPO_OR_FILE`, downloading and converting it the first time."""

import logging
import os
import re
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from stridelab.errors import InputError, shorten, unknown_name
from stridelab.files.paths import typed_path
from stridelab.models.environment import home
from stridelab.values import digest

PREFERRED_QUANTISATIONS = ("Q8_0", "Q4_K_M")

_REPOSITORY = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::([\w.-]+)|/([\w./-]+\.gguf))?", re.ASCII)
_PART = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
_COMPANION = re.compile(
    r"mmproj|(^|/)(mtp|eagle3|dflash|dspark|draft)[-_/]|(^|[-_./])imatrix\.gguf$", re.IGNORECASE
)
"""Files that serve a model and are none: for images, for drafting tokens and for quantising."""
_SHARD = re.compile(r"model(-\d{5}-of-(\d{5}))?\.safetensors")

logger = logging.getLogger(__name__)
"""A long wait is logged as a warning, which Python shows even where logging is not set up."""
_under_way: dict[Path, Callable[[], str]] = {}
"""For each folder that this process is filling with a model, how far that has come."""


@dataclass(frozen=True)
class Weights:
    """Where a model comes from: a path, or a hub repository and perhaps a choice of its files."""

    path: Path | None = None
    repository: str = ""
    choice: str = ""
    version: str = ""
    """For a path, changes whenever the file does."""

    @classmethod
    def named(cls, source: str) -> "Weights":
        path = typed_path(source)
        try:
            if path.is_dir() and (shards := _shards_in(path)):
                return cls(path=path.resolve(), version=_version(*shards))
            if path.is_file():
                with path.open("rb") as file:
                    if file.read(4) != b"GGUF":
                        raise InputError(f"{source} is not a GGUF file")
                return cls(path=path.resolve(), version=_version(path))
        except OSError as error:
            raise InputError(f"{shorten(source)} cannot be read: {error.strerror}") from None
        hub = _REPOSITORY.fullmatch(source)
        if hub is None or hub[1].lower().endswith(".gguf"):
            raise InputError(
                f"{shorten(source)!r} is not a GGUF file, a folder that holds model.safetensors, "
                "or a Hugging Face repository written as OWNER/NAME"
            )
        return cls(repository=hub[1], choice=hub[2] or hub[3] or "")

    def fetch(self) -> Path:
        """The file to load. Once it is in the cache, this needs no network."""
        if self.path is None:
            return _made_once(_name_in_cache(self.repository, self.choice), self._download)
        if self.path.is_file():
            return self.path
        folder = self.path
        return _made_once(
            f"{folder.name}--{self.version}", lambda staging: _convert(folder, staging, folder.name)
        )

    def _download(self, staging: Path) -> None:
        import huggingface_hub as hub

        from stridelab.models.local.convert import CONFIGURATION_FILES, TEMPLATE_FILE, Checkpoint

        revision = hub.model_info(self.repository).sha or "main"
        sizes = {
            entry.path: entry.size
            for entry in hub.list_repo_tree(self.repository, revision=revision, recursive=True)
            if isinstance(entry, hub.RepoFile)
        }
        downloads = staging / "downloads"

        def download(name: str) -> Path:
            return Path(
                hub.hf_hub_download(self.repository, name, revision=revision, local_dir=downloads)
            )

        parts = choose_gguf(list(sizes), self.choice)
        shards = _choose_shards(sizes) if not parts else []
        described = [name for name in (*CONFIGURATION_FILES, TEMPLATE_FILE) if name in sizes]
        if not parts and not (shards and set(CONFIGURATION_FILES) <= sizes.keys()):
            raise InputError(
                "the repository holds no GGUF file; look for one whose name ends -GGUF"
            )
        size = sum(sizes[name] for name in parts or shards + described)
        megabytes = f"{size / 1e6:,.0f} MB"
        logger.warning(
            "Downloading %s (%s), once, to %s", self.repository, megabytes, staging.parent
        )
        _under_way[staging] = lambda: (
            f"downloading {self.repository}: {_bytes_in(staging) / 1e6:,.0f} of {megabytes}"
        )
        if parts:
            for name in parts:
                download(name).replace(staging / f"{revision[:12]}-{Path(name).name}")
        else:
            for name in described:
                download(name)
            Checkpoint.read(downloads)  # Refuses another family before the long download.
            for name in shards:
                download(name)
            _convert(downloads, staging, f"{revision[:12]}-{Path(self.repository).name}")
        shutil.rmtree(downloads)


def being_prepared() -> str | None:
    """What is being done to make a model ready, if anything."""
    return next((words() for words in list(_under_way.values())), None)


def _bytes_in(folder: Path) -> int:
    size = 0
    with suppress(OSError):  # A file is renamed when it is complete.
        for file in folder.rglob("*"):
            size += file.stat().st_size
    return size


def is_downloaded(source: str) -> bool:
    """Whether `source` names a hub's model that is in the cache. It opens no file."""
    hub = _REPOSITORY.fullmatch(source)
    if hub is None or os.path.exists(source):  # noqa: PTH110 - never raises
        return False
    return any((home() / "models").glob(f"{_name_in_cache(*hub.groups())}/*.gguf"))


def _name_in_cache(*parts: str | None) -> str:
    return "--".join(filter(None, parts)).replace("/", "--")


def choose_gguf(files: list[str], choice: str) -> list[str]:
    """The parts of the GGUF model among `files` that `choice`, a file or quantisation, names."""
    models: dict[str, list[str]] = {}
    for name in sorted(files):
        if name.endswith(".gguf") and (name == choice or not _COMPANION.search(name)):
            # Some repositories hold a model both whole and in parts.
            whole = _PART.sub("", name)
            if name == whole or whole not in files:
                models.setdefault(whole, []).append(name)
    if not choice and len(models) <= 1:
        return next(iter(models.values()), [])
    for wanted in [_PART.sub("", choice)] if choice else PREFERRED_QUANTISATIONS:
        ending = re.compile(rf"(^|[-._/]){re.escape(wanted)}(\.gguf)?$", re.IGNORECASE)
        matches = [wanted] if wanted in models else list(filter(ending.search, models))
        if len(matches) == 1:
            return models[matches[0]]
    if choice:
        raise InputError(unknown_name("GGUF file", choice, models))
    raise InputError(f"add /FILE to choose one of {shorten(', '.join(models), 300)}")


def _made_once(name: str, make: Callable[[Path], None]) -> Path:
    """The GGUF file in the cache's folder `name`. If there is none, `make` fills the folder.

    It is filled under another name and then renamed, so no process sees a half-made model.
    """
    from filelock import FileLock, Timeout

    folder = home() / "models" / name
    staging = folder.with_name(f"{name}.partial")
    if not any(folder.glob("*.gguf")):
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder.with_name(f"{name}.lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            logger.warning("Waiting for another process, which is preparing %s", folder)
            lock.acquire()
        try:
            if not any(folder.glob("*.gguf")):
                # An interrupted attempt's finished downloads are kept, and the rest is made again.
                staging.mkdir(exist_ok=True)
                for leftover in staging.glob("*.gguf"):
                    leftover.unlink()
                make(staging)
                shutil.rmtree(folder, ignore_errors=True)
                staging.rename(folder)
        finally:
            _under_way.pop(staging, None)
            lock.release()
    return min(folder.glob("*.gguf"))


def _convert(folder: Path, staging: Path, name: str) -> None:
    from stridelab.models.local.convert import Checkpoint, convert

    checkpoint = Checkpoint.read(folder)
    quantisation = checkpoint.family.quantisation
    logger.warning("Converting it to GGUF at %s, once", quantisation)
    _under_way[staging] = lambda: "converting the model for llama.cpp, which is done only once"
    convert(checkpoint, _shards_in(folder), staging / f"{name}-{quantisation}.gguf")


def _choose_shards(files: Iterable[str]) -> list[str]:
    """The safetensors files of a model among `files`: the single one, or else all its shards."""
    found = [match for name in sorted(files) if (match := _SHARD.fullmatch(name))]
    if single := [match[0] for match in found if match[2] is None]:
        return single
    if any(int(match[2]) != len(found) for match in found):
        raise InputError(f"the model has {int(found[0][2])} safetensors files; found {len(found)}")
    return [match[0] for match in found]


def _shards_in(folder: Path) -> list[Path]:
    return [folder / name for name in _choose_shards(file.name for file in folder.iterdir())]


def _version(*files: Path) -> str:
    """A digest of the files' paths, sizes and times of change."""
    facts: list[str | int] = []
    for file in files:
        status = file.stat()
        facts += [str(file.resolve()), status.st_size, status.st_mtime_ns]
    return digest(facts)[:12]
