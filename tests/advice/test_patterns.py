"""Reading by patterns. Scripted models test the plumbing, and are no result."""

import pytest
from support.gbnf import accepts

import stridelab as sl
from stridelab.advice.form import Passage
from stridelab.advice.formulation.forms import form_grammar
from stridelab.advice.formulation.pattern import patterns
from stridelab.models.scripted import ScriptedModel

BY_HAND = {
    # v - (integral of F^3 from the reserve to v) / F(v)^3, with F(v) = 0.7 and F(reserve) = 0.1.
    "auction": 24_000 - 5_000 * (0.7**4 - 0.1**4) / 0.7**3,
    "duel": 0.5,
    "gamble": "sue",
    "negotiation": "reject",
    "replacement": "keep",
    "matrix": "gate",
    "entry": "expand",
    "secretary": 4,
    "split": 8000 * (1 - 0.8 * (1 - 0.85 * (1 - 0.8 * (1 - 0.85)))),
    "stock": 30,
    "stopping": "hold",
    "takeaway": 1,
    "test": "survey",
    "vcg": 22,
}
SUE = patterns()["gamble"].example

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


def form_of(kind, **slots):
    """A filled form. A slot that is left out takes `none`, or else its first choice."""
    return "".join(
        line.filled(
            {s: slots.get(s, "none" if "none" in t else t[0]) for s, t in line.slots.items()}
        )
        + "\n"
        for line in patterns()[kind].lines
    )


def filling(kind, *forms, label="background"):
    """A model that picks `kind`, and gives each of `forms` in turn."""
    given = []

    def reply(request):
        if "::= " in request.grammar and "\nname ::= " in request.grammar:
            given.append(forms[len(given) % len(forms)])
            return given[-1]
        return kind if f'"{kind}"' in request.grammar else label

    return ScriptedModel(reply)


def read(text, kind, *forms, label="background", **options):
    return sl.ask(text, model=filling(kind, *forms, label=label), cues=True, **options).tasks[0]


def haggling(mine, theirs, rounds="4", **slots):
    slots |= {"my_limit": mine, "their_low": theirs, "their_high": theirs, "rounds": rounds}
    return form_of("negotiation", my_share="10%", their_share="10%", **slots)


def bidding(**slots):
    return form_of("auction", value="$800", bidders="4", low="$0", high="$1,000", **slots)


@pytest.mark.parametrize("name", patterns())
def test_each_patterns_example_fits_its_grammar_and_is_solved(name):
    pattern = patterns()[name]
    passage = Passage(pattern.example.request)
    assert accepts(form_grammar(pattern.lines, passage), pattern.example.form)
    advice = pattern.read(pattern.example.form, passage, {}).advice
    assert advice.value == pytest.approx(BY_HAND[name])


def test_an_offer_on_the_table_is_answered():
    form = haggling("$6,000", "$9,000", opener="They", their_offer="$8,500")
    assert read(VAN, "negotiation", form).value == "accept"


def test_nothing_is_offered_above_what_the_seller_wants():
    task = read(BIKE, "negotiation", haggling("900", "500", side="buyer", their_offer="700"))
    assert (task.value, task.advice[:17]) == ("reject", "Reject 700. Offer")
    assert float(task.advice[17:-1]) < 700


def test_an_outside_option_is_used():
    slots = {"side": "buyer", "my_elsewhere_is": "a price", "my_elsewhere": "600"}
    without = sl.ask(SHOP, model="none", given={"number_3": "ignore"}).tasks[0].value
    assert read(SHOP, "negotiation", haggling("900", "500", **slots)).value <= 600 < without


def test_a_minimum_bid_and_an_entry_fee_are_used():
    assert read(RESERVE, "auction", bidding(reserve="$700")).value == pytest.approx(
        800 - 250 * (0.8**4 - 0.7**4) / 0.8**3
    )
    # Bidders enter from the value t at which t^4 / 1000^3 equals the fee.
    assert read(FEE, "auction", bidding(entry_fee="$150")).value == pytest.approx(
        800 - (150 + 250 * (0.8**4 - 0.15)) / 0.8**3
    )


@pytest.mark.parametrize("text", [VAN, BIKE, SHOP, RESERVE, FEE])
def test_code_alone_gives_no_advice_that_ignores_a_fact(text):
    assert sl.ask(text, model="none").status != "answered"


def test_a_number_with_no_place_blocks_the_advice_until_it_is_waved_away():
    [question] = read(RESERVE, "auction", bidding()).questions
    assert "$700" in question.text
    assert read(RESERVE, "auction", bidding(), given={question.name: "Ignore"}).value == 600


def test_a_condition_without_a_number_blocks_the_advice_too():
    text = PAINTING.format(terms="no fees").replace("What", "The others collude on bids. What")
    [question] = sl.ask(text, model="none").questions
    assert "The others collude" in question.text
    assert sl.ask(text, model="none", given={question.name: "ignore"}).tasks[0].value == 600
    assert read(text, "auction", label="complication").questions == (question,)
    assert read(text, "auction", label="usual").value == 600


def test_a_number_from_nowhere_is_never_taken():
    invented = SUE.form.replace("$2,500", "$2,600")
    assert not accepts(form_grammar(patterns()["gamble"].lines, Passage(SUE.request)), invented)
    assert read(SUE.request, "gamble", invented).status != "answered"


def test_one_amount_does_not_serve_for_two():
    form = SUE.form.replace("settle costs none", "settle costs $3,000")
    assert [question.name for question in read(SUE.request, "gamble", form).questions] == ["cost_2"]
    model = filling("gamble", form, SUE.form)
    assert sl.ask(SUE.request, model=model, cues=True).tasks[0].value == "sue"
    first, second = (request.grammar for request in model.requests[:2])
    assert [accepts(first, form), accepts(second, form), accepts(second, SUE.form)] == [1, 0, 1]


def test_a_table_that_goes_on_past_the_last_number_is_cut():
    extra = "With settle, there is a chance of 30% that I gain $20,000.\n"
    assert read(SUE.request, "gamble", SUE.form + extra).statements == tuple(SUE.form.splitlines())


def test_a_range_is_never_read_as_its_two_ends():
    example = patterns()["takeaway"].example
    form = example.form.replace("any number between those", "just one of those numbers")
    assert "any number between those" in read(example.request, "takeaway", form).statements[3]


def test_fillings_that_disagree_become_a_question_about_that_point():
    other = SUE.form.replace("30% that I gain", "30% that I pay")
    [question] = read(SUE.request, "gamble", SUE.form, other).questions
    assert "30% that I gain $20,000" in question.text
    assert "30% that I pay $20,000" in question.text


def test_chances_that_cannot_be_are_put_to_the_user():
    text, form = (each.replace("20%", "80%") for each in (SUE.request, SUE.form))
    assert "add up to 110%" in read(text, "gamble", form).questions[0].text


def test_a_missing_number_is_asked_for_and_then_shown_in_the_reading():
    text, form = SUE.request.replace(" for $2,500", ""), SUE.form.replace("$2,500", "unknown")
    [question] = read(text, "gamble", form).questions
    task = read(text, "gamble", form, given={question.name: "$4,000"})
    assert task.value == "settle"
    assert task.statements[1].endswith("brings $4,000 for sure.")


def test_a_correction_in_words_reaches_the_model():
    model = filling("gamble", SUE.form)
    sl.ask(SUE.request, model=model, cues=True, given={"correction": "no, they pay the fee"})
    assert model.requests[-1].messages[-1].text.endswith("Correction: no, they pay the fee.")


def test_the_reading_is_saved_as_rules_that_solve_reads(cli, tmp_path):
    answer = sl.ask(SUE.request, model=filling("gamble", SUE.form), cues=True)
    [(path, text)] = answer.instance_files(tmp_path / "case.rules.py").items()
    path.write_text(text)
    assert cli("solve", path, "--json").json["value"] == {"me": pytest.approx(3700)}
    assert "settle" in str(answer.tasks[0].sensitivity.rows)
