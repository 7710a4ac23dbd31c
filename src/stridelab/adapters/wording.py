"""What a seat of an episode is told: its task, and how its opponents play."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any, Protocol, runtime_checkable

from stridelab.agents.base.context import Context, Outside
from stridelab.agents.base.design import DESIGNS, Options, options_type
from stridelab.agents.base.replies import answer_format
from stridelab.agents.prompting import chain_of_thought
from stridelab.agents.prompting.answer_line import read_decision, state_format, state_problem
from stridelab.agents.tool_using import formulate
from stridelab.core.chance import Chance
from stridelab.core.decision import Decision
from stridelab.core.policies import Policy
from stridelab.core.records import Seat
from stridelab.core.rules import Rules
from stridelab.core.spaces import Nothing
from stridelab.core.view import TALK, View
from stridelab.models.pool import ModelPool
from stridelab.models.protocol import Message, system, user
from stridelab.reasoning.thoughts import program_in
from stridelab.values import summary_of, validated

AGAINST_KNOWN_OPPONENTS = (
    "You are an expert in decision theory and game theory, playing the game below. Choose what "
    "is best for you over the whole game, against the other players as they are described."
)
IN_EQUILIBRIUM = "plays an equilibrium: it does what is best for itself, and expects that of all."


@runtime_checkable
class TellsStrategies(Protocol):
    def strategy_in_words(self, seat: str, policy: Policy) -> str | None:
        """What `policy` does when it does not err, to follow the seat's name. None if not known."""


class Playing:
    """The task of `cot`: reason in words, and end with a move."""

    asking = chain_of_thought.ASKING

    def chat(self, view: View, opponents: str) -> list[Message]:
        context, rules = _standard(), view.general_rules
        if opponents:
            opening = f"{AGAINST_KNOWN_OPPONENTS}\n\n{rules}"
        else:
            opening = context.words(chain_of_thought.SYSTEM, rules=rules)
        problem = state_problem(context, view, opponents)
        request = context.words(chain_of_thought.REQUEST, problem=problem, format=self.format(view))
        return [system(opening), user(request)]

    def text(self, view: View, opponents: str) -> str:
        if isinstance(view.space, Nothing):
            parts = [view.describe_instance(), opponents, view.describe_situation()]
        else:
            parts = [state_problem(_standard(), view, opponents), self.format(view)]
        return _paragraphs(view.general_rules, *parts)

    def follow_up(self, view: View, opponents: str) -> str:
        return _paragraphs(view.describe_situation(), f"{view.question()} {self.format(view)}")

    def format(self, view: View) -> str:
        return state_format(_standard(), view)

    def reminder(self, view: View) -> str:
        return self.format(view) if view.kind == TALK else answer_format(view.space)

    def read(self, text: str, view: View, chance: Chance) -> Decision:
        return read_decision(text, view)


class Formulating(Playing):
    """The task of `formulate`: write the game as a rules file, whose solution makes the move."""

    asking = formulate.ASKING

    def chat(self, view: View, opponents: str) -> list[Message]:
        return formulate.opening(_standard(), view, opponents)

    def text(self, view: View, opponents: str) -> str:
        if isinstance(view.space, Nothing):
            return super().text(view, opponents)
        return _paragraphs(*(message.text for message in self.chat(view, opponents)))

    def follow_up(self, view: View, opponents: str) -> str:
        return self.chat(view, opponents)[-1].text

    def reminder(self, view: View) -> str:
        return _standard().words(formulate.REMINDER)

    def read(self, text: str, view: View, chance: Chance) -> Decision:
        rules = program_in(text)
        return Decision(action=formulate.move_by_rules(rules, view, chance), reply=text)


TASKS = {"play": Playing(), "formulate": Formulating()}


def describe_opponents(
    instance: Rules[Any], seats: Mapping[str, Seat], policies: Mapping[str, Policy]
) -> str:
    """How each of `seats` plays. Those that play alike share a sentence."""
    alike = defaultdict(list)
    for role, seat in seats.items():
        alike[_way_of_playing(instance, role, seat, policies.get(role))].append(role)
    lines = (
        f"{'Each of ' * (len(roles) > 1)}{', '.join(map(repr, roles))} {way}"
        for way, roles in alike.items()
    )
    return "\n".join(["You know how the other side plays.", *lines]) if alike else ""


def _way_of_playing(instance: Rules[Any], role: str, seat: Seat, policy: Policy | None) -> str:
    if policy and policy.error == 1:
        return "picks each move at random, whatever it pays."
    tells = policy and isinstance(instance, TellsStrategies) and instance.strategy_in_words
    way = tells(role, policy) if tells and policy else None
    way = way or (IN_EQUILIBRIUM if policy and policy.script is None else _as_a_program(seat))
    if policy and policy.error:
        return f"picks each move at random with probability {policy.error:g}, and otherwise {way}"
    return way


def _as_a_program(seat: Seat) -> str:
    design = DESIGNS.find(seat.agent)
    options = validated(options_type(design), seat.options)
    settings = (
        f"\n- {name} = {getattr(options, name)}. {field.description or ''}".rstrip()
        for name, field in type(options).model_fields.items()
        if getattr(options, name) is not None and name not in Options.model_fields
    )
    return f"is the fixed program {seat.agent!r}. {summary_of(design)}{''.join(settings)}"


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


@cache
def _standard() -> Context:
    """An agent context with the default prompts, used only to word them."""
    return Context("", Seat(agent="cot"), Chance(0), Outside(ModelPool()))
