"""The belief-desire-intention bidder. Scripted replies test plumbing alone."""

import json

import pytest
from support.auctions import auction, bidder, rule
from support.gbnf import accepts
from support.playing import play

import stridelab as sl
from stridelab.agents.prompting import bdi as design
from stridelab.core.events import Asked, Note
from stridelab.errors import DecisionError
from stridelab.models.scripted import ScriptedModel

GAME = auction([(100, 250), (200, 330)], bidder("Ann", 987), rule("Bob"))
MIDWAY = GAME.view("Ann", [{"bids": {"Ann": 120, "Bob": 100}}, {"bids": {"Bob": "withdraw"}}])
EMPTY_BOOKS = '{"remaining_budget": 5, "total_profits": {}, "winning_bids": {}}'
LESSON = "Never pay more than 1600. Wait for rivals to run dry."


def reply_to(request):
    task = request.messages[1].text
    if "short lessons" in task:
        return json.dumps({"lessons": [LESSON]})
    if "brought up to date" in task:
        return EMPTY_BOOKS
    return '{"A": 1, "B": 3}' if "spread your money" in task else "Answer: withdraw"


def played(**options):
    model = ScriptedModel(reply_to)
    return play(GAME, "bdi", model=model, **options), model


def purposes(trial):
    return " ".join(event.purpose for event in trial.events if isinstance(event, Asked))


def notes(trial, topic):
    return [
        event.data for event in trial.events if isinstance(event, Note) and event.topic == topic
    ]


@pytest.mark.parametrize(
    ("strategy", "requests"),
    [
        ("adaptive", "plan decide belief plan decide belief"),
        ("static", "plan decide belief decide belief"),
        ("none", "decide belief decide belief"),
    ],
)
def test_each_strategy_makes_its_own_requests_and_no_others(strategy, requests):
    assert purposes(played(plan_strategy=strategy, correct_belief=False)[0]) == requests


def test_every_strategy_bids_on_the_same_information():
    def bid_prompts(strategy):
        texts = (r.messages[1].text for r in played(plan_strategy=strategy)[1].requests)
        return [
            [line for line in text.splitlines() if line and not line.startswith("Your priorities")]
            for text in texts
            if "or withdraw?" in text
        ]

    assert bid_prompts("none") == bid_prompts("static") == bid_prompts("adaptive")
    assert "- B: starts at 200, your estimate 330" in bid_prompts("none")[0]


def test_wrong_books_are_corrected_a_limited_number_of_times_and_never_overwritten():
    trial, model = played(plan_strategy="none", belief_revisions=2)
    assert purposes(trial) == "decide belief belief belief decide belief belief belief"
    assert '"remaining_budget": 987' in model.requests[2].messages[-1].text
    assert '"remaining_budget": 5,' in model.requests[4].messages[1].text
    first = notes(trial, "belief")[0]
    assert (first["own_errors"], first["rival_errors"]) == (2, 2)


def test_unreadable_books_stay_stale_count_as_wrong_and_lose_no_news():
    model = ScriptedModel(lambda request: "Answer: withdraw")
    trial = play(GAME, "bdi", model=model, plan_strategy="none")
    assert [note["rival_errors"] for note in notes(trial, "belief")] == [2, 2]
    assert "A was sold to Bob" in model.requests[-1].messages[1].text
    assert {d.outcome for d in trial.decisions} == {"ok"}


def test_the_real_budget_is_told_only_when_a_bid_is_refused():
    model = ScriptedModel([EMPTY_BOOKS, "Answer: bid 900", "Answer: bid 200"])
    agent = sl.agent("bdi", model=model, plan_strategy="none", correct_belief=False)
    assert agent.decide(MIDWAY).action == 200
    *before, refusal = (message.text for message in model.requests[-1].messages)
    assert "867" not in "".join(before)
    assert "as you have 867 left" in refusal


def test_a_wrong_price_is_an_error():
    books = {"remaining_budget": 867, "total_profits": {"ann": 130, "Bob": 0}}
    reply = json.dumps({**books, "winning_bids": {"Ann": {"A": 100}}})
    model = ScriptedModel([reply, reply, "Answer: withdraw"])
    sl.agent("bdi", model=model, plan_strategy="none", belief_revisions=1).decide(MIDWAY)
    assert model.requests[1].messages[-1].text.startswith("You are wrong about what Ann won.")


@pytest.mark.parametrize(
    "reply",
    [
        '{"B": 4}',
        '{"A": 1}',
        '{"B": true}',
        '{"B": 1, "BB": 2}',
        '{"B": 1} No: {"B": 3',
        '{"a":' * 5000,
    ],
    ids=range(6),
)
def test_a_faulty_plan_is_never_guessed_at(reply):
    with pytest.raises(DecisionError):
        design.read_plan(reply, MIDWAY)


def test_the_last_object_is_the_plan():
    reply = 'A {rough} draft: {"B": 1}\n```json\n{"a": 2, "b": "3"}\n```'
    assert design.read_plan(reply, MIDWAY) == {"B": 3}


def test_grammars_allow_right_replies_whatever_the_names():
    name = 'Zoë "Z" \\ Ltd'
    game = sl.game(
        "auction", items=[{"name": name, "price": 1, "true_value": 0}], bidders=[bidder(name)]
    )
    view = game.view(name, [{"bids": {name: 1}}])
    books = {
        "remaining_budget": 19_999,
        "total_profits": {name: -1},
        "winning_bids": {name: {name: 1}},
    }
    assert accepts(design.books_grammar(view), f"I lost.\n{design.as_json(books)}")
    assert accepts(design.plan_grammar([name, "B"]), f"So.\n{design.as_json({name: 1, 'B': 3})}")
    assert accepts(design.BID_GRAMMAR, "It is cheap.\nAnswer: bid 1200")
    assert accepts(design.LESSONS_GRAMMAR, json.dumps({"lessons": [LESSON, LESSON]}))


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_lessons_carry_through_a_series_and_into_a_later_run(cli, tmp_path, suffix):
    model = ScriptedModel(reply_to)
    options = {"enable_learning": True, "plan_strategy": "none", "correct_belief": False}
    run = sl.run(GAME, agent="bdi", model=model, trials=2, options=options, out=tmp_path / "first")
    taught = [LESSON in request.messages[1].text for request in model.requests]
    assert taught == [False] * 5 + [True] * 5

    export = tmp_path / f"trials.{suffix}"
    cli("export", run.folder, "--table", "trials", "--format", suffix, "--out", export)
    assert LESSON in played(lessons=export)[1].requests[0].messages[1].text


def test_lessons_from_a_text_file(tmp_path):
    path = tmp_path / "lessons.txt"
    path.write_text(f"# Mine\n1. {LESSON}\n\n- 10% is enough.\n")
    prompt = played(lessons=path)[1].requests[0].messages[1].text
    assert f"auctions:\n- {LESSON}\n- 10% is enough.\n" in prompt


@pytest.mark.parametrize("agent", ["bdi", "rule"])
def test_bidders_refuse_other_games(agent):
    with pytest.raises(sl.InputError, match="cannot play bargaining"):
        play(sl.game("bargaining"), agent)


@pytest.mark.model
def test_the_default_model_keeps_to_the_form_of_a_plan():
    game = auction([(100, 250)], bidder("Ann", 987), rule("Bob", cap=0))
    trial = play(game, "bdi", correct_belief=False)
    assert list(notes(trial, "plan")[0]["priorities"]) == ["A"]
    assert not notes(trial, "unusable")
