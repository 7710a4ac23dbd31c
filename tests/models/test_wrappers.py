"""Retries, limits, caps, prices and the cache, as the pool composes them."""

import asyncio
import gc
import itertools
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.model_requests import QUICK, ask, ask_many, request
from support.servers import FAULTS, ChatServer, completion, error, random_faults

from stridelab.errors import InputError, ProviderError, RunStoppedError
from stridelab.models import limits
from stridelab.models.cache import ReplyCache
from stridelab.models.limits import Caps, Limits, LocalLimiter, Spend
from stridelab.models.pool import ModelPool
from stridelab.models.prices import Price, cost_of
from stridelab.models.protocol import DEFAULT_MODEL, Reply
from stridelab.models.retry import Patience
from stridelab.models.scripted import ScriptedModel

NAME = "compatible:test"
DOLLAR_A_TOKEN = {NAME: Price(input=1e6, output=1e6)}


def echo(body):
    return body["messages"][-1]["content"]


def replies_in(results):
    assert all(isinstance(result, Reply | RunStoppedError) for result in results)
    return [result for result in results if isinstance(result, Reply)]


def test_a_thousand_requests_finish_when_three_in_ten_meet_a_fault():
    patience = QUICK.model_copy(update={"timeout": 2})
    with ChatServer(echo, faults=random_faults(0.3)) as server:
        replies = ask_many(ModelPool(patience=patience).get(NAME, server.url), 1000, 32)
    assert [reply.text for reply in replies] == [f"Move {number}?" for number in range(1000)]
    assert {sent.fault for sent in server.requests} == {None, *FAULTS}


@pytest.mark.parametrize("header", [{"retry-after-ms": "200"}, {"retry-after": "0.2"}])
def test_retry_after_is_kept_and_reported(header):
    waits = []
    with ChatServer(faults=[error(429, "Slow down", header)]) as server:
        ask(NAME, server.url, on_wait=waits.append)
    first, second = server.requests
    assert second.time - first.time >= 0.2
    assert [(wait.seconds, wait.cause) for wait in waits] == [
        (0.2, "compatible:test answered HTTP 429: Slow down")
    ]


def test_retries_end_and_leave_the_run_going():
    waits = []
    with ChatServer(faults=itertools.repeat("503")) as server, pytest.raises(ProviderError) as end:
        ask(NAME, server.url, on_wait=waits.append)
    assert not isinstance(end.value, RunStoppedError)
    assert server.count == QUICK.attempts
    assert waits[0].seconds < waits[-1].seconds <= QUICK.longest_wait


def test_a_hang_meets_the_deadline():
    with ChatServer(faults=["hang"]) as server, pytest.raises(ProviderError, match="timeout of"):
        ask(NAME, server.url, patience=Patience(timeout=0.3, attempts=1))


def test_an_address_where_nothing_listens_stops_the_run():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with pytest.raises(RunStoppedError, match="cannot be reached"):
            ask(NAME, f"http://127.0.0.1:{held.getsockname()[1]}/v1")


@pytest.mark.filterwarnings("error")
def test_loops_on_several_threads_share_one_limit_and_leave_no_socket_open():
    with ChatServer(echo, delay=0.02) as server, ThreadPoolExecutor(3) as threads:
        limiter = LocalLimiter({NAME: Limits(concurrency=2)})
        model = ModelPool(limiter=limiter).get(NAME, server.url)
        batches = list(threads.map(lambda _: ask_many(model, 5, 5), range(6)))
    assert [batch[4].text for batch in batches] == ["Move 4?"] * 6
    assert server.most_in_flight == 2
    model = None
    gc.collect()


def test_a_pool_can_be_used_after_it_is_closed(tmp_path):
    async def twice(pool, url):
        for seed in range(2):
            await pool.get(NAME, url).complete(request(seed=seed))
            await pool.aclose()

    with ChatServer() as server:
        asyncio.run(twice(ModelPool(cache=tmp_path / "cache"), server.url))
    assert server.count == 2


@pytest.mark.parametrize("limit", [Limits(requests_per_minute=3), Limits(tokens_per_minute=350)])
def test_rates_hold_over_every_minute(monkeypatch, limit):
    monkeypatch.setattr(limits, "MINUTE", 0.2)
    waits = []
    limiter = LocalLimiter({"slow": limit}, on_wait=waits.append)

    async def start_time(model):
        asked = asyncio.get_running_loop().time()
        ticket = await limiter.acquire(model, Spend(tokens=100, requests=1))
        await limiter.release(ticket, None)
        return asked, asyncio.get_running_loop().time()

    async def all_of_them():
        return await asyncio.gather(*map(start_time, ["slow"] * 7 + ["other"]))

    times = asyncio.run(all_of_them())
    starts = sorted(started - times[0][0] for _, started in times[:7])
    assert all(start >= number // 3 * 0.2 for number, start in enumerate(starts))
    assert {wait.model for wait in waits} == {"slow"}


def test_unused_tokens_go_back_to_the_minute():
    waits = []
    limiter = LocalLimiter({NAME: Limits(tokens_per_minute=1500)}, on_wait=waits.append)
    with ChatServer() as server:
        model = ModelPool(limiter=limiter, on_wait=waits.append).get(NAME, server.url)
        assert len(replies_in(ask_many(model, 10, 1))) == 10
    assert not waits


def test_a_request_above_the_token_rate_still_goes():
    with ChatServer("A") as server:
        limiter = LocalLimiter({NAME: Limits(tokens_per_minute=5)})
        assert ask(NAME, server.url, limiter=limiter).text == "A"


@pytest.mark.parametrize(
    ("caps", "spent", "fewest", "most"),
    [
        (Caps(requests=17), Spend(), 17, 17),
        (Caps(requests=17), Spend(requests=12), 5, 5),
        (Caps(tokens=2000), Spend(), 18, 20),
        (Caps(cost=2000), Spend(cost=1000), 8, 10),
        (Caps(cost=0), Spend(), 0, 0),
    ],
)
def test_caps_hold_under_concurrency(caps, spent, fewest, most):
    with ChatServer(completion("A", usage=(20, 80)), delay=0.01) as server:
        limiter = LocalLimiter(caps=caps, spent=spent)
        model = ModelPool(limiter=limiter, caps=caps, prices=DOLLAR_A_TOKEN).get(NAME, server.url)
        results = ask_many(model, 64, 64, max_tokens=80)
    assert fewest <= len(replies_in(results)) == server.count <= most
    assert "Raise the cap" in str(results[-1])


def test_a_cap_holds_when_the_server_reports_no_usage():
    with ChatServer(completion("A", usage=None)) as server:
        model = ModelPool(caps=Caps(cost=3000), prices=DOLLAR_A_TOKEN).get(NAME, server.url)
        replies = replies_in(ask_many(model, 9, 9, max_tokens=800))
    assert [reply.cost for reply in replies] == [None] * 3


def test_only_faults_that_may_be_billed_count_against_tokens():
    for fault, charged in (("429", False), ("cut", True)):
        limiter = LocalLimiter()
        with ChatServer(completion("A"), faults=[fault]) as server:
            ask(NAME, server.url, limiter=limiter)
        assert limiter.spent.requests == 2
        assert (limiter.spent.tokens > 15) == charged


def test_a_cancelled_request_frees_its_place():
    async def cancel_then_ask(model, server):
        hanging = [asyncio.create_task(model.complete(request())) for _ in range(2)]
        while not server.count:
            await asyncio.sleep(0.01)
        for task in reversed(hanging):
            task.cancel()
        return await asyncio.wait_for(model.complete(request()), 20)

    with ChatServer("A", faults=["hang"]) as server:
        limiter = LocalLimiter({NAME: Limits(concurrency=1)})
        model = ModelPool(limiter=limiter).get(NAME, server.url)
        assert asyncio.run(cancel_then_ask(model, server)).text == "A"


def test_caps_cover_a_callers_own_model():
    own = ScriptedModel(["A", Reply(text="B"), "C"])
    model = ModelPool(own={"mine": own}, caps=Caps(requests=2)).get("mine")
    assert [reply.text for reply in replies_in(ask_many(model, 3, 1))] == ["A", "B"]
    assert len(own.requests) == 2


def test_prices():
    assert cost_of("openai:gpt-4o", 1000, 100) == pytest.approx(0.0035)
    assert cost_of("openai:gpt-4o", 2, 3, prices={"openai:gpt-4o": Price(input=1e6, output=0)}) == 2
    assert cost_of(DEFAULT_MODEL, 1000, 100) == cost_of("ollama:qwen3", 1000, 100) == 0
    for name in ("openai:unheard-of", "compatible:gpt-4o", "ollama:qwen3-cloud", "mine"):
        assert cost_of(name, 1000, 100) is None


def test_a_cap_on_cost_refuses_an_unpriced_model():
    with pytest.raises(InputError, match="price is unknown"):
        ModelPool(caps=Caps(cost=1)).get(NAME, "http://localhost/v1")


def test_the_cache_is_keyed_on_all_that_affects_a_reply(monkeypatch, tmp_path):
    monkeypatch.setenv("STRIDELAB_HOME", str(tmp_path))
    changes = [{"seed": 1}, {"temperature": 0}, {"max_tokens": 9}, {"answer_tokens": 9}]
    changes += [{"grammar": "g"}, {"reasoning_effort": "low"}, {"text": "Other"}]
    with ChatServer(lambda body: str(server.count)) as server:
        calls = [(NAME, server.url, request(**change)) for change in [{}, *changes]]
        calls += [("compatible:other", server.url), (NAME, f"{server.origin}/other")]
        first = [ask(*call, cache=True) for call in calls]
        again = [ask(*call, cache=True, caps=Caps(requests=0)) for call in calls]
        assert server.count == len(calls)
        assert again == [reply.model_copy(update={"cached": True}) for reply in first]
        assert not ask(*calls[0]).cached


def test_an_overflow_is_not_cached(tmp_path):
    with ChatServer(faults=[error(400, "Long", code="context_length_exceeded")]) as server:
        finishes = [ask(NAME, server.url, cache=tmp_path / "cache").finish for _ in range(2)]
    assert finishes == ["overflow", "stop"]


def test_a_broken_cache_loses_no_reply(tmp_path):
    (tmp_path / "cache").write_text("not a database, and not to be overwritten")
    with ChatServer("A") as server, pytest.warns(UserWarning, match="cannot be used"):
        assert ask(NAME, server.url, cache=tmp_path / "cache").text == "A"


def test_processes_share_a_cache(tmp_path):
    writer = """
import pathlib, sys
from stridelab.models.cache import Reply, ReplyCache
cache = ReplyCache(pathlib.Path("cache"))
print(flush=True), input()
for number in range(200):
    cache.put(f"{sys.argv[1]}{number}", Reply(text=str(number)))
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", writer, who], **pipes) for who in "ab"]
    for process in processes:
        process.stdout.readline()
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda process: process.communicate(b"\n"), processes))
    cache = ReplyCache(tmp_path / "cache")
    assert all(cache.get(f"{who}{n}").text == str(n) for who in "ab" for n in range(200))
    cache.close()


def test_naming_a_model_imports_no_provider():
    check = f"""
import sys
from stridelab.models.pool import ModelPool
ModelPool().get("ollama:qwen3"), ModelPool().get("{DEFAULT_MODEL}")
assert not {{"pydantic_ai", "openai", "xllamacpp", "huggingface_hub"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", check], check=True)
