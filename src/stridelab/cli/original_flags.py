"""The flags of the STRIDE authors' own `run.py`, for people who are moving over."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypedDict, TypeVar

import typer

from stridelab.errors import InputError, unknown_name

ValueT = TypeVar("ValueT")

_GAMES = {
    "tabular_mdp": "mdp",
    "dynamic_mechanism_design": "vcg",
    "bargain_alternate_singleissue": "bargaining",
    "bargain_onesided_uncertainty": "bargaining-private",
}
_AGENTS = {"stride": "stride", "strideflow": "stride"}
"""`stride` is the default there and here, so naming it must not make a run far dearer."""
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}


class OriginalFlags(TypedDict):
    env: Annotated[str | None, typer.Option("--env", hidden=True)]
    mdp_known: Annotated[str | None, typer.Option("--mdp_known", hidden=True)]
    agent_type: Annotated[str | None, typer.Option("--agent_type", hidden=True)]
    agent_engine: Annotated[str | None, typer.Option("--agent_engine", hidden=True)]
    random_param: Annotated[str | None, typer.Option("--random_param", hidden=True)]
    n_exps: Annotated[int | None, typer.Option("--n_exps", min=1, hidden=True)]
    n_episodes: Annotated[int | None, typer.Option("--n_episodes", min=1, hidden=True)]
    output_path: Annotated[str | None, typer.Option("--output_path", hidden=True)]
    verbose: Annotated[str | None, typer.Option("--verbose", hidden=True)]


class Translation(NamedTuple):
    game: str
    keys: dict[str, Any]
    parent: Path
    verbose: bool | None


def translate(source: str | None, flags: Mapping[str, Any], own: Mapping[str, Any]) -> Translation:
    """What `flags` ask for. `own` are the keys from stridelab's own flags, which win."""
    from stridelab.models.pool import PREFIXES
    from stridelab.runs.opening import RUNS_FOLDER

    given = {name: flags[name] for name in OriginalFlags.__annotations__ if flags[name] is not None}
    if source is None and not given:
        raise InputError("name a game or an experiment file; `stridelab games` lists the games")
    game = _game(source, given)
    keys: dict[str, Any] = {}
    if "agent_type" in given:
        keys["agent"] = _choice("agent_type", given, _AGENTS)
    if engine := given.get("agent_engine"):
        keys["model"] = engine if engine.partition(":")[0] in PREFIXES else f"openai:{engine}"
    if "n_exps" in given:
        keys["trials"] = given["n_exps"]
    if game == "mdp-unknown" and "n_episodes" in given:
        own = {**own, "parameters": {"episodes": given["n_episodes"], **own.get("parameters", {})}}
    elif given.get("n_episodes", 1) > 1:
        length = given["n_episodes"]
        keys |= {"trials": given.get("n_exps", 1) * length, "series_length": length}
        keys["repeat_instance"] = True
    if not _choice("random_param", given, _TRUTHS, default=True) and "trials" in keys:
        keys |= {"series_length": keys["trials"], "repeat_instance": True}
    verbose = _choice("verbose", given, _TRUTHS) if "verbose" in given else None
    return Translation(game, {**keys, **own}, Path(given.get("output_path", RUNS_FOLDER)), verbose)


def _game(source: str | None, given: Mapping[str, Any]) -> str:
    if source is not None and "env" in given:
        raise InputError(f"--env names the game, so leave out either it or {source!r}")
    game = source or _choice("env", given, _GAMES, default="mdp")
    is_known = _choice("mdp_known", given, _TRUTHS, default=True)
    return "mdp-unknown" if game == "mdp" and not is_known else game


def _choice(
    flag: str,
    given: Mapping[str, Any],
    meanings: Mapping[str, ValueT],
    default: ValueT | None = None,
) -> ValueT:
    if flag not in given and default is not None:
        return default
    if (word := given[flag].strip().casefold()) not in meanings:
        raise InputError(f"--{flag}: {unknown_name('value', given[flag], filter(None, meanings))}")
    return meanings[word]
