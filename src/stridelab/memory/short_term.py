"""Short-term memory: keeps a prompt inside the context window by dropping its oldest parts."""

import math
from collections.abc import Sequence
from typing import TypeAlias

from stridelab.core.events import Note
from stridelab.core.view import View
from stridelab.models.protocol import Message

CHARACTERS_A_TOKEN = 3
"""A cautious guess for text full of numbers. A real overflow corrects it."""
SHRINKAGE = 0.7
DROPPED = "dropped"
"""The topic of the note that says what a prompt left out."""

Fitted: TypeAlias = tuple[tuple[Message, ...], Note | None]
"""A prompt, with an event that says what was left out of it."""


class ShortTermMemory:
    """One seat's limit on its prompts, for one trial.

    First to go are the oldest lines of the game's history, then the oldest exchanges of the
    current decision. The rules, the instance, the question and the latest exchange always stay.
    """

    def __init__(self) -> None:
        self.view: View | None = None
        """The view being decided, whose situation the prompts may quote."""
        self._room = math.inf

    def limit_to(self, tokens: int) -> None:
        self._room = tokens * CHARACTERS_A_TOKEN

    def fit(self, messages: Sequence[Message], opening: int) -> Fitted:
        """Shorten `messages` towards the limit. The first `opening` are the initial prompt."""
        return self._within(self._room, messages, opening)

    def make_room(self, messages: Sequence[Message], opening: int) -> bool:
        """Lower the limit after an overflow. False if nothing more can be dropped."""
        tried = _length(self.fit(messages, opening)[0])
        room = int(SHRINKAGE * tried)
        if _length(self._within(room, messages, opening)[0]) >= tried:
            return False
        self._room = room
        return True

    def _within(self, room: float, messages: Sequence[Message], opening: int) -> Fitted:
        if _length(messages) <= room:
            return tuple(messages), None
        start, lines = self._without_old_lines(messages[:opening], _length(messages) - room)
        exchanges = messages[opening:]
        # Cutting at the model's turns keeps each tool call with its result.
        cuts = [i for i, message in enumerate(exchanges) if message.role == "assistant"] or [0]
        cut = next((i for i in cuts if _length([*start, *exchanges[i:]]) <= room), cuts[-1])
        kept = (*start, *exchanges[cut:])
        if not lines and not cut:
            return kept, None
        gone = [*lines, *(f"{message.role}: {_words(message)}" for message in exchanges[:cut])]
        # What goes is the start of the history, so its two ends say what it was.
        ends = gone if len(gone) <= 6 else [*gone[:3], "...", *gone[-3:]]
        counts = {"history_lines": len(lines), "messages": cut}
        return kept, Note(topic=DROPPED, text="\n".join(ends), data=dict(counts))

    def _without_old_lines(
        self, opening: Sequence[Message], excess: float
    ) -> tuple[list[Message], list[str]]:
        messages = list(opening)
        situation = self.view.describe_situation() if self.view else ""
        quoting = [i for i, message in enumerate(messages) if situation in message.text]
        # The first line may head the rest.
        heading, *lines = situation.split("\n")
        kept = self.view.lines_to_keep() if self.view else 0
        count, saved = 0, -len(_gap(len(lines)))
        while saved <= excess and count < len(lines) - kept:
            saved += len(lines[count]) + 1
            count += 1
        if not quoting or saved <= 1:
            return messages, []
        message = messages[quoting[-1]]
        text = message.text.replace(situation, "\n".join([heading, _gap(count), *lines[count:]]))
        messages[quoting[-1]] = message.model_copy(update={"text": text})
        return messages, lines[:count]


def _gap(count: int) -> str:
    return f"[{count} earlier lines are left out]"


def _words(message: Message) -> str:
    return message.text + "".join(call.name + call.arguments for call in message.tool_calls)


def _length(messages: Sequence[Message]) -> int:
    return sum(len(_words(message)) for message in messages)
