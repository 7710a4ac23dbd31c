"""The typed events of a trial: the single record from which reports and exports derive."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field, JsonValue

from stridelab.core.decision import Score
from stridelab.core.spaces import Action
from stridelab.values import Frozen


class _Event(Frozen):
    seat: str = ""
    decision: int = 0
    """The number, within the trial, of the decision that this leads up to.

    Events from after the last decision, such as a reflection, have the count of decisions.
    """


class Asked(_Event):
    """A model replied. The exact prompt and reply are in the store's requests, under `key`."""

    type: Literal["asked"] = "asked"
    key: str
    purpose: str
    prompt_tokens: int | None
    completion_tokens: int | None
    cost: float | None


class SentBack(_Event):
    """A reply gave no legal action, and the model was told why."""

    type: Literal["sent-back"] = "sent-back"
    outcome: str
    fault: str
    reply: str


class Call(Frozen):
    """One use of an operation."""

    operation: str
    arguments: dict[str, JsonValue]
    result: JsonValue = None
    error: str | None = None


class Thought(_Event):
    """A program ran in the sandbox, or operations were called directly."""

    type: Literal["thought"] = "thought"
    text: str
    source: str = "model"
    """`model`, `plan` or `program`, as in a decision."""
    calls: tuple[Call, ...] = ()
    """The first and last calls; `calls_left_out` more were made between them."""
    calls_left_out: int = 0
    printed: str = ""
    error: str | None = None
    unsupported: bool = False
    """Whether the error came from Python that the sandbox lacks."""
    answer: JsonValue = None
    copied: bool | None = None
    """Whether the code repeats a demonstration's, comments and layout aside."""
    memory: str = ""
    """The working memory afterwards, in a line."""


class Note(_Event):
    """Something that an agent design wants on record, such as a plan or a belief."""

    type: Literal["note"] = "note"
    topic: str
    text: str = ""
    data: dict[str, JsonValue] = Field(default_factory=dict)


class Decided(_Event):
    """A decision was made and scored, or it failed and the default move was played."""

    type: Literal["decided"] = "decided"
    episode: int
    step: int
    kind: str
    question: str
    source: str
    outcome: str
    """`ok`, or how it failed: `unreadable`, `illegal`, `empty`, `truncated`, `refused`,
    `overflow`, `error` (its program failed), `unsupported` (the sandbox lacks Python that its
    program uses) or `unanswered` (it ran out of steps)."""
    action: Action | None
    """None when the decision failed."""
    played: Action | None
    """The action, or the default move in its place."""
    message: str | None = None
    score: Score
    reasoning: str = ""
    reply: str = ""
    fault: str | None = None
    probabilities: dict[str, float] | None = None
    """The mixed strategy that the action was drawn from, if the agent answered with one."""


Event: TypeAlias = Annotated[
    Asked | SentBack | Thought | Note | Decided, Field(discriminator="type")
]
