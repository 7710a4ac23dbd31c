"""Probabilities of answers from logprobs. Scripted models test the plumbing, and are no result."""

import math

import pytest

from stridelab.advice.weighing import weigh
from stridelab.agents.base.context import Context, Outside
from stridelab.core.chance import Chance
from stridelab.core.records import Seat
from stridelab.models.chat_completions import tokens_of
from stridelab.models.protocol import Reply, user
from stridelab.models.scripted import ScriptedModel
from stridelab.runs.blocking import wait_for
from stridelab.runs.settings import Settings

ANSWERS = {"1,400": 1400, "1,000": 1000, "400": 400, "not stated": None}


def reply(*steps):
    """Each step maps tokens to probabilities, and its first is the one written."""
    listed = [[{"token": t, "logprob": math.log(p)} for t, p in step.items()] for step in steps]
    content = [each[0] | {"top_logprobs": each} for each in listed]
    tokens = tokens_of([{"logprobs": {"content": content}}])
    return Reply(text="".join(token.text for token in tokens), tokens=tokens)


def weighed(*replies):
    pool = Settings().changed({"cache": False}).pool({"own:m": ScriptedModel(replies)})
    context = Context("reader", Seat(agent="ask", model="own:m"), Chance(0), Outside(pool))
    return wait_for(weigh(context, [user("How much?")], ANSWERS))


def test_probabilities_multiply_along_the_reply_and_leave_out_what_is_no_answer():
    first = {"1": 0.45, "The": 0.5, "400": 0.05}
    found = weighed(reply(first, {",": 1}, {"400": 0.75, "000": 0.25}))
    assert found == pytest.approx({1400: 0.9 * 0.75, 1000: 0.9 * 0.25, 400: 0.1})


def test_an_opening_that_two_answers_share_is_asked_about_again():
    second = reply({"1": 1}, {",": 1}, {"000": 0.9, "400": 0.1})
    found = weighed(reply({"400": 0.6, "1": 0.4}), second)
    assert found == pytest.approx({400: 0.6, 1000: 0.36, 1400: 0.04})


def test_a_model_with_no_logprobs_is_asked_twice():
    assert weighed("400", "Not stated.") == {400: 0.5, None: 0.5}
