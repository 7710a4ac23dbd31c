"""Solves a rules file, and gives the one figure or choice that was asked for, with its reasons."""

from typing import Literal

from stridelab.advice.answer import Value, in_words
from stridelab.advice.form import Passage
from stridelab.advice.route import Advice, money, percent
from stridelab.errors import InputError, unknown_name
from stridelab.figures.data import Figure, Table
from stridelab.games import make_game
from stridelab.games.extensive.first_choice import PLAYER, FirstChoice, first_choice
from stridelab.games.extensive.references import TEXT
from stridelab.games.extensive.rules import ExtensiveGame
from stridelab.values import Frozen

GAME_NAME = "rules-file"
OPTIONS_SHOWN = 12


class Wanted(Frozen):
    """What the question asks for."""

    figure: Literal["choice", "probability", "payoff", "cost", "worth", "advantage"] = "choice"
    of: str | int | float | None = None
    """An option of the first choice; for `payoff` and `cost`, a player."""


def advise_from_rules(rules: str, wanted: Wanted, passage: Passage) -> Advice:
    game = make_game(GAME_NAME, {TEXT: rules}, folder=None)
    instance = game.sample
    assert isinstance(instance, ExtensiveGame)
    solved = instance.description.equilibrium
    payoffs = dict(zip(instance.seats, solved.values.tolist(), strict=True))
    if wanted.figure in ("payoff", "cost"):
        player = str(wanted.of or PLAYER)
        if player not in payoffs:
            raise InputError(unknown_name("player", player, payoffs))
        amount = (payoffs[player] if wanted.figure == "payoff" else -payoffs[player]) + 0.0
        value: Value = _tidy(amount)
        text, tables = f"With the best play it comes to {money(amount, passage)}, on average.", []
    else:
        first = first_choice(instance.description)
        value, text = _about_the_choice(first, wanted, passage)
        text += f" You can expect {money(payoffs[PLAYER], passage)}."
        tables = [_options(first)]
    assumptions = ["Everyone wants the most on average, knows the rules and plays perfectly."]
    if solved.others:
        assumptions.append(f"The game has other equilibria too. {solved.choice}")
    return Advice(
        text,
        value,
        in_words(value),
        assumptions=assumptions,
        game=game,
        exhibits=tables,
        more_exhibits=lambda: instance.solve().exhibits(),
    )


def _about_the_choice(first: FirstChoice, wanted: Wanted, passage: Passage) -> tuple[Value, str]:
    used = {option: share for option, share in first.probabilities.items() if share > 1e-9}
    plan = " and ".join(f"{option} {percent(share)} of the time" for option, share in used.items())
    text = f"Choose {next(iter(used))}." if len(used) == 1 else f"Choose at random: {plan}."
    if wanted.figure == "choice" and len(used) == 1:
        (best,) = used
        ties = [o for o, v in first.values.items() if o != best and v >= first.values[best] - 1e-9]
        return best, text + (f" Just as good: {', '.join(map(str, ties[:5]))}." if ties else "")
    option = _named(wanted.of, first, passage)
    if wanted.figure in ("choice", "probability"):
        return _tidy(first.probabilities[option]), text
    worth = first.values[option]
    if wanted.figure == "worth":
        return _tidy(worth), f"{text} Choosing {option} is worth {money(worth, passage)}."
    gain = max(worth - max(v for o, v in first.values.items() if o != option), 0.0)
    return _tidy(gain), f"Choosing {option} is worth paying up to {money(gain, passage)} for."


def _named(of: object, first: FirstChoice, passage: Passage) -> Value:
    """The option that is asked about: the one named, or else the one that is mentioned last."""
    if of is None:
        return max(first.values, key=lambda option: passage.plain.rfind(str(option).casefold()))
    for option in first.values:
        if str(option).casefold() == str(of).casefold():
            return option
    raise InputError(unknown_name("option of the first choice", of, first.values))


def _options(first: FirstChoice) -> Figure:
    ranked = sorted(first.values.items(), key=lambda item: -item[1])[:OPTIONS_SHOWN]
    return Table(
        title="Your options now",
        caption="Each is followed by the best play.",
        columns=("option", "expected payoff"),
        rows=tuple((str(option), value) for option, value in ranked),
    )


def _tidy(number: float) -> float:
    return float(f"{number:.12g}")
