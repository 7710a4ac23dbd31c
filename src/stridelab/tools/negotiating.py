"""The tool that advises on the next move of a negotiation. The client keeps the record."""

from typing import Annotated, Any, Literal

from pydantic import Field

from stridelab.api.deciding import agent
from stridelab.errors import located
from stridelab.files.documents import parse_json
from stridelab.negotiator.negotiation import Negotiation, NegotiationMove
from stridelab.tools.arguments import Number, WholeNumber, Written, read_json
from stridelab.values import Described, Frozen, validated

_IF_LEFT_OUT: dict[str, Any] = {
    "rounds": None,
    "discount": 1,
    "their_discount": 1,
    "outside_option": 0,
    "round_cost": 0,
    "breakdown": 0,
    "tick": None,
}


class Advised(Described):
    assumed: dict[str, float | None]
    """The terms that were left out, with the values that were used."""
    rational: NegotiationMove | None
    """The equilibrium move. Null where the other side's limit is uncertain: none is known."""
    adaptive: NegotiationMove
    """The best response to a counterpart of unknown habits, in the light of its moves."""


class _Move(Frozen):
    seat: Literal["buyer", "seller"]
    action: float | str | dict[str, Any]


def negotiate(
    side: Annotated[str, Field(description="The user's: buyer or seller.")],
    limit: Annotated[
        Number,
        Field(description="What the good, or no deal, is worth to the user."),
    ] = None,
    their_limit: Annotated[
        Written,
        Field(
            description="What it is worth to the other side: a number, [low, high], "
            '{"mean": 9, "sd": 2} or {"values": [8, 9], "weights": [1, 3]}.'
        ),
    ] = "",
    issues: Annotated[
        Written,
        Field(description='Or each option\'s worth to the user: {"rent": {"900": 3, ...}, ...}.'),
    ] = "",
    moves: Annotated[
        Written,
        Field(
            description='A JSON list of all moves so far: [{"seat": "buyer", "action": 8500}]. An '
            'action is reject, or a price or {"rent": "900", ...}, which rejects '
            "the offer before it. With none, the user opens."
        ),
    ] = "",
    rounds: Annotated[
        WholeNumber,
        Field(description="The most offers by both sides together, counting those in moves."),
    ] = None,
    discount: Annotated[
        Number, Field(description="0.9 if each round of delay takes 10% off the user's gain.")
    ] = None,
    their_discount: Annotated[Number, Field(description="The same for the other side.")] = None,
    outside_option: Annotated[
        Number,
        Field(description="The user's gain with no deal: the gap from limit to a price elsewhere."),
    ] = None,
    round_cost: Annotated[Number, Field(description="What a further round costs the user.")] = None,
    breakdown: Annotated[
        Number, Field(description="The chance that a rejection ends the talks.")
    ] = None,
    tick: Annotated[Number, Field(description="The smallest step of a price.")] = None,
) -> Advised:
    """Advise on the next move in live bargaining over a price or several issues.

    Use it with an offer on the table, and again after each move. `rational` is the equilibrium
    move, against a counterpart who only maximises its gain. `adaptive` is for a real person,
    whose habits it infers from their moves. For every round's equilibrium price, or a rational
    counterpart whose limit is uncertain, use solve.
    """
    stated = {name: value for name, value in locals().items() if name in _IF_LEFT_OUT}
    assumed = {name: _IF_LEFT_OUT[name] for name, value in stated.items() if value is None}
    with located("their_limit"):
        theirs = parse_json(their_limit) if their_limit.strip() else None
    terms = stated | assumed
    if issues.strip():
        terms |= {"issues": read_json("issues", issues, dict), "tick": tick or "auto"}
        assumed.pop("tick", None)
    talks = Negotiation(side, limit=limit, their_limit=theirs, **terms)
    for index, written in enumerate(read_json("moves", moves, list)):
        with located(f"moves[{index}]"):
            move = validated(_Move, written)
            (talks.play if move.seat == side else talks.tell)(move.action)
    is_known = isinstance(theirs, int | float)
    # The time that it took would make two equal calls give different results.
    rational = (
        talks.advise(agent("reference")).model_copy(update={"usage": None}) if is_known else None
    )
    return Advised(assumed=assumed, rational=rational, adaptive=talks.advise())
