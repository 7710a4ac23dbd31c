"""Agents whose policy is known, so that the others are scored against the best response to it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from stridelab.errors import InputError

RANDOM = "random"

Reciprocity = Callable[[str, Mapping[str, str], Sequence[str], str], bool]
"""Whether a player cooperates, given the last choices, who has defected, and the kind option."""


def _tit_for_tat(player: str, last: Mapping[str, str], defected: Sequence[str], kind: str) -> bool:
    return all(choice == kind for other, choice in last.items() if other != player)


def _grim(player: str, last: Mapping[str, str], defected: Sequence[str], kind: str) -> bool:
    return not set(defected) - {player}


def _win_stay(player: str, last: Mapping[str, str], defected: Sequence[str], kind: str) -> bool:
    return (last.get(player, kind) == kind) == _tit_for_tat(player, last, defected, kind)


RECIPROCATORS: Mapping[str, Reciprocity] = {
    "tit-for-tat": _tit_for_tat,
    "grim": _grim,
    "win-stay-lose-shift": _win_stay,
}
KNOWN = (RANDOM, *RECIPROCATORS)


def reciprocated(agent: str, player: str, state: Any, options: Sequence[str]) -> int:
    """0 to cooperate, which is the first of two options, or 1 to defect."""
    needed = {"last": dict, "defected": list} if agent == "grim" else {"last": dict}
    fits = isinstance(state, dict) and all(isinstance(state.get(k), t) for k, t in needed.items())
    if not fits or len(options) != 2:
        raise InputError(
            f"{agent} plays repeated games of two options whose state has "
            f"{' and '.join(map(repr, needed))}, such as repeated-prisoners-dilemma"
        )
    last = {name: str(choice) for name, choice in state["last"].items()}
    defected = [str(name) for name in state["defected"]] if "defected" in needed else []
    return 0 if RECIPROCATORS[agent](player, last, defected, options[0]) else 1
