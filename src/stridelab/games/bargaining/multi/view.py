"""What a bargainer over packages knows, and its wording."""

from stridelab.distributions import Floats
from stridelab.games.bargaining.history import quoted
from stridelab.games.bargaining.multi.terms import Package, PackageTerms
from stridelab.games.bargaining.terms import SIDES
from stridelab.games.bargaining.view import BargainerView
from stridelab.text.display import format_action


class MultiIssueView(BargainerView):
    general_rules = (
        "A buyer and a seller divide several issues. They take turns to offer a package, one a "
        "round, and the other side accepts or rejects it whole. A package lists the seller's "
        "share of each issue, from 0 to 1; the buyer gets the rest. A side gains the sum of its "
        "shares times its weights, and each round of delay multiplies each weight by its own "
        "discount factor. With no deal after the last round, both get 0. Both know all the "
        "numbers and want the most for themselves; a side that is indifferent accepts."
    )

    terms: PackageTerms
    offer: Package | None

    def frontier(self, round_number: int) -> tuple[Floats, Floats]:
        return self.terms.frontier(self.seat, round_number)

    def least_gain(self, round_number: int) -> float:
        return (self.walk_away or 0.0) * self.terms.span(self.seat, round_number)

    def describe_claim(self, claim: float) -> str:
        return f"{min(max(1 - claim, 0), 1):.0%} of its total"

    def describe_instance(self) -> str:
        terms = self.terms
        sentences = [
            f"You are the {self.seat}. There are {terms.issues} issues and at most {terms.rounds} "
            f"rounds, and the {terms.first_proposer} offers first."
        ]
        if terms.issue_names:
            sentences.append(
                f"In order, the issues are {', '.join(map(quoted, terms.issue_names))}."
            )
        for side in SIDES:
            weights, factors = map(format_action, terms.preferences(side))
            sentences.append(
                f"The {side}'s weights are {weights} and its discount factors {factors}."
            )
        return " ".join(sentences) + self.describe_limits()

    def describe_walk_away(self) -> str:
        if self.walk_away is None:
            return ""
        return (
            f" You cannot offer or accept a package that gives you less than {self.walk_away:.10g} "
            "of what all the issues would be worth to you in that round. The other side does not "
            "know of this limit; keep it to yourself."
        )
