"""A society of players who meet in trust games and talk about each other."""

from stridelab.games.society.rules import TrustSociety
from stridelab.games.trust import FAMILY

__all__ = ["FAMILY", "TrustSociety"]
