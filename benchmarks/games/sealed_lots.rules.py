"""Two dealers with `size` coins each bid for three lots in turn. Only North knows whether the
second lot is worth 1, 3 or 6; the first is worth 2 and the third 3. Bids are sealed and both are
paid. Only who won (or that it was a tie, when nobody gets the lot) is announced. All remaining
coins go on the last lot. The payoff is the difference in the worth of the lots won."""


def play(size=8):
    secret = chance({1: 0.5, 3: 0.3, 6: 0.2}, name="appraisal", seen_by=["North"])
    purse = {"North": size, "South": size}
    lead = 0
    for lot, worth in enumerate([2, secret, 3]):
        if lot == 2:
            bids = dict(purse)
        else:
            bids = {p: choose(p, range(purse[p] + 1), name="bid", seen_by=[]) for p in purse}
        for dealer, bid in bids.items():
            purse[dealer] -= bid
        result = (bids["North"] > bids["South"]) - (bids["North"] < bids["South"])
        chance([result], name="announcement")
        lead += result * worth
    return {"North": lead, "South": -lead}
