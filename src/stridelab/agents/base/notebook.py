"""Notes that an agent keeps for itself from one decision to the next."""

import re
from collections.abc import Sequence

from stridelab.agents.base.prompts import Prompt
from stridelab.models.protocol import Message

MAX_LENGTH = 4000

INVITATION = Prompt(
    "notes",
    "{kept}\n\nYou can keep notes, such as plans and what you have learned, for your later "
    'decisions. To replace them, start a line with "Notes:" before your answer. Nobody else sees '
    "them.",
)
KEPT = Prompt("notes-kept", "Your notes so far:\n{notes}")

# Notes that begin in the middle of a line count too, or a message would carry them off.
_NOTES = re.compile(
    r"(?:^[^\w\n]{0,20}notes|(?-i:[*_]{0,3}\bNotes))[*_]{0,3}:[*_]{0,3}(.*?)"
    r"(?=^[^\w\n]{0,20}(?:(?:final )?answer|message)\b|^```|\Z)",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)


def with_invitation(messages: Sequence[Message], opening: int, text: str) -> tuple[Message, ...]:
    """`text` ends the opening prompt, so that a provider's cache can still serve all before it."""
    last = messages[opening - 1]
    longer = last.model_copy(update={"text": f"{last.text}\n\n{text.strip()}"})
    return (*messages[: opening - 1], longer, *messages[opening:])


def split_notes(text: str) -> tuple[str, str | None]:
    """The reply without its notes, and the last of them if it has any."""
    found = _NOTES.findall(text)
    return _NOTES.sub("", text), found[-1].strip()[:MAX_LENGTH] if found else None
