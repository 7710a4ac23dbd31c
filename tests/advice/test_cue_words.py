"""Code alone reads the model-written situations that its cue words were tuned on."""

import runpy
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import stridelab as sl

FOLDER = Path(__file__).with_name("situations")
BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "advice.py"))
SITUATIONS = [
    situation
    for file in sorted(FOLDER.glob("*.yaml"))
    for group in yaml.safe_load(file.read_text("utf-8")).values()
    for situation in group
]
WORDS = sorted({word for situation in SITUATIONS for word in situation["text"].split()})


def reading_of(task):
    if task.route == "calculation":
        return {"result": task.value}
    read = {parameter.name: parameter.value for parameter in task.reading}
    read.pop("pricing", None)  # The game's name says it.
    if "board" in read:
        cells = task.instance["board"]
        read["board"] = "/".join(cells[start : start + 3] for start in range(0, len(cells), 3))
    return {"game": task.game, **read}


def test_most_are_read_and_none_is_misread(monkeypatch):
    # Only the reading is under test, and solving each again for other inputs is slow.
    monkeypatch.setattr("stridelab.advice.sensitivity.MOST_INPUTS_VARIED", 0)
    monkeypatch.setattr("stridelab.advice.routes.negotiation.adaptive_advice", lambda *_: "")
    answered = 0
    for situation in SITUATIONS:
        files = [FOLDER / file for file in situation.get("files", ())]
        answer = sl.ask(situation["text"], files=files, model="none")
        read = {parameter.name for task in answer.tasks for parameter in task.reading}
        assert not read & set(situation.get("missing", ())), situation["text"]
        if answer.status == "answered":
            answered += 1
            assert reading_of(answer.tasks[0]) == pytest.approx(situation["read"]), situation
    assert answered >= 90


@settings(max_examples=15)
@given(st.sampled_from(SITUATIONS), st.dictionaries(st.integers(0, 40), st.sampled_from(WORDS)))
def test_garbled_requests_and_random_replies_get_an_answer_of_some_kind(situation, swaps):
    text = " ".join(swaps.get(index, word) for index, word in enumerate(situation["text"].split()))
    assert sl.ask(text, model=BENCHMARK["random_picks"](), cues=True).advice


def test_the_benchmark_counts_any_other_advice_as_wrong():
    answer, outcome_of = sl.ask("What is 2 + 3?", model="none"), BENCHMARK["outcome_of"]
    expected = [(5.4, "right"), (6, "wrong"), ("accept", "wrong"), (None, "wrong")]
    for value, outcome in expected:
        assert outcome_of({"answer": value, "tolerance": 0.5}, answer) == outcome
