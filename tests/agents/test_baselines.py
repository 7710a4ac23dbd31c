"""The paper's loop and baselines. Scripted replies test plumbing alone."""

import json

import pytest
from support.gbnf import accepts
from support.playing import play

import stridelab as sl
from stridelab.agents.base.design import DESIGNS
from stridelab.agents.operations.stride_stepwise import as_steps
from stridelab.core.events import Thought
from stridelab.games import GAMES
from stridelab.models.scripted import ScriptedModel
from stridelab.reasoning.demonstration import trace
from stridelab.text.display import format_action

GAME = sl.game("bargaining", rounds=2, buyer_discount=0.6, seller_discount=0.9)
STRIDE_GAMES = {
    "mdp": {},
    "mdp-unknown": {"episodes": 2},
    "vcg": {},
    "bargaining": {},
    "bargaining-private": {},
    "bargaining-multi": {},
    "tic-tac-toe": {"board": "X...O...X"},
}


def play_by_script(monkeypatch, name, agent, script):
    """Play with a model that is fed, for each view, the replies that `script` makes of it."""
    replies = []
    design = DESIGNS.find(agent)
    decide = design.decide

    async def fed(self, view):
        replies[:] = script(view)
        return await decide(self, view)

    monkeypatch.setattr(design, "decide", fed)
    model = ScriptedModel(lambda request: replies.pop(0))
    return play(sl.game(name, **STRIDE_GAMES[name]), agent, model=model), model


def some_answer(view):
    return f"Answer: {format_action(view.space.sample(sl.Chance(0).stream('test', view.step)))}"


def stepwise_replies(view):
    replies = []
    toolkit = GAMES.find(view.game).toolkit_for(view)
    for step, calls in as_steps(trace(toolkit, view, toolkit.algorithm)):
        replies += [step.line(), *(json.dumps(c.arguments) for c in calls if c.arguments)]
    return [*replies, f"Answer: {step.text.removeprefix('The decision is ').removesuffix('.')}"]


@pytest.mark.parametrize("name", STRIDE_GAMES)
def test_stepwise_completes_every_game(monkeypatch, name):
    trial, _ = play_by_script(monkeypatch, name, "stride-stepwise", stepwise_replies)
    assert {d.outcome for d in trial.decisions} == {"ok"}
    assert not any(event.error for event in trial.events if isinstance(event, Thought))


@pytest.mark.parametrize("name", STRIDE_GAMES)
@pytest.mark.parametrize("agent", ["direct", "cot", "cot-code", "few-shot-cot-code"])
def test_baseline_completes_every_game(monkeypatch, name, agent):
    code = ["```python\nprint(facts['step'])\n```"] if "code" in agent else []
    trial, _ = play_by_script(monkeypatch, name, agent, lambda view: [*code, some_answer(view)])
    assert {d.outcome for d in trial.decisions} == {"ok"}


def test_stepwise_keeps_to_the_papers_contexts():
    replies = stepwise_replies(GAME.view())
    model = ScriptedModel(replies)
    assert sl.agent("stride-stepwise", model=model).decide(GAME.view()).action == pytest.approx(0.9)
    thought, arguments, *_, move = model.requests
    assert "A worked example" in thought.messages[0].text
    assert "A worked example" not in arguments.messages[0].text
    assert move.messages[0].text.startswith("The decision is 0.9.")
    assert all(accepts(r.grammar, reply) for r, reply in zip(model.requests, replies, strict=True))


def test_stepwise_shows_an_operations_error_and_stops_at_its_limit():
    step = '{"text": "Look.", "operations": ["get_price"], "exit": false}'
    model = ScriptedModel([step, '{"round": 1}'] * 2)
    with pytest.raises(sl.DecisionError, match="no answer after 2 Thoughts"):
        sl.agent("stride-stepwise", model=model, max_thoughts=2).decide(GAME.view())
    assert "round 1 has no price yet" in model.requests[2].messages[-1].text


def test_code_runs_before_an_answer_beside_it_counts():
    program = "```python\nprint(facts['seat'], 9 / 10)\n```"
    model = ScriptedModel([f"{program}\nAnswer: 0.2", f"{program}\nAnswer: 0.9"])
    assert sl.agent("cot-code", model=model).decide(GAME.view()).action == 0.9
    assert "buyer 0.9" in model.requests[1].messages[-1].text


@pytest.mark.parametrize("agent", ["direct", "cot", "cot-code"])
def test_baselines_get_the_whole_instance(agent):
    model = ScriptedModel(["Answer: 0.5"])
    sl.agent(agent, model=model).decide(GAME.view())
    assert GAME.view().describe_instance() in model.requests[0].messages[-1].text
