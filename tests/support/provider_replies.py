"""Replies and errors in each provider's documented shape."""

from support.model_requests import ask
from support.servers import ChatServer, Response, completion

KEY = "sk-test-0123456789abcdef"
OPENAI, COMPATIBLE, OLLAMA = "openai:gpt-4o", "compatible:test", "ollama:qwen3"
CLAUDE, GEMINI = "anthropic:claude-sonnet-4-5", "google:gemini-3-flash-preview"
ROUTED = "openrouter:openai/gpt-5"


def claude(*blocks, stop="end_turn", **usage):
    return {
        "id": "m1",
        "type": "message",
        "role": "assistant",
        "model": "served",
        "content": list(blocks),
        "stop_reason": stop,
        "usage": {"input_tokens": 10, "output_tokens": 5} | usage,
    }


def gemini(*parts, stop="STOP", **usage):
    return {
        "candidates": [{"content": {"role": "model", "parts": list(parts)}, "finishReason": stop}],
        "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 5} | usage,
        "modelVersion": "served",
    }


def routed(text, **fields):
    body = completion(text, model="served", **fields) | {"provider": "OpenAI"}
    body["usage"]["cost"] = 0.125
    return body


def plain(name, text="Answer: 3"):
    special = {CLAUDE: claude({"type": "text", "text": text}), GEMINI: gemini({"text": text})}
    return (special | {ROUTED: routed(text)}).get(name) or completion(text, model="served")


def exchange(name, response, asked=None):
    with ChatServer(response) as server:
        reply = ask(name, server.origin if name == GEMINI else server.url, asked)
    return reply, server.requests[-1]


def claude_error(status, kind, message):
    return Response(status, {"type": "error", "error": {"type": kind, "message": message}})


def gemini_error(code, state, message, *details):
    body = {"code": code, "status": state, "message": message, "details": list(details)}
    return Response(code, {"error": body})


def gemini_quota(quota):
    kind = "type.googleapis.com/google.rpc.QuotaFailure"
    failure = {"@type": kind, "violations": [{"quotaId": quota}]}
    return gemini_error(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota", failure)


def openai_response(text="Answer: 3"):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    message = {"type": "message", "id": "m1", "role": "assistant", "status": "completed"}
    return {
        "id": "r1",
        "object": "response",
        "created_at": 1,
        "model": "served",
        "status": "completed",
        "output": [message | {"content": content}],
        "usage": {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15},
    }


def bedrock(text="Answer: 3", stop="end_turn"):
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": text}]}},
        "stopReason": stop,
        "usage": {"inputTokens": 10, "outputTokens": 5, "totalTokens": 15},
        "metrics": {"latencyMs": 1},
    }
