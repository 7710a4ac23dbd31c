"""ReAct's control flow and its tools. Scripted replies test plumbing alone."""

import json

import pytest
from support.built_in import BUILT_IN
from support.gbnf import accepts
from support.playing import play
from support.servers import ChatServer, completion
from support.stored import cell, stored_run

import stridelab as sl
from stridelab.agents.base.design import AgentChoice
from stridelab.core.events import SentBack, Thought
from stridelab.games import GAMES
from stridelab.models.protocol import Reply, ToolCall
from stridelab.models.scripted import ScriptedModel
from stridelab.reasoning.calls import read_call

GAME = sl.game("bargaining", rounds=2, buyer_discount=0.6, seller_discount=0.9)
CALLS = [
    "set_price(round=2, responder_utility=0)",
    "waiting_utility(this_round)",
    "set_price(round=1, responder_utility=0.9)",
]


def as_buyer(replies, agent="react", **options):
    model = ScriptedModel(replies)
    return play(GAME, agent, model=model, seats={"seller": "reference"}, **options), model


def calls_in(trial):
    thoughts = [e for e in trial.events if isinstance(e, Thought) and e.seat == "buyer"]
    return [call for thought in thoughts for call in thought.calls]


def native(name, arguments):
    return Reply(text="", tool_calls=(ToolCall(id=f"id-{name}", name=name, arguments=arguments),))


def test_text_protocol_observes_each_call_before_the_next():
    steps = [f"Thought: On.\nAction: {call}" for call in CALLS]
    trial, model = as_buyer([*steps, "Thought: Known.\nAnswer: 0.9"])
    assert trial.decisions[0].score.optimal
    seen = [request.messages[-1].text for request in model.requests[1:]]
    assert seen == ["Observation: 1.0", "Observation: 0.9", "Observation: 0.9"]
    assert [call.result for call in calls_in(trial)] == [1.0, 0.9, 0.9]


def test_imagined_observation_and_answer_are_cut_off():
    imagined = f"Action: {CALLS[0]}\nObservation: 0.3\nAnswer: 0.3"
    trial, model = as_buyer([imagined, "Answer: 0.9"])
    assert trial.decisions[0].action == 0.9
    assert "0.3" not in "".join(message.text for message in model.requests[1].messages[-2:])


def test_faulty_steps_are_explained_and_limited():
    replies = ["Action: get_price(round=1)", "Action: set_prize(1)", "Action: get_price(round=1"]
    trial, model = as_buyer([*replies, "Answer: reject"], max_steps=3)
    assert "round 1 has no price yet" in model.requests[1].messages[-1].text
    faults = [event.fault for event in trial.events if isinstance(event, SentBack)]
    assert "did you mean 'set_price'" in faults[0]
    assert "is not one call" in faults[1]
    assert trial.decisions[0].outcome == "unanswered"


def test_native_protocol_answers_every_call():
    replies = [
        native("set_price", '{"round": 2, "responder_utility": 0}'),
        native("waiting_utility", '{"round": '),
        native("waiting_utility", '{"round": 1}'),
        "Answer: 0.9",
    ]
    trial, model = as_buyer(replies, protocol="native")
    results = [message for message in model.requests[-1].messages if message.role == "tool"]
    assert [m.text[:6] for m in results] == ["1.0", "error:", "0.9"]
    assert results[0].tool_call_id == "id-set_price"
    tools = {tool.name: tool for tool in model.requests[0].tools}
    assert tools["set_price"].parameters["required"] == ["round", "responder_utility"]
    assert trial.decisions[0].score.optimal


def test_native_calls_cross_a_real_connection():
    def reply(body):
        if body["messages"][-1]["role"] == "tool":
            return f"Answer: {body['messages'][-1]['content']}"
        function = {"name": "set_price", "arguments": '{"round": 1, "responder_utility": 0.25}'}
        call = {"id": "call-1", "type": "function", "function": function}
        return completion(None, finish="tool_calls", tool_calls=[call])

    with ChatServer(reply) as server:
        agent = sl.agent("react", model="compatible:test", base_url=server.url, protocol="native")
        assert agent.decide(GAME.view()).action == 0.25
    first, second = (request.body for request in server.requests)
    assert "set_price" in [tool["function"]["name"] for tool in first["tools"]]
    assert second["messages"][-1]["tool_call_id"] == "call-1"


def test_act_only_differs_by_its_thoughts_alone():
    (thinking,), (acting,) = (
        as_buyer(["Answer: 0.9"], a)[1].requests for a in ("react", "act-only")
    )
    assert not any("Thought:" in message.text for message in acting.messages)
    assert [m.text.split("\n")[-1] for m in thinking.messages[1:]] == [
        m.text.split("\n")[-1] for m in acting.messages[1:]
    ]
    assert not accepts(acting.grammar, "Thought: Hm.\nAnswer: 0.9")


@pytest.mark.parametrize("agent", ["react", "act-only"])
@pytest.mark.parametrize("name", [name for name in BUILT_IN if GAMES.find(name).toolkits])
def test_grammar_allows_the_calls_of_the_example(agent, name):
    instance = sl.game(name).instance(seed=1)
    state = instance.start(sl.Chance(1))
    model = ScriptedModel(lambda request: "")
    with pytest.raises(sl.DecisionError):
        sl.agent(agent, model=model, retries=0).decide(
            instance.view(state, instance.movers(state)[0])
        )
    (request,) = model.requests
    steps = [message.text for message in request.messages if message.role == "assistant"]
    assert steps
    assert all(accepts(request.grammar, step) for step in steps[:-1])


def test_users_functions_are_typed_tools():
    def discounted(amount: float, factor: float = 0.9) -> float:
        """An amount after one round of delay."""
        return amount / (1 / factor)

    async def quota() -> dict[str, int]:
        """The stock left."""
        return {"left": 3}

    calls = ["discounted(amount=2, factor=0.5)", "discounted('x')", "discounted(1, 0)", "quota()"]
    replies = [*(f"Action: {call}" for call in calls), "Answer: 0.9"]
    trial, model = as_buyer(replies, tools=[discounted, quota])
    good, mistyped, raising, waited = calls_in(trial)
    assert (good.result, waited.result) == (1.0, {"left": 3})
    assert "amount: should be a valid number" in mistyped.error
    assert raising.error.startswith("ZeroDivisionError")
    assert "discounted(amount, factor): An amount after" in model.requests[0].messages[0].text


def test_a_resumed_trial_does_not_call_a_tool_again(tmp_path):
    log = tmp_path / "log.txt"
    (tmp_path / "tools.py").write_text(
        f'def order(n: int) -> str:\n    """Order stock."""\n'
        f'    open({str(log)!r}, "a").write("x")\n    return "sent"\n'
    )
    settings = {
        "agent": "react",
        "options": {"tools": str(tmp_path / "tools.py")},
        "seats": {"seller": "reference"},
        "out": tmp_path / "run",
    }
    with pytest.raises(sl.ProviderError):
        sl.run(GAME, model=ScriptedModel(["Action: order(n=1)"]), **settings)
    model = ScriptedModel(["Answer: 0.9"])
    sl.run(GAME, model=model, **settings)
    assert model.requests[0].messages[-1].text == 'Observation: "sent"'
    assert log.read_text() == "x"


def test_another_model_can_be_a_tool(tmp_path):
    main = ScriptedModel(['Action: ask_adviser(question="Which price?")', "Answer: 0.9"])
    wise = ScriptedModel(["Offer 0.9."])
    options = {"adviser": "own:wise"}
    played = cell(GAME, "react", 1, model="main", seats={"seller": "reference"}, options=options)
    stored_run(tmp_path, played, main=main, wise=wise)
    assert wise.requests[0].messages[-1].text == "Which price?"
    assert main.requests[1].messages[-1].text == f"Observation: {json.dumps('Offer 0.9.')}"


def untyped(amount):
    """No type."""


def undocumented(amount: int):
    return amount


def get_price(round: int):
    """Has an operation's name."""


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("dictator", {}, "dictator has none"),
        ("bargaining", {"tools": [untyped]}, "amount must be a named parameter with a type"),
        ("bargaining", {"tools": [undocumented]}, "a docstring"),
        ("bargaining", {"tools": [get_price]}, "two tools are named get_price"),
        ("bargaining", {"tools": ["os.system"]}, "never given the function"),
        ("bargaining", {"tools": "absent.py"}, "no such file"),
        ("bargaining", {"adviser": "gpt-4o"}, "write PROVIDER:NAME"),
    ],
)
def test_refuses_before_any_request(game, options, message):
    with pytest.raises(sl.InputError, match=message):
        play(sl.game(game), "react", model=ScriptedModel([]), **options)


@pytest.mark.parametrize(
    "choice",
    [
        {"agent": "react", "options": {"tools": "tools.py"}},
        {"agent": "remembering", "options": {"memory": "memory.sqlite@0"}},
        {"agent": "subgoals", "options": {"subgoals": "notes.txt"}},
    ],
)
def test_a_web_page_cannot_name_a_file(choice):
    for wrapped in (choice, {"agent": "reflexion", "options": {"agent": choice}}):
        with pytest.raises(sl.InputError, match="not a file's path"):
            AgentChoice(**wrapped).resolved(None)


@pytest.mark.parametrize(
    "text",
    ["f(x=g(1))", "os.getcwd()", "f(1); f(2)", "f(x=1, x=2)", "f(**{})", "f(2**9**9)", "(" * 999],
)
def test_a_call_holds_only_literals(text):
    with pytest.raises(sl.DecisionError):
        read_call(text, {})


def test_a_written_call_may_span_lines_and_an_imagined_result_is_dropped():
    def count_lines(text: str) -> int:
        """The number of lines."""
        return len(text.splitlines())

    call = 'Action: count_lines(\n    text="""one (\ntwo""",\n)'
    model = ScriptedModel([f"{call}\nObservation: 7", "Answer: 0.5"])
    view = sl.game("bargaining", rounds=1, buyer_discount=1, seller_discount=1).view()
    sl.agent("react", model=model, tools=[count_lines]).decide(view)
    assert [m.text for m in model.requests[1].messages[-2:]] == [call, "Observation: 2"]
