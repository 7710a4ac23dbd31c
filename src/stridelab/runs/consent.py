"""What a stored run may use when it is played again: addresses, files and local models.

A run may come from anyone, so its own word is not enough to send a key to an address or to open a
file. The user must have named each, in a run of their own or with `allow`. Those names are kept,
as digests, in the user's own folder. What risks nothing needs no consent: the address that a key
goes to anyway, a server on this machine that gets no key, and a model that is already downloaded.
"""

import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from stridelab.errors import InputError, located, shorten, with_flags
from stridelab.models.environment import home
from stridelab.models.local.weights import is_downloaded
from stridelab.models.protocol import DEFAULT_MODEL
from stridelab.models.providers import PROVIDERS, is_safe_address
from stridelab.plugins import is_imported
from stridelab.runs.experiment import Experiment
from stridelab.runs.own_code import how_to_load
from stridelab.runs.seating import provider_of
from stridelab.runs.store import Store
from stridelab.values import digest

_in_this_process: set[Path] = set()


def allow(what: str) -> None:
    """Let stored runs use an address, a memory file or a local model, from now on.

    `what` is as the refusal gives it, such as `"compatible@http://localhost:8080/v1"`.
    """
    record = _record_of(what)
    _in_this_process.add(record)
    with suppress(OSError):  # With nowhere to keep the record, the next process asks again.
        record.parent.mkdir(parents=True, exist_ok=True)
        record.touch()


def is_allowed(what: str) -> bool:
    record = _record_of(what)
    return record in _in_this_process or os.path.exists(record)  # noqa: PTH110 - never raises


def note_as_own(experiment: Experiment) -> None:
    """Allow what the user has just named in a new experiment, so that it resumes unasked."""
    for what in _outside_uses(experiment):
        allow(what)


def check_playable(store: Store) -> None:
    """Refuse a stored run that needs code, an address or a file that the user has not named."""
    with located(store.folder):
        store.games.require_all()
        for path in _options_named("tools", store.experiment):
            if not is_imported(Path(path)):
                raise InputError(f"The run's tools are in a Python file. {how_to_load((path,))}")
        uses = _outside_uses(store.experiment, risky_only=True)
        if unnamed := [what for what in uses if not is_allowed(what)]:
            flags = " ".join(f"--allow {shlex.quote(what)}" for what in unnamed)
            how = with_flags(
                f"give {flags} to `stridelab resume` or `stridelab run`, or in Python pass the "
                "same to stridelab.allow",
                "resume it once in a terminal, which says how to allow that",
            )
            raise InputError(
                f"The run would {' and '.join(uses[what] for what in unnamed)}, which no run of "
                f"yours on this machine has done. If you trust it, {how}"
            )


def _outside_uses(experiment: Experiment, *, risky_only: bool = False) -> dict[str, str]:
    """Each thing that needs consent, with what playing would do to it.

    `risky_only` leaves out those that risk nothing as the user's settings stand.
    """
    uses = {}
    for model, url in experiment.models():
        provider = provider_of(model)
        if url and not (risky_only and provider in PROVIDERS and is_safe_address(provider, url)):
            uses[f"{provider}@{url}"] = f"send prompts, with any {provider} key, to {url}"
        is_other_local = provider == "local" and model != DEFAULT_MODEL
        if is_other_local and not (risky_only and is_downloaded(model.removeprefix("local:"))):
            uses[model] = f"load the model {shorten(model, 200)}"
    for memory in _options_named("memory", experiment):
        path = memory.rpartition("@")[0]
        uses[path] = f"read and write the memory file {path}"
    return uses


def _options_named(name: str, experiment: Experiment) -> Iterator[str]:
    """The texts that any seat's agent, or one nested in it, has for the option `name`."""

    def within(value: Any) -> Iterator[str]:
        if isinstance(value, Mapping):
            options = value.get("options")
            if isinstance(options, Mapping) and isinstance(options.get(name), str):
                yield options[name]
            value = list(value.values())
        for item in value if isinstance(value, list | tuple) else ():
            yield from within(item)

    return within([dict(seat) for cell in experiment.cells for seat in cell.seats.values()])


def _record_of(what: str) -> Path:
    return home() / "allowed" / digest([what])
