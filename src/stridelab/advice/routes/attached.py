"""Tasks whose tables come in a file, and whose remaining inputs come in words."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from stridelab.advice.answer import in_words
from stridelab.advice.attachments import Attachment
from stridelab.advice.form import Form, Passage, Slot, can_be
from stridelab.advice.quantities import Quantity, folded
from stridelab.advice.route import ROUNDS_TOLD, Advice, Route, SolverRoute, money, percent, solved
from stridelab.advice.routes.haggling import (
    discount_factor,
    pace_slots,
    read_opener,
    read_pace,
    read_side,
)
from stridelab.advice.routes.negotiation import RATIONAL
from stridelab.core.game import Game
from stridelab.errors import located
from stridelab.figures.data import Table
from stridelab.games import make_game
from stridelab.games.bargaining.terms import SIDES, opposite
from stridelab.games.mdp.parameters import ProcessRules

STATES_OFFERED = 30

HORIZON = Slot("horizon", "steps to plan for", "For how many steps do you plan?", "count")
START = Slot("start", "the state now", "Which state is it in now?")
DISCOUNT = Slot(
    "discount",
    "share kept a step",
    "What percentage does a step of delay cost?",
    "share",
    discount_factor,
)
_NOW = r"\b(?:is|it's|am|are|in|from|at|starts?|currently|now)(?: a| the)?(?: state)? \W?"
_STEPS = (
    r"[ -](?:more )?(?:step|period|stage|round|turn|decision|move|hour|day|week|month|quarter"
    r"|season|year|shift)s?\b(?![ -]old| ago)"
)


def route_for(attachment: Attachment) -> Route:
    if attachment.issues:
        return Package(attachment)
    return Process(attachment) if attachment.game in ("mdp", "vcg") else Instance(attachment)


class _Attached(SolverRoute):
    def __init__(self, file: Attachment) -> None:
        self.file = file
        self.name = file.game

    def game(self) -> Game:
        with located(self.file.name):
            return make_game(self.file.game, self.file.parameters, folder=None)

    def note_file(self, form: Form) -> None:
        form.assume(f"{self.file.name} gives the {', '.join(self.file.parameters) or 'game'}.")


class Instance(_Attached):
    """Any game with a solver. The words add nothing, but what the file lacks is asked for."""

    async def read(self, form: Form) -> None:
        self.note_file(form)
        game = self.game()
        for name, field in game.rules.model_fields.items():
            meaning = (field.description or name).split(". ")[0].rstrip(".")
            form.names.add(name)
            if name in form.given:
                form.note(name, meaning, form.given[name], str(form.given[name]), "you")
            elif name in game.open and game.open[name].needed_to_solve:
                form.ask_back(Slot(name, meaning, f"What is {name}? {meaning}."))

    def advise(self, values: Mapping[str, Any], passage: Passage) -> Advice:
        game, solution = solved(self.file.game, {**self.file.parameters, **values})
        exhibits = solution.exhibits()
        captions = " ".join(e.caption for e in exhibits if isinstance(e, Table) and e.caption)
        return Advice(captions or str(solution), None, game=game, exhibits=exhibits)


class Process(_Attached):
    """Planning in a known process, alone (`mdp`) or for several participants (`vcg`)."""

    async def read(self, form: Form) -> None:
        self.note_file(form)
        rules, stated = self.game().sample, self.file.parameters
        assert isinstance(rules, ProcessRules)
        form.tag(_process_slots)
        await form.number(HORIZON, needed="horizon" not in stated)
        if await form.number(DISCOUNT, needed=False) is None and "discount" not in stated:
            form.assume("A later reward counts as much as an earlier one.")
        names = [str(name) for name in rules.process.state_names.all]
        words = set(re.findall(r"\w+", form.passage.plain))
        patterns = {
            name: rf"(?<![\w.]){'state ' * name.isdecimal()}{re.escape(folded(name))}(?!\w)"
            for name in names
            if set(re.findall(r"\w+", folded(name))) <= words
        }
        named = {name: cue for name, cue in patterns.items() if form.passage.says(cue)}
        if named or START.name in form.given:
            cues = ({name: _NOW + cue.replace("state ", "") for name, cue in named.items()},)
            options = names if START.name in form.given else list(named)
            if (
                await form.choice(
                    START, options, cues, hint=r"\bnow\b|current|today|start", needed=False
                )
                is None
            ):
                form.ask_back(START, options=names if len(names) <= STATES_OFFERED else ())
        elif "start" not in stated:
            form.assume(f"It starts in the first state of the file, {names[0]}.")
        form.assume("One step of the table is one of the periods that you count.")

    def advise(self, values: Mapping[str, Any], passage: Passage) -> Advice:
        game, solution = solved(self.file.game, {**self.file.parameters, **values})
        assert isinstance(game.sample, ProcessRules)
        start = int(np.argmax(game.sample.start_distribution))
        exhibits, state = solution.exhibits(), solution.states[start]
        if self.file.game == "vcg":
            action = str(solution.policy[0][start])
            charges = zip(solution.participants, solution.prices, strict=True)
            text = (
                f"In state {state}, choose {action}. Together the participants can expect "
                f"{money(solution.welfare, passage)}. Charge "
                f"{', '.join(f'{who} {money(price, passage)}' for who, price in charges)}: each "
                "pays what its presence costs the others, so none gains by misreporting."
            )
            return Advice(
                text,
                action,
                f"{action}; {in_words(solution.welfare)} in all",
                game=game,
                exhibits=exhibits,
            )
        action = " or ".join(map(str, solution.optimal_actions[0][start]))
        policy = next(e for e in exhibits if e.title == "Optimal policy")
        return Advice(
            f"In state {state}, choose {action}. With the best plan you can expect "
            f"{money(solution.value, passage)} in all.",
            action,
            f"{action}; {in_words(solution.value)} in all",
            [f"In state {row[0]}: {row[2]}." for row in policy.rows],
            ("You want the highest total on average. Steps count from 0, which is now.",),
            game,
            exhibits,
        )


class Package(_Attached):
    """A deal on several issues, from a table of what each is worth to each side."""

    async def read(self, form: Form) -> None:
        self.note_file(form)
        if mine := await read_side(form):
            form.tag(lambda quantity: pace_slots(quantity, mine))
            await read_pace(form, mine)
            await read_opener(form, mine)

    def advise(self, values: Mapping[str, Any], passage: Passage) -> Advice:
        mine, parameters = values["side"], dict(self.file.parameters)
        parameters |= {key: values[key] for key in ("rounds", "first_proposer")}
        if "buyer_discount" in values or values["rounds"] == 1:
            parameters |= {f"{s}_discounts": values.get(f"{s}_discount", 1) for s in SIDES}
        game, solution = solved(self.file.game, parameters)
        steps = []
        for proposer, offer in zip(solution.proposers, solution.offers, strict=True):
            shares = (share if mine == "seller" else 1 - share for share in offer)
            kept = zip(shares, self.file.issues, strict=True)
            package = ", ".join(f"{percent(share)} of {issue}" for share, issue in kept)
            verb = "propose to keep" if proposer == mine else "accept what is as good as keeping"
            steps.append(f"{verb} {package}")
        gain = in_words(getattr(solution, f"{mine}_utility"))
        assumptions = (
            f"You and the {opposite(mine)} take turns to propose a split of every issue, and a "
            "share of an issue is worth that share of its weight.",
            "Each side knows all of these numbers.",
            RATIONAL,
        )
        return Advice(
            f"In round 1, {steps[0]}. That is worth {gain} to you.",
            steps[0],
            f"gain {gain}",
            [f"Round {n}: {step}." for n, step in enumerate(steps[1 : ROUNDS_TOLD + 1], start=2)],
            assumptions,
            game,
            solution.exhibits(),
        )


def _process_slots(quantity: Quantity) -> Sequence[str]:
    if can_be(quantity, "count") and (
        re.match(_STEPS, quantity.after) or re.search(r"horizon\W+(?:\w+ )?$", quantity.lead)
    ):
        return ("horizon",)
    discounts = re.search(r"discount|interest|delay|gamma", quantity.lead + quantity.after)
    return ("discount",) if discounts and can_be(quantity, "share") else ()
