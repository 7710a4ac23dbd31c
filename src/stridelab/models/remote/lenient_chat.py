"""Chat Completions models that accept a reply which lacks fields of no use to us."""

from typing import Any

from openai.types.chat import ChatCompletion
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.openrouter import OpenRouterModel


class LenientOpenAIModel(OpenAIChatModel):
    def validate_completion(self, response: ChatCompletion) -> Any:
        return super().validate_completion(_filled_in(response, self.model_name))


class LenientOpenRouterModel(OpenRouterModel):
    def validate_completion(self, response: ChatCompletion) -> Any:
        if response.choices:
            _set_missing(response, provider="")
        return super().validate_completion(_filled_in(response, self.model_name))


def _filled_in(response: ChatCompletion, model: str) -> ChatCompletion:
    """Gateways leave these fields out. The SDK has not checked the response, so any may be None."""
    if not response.choices:
        return response
    _set_missing(response, id="", model=model)
    response.object = "chat.completion"
    for index, choice in enumerate(response.choices):
        _set_missing(choice, index=index)
        if choice.message:
            choice.message.role = "assistant"
    if usage := response.usage:
        _set_missing(usage, prompt_tokens=0, completion_tokens=0)
        _set_missing(usage, total_tokens=usage.prompt_tokens + usage.completion_tokens)
    return response


def _set_missing(value: object, **defaults: object) -> None:
    for name, default in defaults.items():
        if getattr(value, name, None) is None:
            setattr(value, name, default)
