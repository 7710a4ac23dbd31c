"""The control flow of `stride` and its controls. Scripted replies test plumbing alone."""

import pytest
from support.playing import play
from support.stored import cell, stored_run

import stridelab as sl
from stridelab.agents.base.toolkits import LIMITS
from stridelab.core.events import SentBack, Thought
from stridelab.models.scripted import ScriptedModel
from stridelab.reasoning.sandbox import UNSUPPORTED
from stridelab.reasoning.thoughts import fenced

GAME = sl.game("bargaining", rounds=3, buyer_discount=0.8, seller_discount=0.7)
ALGORITHM = fenced(GAME.rules.toolkits[0].algorithm)


def as_buyer(replies, agent="stride", **options):
    """The buyer's decisions and its model, against a seller who never agrees."""
    model = ScriptedModel(replies)
    trial = play(GAME, agent, model=model, seats={"seller": "obstinate"}, **options)
    return [d for d in trial.decisions if d.seat == "buyer"], model, trial


class Obstinate(sl.Design):
    name = "obstinate"
    uses_model = False

    async def decide(self, view):
        return sl.Decision(action=1.0 if view.kind == "offer" else "reject", source="program")


sl.agent(Obstinate)


def test_a_standing_plan_answers_later_decisions_of_every_kind():
    decisions, model, trial = as_buyer([ALGORITHM])
    assert [(d.kind, d.source) for d in decisions] == [
        ("offer", "model"),
        ("response", "plan"),
        ("offer", "plan"),
    ]
    assert [d.action for d in decisions] == [pytest.approx(0.14), "reject", 0]
    assert len(model.requests) == 1
    assert [e.copied for e in trial.events if isinstance(e, Thought)] == [True, None, None]


def test_plans_can_be_turned_off():
    decisions, _, _ = as_buyer([ALGORITHM] * 3, plans=False)
    assert [d.source for d in decisions] == ["model"] * 3


def test_the_model_is_asked_again_when_its_plan_fails():
    decisions, model, _ = as_buyer(["def plan():\n    return 0.1\nanswer(plan())", ALGORITHM])
    assert [d.source for d in decisions] == ["model", "model", "plan"]
    assert "Your plan() failed here: 0.1 is not legal" in model.requests[1].messages[-1].text


def test_results_go_back_until_a_thought_answers():
    first = "print('hello')\nset_price(round=3, responder_utility=0.25)"
    decisions, model, _ = as_buyer([first, "answer(get_price(round=3))", ALGORITHM])
    feedback = model.requests[1].messages[-1].text
    assert "set_price(round=3, responder_utility=0.25) -> 0.25\nhello" in feedback
    assert (decisions[0].action, decisions[0].score.optimal) == (0.25, False)
    assert decisions[0].score.regret == pytest.approx(0.11)


def test_an_error_goes_back_and_can_be_mended():
    decisions, model, trial = as_buyer(["answer(get_price(round=7))", ALGORITHM])
    assert "round must be from 1 to 3, but is 7" in model.requests[1].messages[-1].text
    assert [e.outcome for e in trial.events if isinstance(e, SentBack)] == ["error"]
    assert decisions[0].score.optimal


@pytest.mark.parametrize(
    ("reply", "outcome", "requests"),
    [
        ("I think a fair price is 0.14.", "unreadable", 3),
        ("", "empty", 3),
        ("answer(7)", "illegal", 3),
        ("answer(True)", "illegal", 3),
        ("answer(open('prices.txt').read())", "error", 3),
        ("import socket", "error", 3),
        ("while True:\n    waiting_utility(round=3)", "error", 3),
        ("print(1)", "unanswered", 6),
        (sl.Reply(text="answer(0.14)", finish="truncated"), "truncated", 3),
        (sl.Reply(text="", finish="overflow"), "overflow", 1),
    ],
)
def test_a_bad_model_fails_its_decisions_and_the_trial_ends(reply, outcome, requests):
    decisions, model, _ = as_buyer(lambda request: reply)
    assert {(d.outcome, d.action, d.source, d.score.optimal) for d in decisions} == {
        (outcome, None, "default", False)
    }
    assert [d.played for d in decisions] == [0, "reject", 0]
    assert len(model.requests) == 3 * requests


def test_prompts_share_their_prefix_across_instances_and_seats():
    model = ScriptedModel(lambda request: ALGORITHM)
    for rounds in (3, 9):
        play(sl.game("bargaining", rounds=rounds), "stride", model=model)
    assert len({request.messages[:-1] for request in model.requests}) == 1


def test_a_demonstration_never_shows_the_played_problem():
    example = GAME.rules.toolkits[0].examples[0]
    view = sl.game("bargaining", **example.parameters).instance(seed=-1).model_dump()
    model = ScriptedModel([ALGORITHM])
    sl.agent("stride", model=model).decide(sl.game("bargaining", **view).view())
    assert sum(message.role == "assistant" for message in model.requests[0].messages) == 1


def test_no_demonstration_shows_no_program():
    _, model, _ = as_buyer([ALGORITHM], agent="no-demonstration")
    assert [message.role for message in model.requests[0].messages] == ["system", "user"]


def test_an_edited_demonstration_and_prompt_reach_the_model(cli, tmp_path):
    assert cli("demonstrate", "bargaining", "--out", "demo.yaml").status == 0
    assert cli("prompts", "mine").status == 0
    demo = tmp_path / "demo.yaml"
    demo.write_text(demo.read_text().replace("Backward induction", "From the end"))
    (tmp_path / "mine/stride-system.txt").write_text('Sois bref {"a": 1}. {operations}')
    model = ScriptedModel([ALGORITHM])
    sl.agent("stride", model=model, demonstration=demo, prompts="mine").decide(GAME.view())
    opening, _, shown, *_ = model.requests[0].messages
    assert opening.text.startswith('Sois bref {"a": 1}. waiting_utility(round)')
    assert "# From the end" in shown.text
    assert "already exists" in cli("demonstrate", "bargaining", "--out", "demo.yaml").err


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("stride-sistem.txt", "x", "did you mean 'stride-system'"),
        ("stride-system.txt", "{rule}", "stride-system.txt: unknown placeholder 'rule'"),
    ],
)
def test_a_faulty_prompt_is_named(tmp_path, name, text, fault):
    (tmp_path / name).write_text(text)
    with pytest.raises(sl.InputError, match=fault):
        sl.agent("stride", prompts=tmp_path)


def test_copy_demonstration_replays_what_it_is_given():
    demonstration = {"game": "bargaining", "examples": [{"problem": "", "thought": "answer(0.9)"}]}
    agent = sl.agent("copy-demonstration", demonstration=demonstration)
    assert agent.decide(GAME.view()).action == 0.9
    with pytest.raises(sl.InputError, match="is of bargaining, not mdp"):
        play(sl.game("mdp"), "copy-demonstration", demonstration=demonstration)


@pytest.mark.parametrize("agent", ["random", "random-thoughts"])
def test_chance_controls_follow_the_seed(agent):
    stories = [play(GAME, agent, seed=seed).events for seed in (1, 1, 2)]
    assert stories[0] == stories[1] != stories[2]


@pytest.mark.model
def test_the_built_in_model_bargains_optimally():
    trial = play(sl.game("bargaining", rounds=4), "stride", seed=2000)
    assert [(d.source, d.score.optimal) for d in trial.decisions] == [("model", True)] * 2


@pytest.mark.parametrize("agent", ["stride", "cot-code"])
def test_a_limit_of_the_sandbox_is_stated_and_counted_apart(tmp_path, agent):
    model = ScriptedModel(lambda request: "```python\nimport numpy\n```")
    run = stored_run(tmp_path, cell(sl.game("bargaining", rounds=1), agent, 1, model="m"), m=model)
    assert LIMITS.text in model.requests[0].messages[0].text
    assert UNSUPPORTED in model.requests[1].messages[-1].text
    decisions = run.decisions()
    assert set(decisions.cause) == {"sandbox-limit"}
    assert set(decisions.outcome) == {"unsupported"}
