"""Backward induction over packages as operations, one round at a time."""

from typing import Annotated

from pydantic import Field

from stridelab.core.toolkit import Example, Operation, OperationError, Toolkit
from stridelab.games.bargaining.alternating.toolkit import (
    ALGORITHM,
    GetPrice,
    Offers,
    SetPrice,
    WaitingUtility,
)
from stridelab.games.bargaining.multi.terms import MultiIssueView


class SetPackage(SetPrice):
    """Store the package that gives this round's responder that utility at the least cost to the
    proposer."""


class GetPackage(GetPrice):
    """The stored package of a round."""


class AcceptIfWorth(Operation[Offers]):
    """Gives "accept" if the package is worth at least that utility to you, otherwise "reject"."""

    package: list[Annotated[float, Field(ge=0, le=1)]]
    utility: float

    def run(self, memory: Offers) -> str:
        issues = len(memory.view.terms.ideal("seller"))
        if len(self.package) != issues:
            raise OperationError(f"package must list {issues} shares, one for each issue")
        return memory.response(tuple(self.package), self.utility)


WORKED_CODE = """
terms, now = facts["terms"], facts["round"]
issues = range(len(terms["buyer_weights"]))
other = {"buyer": "seller", "seller": "buyer"}
def weights(side, t):
    return [terms[side + "_weights"][j] * terms[side + "_discounts"][j] ** (t - 1) for j in issues]
def utility(side, package, t):
    shares = package if side == "seller" else [1 - x for x in package]
    return sum([w * x for w, x in zip(weights(side, t), shares)])
# Backward induction. Each proposer concedes the issues that cost it least for what they give,
# until the responder has what the next round would give it.
package = None
for t in range(terms["rounds"], now - 1, -1):
    proposer = terms["first_proposer"] if t % 2 else other[terms["first_proposer"]]
    waiting = 0 if package is None else utility(other[proposer], package, t + 1)
    costs, gains = weights(proposer, t), weights(other[proposer], t)
    conceded, owed = [0 for j in issues], waiting
    for ratio, j in sorted([(costs[j] / gains[j], j) for j in issues if gains[j] > 0]):
        conceded[j] = max(0, min(1, owed / gains[j]))
        if terms["tick"]:
            # Rounding up is close to the cheapest legal package. A search finds it exactly.
            conceded[j] = -((1e-9 - conceded[j]) // terms["tick"]) * terms["tick"]
        owed -= gains[j]
    package = conceded if proposer == "buyer" else [1 - x for x in conceded]
if facts["offer"] is None:
    print(package)
else:
    print("accept" if utility(facts["seat"], facts["offer"], now) >= waiting - 1e-9 else "reject")
"""

TOOLKIT = Toolkit(
    view_type=MultiIssueView,
    memory=Offers,
    operations=(WaitingUtility, SetPackage, GetPackage, AcceptIfWorth),
    algorithm=ALGORITHM.replace("price", "package"),
    examples=(
        Example({"rounds": 2, "issues": 2}),
        Example({"rounds": 7, "issues": 4}, ((0.1, 0, 0.3, 0), "reject", (1, 0.85, 0.6, 1))),
    ),
    worked_code=WORKED_CODE,
)
