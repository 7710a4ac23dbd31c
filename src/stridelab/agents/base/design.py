"""The interface that an agent design implements, and how designs are found and configured."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeAlias, get_type_hints

from pydantic import Field, JsonValue, model_validator

from stridelab.agents.base.context import Context
from stridelab.agents.base.persona_option import PersonaOption, apply_persona
from stridelab.agents.base.talk import ask_for_message
from stridelab.core.decision import Decision
from stridelab.core.policies import Policy
from stridelab.core.rules import Rules
from stridelab.core.view import SEND, Ending, View
from stridelab.errors import located
from stridelab.files.references import with_files_read
from stridelab.plugins import Registry
from stridelab.values import Described, Frozen, validated

Aid: TypeAlias = Literal["unaided", "with code", "with operations", "by formulating"]
"""From the least help to the most."""


class Options(Described):
    """The options of every design. A design subclasses this and annotates `options` with it."""

    persona: PersonaOption = None
    """A person to answer as."""
    window: int | None = Field(None, ge=100)
    """Roughly the most tokens in a prompt, kept to by dropping old history. Unset: what fits."""
    notes: bool = False
    """Whether the model can write notes, which it is shown at its later decisions in a trial."""
    answer_tokens: int | None = Field(None, ge=1)
    """Room for each reply, beside any hidden reasoning. Unset: what the design needs."""

    def check(self, view: View) -> None:
        """Raise an `InputError` if these options do not suit the game of `view`."""


class Design(ABC):
    """The base class of agents. One is made for each seat of each trial, so it may keep state.

    The docstring's first paragraph is the design's line in `stridelab agents`.
    """

    name: ClassVar[str]
    uses_model: ClassVar[bool] = True
    is_scripted: ClassVar[bool] = False
    """Whether it is quick and needs only its view and chance. Scoring then asks it what it does."""
    aid: ClassVar[Aid] = "unaided"
    """What help the model has with the work. The benchmark ranks only like with like."""
    options: Options

    def __init__(self, options: Options, context: Context) -> None:
        self.options = options
        self.context = context
        apply_persona(options.persona, context)
        context.answer_tokens = options.answer_tokens or context.answer_tokens
        if options.notes and context.notebook is None:
            context.notebook = ""
        if options.window is not None:
            context.short_term.limit_to(options.window)

    @classmethod
    def check(cls, options: Any, view: View) -> None:
        """Raise an `InputError` that says why, if this design cannot play from such views.

        It is called before any request, with the seat's view of a trial's start.
        """
        return

    @classmethod
    def learns_in(cls, options: Any, rules: type[Rules[Any]]) -> bool:
        """Whether `finish` carries something to the next trial, which makes trials a series."""
        return False

    @abstractmethod
    async def decide(self, view: View) -> Decision:
        """Give a legal action or raise `DecisionError`. Never guess or fall back on a default."""

    async def talk(self, view: View) -> Decision:
        """Take a turn that only sends a message. A design with no model says nothing."""
        if self.uses_model:
            return await ask_for_message(self.context, view)
        return Decision(action=SEND, source="program")

    def known_policy(self) -> Policy | None:
        """How a design with no model will play this trial, for scoring the other seats against it.

        With None, a scripted design is asked to `decide`, and any other counts as a model does.
        """
        return None

    async def finish(self, ending: Ending) -> JsonValue:
        """Called when the trial ends. The result is the next trial's `context.learned`."""
        return None


DESIGNS: Registry[Design] = Registry(
    "agent",
    Design,  # type: ignore[type-abstract]
    "stridelab.agents",
    reserved=("human", "random", "reference"),
    grouped=True,
)


class AgentChoice(Frozen):
    """A design with its options; also the type of an option that nests one agent in another."""

    agent: str
    options: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: object) -> object:
        return {"agent": value} if isinstance(value, str) else value

    def resolved(self, folder: Path | None) -> "AgentChoice":
        """The same choice as checked JSON data, with the files that it names read in."""
        design = DESIGNS.find(self.agent, folder)
        kind = options_type(design)
        with located(design.name):
            values = with_files_read(kind, self.options, folder)
            given = validated(kind, values, what="option")
            nested = {
                name: value.resolved(folder)
                for name, value in given
                if isinstance(value, AgentChoice) and name in values
            }
            options = given.model_copy(update=nested).model_dump(mode="json", include=set(values))
        return AgentChoice(agent=design.name, options=options)

    def check(self, view: View) -> None:
        design, options = self._parts()
        design.check(options, view)
        options.check(view)
        for _, value in options:
            if isinstance(value, AgentChoice):
                value.check(view)

    def learns_in(self, rules: type[Rules[Any]]) -> bool:
        design, options = self._parts()
        return design.learns_in(options, rules)

    def start(self, context: Context) -> Design:
        design, options = self._parts()
        return design(options, context)

    def _parts(self) -> tuple[type[Design], Options]:
        design = DESIGNS.find(self.agent)
        return design, validated(options_type(design), self.options, what="option")


@cache
def options_type(design: type[Design]) -> type[Options]:
    kind: type[Options] = get_type_hints(design)["options"]
    return kind


def designs_in(choice: Mapping[str, Any]) -> list[str]:
    """The names of a resolved choice's design and of those nested in its options."""
    return [each["agent"] for each in _with_nested(choice)]


def advisers_in(choice: Mapping[str, Any]) -> list[str]:
    """The further models that those designs may ask, which they name in an option `adviser`."""
    named = (each.get("options", {}).get("adviser") for each in _with_nested(choice))
    return [name for name in named if isinstance(name, str)]


def _with_nested(choice: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    nested = (v for v in choice.get("options", {}).values() if isinstance(v, dict) and "agent" in v)
    return [choice, *(each for inner in nested for each in _with_nested(inner))]
