"""A strong model writes a rules file. Scripted models test the plumbing, and are no result."""

import json

import pytest
from support.servers import ChatServer

import stridelab as sl
from stridelab.models.scripted import ScriptedModel

WELL = (
    "Drilling costs 18,000 and has a 40% chance of water worth 60,000. Or I lease the field, which "
    "I bought for 25,000, for 5,000. Drill or lease?"
)
RULES = '''"""A farmer drills or leases."""

def play(cost=18000, water=0.4, worth=60000, rent=5000):
    if choose("me", ["drill", "lease"]) == "lease":
        return {"me": rent}
    return {"me": chance({worth: water, 0: 1 - water}) - cost}
'''
SUNK = [{"number": "25,000", "reason": "it is spent either way"}]


def written(rules=RULES, reading="I drill or lease.", irrelevant=SUNK, **notes):
    notes |= {"reading": [reading], "irrelevant": irrelevant}
    return f"```python\n{rules}```\n{json.dumps(notes)}"


def ask(*replies, **options):
    model = ScriptedModel(["decision", *replies])
    return sl.ask(WELL, model=model, **options).tasks[0], model


def test_two_formulations_that_agree_give_advice_over_a_real_connection():
    def reply(body):
        return "decision" if "Options: " in body["messages"][-1]["content"] else written()

    with ChatServer(reply) as server:
        [task] = sl.ask(WELL, model="compatible:test", base_url=server.url, cues=False).tasks
    assert (task.value, task.statements, server.count) == ("drill", ("I drill or lease.",), 3)
    assert "6,000" in task.advice
    assert task.unused[0].endswith("it is spent either way")
    assert ("water", "0.35", "lease") in [row[:3] for row in task.sensitivity.rows]
    assert task.rules == RULES


@pytest.mark.parametrize(
    ("faulty", "told"),
    [
        (written(irrelevant=[]), "neither used nor listed as irrelevant: 25,000"),
        (written(RULES.replace("- cost", "- cost - 750")), "line 6: 750 is not a number of"),
        (written(RULES.replace(" - cost", "")), "the parameter cost is never used"),
        (written(RULES.replace("1 - water", "water")), "0.8"),
        (
            written(RULES.replace("{worth:", "{wroth:").replace("- cost", "- cost + 0 * worth")),
            "wroth",
        ),
        ('{"reading": "Drill."}', "no rules file"),
    ],
)
def test_a_fault_goes_back_to_the_model(faulty, told):
    task, model = ask(faulty, written(), written())
    assert told in model.requests[2].messages[-1].text
    assert task.value == "drill"


def test_formulations_that_differ_become_a_question():
    def asking(figure):
        return written(wanted={"figure": figure, "of": "drill"})

    replies = asking("choice"), asking("worth"), asking("advantage"), "A choice, or a figure?"
    task, _ = ask(*replies)
    assert (task.status, task.value) == ("incomplete", None)
    assert task.questions[0].text == "A choice, or a figure?"


def test_the_model_may_ask_or_decline():
    assert ask('{"question": "How deep is it?"}')[0].questions[0].text == "How deep is it?"
    assert ask('{"unsuitable": "it is a poem"}')[0].status == "declined"


def test_a_parameter_of_the_rules_can_be_corrected():
    task, _ = ask(written(), written(), given={"water": "30%"})
    assert task.value == "lease"
    assert "water=0.3," in task.rules


def test_the_cap_stops_the_reading():
    model = ScriptedModel(lambda request: sl.Reply(text="No idea.", cost=0.4))
    with pytest.raises(sl.StridelabError, match=r"cap|cost"):
        sl.ask(WELL, model=model, max_cost=0.5)
    assert len(model.requests) <= 2
