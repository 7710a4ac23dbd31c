"""The built-in games, with parameters that keep the long ones short."""

from stridelab.games import GAMES
from stridelab.games.extensive.references import game_names

# The library's games share all their code, so one of each kind stands for the rest.
_ALIKE = set(game_names()) - {"kuhn-poker", "nim", "public-goods", "rules-file"}
BUILT_IN = [
    name
    for name, rules in GAMES.all().items()
    if rules.__module__.startswith("stridelab.") and name not in _ALIKE
]
SHORT = {
    "mdp-unknown": {"episodes": 2, "horizon": 2},
    "auction": {"item_count": 2},
    "connect": {"rows": 3, "in_a_row": 3},
    "trust-society": {"rounds": 1},
    "planning": {"blocks": 3},
}
