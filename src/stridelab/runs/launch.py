"""The record of one start or resumption of a run: its time, command, versions and settings."""

import hashlib
import platform
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Self

import stridelab
from stridelab.files.documents import read_bytes
from stridelab.runs.experiment import Experiment
from stridelab.runs.settings import Settings
from stridelab.values import Frozen

_PACKAGES = ("numpy", "scipy", "pydantic", "pydantic-ai-slim", "pydantic-monty", "xllamacpp")


class Launch(Frozen):
    time: datetime
    command: str | None
    """The command as given, if the run came from one."""
    versions: dict[str, str]
    plugins: dict[str, str]
    """The SHA-256 of each of the user's own Python files."""
    settings: Settings

    @classmethod
    def now(cls, experiment: Experiment, settings: Settings, command: str | None) -> Self:
        return cls(
            time=datetime.now(UTC),
            command=command,
            versions=dict(_versions()),
            plugins={
                path: hashlib.sha256(read_bytes(Path(path))).hexdigest()
                for path in experiment.plugins
            },
            settings=settings,
        )

    def code_changed_since(self, earlier: "Launch") -> list[str]:
        """The user's files, and stridelab itself, where they are no longer what they were."""
        changed = [
            path for path, now in self.plugins.items() if now not in earlier.plugins.values()
        ]
        if self.versions["stridelab"] != earlier.versions["stridelab"]:
            changed.append("stridelab")
        return changed


@cache
def _versions() -> dict[str, str]:
    """The versions of stridelab, Python and key libraries. Cached, as they are slow to read."""
    versions = {
        "stridelab": stridelab.__version__,
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
    }
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
