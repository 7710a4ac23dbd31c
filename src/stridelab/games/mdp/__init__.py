"""Markov decision processes: known, learned by trying, or shared by many."""

from stridelab.core.presentation import Family
from stridelab.games.mdp.known.rules import Mdp
from stridelab.games.mdp.unknown.rules import UnknownMdp
from stridelab.games.mdp.vcg.rules import Vcg

__all__ = ["Mdp", "UnknownMdp", "Vcg"]

FAMILY = Family(
    "mdp",
    "Decision processes",
    rank=50,
    game_titles={"mdp": "MDP", "mdp-unknown": "MDP unknown", "vcg": "VCG"},
)
