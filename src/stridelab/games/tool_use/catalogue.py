"""The tools on offer, which are the games' operations, and a keyword search over them."""

import math
import re
from collections import Counter
from functools import cache
from typing import Any

from stridelab.core.toolkit import Operation
from stridelab.games import GAMES

SOURCE_GAMES = (
    "bargaining",
    "bargaining-private",
    "bargaining-multi",
    "mdp",
    "mdp-unknown",
    "vcg",
    "connect",
)
"""Named, so that an installed plug-in cannot change the benchmark."""
RESULTS = 3

Tool = type[Operation[Any]]


def operations_of(game: str) -> dict[str, Tool]:
    # The benchmark's processes all have a horizon and no terminal rewards.
    toolkits = GAMES.find(game).toolkits[: 1 if game == "mdp" else None]
    return {each.call_name(): each for toolkit in toolkits for each in toolkit.operations}


@cache
def catalogue(game: str) -> dict[str, Tool]:
    """Every tool by name. Where two games use one name, the tool of `game` is kept."""
    return {name: tool for g in (*SOURCE_GAMES, game) for name, tool in operations_of(g).items()}


def search(game: str, keywords: str) -> list[Tool]:
    """The tools whose descriptions best match, by the cosine of TF-IDF weights."""
    words = {tool: Counter(_stems(tool.describe())) for tool in catalogue(game).values()}
    spread = Counter(word for counts in words.values() for word in counts)
    rarity = {word: math.log(len(words) / count) for word, count in spread.items()}
    wanted = sorted(set(_stems(keywords)) & rarity.keys())

    def match(tool: Tool) -> float:
        length = math.hypot(*(count * rarity[word] for word, count in words[tool].items()))
        return sum(words[tool][word] * rarity[word] ** 2 for word in wanted) / length

    return [tool for tool in sorted(words, key=match, reverse=True)[:RESULTS] if match(tool) > 0]


def _stems(text: str) -> list[str]:
    return [re.sub("(?<=...)(ing|ed|s)$", "", word) for word in re.findall("[a-z]+", text.lower())]
