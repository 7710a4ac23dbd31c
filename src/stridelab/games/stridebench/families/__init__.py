"""The eight families. Each file holds a problem, its operations, and its tasks."""

from collections.abc import Mapping
from typing import Annotated, TypeAlias

from pydantic import Field

from stridelab.games.stridebench.families.auctions import AUCTIONS, Auction
from stridelab.games.stridebench.families.bargaining import BARGAINING, Negotiation
from stridelab.games.stridebench.families.hidden_information import HIDDEN_INFORMATION, Signalling
from stridelab.games.stridebench.families.learning import LEARNING, Bandit
from stridelab.games.stridebench.families.matrix import MATRIX, MatrixGame
from stridelab.games.stridebench.families.mechanisms import MECHANISMS, PublicProject
from stridelab.games.stridebench.families.planning import PLANNING, DecisionProcess
from stridelab.games.stridebench.families.sequential import SEQUENTIAL, SequentialGame
from stridelab.games.stridebench.problem import Family

FAMILIES: Mapping[str, Family] = {
    "planning": PLANNING,
    "learning": LEARNING,
    "mechanisms": MECHANISMS,
    "bargaining": BARGAINING,
    "auctions": AUCTIONS,
    "matrix": MATRIX,
    "sequential": SEQUENTIAL,
    "hidden-information": HIDDEN_INFORMATION,
}

AnyProblem: TypeAlias = Annotated[
    DecisionProcess
    | Bandit
    | PublicProject
    | Negotiation
    | Auction
    | MatrixGame
    | SequentialGame
    | Signalling,
    Field(discriminator="family"),
]
