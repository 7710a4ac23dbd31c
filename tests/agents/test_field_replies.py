"""Replies as real models and servers give them, through whole agents.

`tests/cases/replies.jsonl` is made up in the shape of public bug reports. `expect` is the right
move or outcome, `also` another that is acceptable, and `message` what the opponent may see.
"""

import json
from pathlib import Path

import pytest
from support.model_requests import ask
from support.playing import play
from support.servers import ChatServer

import stridelab as sl
from stridelab.models.scripted import ScriptedModel
from stridelab.models.thinking import split_reasoning

LINES = (Path(__file__).parents[1] / "cases" / "replies.jsonl").read_text("utf-8").splitlines()
FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"
MARKERS = [
    ("<think>", "</think>"),
    ("<seed:think>", "</seed:think>"),
    ("<mm:think>", "</mm:think>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<scratchpad>", "</scratchpad>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel>thought\n", "<channel|>"),
    ("<unused94>thought\n", "<unused95>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>\n<|begin_of_solution|>"),
    ("<|channel|>analysis<|message|>", FINAL),
    ("<|start|>assistant<|channel|>commentary to=functions.f <|constrain|>json<|message|>", FINAL),
    ("analysisWe see.", "assistantfinal"),
]
ONLY_IN_PAIRS = [
    ("Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]"),
    ("Here is my thought process:", "Here is my response:"),
    ("<|channel|>analysis<|message|>", "<|end|>"),
]
TALKS = sl.game("bargaining", rounds=1, buyer_value=2000, seller_cost=0, messages=True)


def drafted(draft, final):
    return f"<|channel|>analysis<|message|>\n{draft}\n{FINAL}{final}<|return|>"


def first_decision(game, agent, reply, **options):
    model = ScriptedModel(lambda request: reply)
    return play(game, agent, model=model, **options).decisions[0]


@pytest.mark.parametrize("row", [json.loads(line) for line in LINES], ids=range(1, len(LINES) + 1))
def test_a_reported_reply_gives_its_right_result(row, monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", "test-key")
    with ChatServer(row.get("body") or row["reply"]) as server:
        is_google = row.get("provider") == "google"
        name, url = ("google:m", server.origin) if is_google else ("compatible:m", server.url)
        if row["expect"] == "provider error":
            with pytest.raises(sl.ProviderError):
                ask(name, url)
            return
        reply = ask(name, url)
    decided = first_decision(sl.game(row["game"], **row["settings"]), "direct", reply)
    result = decided.action if decided.outcome == "ok" else decided.outcome
    assert result in (row["expect"], row.get("also"))
    assert decided.message == row.get("message")


@pytest.mark.parametrize(("opens", "closes"), MARKERS + ONLY_IN_PAIRS)
def test_neither_a_draft_answer_nor_a_draft_message_is_played(opens, closes):
    draft = f"{opens}\nMessage: I would pay 1800.\nAnswer: 2\n{closes}"
    decided = first_decision(TALKS, "direct", f"{draft}Answer: 900")
    assert (decided.action, decided.message) == (900, None)
    assert first_decision(TALKS, "direct", f"{draft}I have not decided.").outcome == "unreadable"


@pytest.mark.parametrize(("opens", "closes"), MARKERS)
def test_reasoning_may_lack_either_marker(opens, closes):
    assert split_reasoning(f"{opens}\nAnswer: 2\nLet me check")[0] == ""
    assert split_reasoning(f"Answer: 2\n{closes}Answer: 7")[0] == "Answer: 7"


def test_another_familys_marker_does_not_end_the_reasoning():
    assert split_reasoning("◁think▷ I could write </think>\nAnswer: 2")[0] == ""
    assert split_reasoning("<think><reasoning>So.</reasoning>\nAnswer: 2")[0] == ""


def test_a_revised_message_replaces_its_draft():
    reply = "Message: I would pay 1800.\nNo.\nRevised message: A fair price.\nAnswer: 900"
    assert first_decision(TALKS, "direct", reply).message == "A fair price."


@pytest.mark.parametrize(
    ("agent", "draft", "final"),
    [
        ("stride", "```python\nanswer(2)\n```", "```python\nanswer(7)\n```"),
        ("cot-code", "```python\nprint(2)\n```", "Answer: 7"),
        ("react", "Action: get_price(round=1)", "Answer: 7"),
    ],
)
def test_a_draft_program_or_call_is_never_run(agent, draft, final):
    trial = play(TALKS, agent, model=ScriptedModel(lambda request: drafted(draft, final)))
    assert trial.decisions[0].action == 7
    assert not any(draft.split("\n")[-1 if agent == "react" else 1] in str(e) for e in trial.events)


def test_of_two_programs_that_answer_the_first_does_not_win():
    reply = "```python\nanswer(2)\n```\nNo, better:\n```python\nanswer(7)\n```"
    assert first_decision(TALKS, "stride", reply).outcome == "unreadable"


def test_a_draft_is_neither_the_bidders_lesson_nor_a_step_of_reasoning():
    reply = drafted('{"lessons": ["A draft."]}', "Answer: withdraw")
    model = ScriptedModel(lambda request: reply)
    trial = play(sl.game("auction"), "bdi", model=model, enable_learning=True, plan_strategy="none")
    assert "A draft" not in str(trial.learned)
    play(TALKS, "tot", model=model)
    assert not any("A draft" in str(request.messages) for request in model.requests)


@pytest.mark.parametrize("agent", ["direct", "stride", "react", "stride-stepwise"])
def test_a_ramble_is_clipped_when_it_is_sent_back(agent):
    model = ScriptedModel(lambda request: f"Start. {'Well hmm ' * 25_000}End.")
    play(TALKS, agent, model=model)
    first, _, third = (sum(len(m.text) for m in r.messages) for r in model.requests[:3])
    assert third - first < 10_000
    clipped = model.requests[1].messages[-2].text
    assert clipped.startswith("Start.")
    assert clipped.endswith("End.")
