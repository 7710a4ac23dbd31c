"""What `solve` gives for `negotiation-multi`: the answer if nothing were private."""

import json
from collections.abc import Sequence

import numpy as np

from stridelab.core.rules import Solution
from stridelab.errors import InputError
from stridelab.figures.data import Chart, Figure, Series, Table
from stridelab.games.bargaining.alternating.solver import equilibrium_offers
from stridelab.games.bargaining.figures import ROUNDS_CHARTED
from stridelab.games.bargaining.issues.terms import MOST_SUMS, IssueTerms
from stridelab.games.bargaining.terms import SIDES
from stridelab.values import Frozen

POINTS_CHARTED = 200


class Deal(Frozen):
    package: dict[str, str]
    buyer_utility: float
    seller_utility: float


class InformedPackages(Solution):
    """Benchmarks for sides that know each other's values, limits and outside options."""

    offers: tuple[Deal, ...]
    """Each round's subgame-perfect offer; the first is accepted. None is made if no deal pays."""
    buyer_utility: float
    seller_utility: float
    nash: Deal | None
    """The package with the greatest product of the gains over the outside options."""
    frontier: tuple[tuple[float, float], ...]
    """What the efficient packages give the buyer and the seller; an even spread, if many."""

    def exhibits(self) -> Sequence[Figure]:
        shown = enumerate(self.offers[:ROUNDS_CHARTED], start=1)
        deals = {f"round {number}": deal for number, deal in shown}
        deals |= {"Nash's solution": self.nash} if self.nash else {}
        verdict = "The first offer is accepted" if self.offers else "No deal pays both sides"
        table = Table(
            title="Equilibrium offers, if each side knew all about the other",
            caption=f"{verdict}. The buyer gains {self.buyer_utility:,.8g} and the seller "
            f"{self.seller_utility:,.8g}.",
            columns=("offer", *(self.nash.package if self.nash else ()), "buyer", "seller"),
            rows=tuple(
                (name, *deal.package.values(), deal.buyer_utility, deal.seller_utility)
                for name, deal in deals.items()
            ),
        )
        x, y = zip(*reversed(self.frontier), strict=True)
        chart = Chart(
            title="The efficient packages",
            x_label="The buyer's gain",
            y_label="The seller's gain",
            series=(Series(label="Pareto frontier", x=x, y=y),),
        )
        return [table, chart]


def informed_packages(terms: IssueTerms) -> InformedPackages:
    if not terms.deadline:
        raise InputError("an equilibrium over packages needs a deadline; give `rounds`")
    frontier = terms.efficient
    if not frontier.is_whole:
        raise InputError(
            "this negotiation is too large to solve exactly: finding its efficient packages means "
            f"comparing more than {MOST_SUMS:,} at once, which is the limit. Use fewer issues, "
            "fewer options or larger steps; or play it as it is"
        )

    def deal(offer: str) -> Deal:
        buyer, seller = (round(terms.utility(side, offer, 1), 12) for side in SIDES)
        return Deal(package=json.loads(offer), buyer_utility=buyer, seller_utility=seller)

    offers = tuple(map(deal, equilibrium_offers(terms)))
    gains = np.array([frontier.worths[side] - terms.limit(side) for side in SIDES])
    outside = np.array([terms.outside_option(side) for side in SIDES])
    over = gains - outside[:, None]
    slack = np.array([[terms.slack(side, 1)] for side in SIDES])
    products = np.where((over >= -slack).all(axis=0), over.clip(0).prod(axis=0), -1)
    spread = np.unique(np.linspace(0, gains.shape[1] - 1, POINTS_CHARTED).round().astype(int))
    return InformedPackages(
        offers=offers,
        buyer_utility=offers[0].buyer_utility if offers else outside[0],
        seller_utility=offers[0].seller_utility if offers else outside[1],
        nash=deal(terms.package(frontier.choices[products.argmax()])) if offers else None,
        frontier=gains.T[spread].round(12).tolist(),
    )
