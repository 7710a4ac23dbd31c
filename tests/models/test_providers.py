"""Each provider's wire format, against a loopback server."""

import asyncio
import json
import traceback

import pytest
from pydantic import BaseModel, Field
from support.model_requests import QUICK, ask, request
from support.provider_replies import (
    CLAUDE,
    COMPATIBLE,
    GEMINI,
    KEY,
    OLLAMA,
    OPENAI,
    ROUTED,
    claude,
    claude_error,
    exchange,
    gemini,
    gemini_error,
    gemini_quota,
    plain,
    routed,
)
from support.servers import ChatServer, Response, completion, error

from stridelab.errors import InputError, ProviderError, RunStoppedError
from stridelab.models.pool import ModelPool
from stridelab.models.protocol import Message, Reply, Tool, assistant, system, user
from stridelab.models.remote.messages import portable

pytestmark = [
    pytest.mark.filterwarnings("ignore:Model .* is deprecated"),
    pytest.mark.usefixtures("keys"),
]

EVERY = [OPENAI, CLAUDE, GEMINI, ROUTED, OLLAMA, COMPATIBLE]


class Lot(BaseModel):
    name: str


class Bid(BaseModel):
    minimum: float = Field(ge=0, le=10, description="Dollars.")
    span: tuple[int, int]
    lot: Lot


BID = Tool(name="bid", description="Place a bid.", parameters=Bid.model_json_schema())
CALL = {"id": "c1", "type": "function", "function": {"name": "bid", "arguments": '{"minimum": 3}'}}


@pytest.mark.parametrize(
    ("name", "path", "header", "limit"),
    [
        (OPENAI, "/v1/chat/completions", "authorization", "max_completion_tokens"),
        (CLAUDE, "/v1/messages", "authorization", "max_tokens"),
        (GEMINI, "/v1beta/models/gemini-3-flash-preview:generateContent", "x-goog-api-key", None),
        ("openrouter:openai/gpt-4o", "/v1/chat/completions", "authorization", "max_tokens"),
        (OLLAMA, "/v1/chat/completions", None, "max_tokens"),
        (COMPATIBLE, "/v1/chat/completions", None, "max_tokens"),
    ],
)
def test_a_request_and_its_reply(name, path, header, limit):
    asked = request(temperature=0.5, max_tokens=77, grammar='root ::= "a"', seed=9)
    reply, sent = exchange(name, plain(ROUTED if "router" in name else name), asked)
    assert (reply.text, reply.finish, reply.served_model) == ("Answer: 3", "stop", "served")
    assert (reply.prompt_tokens, reply.completion_tokens) == (10, 5)
    assert sent.path.partition("?")[0] == path
    assert [key for key, value in sent.headers.items() if KEY in value] == [header][: bool(header)]
    settings = sent.body.get("generationConfig", sent.body)
    assert (settings["temperature"], settings[limit or "maxOutputTokens"]) == (0.5, 77)
    assert "Rules." in str(sent.body)
    assert "Your move?" in str(sent.body)
    assert ("grammar" in sent.body) == (name == COMPATIBLE)
    assert sent.body.get("seed") == (9 if name in (OLLAMA, COMPATIBLE) else None)


@pytest.mark.parametrize(
    ("name", "effort", "expected"),
    [
        ("openai:gpt-5", "low", '"reasoning_effort": "low"'),
        (CLAUDE, "low", '"budget_tokens": 2048'),
        (GEMINI, "low", '"thinkingLevel": "LOW"'),
        (ROUTED, "low", '"effort": "low"'),
        (OLLAMA, "none", '"reasoning_effort": "none"'),
        (COMPATIBLE, "high", '"reasoning_effort": "high"'),
    ],
)
def test_reasoning_effort(name, effort, expected):
    _, sent = exchange(name, plain(name), request(reasoning_effort=effort))
    assert expected in json.dumps(sent.body).replace("thinking_level", "thinkingLevel")


def test_claude_answers_at_the_highest_effort():
    reply, sent = exchange(CLAUDE, plain(CLAUDE), request(reasoning_effort="high"))
    assert reply.text == "Answer: 3"
    assert sent.body["max_tokens"] >= sent.body["thinking"]["budget_tokens"] + 1000


@pytest.mark.parametrize(("name", "limit"), [(OPENAI, 50), ("openai:gpt-5", 50 + 12_288)])
def test_a_model_that_reasons_gets_room_for_it(name, limit):
    _, sent = exchange(name, plain(name), request(answer_tokens=50))
    assert sent.body["max_completion_tokens"] == limit


SIGNED = {
    COMPATIBLE: completion(None, tool_calls=[CALL | {"extra_content": {"sig": "c2lnbmVk"}}]),
    ROUTED: routed(
        None,
        tool_calls=[CALL],
        reasoning_details=[
            {"type": "reasoning.encrypted", "data": "c2lnbmVk", "format": "unknown"}
        ],
    ),
    CLAUDE: claude(
        {"type": "thinking", "thinking": "Hmm.", "signature": "c2lnbmVk"},
        {"type": "tool_use", "id": "c1", "name": "bid", "input": {"minimum": 3}},
        stop="tool_use",
    ),
    GEMINI: gemini(
        {"functionCall": {"name": "bid", "args": {"minimum": 3}}, "thoughtSignature": "c2lnbmVk"}
    ),
    "openai:gpt-5.4": {
        "id": "r1",
        "object": "response",
        "created_at": 1,
        "model": "served",
        "status": "completed",
        "output": [
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2lnbmVk"},
            {"type": "function_call", "id": "fc_1", "call_id": "c1", **CALL["function"]},
        ],
    },
}


@pytest.mark.parametrize("name", SIGNED)
def test_a_tool_call_goes_back_with_its_signature_after_being_stored(name):
    first = request(tools=(BID,), reasoning_effort="low")
    reply, sent = exchange(name, SIGNED[name], first)
    (call,) = reply.tool_calls
    assert (call.name, json.loads(call.arguments)) == ("bid", {"minimum": 3})
    for unportable in ("prefixItems", "$ref", '"maximum"', '"strict": true'):
        assert unportable not in json.dumps(sent.body["tools"])

    stored = Reply.model_validate_json(reply.model_dump_json())
    result = Message(role="tool", text="You lead.", tool_call_id=call.id)
    messages = (*first.messages, stored.as_message(), result)
    _, sent = exchange(name, SIGNED[name], first.model_copy(update={"messages": messages}))
    assert "c2lnbmVk" in json.dumps(sent.body)
    assert "You lead." in json.dumps(sent.body)


def test_a_portable_schema_keeps_fields_and_tells_bounds_in_words():
    fields = portable(Bid.model_json_schema())["properties"]
    assert fields["minimum"]["description"] == "Dollars. (minimum 0, maximum 10)"
    assert fields["span"]["items"] == {"type": "integer"}
    assert fields["lot"]["properties"] == {"name": {"type": "string"}}


def test_a_recursive_schema_ends():
    class Tree(BaseModel):
        left: "Tree | None"

    left = portable(Tree.model_json_schema())["properties"]["left"]
    assert left == {"anyOf": [{"type": "object"}, {"type": "null"}]}


def test_malformed_arguments_reach_the_agent_as_written():
    call = CALL | {"function": {"name": "bid", "arguments": "{oops"}}
    reply, _ = exchange(OPENAI, completion(None, tool_calls=[call]), request(tools=(BID,)))
    assert reply.tool_calls[0].arguments == "{oops"


@pytest.mark.parametrize(
    ("name", "response", "expected"),
    [
        (COMPATIBLE, completion("<think>1?</think>A"), {"text": "A", "reasoning": "1?"}),
        (COMPATIBLE, completion("<think>Answer: 1"), {"text": "", "reasoning": "Answer: 1"}),
        (ROUTED, routed("<think>Answer: 1"), {"text": "", "reasoning": "Answer: 1"}),
        (COMPATIBLE, completion("Answer: 1</think>A"), {"text": "A", "reasoning": "Answer: 1"}),
        (COMPATIBLE, completion("A", reasoning_content="1?"), {"text": "A", "reasoning": "1?"}),
        (OLLAMA, completion(None, finish="length", reasoning="1?"), {"finish": "truncated"}),
        (COMPATIBLE, completion("A", finish="eos"), {"finish": "stop", "detail": "eos"}),
        (COMPATIBLE, completion(""), {"text": "", "finish": "stop"}),
        (COMPATIBLE, completion("half \ud83d"), {"text": "half ?"}),
        (COMPATIBLE, completion("A"), {"cost": None}),
        (OLLAMA, completion("A"), {"cost": 0}),
        (ROUTED, routed("A"), {"cost": 0.125}),
        (OPENAI, completion("A", usage=(1000, 100)), {"cost": 0.0035}),
        (
            OPENAI,
            completion("A", usage=None),
            {"prompt_tokens": None, "completion_tokens": None, "cost": None},
        ),
        (OPENAI, completion(None, refusal="No."), {"finish": "refused", "text": "No."}),
        (OPENAI, completion("", finish="content_filter"), {"finish": "refused"}),
        (OPENAI, error(400, "Too long", code="context_length_exceeded"), {"finish": "overflow"}),
        (ROUTED, error(403, "No", metadata={"flagged_input": "x"}), {"finish": "refused"}),
        (CLAUDE, claude(stop="refusal"), {"finish": "refused"}),
        (CLAUDE, claude({"type": "text", "text": "A"}, stop="max_tokens"), {"finish": "truncated"}),
        (CLAUDE, claude(cache_read_input_tokens=90), {"prompt_tokens": 100}),
        (
            CLAUDE,
            claude_error(400, "invalid_request_error", "prompt is too long: 9 tokens > 8 maximum"),
            {"finish": "overflow"},
        ),
        (
            GEMINI,
            gemini({"text": "1?", "thought": True}, {"text": "A"}, thoughtsTokenCount=20),
            {"text": "A", "reasoning": "1?", "completion_tokens": 25},
        ),
        (GEMINI, gemini(stop="MAX_TOKENS"), {"finish": "truncated"}),
        (GEMINI, gemini(stop="SAFETY"), {"finish": "refused"}),
        (GEMINI, {"promptFeedback": {"blockReason": "SAFETY"}}, {"finish": "refused"}),
        (
            GEMINI,
            gemini_error(
                400,
                "INVALID_ARGUMENT",
                "The input token count (9) exceeds the maximum number of tokens allowed (8).",
            ),
            {"finish": "overflow"},
        ),
    ],
)
def test_what_a_response_means(name, response, expected):
    reply, _ = exchange(name, response)
    assert reply.model_dump(include=set(expected)) == expected


@pytest.mark.parametrize(
    ("name", "response", "words"),
    [
        (OPENAI, error(401, f"Incorrect API key provided: {KEY}."), "OPENAI_API_KEY"),
        (OPENAI, error(401, "Incorrect API key provided: sk-test-*******cdef."), "[key]"),
        (OPENAI, error(429, "Check your plan", code="insufficient_quota"), "quota"),
        (OPENAI, error(429, "Rate limit reached on requests per day (RPD)"), "quota"),
        (OPENAI, error(429, "Slow down", {"retry-after": "7200"}), "7,200 s"),
        (OPENAI, error(404, "No such model\x1b[2J", code="model_not_found"), "not found"),
        (ROUTED, error(402, "Insufficient credits"), "quota"),
        (ROUTED, Response(200, {"error": {"code": 402, "message": "No credits"}}), "quota"),
        (CLAUDE, claude_error(401, "authentication_error", "invalid x-api-key"), "ANTHROPIC_API"),
        (
            CLAUDE,
            claude_error(400, "invalid_request_error", "Your credit balance is too low to access"),
            "quota",
        ),
        (
            GEMINI,
            gemini_error(
                400,
                "INVALID_ARGUMENT",
                "API key not valid. Please pass a valid API key.",
                {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"},
            ),
            "GOOGLE_API_KEY",
        ),
        (GEMINI, gemini_quota("GenerateRequestsPerDayPerProjectPerModel"), "quota"),
        (OLLAMA, error(500, "no user query found in messages"), "OLLAMA_CONTEXT_LENGTH"),
    ],
)
def test_what_stops_a_run_at_once(name, response, words):
    with ChatServer(response) as server, pytest.raises(RunStoppedError) as stop:
        ask(name, server.url)
    assert server.count == 1
    assert words in str(stop.value)
    shown = "".join(traceback.format_exception(stop.value))
    assert "cdef" not in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize("name", EVERY)
def test_every_provider_outlasts_each_fault_with_one_retry(name):
    faults = ["429", "500", "502", "503", "garbled", "html", "hollow", "drop", "cut"]
    waits = []
    with ChatServer(plain(name), faults=faults) as server:
        assert ask(name, server.url, on_wait=waits.append).text == "Answer: 3"
    assert (server.count, len(waits)) == (len(faults) + 1, len(faults))


def test_a_quota_for_the_minute_is_waited_out():
    fault = gemini_quota("GenerateRequestsPerMinutePerProjectPerModel")
    with ChatServer(plain(GEMINI), faults=[fault]) as server:
        assert ask(GEMINI, server.origin).text == "Answer: 3"


def test_an_invalid_request_is_not_sent_again():
    with ChatServer(error(400, "Bad field")) as server, pytest.raises(ProviderError, match="field"):
        ask(OPENAI, server.url)
    assert server.count == 1


def test_an_empty_turn_is_not_sent_back_empty():
    messages = (system("Rules."), user("Move?"), assistant(" "), user("It was empty."))
    _, sent = exchange(CLAUDE, plain(CLAUDE), request(messages=messages))
    assert [turn["role"] for turn in sent.body["messages"]] == ["user", "assistant", "user"]
    assert sent.body["messages"][1]["content"][0]["text"].strip()


def test_a_strict_server_is_offered_a_grammar_only_once():
    with ChatServer(lambda body: error(422, "Extra") if "grammar" in body else "A") as server:
        model = ModelPool(patience=QUICK).get(COMPATIBLE, server.url)
        for _ in range(2):
            assert asyncio.run(model.complete(request(grammar='root ::= "A"'))).text == "A"
    assert ["grammar" in sent.body for sent in server.requests] == [True, False, False]


@pytest.mark.parametrize(("name", "counted"), [(OLLAMA, 4096), (OLLAMA, 30), (COMPATIBLE, 4096)])
def test_a_prompt_cut_in_silence_stops_the_run(name, counted):
    long = request("The buyer offered 0.35 and the seller said no. " * 600)
    with pytest.raises(RunStoppedError, match=f"only {counted:,} tokens.*OLLAMA_CONTEXT_LENGTH"):
        exchange(name, completion("A", usage=(counted, 1)), long)
    assert exchange(name, completion("A", usage=(7800, 1)), long)[0].text == "A"


@pytest.mark.parametrize("name", [COMPATIBLE, OLLAMA])
@pytest.mark.parametrize("own_key", [None, "own-key"])
def test_nothing_meant_for_openai_reaches_another_server(monkeypatch, name, own_key):
    for variable in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(variable, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Key: {KEY}")
    monkeypatch.setenv(f"{name.partition(':')[0].upper()}_API_KEY", own_key or "")
    _, sent = exchange(name, "A")
    assert KEY not in repr(sent)
    assert sent.headers.get("authorization") == (own_key and f"Bearer {own_key}")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_and_address_come_from_a_dotenv_above(monkeypatch, tmp_path, encoding):
    monkeypatch.delenv("OPENAI_API_KEY")
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path / "below")
    with ChatServer() as server:
        text = f'OPENAI_API_KEY = "saved"\r\n\r\n# note\r\nexport OPENAI_BASE_URL={server.url}/\r\n'
        (tmp_path / ".env").write_bytes(text.encode(encoding))
        ask(OPENAI, None)
    assert server.requests[0].headers["authorization"] == "Bearer saved"


@pytest.mark.parametrize(
    ("name", "url", "words"),
    [
        ("gpt-4o", None, "write PROVIDER:NAME"),
        ("openai:", None, "write PROVIDER:NAME"),
        ("opnai:gpt-4o", None, "did you mean 'openai'"),
        ("openrouter:gpt-4o", None, "MAKER/NAME"),
        ("anthropic:claude", None, "set ANTHROPIC_API_KEY"),
        ("google:gemini", None, "API_KEY holds a space"),
        (COMPATIBLE, None, "needs a base URL"),
        (COMPATIBLE, "localhost:8080", "should have the form"),
        (COMPATIBLE, "http://localhost:port", "should have the form"),
        (COMPATIBLE, "http://me:secret@localhost/v1", "holds credentials"),
        (COMPATIBLE, "http://localhost/v1?key=secret", "holds credentials"),
        ("local:missing.gguf", None, "not a GGUF file"),
        ("local:models/missing.gguf", None, "not a GGUF file"),
        ("local:.env", None, "not a GGUF file"),
        ("local:owner/name", "http://localhost/v1", "compatible:NAME"),
    ],
)
def test_a_bad_model_is_refused_before_any_request(monkeypatch, name, url, words):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("GOOGLE_API_KEY", "a secret")
    with pytest.raises(InputError, match=words) as refusal:
        ModelPool().get(name, url)
    assert "secret" not in str(refusal.value)
