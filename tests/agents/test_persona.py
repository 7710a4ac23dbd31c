import pytest
from support.playing import play

import stridelab as sl
from stridelab.agents.prompting.persona import read_bdi
from stridelab.models.protocol import Reply
from stridelab.models.scripted import ScriptedModel
from stridelab.personas.persona import recorded_persona

REPLY = "Belief: I think they are fair.\nDesire: I want $12.\nIntention: I will send 4.\nAnswer: 4"


def always(reply):
    return ScriptedModel(lambda request: reply)


def person(trial, seat="sender"):
    return recorded_persona(trial.events, seat).text


def test_the_reasons_are_stored_apart_and_before_the_decision():
    model = always(REPLY)
    trial = play(sl.game("trust"), "persona", model=model)
    *_, note, decided = trial.events
    assert note.data == {
        "belief": "I think they are fair.",
        "desire": "I want $12.",
        "intention": "I will send 4.",
    }
    assert decided.action == 4
    assert model.requests[0].temperature == 1
    assert person(trial) in model.requests[0].messages[0].text


@pytest.mark.parametrize(
    "reply",
    [
        "**Belief:** a\nb\n\n**Desire**: c\n**Intention:** d\n\n**Answer:** 4",
        "Let me think.\n### BELIEFS\na b\n### Desire\nc\n### Intention\nd\nAnswer: 4",
        "1. Belief: a b\n2. Desire: c\n- intention: d\nMessage: hello\nAnswer: 4",
    ],
)
def test_reasons_are_read_as_models_format_them(reply):
    assert read_bdi(reply) == {"belief": "a b", "desire": "c", "intention": "d"}


def test_a_reason_that_was_not_given_is_not_made_up():
    assert read_bdi("Desire is strong in me.\nBelief: x\nAnswer: 4") == {
        "belief": "x",
        "desire": None,
        "intention": None,
    }


@pytest.mark.parametrize(
    "reply",
    [
        "As an AI with 0 dollars, I cannot take part.",
        Reply(text="Answer: 5", finish="refused"),
        Reply(text="Intention: I will send 10.\nAnswer: 1", finish="truncated"),
        "Intention: I will send 5.\nAnswer: ___",
        "Intention: I will send 5.\nAnswer: N",
        "Intention: I will send 5.\nAnswer: VALUE",
        "Intention: I will send 5.\nAnswer:",
        "Answer: 3-5",
        "Answer: 3 to 5 dollars",
        "Answer: between $3 and $5",
        "Answer: 4 or 5",
        "Answer: 11",
        "Answer: $1,000",
        "Answer: -2",
    ],
)
def test_a_bad_reply_never_becomes_a_number(reply):
    model = always(reply)
    trial = play(sl.game("trust"), "persona", model=model)
    (decided,) = trial.decisions
    assert (decided.action, decided.played, trial.result.measures["sent"]) == (None, None, None)
    assert decided.outcome != "ok"
    assert len(model.requests) == 3


def test_cells_meet_the_same_person_and_seats_different_ones():
    def played(name, trial):
        return play(sl.game(name), "persona", model=always("Answer: 1"), trial=trial)

    pair = played("repeated-trust", 3)
    assert person(pair) == person(played("dictator", 3)) != person(played("dictator", 4))
    assert person(pair) != person(pair, "trustee")


def test_any_design_takes_a_persona_from_a_text_a_list_or_a_file(tmp_path):
    (tmp_path / "people.json").write_text('{"1": "You are Ann.", "2": "You are {Bo}."}')
    for option in ("You are {Bo}.", ["You are Ann.", "You are {Bo}."], tmp_path / "people.json"):
        model = always("Answer: 1")
        trial = play(sl.game("trust"), "direct", model=model, trial=3, persona=option)
        assert person(trial) == "You are {Bo}."
        assert "You are {Bo}." in model.requests[0].messages[0].text


@pytest.mark.parametrize(
    ("option", "message"),
    [
        (53, "a description, a list"),
        ([], "at least 1"),
        ("lost.csv", "cannot be read"),
        ("people.cvs", "people.cvs: cannot be read"),
    ],
)
def test_a_bad_option_is_explained(option, message):
    with pytest.raises(sl.InputError, match=message):
        sl.agent("persona", model=always(REPLY), persona=option)


@pytest.mark.model
def test_the_built_in_model_keeps_to_the_form():
    trial = play(sl.game("lottery-gamble"), "persona", words=5)
    assert trial.decisions[0].action in ("trust", "decline")
    assert all(2 <= len(text.split()) <= 5 for text in trial.events[-2].data.values())
