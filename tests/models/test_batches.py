"""The batch APIs, against a loopback server that follows their documented exchanges."""

import asyncio
import json
import re

import pytest
from support.provider_replies import CLAUDE, GEMINI, KEY, OPENAI, openai_response, plain
from support.servers import ChatServer, Response

import stridelab as sl
from stridelab.models.prices import cost_of
from stridelab.runs.store import Store

pytestmark = [
    pytest.mark.filterwarnings("ignore:Model .* is deprecated"),
    pytest.mark.usefixtures("keys"),
]
TRIALS = 12


class BatchServer(ChatServer):
    """Batches end once `ready`. The next `unanswered` requests expire, and `failing` ones fail."""

    def __init__(self, ready=True, unanswered=0, failing=0):
        super().__init__()
        self.ready, self.unanswered, self.failing = ready, unanswered, failing
        self.batches, self.polls, self._uploaded = [], 0, []

    async def respond(self, request):
        path, body = request.path.partition("?")[0], request.body
        if isinstance(body, bytes):
            self._uploaded = [k.decode() for k in re.findall(rb'"(?:custom_id|key)":"(\w+)"', body)]
        is_new = path.endswith(("/batches", ":batchGenerateContent"))
        if is_new:
            self.batches.append(
                [r["custom_id"] for r in body.get("requests", ())] or self._uploaded
            )
        found = re.search(r"b(\d+)", path)
        number = len(self.batches) - 1 if is_new or not found else int(found[1])
        self.polls += bool(found)
        dialect = self._openai
        if "anthropic-version" in request.headers:
            dialect = self._anthropic
        elif "v1beta" in path:
            dialect = self._google
        answer = dialect(path, number, ended=self.ready and not is_new)
        if isinstance(answer, list):
            answer = "\n".join(map(json.dumps, answer)).encode()
        return answer if isinstance(answer, Response) else Response(200, answer)

    def _anthropic(self, path, number, ended):
        keys = self.batches[number]
        if path.endswith("/results"):
            return [{"custom_id": key, "result": self._claude_result()} for key in reversed(keys)]
        counts = dict.fromkeys(("succeeded", "errored", "canceled", "expired"), 0)
        return {
            "id": f"b{number}",
            "type": "message_batch",
            "created_at": "2026-01-01T00:00:00Z",
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": counts | {"processing": len(keys)},
            "results_url": f"{self.url}/messages/batches/b{number}/results",
        }

    def _claude_result(self):
        if self.unanswered:
            self.unanswered -= 1
            return {"type": "expired"}
        if self.failing:
            self.failing -= 1
            fault = {"type": "error", "error": {"type": "api_error", "message": "Internal"}}
            return {"type": "errored", "error": fault}
        return {"type": "succeeded", "message": plain(CLAUDE)}

    def _openai(self, path, number, ended):
        if path.endswith("/content"):
            response = {"status_code": 200, "body": openai_response()}
            return [{"custom_id": key, "response": response} for key in self.batches[number]]
        if "/files" in path:
            return {"id": "file-in", "object": "file"}
        return {
            "id": f"b{number}",
            "object": "batch",
            "created_at": 1,
            "input_file_id": "file-in",
            "output_file_id": f"file-b{number}" if ended else None,
            "status": "completed" if ended else "in_progress",
        }

    def _google(self, path, number, ended):
        if path.endswith(":download"):
            return [{"key": key, "response": plain(GEMINI)} for key in self.batches[number]]
        if "/files" in path:
            headers = {"x-goog-upload-url": f"{self.origin}/upload/v1beta/files"}
            headers["x-goog-upload-status"] = "final"
            return Response(200, {"file": {"name": "files/in"}}, headers)
        state = "BATCH_STATE_SUCCEEDED" if ended else "BATCH_STATE_RUNNING"
        output = {"output": {"responsesFile": f"files/b{number}"}} if ended else {}
        return {"name": f"batches/b{number}", "metadata": {"state": state} | output}


def keys_for(name, server, **more):
    return {
        "agent": "direct",
        "model": name,
        "base_url": server.origin if name == GEMINI else server.url,
        "trials": TRIALS,
        "batch": True,
        "cache": False,
        "patience": {"first_wait": 0.03, "longest_wait": 0.03},
        "out": "run",
    } | more


@pytest.mark.parametrize("name", [OPENAI, CLAUDE, GEMINI])
def test_an_interrupted_run_collects_its_batch_at_half_the_price(name, tmp_path):
    async def interrupted(server):
        keys = keys_for(name, server, max_requests=TRIALS)
        playing = asyncio.create_task(sl.arun("dictator", **keys))
        while not server.polls and not playing.done():
            await asyncio.sleep(0.01)
        playing.cancel()
        with pytest.raises(asyncio.CancelledError):
            await playing

    with BatchServer(ready=False) as server:
        asyncio.run(interrupted(server))
        server.ready = True
        sl.resume("run")
    with Store(tmp_path / "run") as store:
        spent = store.spent()
    assert [len(batch) for batch in server.batches] == [TRIALS]
    assert spent.cost == pytest.approx(TRIALS * cost_of(name, 10, 5) / 2)
    assert KEY.encode() not in (tmp_path / "run" / "run.sqlite").read_bytes()


def test_only_failed_requests_are_submitted_again():
    with BatchServer(failing=2) as server:
        sl.run("dictator", **keys_for(CLAUDE, server))
    assert [len(batch) for batch in server.batches] == [TRIALS, 2]


def test_an_expired_batch_stops_the_run_and_keeps_what_was_answered():
    with BatchServer(unanswered=3) as server:
        with pytest.raises(sl.ProviderError, match=r"(?s)expired.*9 of 12 trials"):
            sl.run("dictator", **keys_for(CLAUDE, server))
        sl.resume("run")
    assert [len(batch) for batch in server.batches] == [TRIALS, 3]


def test_a_cap_limits_what_is_submitted():
    with BatchServer() as server, pytest.raises(sl.ProviderError, match="cap on requests"):
        sl.run("dictator", **keys_for(CLAUDE, server, max_requests=5))
    assert [len(batch) for batch in server.batches] == [5]


def test_a_provider_without_a_batch_api_is_refused():
    with pytest.raises(sl.InputError, match="not with openrouter:a/b"):
        sl.run("dictator", agent="direct", model="openrouter:a/b", batch=True)


def test_claude_keeps_its_temperature_in_a_batch():
    with BatchServer() as server:
        sl.run("dictator", **keys_for(CLAUDE, server, temperature=0.3, trials=1))
    submitted = server.requests[0]
    assert submitted.body["requests"][0]["params"]["temperature"] == 0.3
    assert submitted.headers["anthropic-version"] == "2023-06-01"
