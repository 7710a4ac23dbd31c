"""Advice from the filled form of a negotiation."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from stridelab.advice.form import Passage
from stridelab.advice.route import Advice, in_their_word, money
from stridelab.advice.routes.negotiation import RATIONAL, Negotiation, adaptive_advice
from stridelab.core.game import Game
from stridelab.core.spaces import Action
from stridelab.errors import InputError
from stridelab.games import make_game
from stridelab.games.bargaining.terms import Side, gain_at, opposite
from stridelab.reasoning.demonstration import trace

_SIDES: Mapping[str, Side] = {"buying": "buyer", "selling": "seller"}
_VALUATION = {"buyer": "buyer_value", "seller": "seller_cost"}
_BELIEF = {"buyer": "value_belief", "seller": "cost_belief"}
_RANGE = {"buyer": ("value_low", "value_high"), "seller": ("cost_low", "cost_high")}


def advise_offer(form: Mapping[str, Any], passage: Passage) -> Advice:
    mine, parameters = _SIDES[form["side"]], _parameters(form)
    theirs = opposite(mine)
    is_private = _BELIEF[theirs] in parameters
    plain = {"rounds", "first_proposer", "buyer_discount", "seller_discount", _VALUATION[mine]}
    only_my_offers = form["rounds"] == 1 or form["who_offers"] == "only me"
    if is_private and only_my_offers and parameters.keys() - plain == {_BELIEF[theirs]}:
        ends = dict(zip(_RANGE[theirs], parameters.pop(_BELIEF[theirs]), strict=True))
        del parameters["first_proposer"]
        return Negotiation().advise({"side": mine, **parameters, **ends}, passage)
    if only_my_offers and form["rounds"] != 1:
        # With a known limit, later offers of my own add nothing to a first one that is accepted.
        parameters["rounds"] = 1
    passing = {
        side: parameters.pop(f"{side}_outside_option", 0)
        for side, whose in ((mine, "my"), (theirs, "their"))
        if form[f"{whose}_open"] == "only now"
    }
    game = make_game("negotiation", parameters, folder=None)
    history = [form["their_offer"]] if form["their_offer"] else []
    value, text = _move(game, mine, history, passing, passage)
    benchmark = (
        f"No equilibrium is known when the {theirs}'s limit is private and both make offers. This "
        "is the best reply to the many ways in which they might concede."
    )
    return Advice(
        text,
        in_their_word(value, passage) if isinstance(value, str) else value,
        text.partition(". ")[0].lower(),
        assumptions=(
            benchmark if is_private else RATIONAL.replace(", and have no other deal", ""),
        ),
        game=game,
        second_opinion=None if is_private else lambda: adaptive_advice(game, mine, history),
    )


def advise_share(form: Mapping[str, Any], passage: Passage) -> Advice:
    """Dividing a sum is selling a thing that is worth nothing to me, and the sum to them."""
    sale = {"side": "selling", "their_low": form["sum"], "their_high": form["sum"], **form}
    return advise_offer(defaultdict(int, sale), passage)


def _parameters(form: Mapping[str, Any]) -> dict[str, Any]:
    mine = _SIDES[form["side"]]
    theirs = opposite(mine)
    parameters = {
        _VALUATION[mine]: form["my_limit"],
        "rounds": None if form["rounds"] == "unlimited" else form["rounds"],
        "first_proposer": theirs if form["their_offer"] or form["opener"] == "them" else mine,
    }
    low, high = sorted((form["their_low"], form["their_high"]))
    parameters |= {_VALUATION[theirs]: low} if low == high else {_BELIEF[theirs]: [low, high]}
    for side, whose, limit in ((mine, "my", form["my_limit"]), (theirs, "their", low)):
        share, elsewhere = form[f"{whose}_share"], form[f"{whose}_elsewhere"]
        is_kept = form[f"{whose}_way"] == "kept" and share
        parameters[f"{side}_discount"] = share if is_kept else 1 - share
        if elsewhere and form[f"{whose}_elsewhere_is"] == "price":
            elsewhere = max(float(gain_at(side, elsewhere, limit)), 0)
        optional = {"outside_option": elsewhere, "round_cost": form[f"{whose}_fee"]}
        parameters |= {f"{side}_{name}": amount for name, amount in optional.items() if amount}
    return parameters | ({"breakdown": form["breakdown"]} if form["breakdown"] else {})


def _move(
    game: Game, mine: Side, history: list[Any], passing: Mapping[Side, float], passage: Passage
) -> tuple[Any, str]:
    verb = "Offer" if mine == "buyer" else "Ask"
    if not history and game.parameters["first_proposer"] != mine:
        prices = getattr(game.to_solve().solve(), "prices", ())
        if not prices:
            return "wait", "Let them open. Then ask again with their offer."
        better = "less" if mine == "buyer" else "more"
        return prices[0], f"Let them open, and accept {money(prices[0], passage)} or {better}. "
    action = _best(game, mine, history)
    if passing:
        action = _with_passing_options(action, game, mine, history, passing)
    if action == "quit":
        return action, "Walk away. Your other option is better than any deal that you can get."
    if isinstance(action, int | float):
        return action, f"{verb} {money(action, passage)}. Round in their favour."
    text = f"{str(action).capitalize()} {money(history[0], passage)}. "
    if action == "accept":
        return action, f"{text}Haggling on would leave you no better off."
    if game.parameters["rounds"] != 1:
        counter = _best(game, mine, [*history, "reject"])
        text += f"{verb} {money(counter, passage)}." if isinstance(counter, int | float) else ""
    return action, text.strip()


def _with_passing_options(
    action: Action, game: Game, mine: Side, history: list[Any], passing: Mapping[Side, float]
) -> Action:
    """`action`, allowing for outside options that are open in the first round only.

    They change nothing later, so they only bound the first price and what I settle for.
    """
    theirs = opposite(mine)
    if not (prices := getattr(game.to_solve().solve(), "prices", ())):
        raise InputError("an option that lapses needs known limits, and room for a deal")
    limit = {side: game.parameters[_VALUATION[side]] for side in (mine, theirs)}
    price = history[0] if action == "accept" else prices[0]
    if not history and gain_at(theirs, price, limit[theirs]) < passing.get(theirs, 0):
        action = price = limit[theirs] + passing[theirs] * (1 if theirs == "seller" else -1)
    return "quit" if gain_at(mine, price, limit[mine]) < passing.get(mine, 0) else action


def _best(game: Game, seat: str, history: list[Any]) -> Action:
    view = game.view(seat, history)
    toolkit = game.rules.toolkit_for(view)
    assert toolkit is not None
    return view.space.check(trace(toolkit, view, toolkit.algorithm).answer)
