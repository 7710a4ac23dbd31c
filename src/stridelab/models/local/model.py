"""Sends requests for a `local:` model to the built-in engine, and assembles its streamed reply."""

import asyncio
from pathlib import Path

from stridelab.errors import ProviderError
from stridelab.models.local.engine import Job, Json, Setup, engine
from stridelab.models.local.weights import Weights
from stridelab.models.protocol import Message, Reply, Request, ToolCall
from stridelab.models.thinking import split_reasoning, without_control_tokens
from stridelab.text.display import encodable


class LocalModel:
    """Decodes greedily unless the request sets a temperature. Nothing loads until it is asked."""

    def __init__(self, source: str) -> None:
        self._setup = Setup.from_environment(Weights.named(source))
        self.address = f"{self._setup.weights.version} context={self._setup.context}"
        if self._setup.gpu_layers:
            # A GPU rounds differently, so its replies are cached apart.
            self.address += f" gpu_layers={self._setup.gpu_layers}"

    async def token_limit(self, request: Request) -> int:
        return request.token_limit(reasons_by_default=False)

    async def complete(self, request: Request, token_limit: int) -> Reply:
        job = Job(self._setup, _body(request, token_limit))
        engine().submit(job)
        try:
            return _reply(await asyncio.wrap_future(job.chunks))
        finally:
            job.abandoned = True


def _body(request: Request, token_limit: int) -> Json:
    body: Json = {
        "messages": [_message(message) for message in request.messages],
        "max_tokens": token_limit,
        "temperature": request.temperature or 0.0,
        "seed": request.seed % 2**31,
        # Streaming, with reports while the prompt is read, gives the chance to stop early.
        "stream": True,
        "return_progress": True,
        "stream_options": {"include_usage": True},
    }
    if request.top_p is not None:
        body["top_p"] = request.top_p
    if request.tools:
        body["tools"] = [{"type": "function", "function": t.model_dump()} for t in request.tools]
    if request.usable_grammar:
        body["grammar"] = request.usable_grammar
    body["chat_template_kwargs"] = {"enable_thinking": request.asks_for_reasoning}
    if request.reasoning_effort:
        body["chat_template_kwargs"]["reasoning_effort"] = request.reasoning_effort
    return request.with_extra_body(body)


def _message(message: Message) -> Json:
    text = without_control_tokens(message.text)
    fields: Json = {"role": message.role, "content": encodable(text)}
    if message.tool_calls:
        fields["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments},
            }
            for call in message.tool_calls
        ]
    if message.tool_call_id:
        fields["tool_call_id"] = message.tool_call_id
    return fields


def _reply(chunks: list[Json]) -> Reply:
    last = chunks[-1] if chunks else {}
    if "usage" not in last:
        error = last.get("error", last)
        if error.get("type") != "exceed_context_size_error":
            raise ProviderError(f"llama.cpp failed: {error.get('message', 'it gave no reply')}")
        detail = (
            f"the prompt has {error['n_prompt_tokens']:,} tokens, but the context holds "
            f"{error['n_ctx']:,} (the model's own limit, or STRIDELAB_CONTEXT if lower)"
        )
        return Reply(text="", finish="overflow", detail=detail, cost=0.0)
    choices = [choice for chunk in chunks for choice in chunk["choices"]]
    deltas = [choice["delta"] for choice in choices]
    text, thought = split_reasoning(_gathered(deltas, "content"))
    reason = choices[-1]["finish_reason"]
    return Reply(
        text=text,
        reasoning=_gathered(deltas, "reasoning_content") + thought,
        tool_calls=_tool_calls(deltas),
        finish="truncated" if reason == "length" else "stop",
        detail=reason,
        prompt_tokens=last["usage"]["prompt_tokens"],
        completion_tokens=last["usage"]["completion_tokens"],
        cost=0.0,
        served_model=Path(last["model"]).stem,
    )


def _tool_calls(deltas: list[Json]) -> tuple[ToolCall, ...]:
    pieces: dict[int, list[Json]] = {}
    for delta in deltas:
        for call in delta.get("tool_calls", ()):
            pieces.setdefault(call["index"], []).append(call.get("function", {}))
    # llama.cpp's own identifiers are random, and would make the next prompt differ between runs.
    return tuple(
        ToolCall(
            id=f"call{index:05}",
            name=_gathered(parts, "name"),
            arguments=_gathered(parts, "arguments"),
        )
        for index, parts in pieces.items()
    )


def _gathered(deltas: list[Json], key: str) -> str:
    return "".join(delta.get(key) or "" for delta in deltas)
