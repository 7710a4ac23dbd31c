"""Reading by patterns. Scripted models test the plumbing, and are no result."""

import string

import pytest

import stridelab as sl
from stridelab.advice.formulation.pattern import patterns
from stridelab.models.scripted import ScriptedModel

VAN = (
    "Selling a van worth $6,000 to me and $9,000 to the buyer; she bid $8,500; 4 offers; "
    "10% a round"
)
BIKE = (
    "I'm buying a bike worth 900 to me and 500 to the seller. The seller wants 700. We take turns "
    "for 4 rounds and both lose 10% a round. What should I offer?"
)
SHOP = BIKE.replace("The seller wants 700", "A shop has the same bike for 600")
PAINTING = (
    "A first-price auction with 4 bidders and {terms}. It is worth $800 to me, and values are "
    "between $0 and $1,000. What do I bid?"
)
RESERVE, FEE = (PAINTING.format(terms=t) for t in ("a minimum bid of $700", "an entry fee of $150"))


def answering(answers, label="background"):
    """A model that gives the first of `answers` whose key is in the question.

    A list of answers is given in turn, as by a model that wavers.
    """

    def reply(request):
        if '"complication"' in request.grammar:
            return label
        question = request.messages[-1].text.rpartition("\n\n")[2]
        found = next((a for key, a in answers.items() if key in question), "not stated")
        return found if isinstance(found, str) else found[len(model.requests) % len(found)]

    model = ScriptedModel(reply)
    return model


def read(text, kind, answers, label="background", **given):
    model = answering(answers, label)
    # The route `gamble` is the one that code reads, so that pattern is found by its words.
    given |= {} if kind == "gamble" else {"route": kind}
    return sl.ask(text, model=model, cues=True, given=given).tasks[0]


def haggling(text, side, mine, theirs, opener="me", **more):
    answers = {"buying or": side, "cost to me": mine, "worth to the other": theirs}
    answers |= {"first offer": opener, "How many offers": "4", "discount": "10%", "counter": "yes"}
    answers |= {"Which kind": "negotiation", **more}
    return sl.ask(text, model=answering(answers), cues=True).tasks[0]


def bidding(text, label="background", given=None, **more):
    answers = {"highest or": "highest", "own value": "800", "How many": "4", "top of": "1,000"}
    model = answering(answers | more, label)
    return sl.ask(text, model=model, cues=True, given=given).tasks[0]


SUE = (
    "I can sue for a fee of $3,000. There is a 30% chance of winning $20,000, and otherwise I pay "
    "$1,000. Or I can settle for $2,500. Should I sue or settle?"
)
SUING = {
    "Which kind": "gamble",
    "this about": "sue",
    "comes with": "20,000",
    "result otherwise": "1,000",
    "call the $1,000": "yes",
    "$3,000 belong": "sue",
    "belong": "settle",
    "$3,000 a cost": "cost",
    "a cost or": "benefit",
}
# Each is a request, a model's answers, and the advice worked out by hand.
CASES = {
    "gamble": (SUE, SUING, "settle"),
    "split": (
        "We share $8,000, with 3 offers. Delay multiplies my gain by 0.85 and costs him 20%. "
        "What do I ask for?",
        {"sum to": "8,000", "first": "me", "How many": "3", "my disc": "0.85", "person's": "20%"},
        8000 * (1 - 0.8 * (1 - 0.85)),
    ),
    "secretary": ("I will view 12 flats. How many do I skip?", {"How many": "12"}, 4),
    "takeaway": (
        "There are 17 coins, and we take from 1 to 4. How many do I take?",
        {"start": "17", "List": "1", "last one": "loses"},
        1,
    ),
    "vcg": (
        "There are 2 lockers. I bid $48, and the others $60 and $35. What do I pay?",
        {"items": "2", "own bid": "48", "List": "60, 35", "ask for": "my payment"},
        35,
    ),
    "order": (
        "Pies cost $2 and sell for $5. Demand is from 100 to 200. How many do I bake?",
        {"sell for": "5", "cost me": "2", "List": "100, 200"},
        160,
    ),
    "stopping": (
        "Quotes are from $500 to $900, and each costs $8. Which do I accept?",
        {"buying or": "buying", "List": "500", "as many": "yes", "further offer": "8"},
        500 + (2 * 400 * 8) ** 0.5,
    ),
    "output": (
        "The price is $100 less our output. Units cost me $20 and them $30. How many do I make?",
        {"price before": "100", "cost me": "20", "the rival?": "30", "see my": "yes"},
        45,
    ),
    "guard": (
        "The barn holds $600 and the shed $200. How often do I watch the barn?",
        {"List": "barn, shed", "barn worth": "600", "shed worth": "200"},
        0.75,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_pattern_gives_the_advice_worked_out_by_hand(name):
    text, answers, expected = CASES[name]
    task = read(text, name, answers)
    assert task.value == pytest.approx(expected), task.questions


@pytest.mark.parametrize("name", patterns())
def test_every_slot_has_a_question_that_names_only_earlier_slots(name):
    known = {"question"}
    for line in patterns()[name].lines:
        assert {*line.asks, *(line.ends or ())} == set(line.slots)
        assert {*line.when, *line.unless} <= known
        for slot, question in line.asks.items():
            fields = (field for _, field, _, _ in string.Formatter().parse(question) if field)
            assert {field.partition(".")[0] for field in fields} <= known
            known |= {slot, *(line.ends or ())}


def test_an_offer_on_the_table_is_answered():
    assert haggling(VAN, "selling", "6,000", "9,000", "them", named="8,500").value == "accept"


def test_nothing_is_offered_above_what_the_seller_wants():
    task = haggling(BIKE, "buying", "900", "500", "them", named="700")
    assert (task.value, task.advice[:17]) == ("reject", "Reject 700. Offer")
    assert float(task.advice[17:-1]) < 700


def test_an_outside_option_is_used_once_it_is_known_how_long_it_is_open():
    answers = {"buying or": "buying", "cost to me": "900", "worth to the other": "500"}
    answers |= {"first offer": "me", "How many offers": "4", "discount": "10%", "counter": "yes"}
    answers |= {"own alternative": "600", "a price or": "price", "Which kind": "negotiation"}

    def advice(**given):
        return sl.ask(SHOP, model=answering(answers), cues=True, given=given).tasks[0]

    without = sl.ask(SHOP, model="none", given={"number_3": "ignore"}).tasks[0].value
    assert [question.name for question in advice().questions] == ["my_open"]
    assert advice(my_open="all along").value <= 600 < without
    assert advice(my_open="only now").value == "quit"


def test_a_minimum_bid_and_an_entry_fee_are_used():
    assert bidding(RESERVE, reserve="700").value == pytest.approx(
        800 - 250 * (0.8**4 - 0.7**4) / 0.8**3
    )
    # Bidders enter from the value t at which t^4 / 1000^3 equals the fee.
    assert bidding(FEE, fee="150").value == pytest.approx(
        800 - (150 + 250 * (0.8**4 - 0.15)) / 0.8**3
    )


@pytest.mark.parametrize("text", [VAN, BIKE, SHOP, RESERVE, FEE])
def test_code_alone_gives_no_advice_that_ignores_a_fact(text):
    assert sl.ask(text, model="none").status != "answered"


def test_a_number_with_no_place_blocks_the_advice_until_it_is_waved_away():
    [question] = bidding(RESERVE).questions
    assert "$700" in question.text
    assert bidding(RESERVE, given={question.name: "Ignore"}).value == 600


def test_a_condition_without_a_number_blocks_the_advice_too():
    text = PAINTING.format(terms="no fees").replace("What", "The others collude on bids. What")
    [question] = sl.ask(text, model="none").questions
    assert "The others collude" in question.text
    assert sl.ask(text, model="none", given={question.name: "ignore"}).tasks[0].value == 600
    assert bidding(text, label="complication").questions == (question,)
    assert bidding(text, label="usual").value == 600


def test_a_number_from_nowhere_is_never_taken():
    assert read(SUE, "gamble", SUING | {"comes with": "26,000"}).status != "answered"


def test_one_amount_does_not_serve_for_two():
    task = read(SUE, "gamble", SUING | {"result otherwise": "20,000"})
    assert " ".join(task.statements).count("$20,000") == 1


def test_a_doubt_that_changes_the_advice_becomes_a_question_about_that_point():
    [question] = read(SUE, "gamble", SUING | {"call the $1,000": ["yes", "no"]}).questions
    assert "a cost of $1,000" in question.text
    assert "a benefit of $1,000" in question.text


def test_a_missing_number_is_asked_for_and_then_shown_in_the_reading():
    text, answers, expected = CASES["split"]
    text, answers = text.replace(", with 3 offers", ""), answers | {"How many": "not stated"}
    assert [question.name for question in read(text, "split", answers).questions] == ["rounds"]
    task = read(text, "split", answers, rounds=3)
    assert task.value == pytest.approx(expected)
    assert task.statements[1].endswith("offers in all is 3.")


def test_a_correction_in_words_reaches_the_model():
    model = answering(SUING)
    sl.ask(SUE, model=model, cues=True, given={"correction": "no, they pay"})
    assert "Correction: no, they pay." in model.requests[0].messages[-1].text


def test_the_reading_is_saved_as_rules_that_solve_reads(cli, tmp_path):
    answer = sl.ask(SUE, model=answering(SUING), cues=True)
    [(path, text)] = answer.instance_files(tmp_path / "case.rules.py").items()
    path.write_text(text)
    assert cli("solve", path, "--json").json["value"] == {"me": pytest.approx(2500)}
    assert "sue" in str(answer.tasks[0].sensitivity.rows)
