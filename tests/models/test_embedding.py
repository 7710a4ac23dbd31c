"""What a program that embeds an agent sees of its model."""

import asyncio
import logging
import threading

from support.provider_replies import COMPATIBLE, OPENAI
from support.servers import ChatServer, Response, completion

import stridelab as sl
from stridelab.models.remote import api


def test_a_decision_carries_its_usage_and_is_logged(keys, caplog):
    caplog.set_level(logging.INFO, "stridelab")
    first = [Response(200, completion("Hmm.", usage=(1000, 100))), "503"]
    view = sl.game("dictator").view()
    with ChatServer(completion("Answer: 3", usage=(1000, 100)), faults=first) as server:
        usage = sl.agent("direct", model=OPENAI, base_url=server.url).decide(view).usage
        unpriced = sl.agent("direct", model=COMPATIBLE, base_url=server.url)
        assert unpriced.decide(view) == unpriced.decide(view)
        assert unpriced.decide(view).usage.cost is None
    assert (usage.requests, usage.prompt_tokens, usage.completion_tokens) == (2, 2000, 200)
    assert (usage.cost, usage.seconds > 0) == (0.007, True)
    assert "HTTP 503" in caplog.messages[0]
    assert "direct@openai:gpt-4o decided" in caplog.messages[1]


def test_a_providers_client_is_built_outside_the_event_loop(keys, monkeypatch):
    threads, build = [], api.build

    def watched_build(setup):
        threads.append(threading.current_thread())
        return build(setup)

    monkeypatch.setattr(api, "build", watched_build)
    with ChatServer("Answer: 3") as server:
        agent = sl.agent("direct", model=OPENAI, base_url=server.url)
        asyncio.run(agent.adecide(sl.game("dictator").view()))
    assert [thread is threading.main_thread() for thread in threads] == [False]
