"""A strong model's own replies, played back through the real tools and checks.

The situations are model-written, and their answers were worked out by a separate script.
"""

import json
from pathlib import Path

import pytest

import stridelab as sl
from stridelab.models.scripted import ScriptedModel

LINES = Path(__file__).with_name("exchanges.jsonl").read_text("utf-8").splitlines()


@pytest.mark.parametrize(
    "exchange", [json.loads(line) for line in LINES], ids=lambda each: each["kind"]
)
def test_a_recorded_exchange_ends_in_the_right_answer(exchange):
    model, answer = ScriptedModel(exchange["replies"]), None
    for text in exchange["turns"]:
        answer = sl.ask(text, after=answer, model=model)
    assert len(model.requests) == len(exchange["replies"])
    assert answer.status == ("incomplete" if exchange["answer"] is None else "answered")
    assert answer.tasks[-1].value == pytest.approx(exchange["answer"], abs=exchange["tolerance"])
