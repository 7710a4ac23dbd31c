"""What the providers' finish reasons mean. An unknown one is taken as a normal stop."""

import re

from stridelab.models.protocol import Finish

_SERVER_FAULT = re.compile(
    r"abort|cancel|error|fail|interrupt|overload|time.?out|insufficient_system_resource"
    r"|malformed_(response|model_output)|missing_thought_signature|^other$",
    re.IGNORECASE,
)
_FINISHES: dict[Finish, re.Pattern[str]] = {
    "truncated": re.compile(r"length|max_(output_)?tokens", re.IGNORECASE),
    "refused": re.compile(r"content_filter|refusal|safety|sensitive|prohibited", re.IGNORECASE),
}


def is_server_fault(reason: str) -> bool:
    """Whether the server broke off the reply, whose text then says nothing about the model."""
    return bool(_SERVER_FAULT.search(reason))


def finish_of(reason: str) -> Finish:
    return next((finish for finish, form in _FINISHES.items() if form.search(reason)), "stop")
