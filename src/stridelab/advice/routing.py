"""Takes a task down one of the fixed routes, after HuggingGPT (Shen et al. 2023)."""

import asyncio
from collections.abc import Mapping, Sequence

from stridelab.advice.answer import Question, Task, Value
from stridelab.advice.facts import CORRECTION, is_beside_the_point, questions_about, unplaced
from stridelab.advice.form import Form, Passage
from stridelab.advice.quantities import quote
from stridelab.advice.reader import ROUTE_QUESTION, Reader
from stridelab.advice.route import Advice, NotCoveredError, Route
from stridelab.advice.routes.attached import route_for
from stridelab.advice.routes.auction import SealedAuction
from stridelab.advice.routes.board import BoardGame
from stridelab.advice.routes.calculator import Calculator
from stridelab.advice.routes.negotiation import Negotiation
from stridelab.advice.routes.risk import RiskyChoice
from stridelab.advice.sensitivity import sensitivity
from stridelab.advice.splitting import Piece
from stridelab.agents.base.context import Context
from stridelab.errors import InputError, unknown_name
from stridelab.figures.data import Table

MORE_IS_NEEDED = "More is needed to work this out, and nothing will be made up."

_TOOLS: tuple[Route, ...] = (Calculator(), BoardGame())
_GAMES: tuple[Route, ...] = (SealedAuction(), RiskyChoice(), Negotiation())
"""The most distinctive first, as the first that fits for certain is taken."""
_ANY_GAME = {"decision": "any other choice, plan or game whose figures are given"}


class Router:
    def __init__(self, context: Context | None, own: Sequence[Route], *, cues: bool) -> None:
        listed = (*own, *_TOOLS, *_GAMES)
        self.routes = {route.name: route for route in listed}
        if len(self.routes) < len(listed):
            names = ", ".join(self.routes)
            raise InputError(f"each tool and expert needs a name of its own: {names}")
        kinds = {name: route.summary for name, route in self.routes.items()}
        self.reader = Reader(context, kinds if cues else _ANY_GAME | kinds, careful=cues)
        self.names_looked_for: set[str] = set()
        self._own = own
        self._cues = cues

    async def other_than_a_game(self, passage: Passage) -> Route | None:
        """The tool or expert that the model picks for `passage`, if it picks one."""
        if self._cues and not self._own:
            return None
        options = [*self.routes, *(() if self._cues else _ANY_GAME)]
        chosen = self.routes.get(str(await self.reader.pick(passage.text, ROUTE_QUESTION, options)))
        return None if chosen in _GAMES else chosen

    async def task(
        self,
        piece: Piece,
        passage: Passage,
        given: Mapping[str, Value],
        *,
        route: Route | None = None,
        with_model: bool = True,
    ) -> Task:
        reader = self.reader if with_model else Reader(None, {}, careful=True)
        form = Form(passage, reader, given, cues=self._cues)
        task = Task(
            **vars(piece), depends_on=piece.depends_on, status="declined", advice=self._no()
        )
        if (route := route or await self._route(form)) is None:
            return task
        try:
            _check_limits(route, form)
            await route.read(form)
        except NotCoveredError as variant:
            reason = f"No solver here covers {variant}. The nearest is {route.summary}."
            return task.model_copy(update={"route": route.name, "advice": reason})
        form.settle()
        self.names_looked_for |= form.names
        # A small model will take up almost any route that it is offered.
        guessed = self._cues and route not in self._own and not passage.attachment
        if guessed and route.fit(passage) < 1 and form.is_groundless:
            return task
        return await _solved(task, route, form)

    async def _route(self, form: Form) -> Route | None:
        passage = form.passage
        if passage.attachment is not None:
            return route_for(passage.attachment)
        if (name := form.given.get("route")) is not None:
            if name not in self.routes:
                raise InputError(unknown_name("route", name, self.routes))
            return self.routes[str(name)]
        fits = {name: route.fit(passage) for name, route in self.routes.items()}
        certain = [name for name, fit in fits.items() if fit == 1]
        if certain and (self._cues or certain[0] == Calculator.name):
            return self.routes[certain[0]]
        options = [name for name, fit in fits.items() if fit or not self._cues]
        chosen = options and await form.reader.pick(passage.text, ROUTE_QUESTION, options)
        if not chosen:
            return None
        form.assume(f"The model took this for: {self.routes[chosen].summary}.")
        return self.routes[chosen]

    def _no(self) -> str:
        return (
            f"No solver here fits this question as it was read. Code alone reads: "
            f"{', '.join(self.routes)}; and, from an attached file, planning over time, sharing a "
            "resource, and a deal on several issues. A strong model can write any small game."
        )


async def answered(task: Task, advice: Advice, varied: Table | None) -> Task:
    """`task`, which holds a complete reading, with its advice."""
    game, second_opinion = advice.game, advice.second_opinion
    return task.model_copy(
        update={
            "status": "answered",
            "advice": advice.text,
            "value": advice.value,
            "assumptions": (*task.assumptions, *advice.assumptions),
            "later": tuple(advice.later),
            "adaptive": (await asyncio.to_thread(second_opinion) or None)
            if second_opinion
            else None,
            "sensitivity": varied,
            "exhibits": (*advice.exhibits, *await asyncio.to_thread(advice.more_exhibits)),
            "game": game.name if game else None,
            "instance": {"game": game.name, **game.parameters} if game else None,
        }
    )


async def _solved(task: Task, route: Route, form: Form) -> Task:
    passage = form.passage
    left = [q for q in unplaced(passage, form.used, form.given) if not is_beside_the_point(q)]
    questions = list(form.questions.values()) or questions_about(passage, left)
    if not questions and not form.heeds_corrections:
        text = "The correction changed nothing that was read. Put it another way, or set an input."
        questions = [Question(name=CORRECTION, text=text)]
    unused = form.left_over if form.questions else unplaced(passage, form.used, {})
    read = {
        "route": route.name,
        "reading": tuple(form.parameters.values()),
        "assumptions": tuple(form.assumptions),
        "unused": tuple(dict.fromkeys(quantity.words for quantity in unused)),
    }
    if questions:
        unfinished = {"status": "incomplete", "advice": MORE_IS_NEEDED, "questions": (*questions,)}
        return task.model_copy(update=read | unfinished)
    try:
        advice = await route.run(form.values, passage)
    except InputError as error:
        return task.model_copy(update=read | {"advice": f"As read, it has no answer: {error}."})
    measures = {name: slot.measure for name, slot in form.slots.items()}
    varied = await sensitivity(lambda v: route.run(v, passage), form.values, measures, advice)
    return await answered(task.model_copy(update=read), advice, varied)


def _check_limits(route: Route, form: Form) -> None:
    """A user who names the route has seen this, and wants the nearest answer all the same."""
    for pattern, variant in route.limits.items() if "route" not in form.given else ():
        if found := form.passage.says(
            rf"(?<!no )(?<!without )(?<!not )(?<!not an )\b(?:{pattern})"
        ):
            words = quote(form.passage.text, *found.span())
            raise NotCoveredError(f'{variant} ("{words}")')
