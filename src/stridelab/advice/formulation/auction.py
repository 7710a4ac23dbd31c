"""Advice from the filled form of a sealed auction or tender."""

from collections.abc import Mapping
from typing import Any

from stridelab.advice.form import Passage
from stridelab.advice.route import Advice, in_their_word, money, solved
from stridelab.errors import InputError

_EQUILIBRIUM = (
    "Each rival's value is private, and equally likely to be anywhere in the range.",
    "All bidders want the most money on average, and bid in equilibrium.",
)


def advise_bid(form: Mapping[str, Any], passage: Passage) -> Advice:
    value, first_price = form["value"], form["pricing"] == "their own bid"
    low, high = sorted((form["low"], form["high"]))
    bidders = form["bidders"] + (form["counting"] == "other bidders")
    if not high and not first_price and not form["entry_fee"]:
        # The rivals do not affect such a bid, so any will do.
        bidders, high = 2, 2 * max(value, form["reserve"])
    if low == high or bidders < 2:
        raise InputError("the number of bidders and the range of their values are needed")
    parameters = {"bidders": bidders, "value_low": low, "value_high": high, "value": value}
    optional = {name: form[name] for name in ("reserve", "entry_fee")}
    optional["lowest_wins"] = form["winner"] == "lowest"
    parameters |= {name: given for name, given in optional.items() if given}
    if form["range_of"] == "bids" or (form["entered"] == "are in already" and not first_price):
        parameters |= {"rival_bids": {"name": "uniform", "low": low, "high": high}}
        del parameters["value_low"], parameters["value_high"]
    game, solution = solved(f"auction-{'first' if first_price else 'second'}-price", parameters)
    bid = solution.bids[0]
    if not isinstance(bid, int | float):
        text = "Stay out. No legal bid gains you anything on average."
        out = form["stay_out"] or in_their_word("stay out", passage)
        return Advice(text, out, "stay out", (), _EQUILIBRIUM, game)
    brief = f"bid {money(bid, passage)}"
    assumptions = _EQUILIBRIUM if "rival_bids" not in parameters else ()
    return Advice(
        f"{brief[0].upper()}{brief[1:]}.", form["enter"] or bid, brief, (), assumptions, game
    )
