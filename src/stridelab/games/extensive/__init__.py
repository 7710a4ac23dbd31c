"""Plays and scores any game in extensive form: a rules file, or a game from another tool."""

from stridelab.core.presentation import Family

FAMILY = Family(
    "extensive",
    "Standard games, and your own rules",
    rank=70,
    game_titles={
        "rules-file": "Your own rules",
        "prisoners-dilemma": "Prisoner's dilemma",
        "repeated-prisoners-dilemma": "Repeated prisoner's dilemma",
        "all-pay-auction": "All-pay auction",
        "colonel-blotto": "Colonel Blotto",
        "rock-paper-scissors": "Rock-paper-scissors",
    },
)
