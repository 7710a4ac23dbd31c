"""A run keeps the wording that it started with, so that it finds its stored replies."""

import asyncio

import pytest
from support.stored import cell, stored_run

import stridelab as sl
from stridelab.agents.base.sandboxes import LIMITS
from stridelab.models.scripted import ScriptedModel
from stridelab.reasoning.sandbox import UNSUPPORTED
from stridelab.runs.executor import execute
from stridelab.runs.experiment import make_experiment
from stridelab.runs.store import Store

GAME = sl.game("bargaining", rounds=1)
RAMBLE = "So, hmm. " * 2000
USES_HEAPQ = "```python\nimport heapq\nanswer(0.5)\n```"


def test_an_extended_run_of_the_first_edition_goes_on_in_its_wording(tmp_path):
    first = make_experiment([cell(GAME, "stride", 1, model="m")], 0).model_copy(
        update={"edition": 1}
    )
    assert "edition" not in first.model_dump_json()
    with Store.create(tmp_path, first) as store:
        asyncio.run(execute(store, own={"own:m": ScriptedModel(lambda request: "No.")}))

    model = ScriptedModel(lambda request: USES_HEAPQ if len(model.requests) > 1 else RAMBLE)
    stored_run(tmp_path, cell(GAME, "stride", 2, model="m"), m=model)
    instructions, *_, ramble, _, _, fault = (message.text for message in model.requests[2].messages)
    assert LIMITS.text not in instructions
    assert ramble == RAMBLE
    assert "No module named 'heapq'. Write the whole" in fault


@pytest.mark.parametrize("agent", ["stride", "cot-code"])
def test_a_limit_of_the_sandbox_is_stated_and_counted_apart(tmp_path, agent):
    model = ScriptedModel(lambda request: "```python\nimport numpy\n```")
    run = stored_run(tmp_path, cell(GAME, agent, 1, model="m"), m=model)
    assert LIMITS.text in model.requests[0].messages[0].text
    assert UNSUPPORTED in model.requests[1].messages[-1].text
    decisions = run.decisions()
    assert set(decisions.cause) == {"sandbox-limit"}
    assert set(decisions.outcome) == {"unsupported"}
