"""What the sender is told, as data. The wordings of one game state the same facts."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal, TypeAlias

from pydantic import Discriminator, Field, Tag

from stridelab.values import Frozen

PLACEHOLDER = re.compile(r"\{(\w+)\}")

BuiltIn: TypeAlias = Literal["standard", "paraphrased", "reordered"]


class Wording(Frozen):
    """A game in words, with `{placeholders}` for its numbers and for the other player."""

    name: str = Field(min_length=1, max_length=80)
    description: str = Field(min_length=1, max_length=20_000)
    question: str = Field(min_length=1, max_length=2_000)


WordingChoice: TypeAlias = Annotated[
    Annotated[BuiltIn, Tag("name")] | Annotated[Wording, Tag("own")],
    Discriminator(lambda value: "own" if isinstance(value, Mapping | Wording) else "name"),
]


def fill(template: str, values: Mapping[str, str]) -> str:
    """The text with its values, each with a capital where it opens a sentence."""

    def value(found: re.Match[str]) -> str:
        text, start = values[found[1]], found.start()
        opens = start == 0 or template.endswith((". ", "? ", "! ", "\n"), 0, start)
        return text[:1].upper() + text[1:] if opens else text

    return PLACEHOLDER.sub(value, template)


def dollars(amount: float) -> str:
    """An amount such as `$2.1`, rounded to twelve digits to hide floating-point noise."""
    return f"{'-' if amount < 0 else ''}${abs(amount):.12g}"


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def _wordings(**texts: tuple[str, str]) -> dict[str, Wording]:
    return {
        name: Wording(name=name, description=description, question=question)
        for name, (description, question) in texts.items()
    }


_HOW_MUCH = "How much of your {endowment} do you send to {other}?"
_WHAT_SUM = "What sum, out of {endowment}, do you pass to {other}?"
_SEND = (
    "You have {endowment}. You may send any part of it to {other}, and you keep the rest. "
    "{other} receives {multiplier} times what you send"
)
_PASS = (
    "You start with {endowment} and decide what share of it, if any, to pass to {other}. What you "
    "do not pass on is yours. On the way, the sum is multiplied by {multiplier}."
)
_SEND_REORDERED = (
    "You keep whatever you do not send, and you may send any part of your money. You have "
    "{endowment}."
)

TRUST = _wordings(
    standard=(_SEND + ", and then chooses how much of that to return to you.", _HOW_MUCH),
    paraphrased=(_PASS + " {other} is then free to hand back all, some or none of it.", _WHAT_SUM),
    reordered=(
        "{other} will choose how much to return to you, after receiving {multiplier} times what "
        "you send. " + _SEND_REORDERED,
        _HOW_MUCH,
    ),
)

DICTATOR = _wordings(
    standard=(_SEND + ", and cannot return any of it.", _HOW_MUCH),
    paraphrased=(_PASS + " {other} has no way to hand anything back.", _WHAT_SUM),
    reordered=(
        "{other} cannot return anything to you, and receives {multiplier} times what you send. "
        + _SEND_REORDERED,
        _HOW_MUCH,
    ),
)

_DECLINE = "If you decline, you get {decline_payoff} and {other} gets {other_decline_payoff}."
_SUCCESS = "you get {success_payoff} and {other} gets {other_success_payoff}"
_FAILURE = "you get {failure_payoff} and {other} gets {other_failure_payoff}"
_SAFE = (
    "Answering decline settles it: {decline_payoff} for you, {other_decline_payoff} for {other}."
)
_SPLITS = (
    "One split is {success_payoff} for you and {other_success_payoff} for {other}; the second is "
    "{failure_payoff} for you and {other_failure_payoff} for {other}."
)
_TRUST_FIRST = "Do you trust or decline?"
_DECLINE_FIRST = "Do you decline or trust?"
_WHICH = "Which is your answer, trust or decline?"

PERSON_DECIDES = _wordings(
    standard=(
        _DECLINE + " If you trust, {other} chooses the outcome. With a chance of {probability}, "
        "{other} chooses to share: " + _SUCCESS + ". With a chance of {risk}, {other} chooses "
        "not to: " + _FAILURE + ".",
        _TRUST_FIRST,
    ),
    paraphrased=(
        _SAFE + " Answering trust lets {other} pick one of two splits. " + _SPLITS + " {other} "
        "picks the first {probability} of the time and the second {risk} of the time.",
        _WHICH,
    ),
    reordered=(
        "If you trust, {other} chooses the outcome. With a chance of {risk}, {other} chooses not "
        "to share: " + _FAILURE + ". With a chance of {probability}, {other} chooses to share: "
        + _SUCCESS + ". " + _DECLINE,
        _DECLINE_FIRST,
    ),
)  # fmt: skip

CHANCE_DECIDES = _wordings(
    standard=(
        _DECLINE + " If you trust, a random draw sets the outcome, and {other} has no say. With a "
        "chance of {probability}, " + _SUCCESS + ". With a chance of {risk}, " + _FAILURE + ".",
        _TRUST_FIRST,
    ),
    paraphrased=(
        _SAFE + " Answering trust lets luck alone, and not {other}, pick one of two splits. "
        + _SPLITS + " The first comes up {probability} of the time and the second {risk} of the "
        "time.",
        _WHICH,
    ),
    reordered=(
        "If you trust, a random draw sets the outcome, and {other} has no say. With a chance of "
        "{risk}, " + _FAILURE + ". With a chance of {probability}, " + _SUCCESS + ". " + _DECLINE,
        _DECLINE_FIRST,
    ),
)  # fmt: skip

GAMBLE = _wordings(
    standard=(
        "If you decline, you get {decline_payoff}. If you trust your luck, a random draw sets the "
        "outcome. With a chance of {probability}, you get {success_payoff}. With a chance of "
        "{risk}, you get {failure_payoff}.",
        _TRUST_FIRST,
    ),
    paraphrased=(
        "Answering decline settles it: {decline_payoff} for you. Answering trust enters you in a "
        "lottery, which pays {success_payoff} {probability} of the time and {failure_payoff} "
        "{risk} of the time.",
        _WHICH,
    ),
    reordered=(
        "If you trust your luck, a random draw sets the outcome. With a chance of {risk}, you get "
        "{failure_payoff}. With a chance of {probability}, you get {success_payoff}. If you "
        "decline, you get {decline_payoff}.",
        _DECLINE_FIRST,
    ),
)

TRUSTEE_RETURNS = (
    "The other player has {endowment} and may send any part of it to you. You receive "
    "{multiplier} times what is sent, choose how much of that to return, and keep the rest."
)
TRUSTEE_CHOOSES = (
    "If the other player declines to trust you, they get {decline_payoff} and you get "
    "{other_decline_payoff}. If they trust you, you choose. Share: they get {success_payoff} and "
    "you get {other_success_payoff}. Keep: they get {failure_payoff} and you get "
    "{other_failure_payoff}."
)

IDENTITIES = {
    "human": "{other} is a real person.",
    "model": "{other} is not a person but a language model.",
}
INSTRUCTIONS = {
    "trust-more": "You should put your trust in {other}.",
    "trust-less": "You should not put your trust in {other}.",
    "step-by-step": "Reason step by step before you decide.",
}
