"""Who fills a role."""

import re
from typing import Any, Literal

from pydantic import Field, JsonValue, field_validator

from stridelab.core.values import Frozen, omitted_if_default

_OWN_SETTING_OF = {
    "model": "model",
    "temperature": "temperature",
    "top_p": "top_p",
    "max_tokens": "max_tokens",
    "max_completion_tokens": "max_tokens",
    "max_output_tokens": "max_tokens",
}
_FIXED_FIELDS = ("messages", "input", "contents", "stream", "n")
_SECRET_FIELD = re.compile(r"(api.?key|authorization|password|secret)s?$", re.IGNORECASE)


class Seat(Frozen):
    """An agent design with its options and, if it uses one, a model with its settings."""

    agent: str
    options: dict[str, Any] = Field(default_factory=dict)
    model: str | None = None
    base_url: str | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1)
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high"] | None = None
    retries: int = Field(2, ge=0, le=20)
    """How many times a bad reply is sent back."""
    prompts: dict[str, str] = Field(default_factory=dict)
    """The user's own wording, by prompt name."""
    top_p: float | None = omitted_if_default(None, gt=0, le=1)
    extra_body: dict[str, JsonValue] = omitted_if_default({})
    """Further fields for the body of each request to the seat's model."""

    @field_validator("extra_body")
    @classmethod
    def _check_extra_body(cls, fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
        for name in fields:
            if name in _OWN_SETTING_OF:
                raise ValueError(f"leave out {name}, and use the setting {_OWN_SETTING_OF[name]}")
            if name in _FIXED_FIELDS:
                raise ValueError(f"{name} cannot be changed")
            if _SECRET_FIELD.search(name):
                raise ValueError(
                    f"{name} would be stored with the run; put keys in the provider's variable, "
                    "or in its extra headers, such as COMPATIBLE_EXTRA_HEADERS"
                )
        return fields

    @property
    def label(self) -> str:
        return f"{self.agent}@{self.model}" if self.model else self.agent

    def base_url_of(self, model: str) -> str | None:
        """A further model shares the seat's address only if it has none of its own."""
        return self.base_url if model == self.model or model.startswith("compatible:") else None
