"""What `ask` refuses to pass on, and how the model hears of it."""

import pytest
from support.advising import LOT, call, inputs, lot_task, reply, solve_lot, task, twice

import stridelab as sl
from stridelab.advice.asking import RETRIES
from stridelab.advice.numbers import numerals_in
from stridelab.models.scripted import ScriptedModel

BET = "I can take a sure $40, or a 30% chance of $100."
BET_RULES = """
def play(sure=40, odds=0.3, prize=100):
    if choose("me", ["sure", "gamble"]) == "sure":
        return {"me": sure}
    return {"me": chance({prize: odds, 0: 1 - odds})}
"""


def bet_task(**changes):
    read = inputs(sure=(40, "$40"), odds=(0.3, "30%"), prize=(100, "$100"))
    choice = {"value": "sure", "choices": ["sure", "gamble"], "advice": "Take the $40."}
    return task(**{"inputs": read, **choice, **changes})


def fault_in(text, calls, *tasks, **options):
    """What a model that insists on `tasks` is told. It must get no advice through."""
    model = ScriptedModel([*calls, *[reply(*tasks)] * (RETRIES + 1)])
    answer = sl.ask(text, model=model, **options)
    assert (answer.status, answer.tasks[0].value) == ("declined", None)
    return model.requests[-1].messages[-1].text


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"advice": "Bid $600, to gain $250."}, "the figure 250 is in no result"),
        ({"advice": "Bid $600, and win three times as often."}, "the figure three is in no"),
        ({"later": ["Then bid 650."]}, "the figure 650 is in no result"),
        ({"value": 640, "advice": "Bid $640."}, "the value 640 is in no result"),
        ({"advice": "Bid $800."}, "the advice must state the value"),
        ({"value": "high"}, "a `value` in words must be"),
        ({"value": None}, "give its `value`"),
        ({"calls": []}, "must cite the call"),
        ({"calls": [2]}, "must be among the 1 calls"),
        ({"depends_on": [1]}, "must name earlier tasks"),
        ({"status": "declined", "advice": "Just bid 700."}, "the figure 700 is in no result"),
        ({"status": "incomplete"}, "say what is lacking"),
        ({"unused": [{"words": "the dealer", "reason": "none"}]}, "not an exact quotation"),
    ],
)
def test_each_figure_in_the_advice_is_a_tools(changes, fault):
    assert fault in fault_in(LOT, [solve_lot()], lot_task(**changes))


@pytest.mark.parametrize("advice", ["Bid $600, which wins 51% of the time.", "Bid 0.6k: gain 102."])
def test_a_figure_may_be_rounded(advice):
    assert sl.ask(LOT, model=twice(solve_lot(), reply(lot_task(advice=advice)))).advice == advice


@pytest.mark.parametrize("more", ["A dealer offered $7,000.", "The reserve is ninety.", "费用50元"])
def test_no_number_of_the_request_is_passed_over(more):
    assert "neither an input nor listed as unused" in fault_in(
        f"{LOT} {more}", [solve_lot()], lot_task()
    )


def test_a_number_is_set_aside_with_its_reason():
    aside = [{"words": "a dealer offered $7,000", "reason": "that was for another lot"}]
    model = twice(solve_lot(), reply(lot_task(unused=aside)))
    (found,) = sl.ask(f"{LOT} A dealer  offered $7,000.", model=model).tasks
    assert found.unused == ("a dealer offered $7,000: that was for another lot",)


def test_an_input_that_no_call_uses_is_not_used():
    claimed = lot_task()["inputs"] + inputs(reserve=(90, "reserve is 90"))
    fault = fault_in(f"{LOT} The reserve is 90.", [solve_lot()], lot_task(inputs=claimed))
    assert "no cited call uses the input reserve" in fault


def test_a_parameter_that_the_rules_never_read_is_not_used():
    rules = call("solve_rules", rules=BET_RULES.replace("prize=100", "prize=100, fee=15"))
    claimed = bet_task()["inputs"] + inputs(fee=(15, "$15"))
    fault = fault_in(f"{BET} The sure thing costs $15.", [rules], bet_task(inputs=claimed))
    assert "no cited call uses the input fee" in fault


@pytest.mark.parametrize(
    ("claimed", "fault"),
    [
        ({}, "solve was given 500, which is neither an input nor"),
        ({"reserve": (500, "$800")}, "is 500, but its words say 800"),
        ({"reserve": (500, "auction")}, "'auction' does not state 500"),
        ({"reserve": (500, "a reserve of 500")}, "not an exact quotation"),
    ],
)
def test_no_number_is_invented(claimed, fault):
    drafted = lot_task(inputs=lot_task()["inputs"] + inputs(**claimed))
    assert fault in fault_in(LOT, [solve_lot(reserve=500)], drafted)


@pytest.mark.parametrize(
    ("old", "new"),
    [("sure}", "sure - 7}"), ("sure}", "sure - int('7')}"), ("sure=40", "sure=[40, 10][0]")],
)
def test_no_number_is_invented_in_rules(old, new):
    rules = call("solve_rules", rules=BET_RULES.replace(old, new))
    assert "which is neither an input nor" in fault_in(BET, [rules], bet_task())


def test_a_number_cannot_be_slipped_in_through_an_uncited_call():
    calls = [call("calculate", expression="5 * 100"), solve_lot(reserve=500)]
    assert "solve was given 500" in fault_in(LOT, calls, lot_task(calls=[2]))
    assert "calculate was given 5" in fault_in(LOT, calls, lot_task(calls=[1, 2]))


def test_a_seed_does_not_stand_in_for_a_missing_fact():
    drawn = call("solve", game="bargaining", seed=1)
    assert "a seed makes up" in fault_in("How do I haggle?", [drawn], task(value=1, advice="1."))


def test_a_choice_that_the_solver_rates_worse_is_refused():
    rules = call("solve_rules", rules=BET_RULES)
    assert "gamble is never the best" in fault_in(BET, [rules], bet_task(value="gamble"))
    (found,) = sl.ask(BET, model=twice(rules, reply(bet_task()))).tasks
    assert (found.value, found.sensitivity.title) == ("sure", "Where the advice holds")


def test_a_typed_percentage_is_that_share_and_not_its_complement():
    def formulation(odds):
        rules = call("solve_rules", rules=BET_RULES.replace("0.3", str(odds)))
        read = inputs(sure=(40, "$40"), odds=(odds, "odds = 20%"), prize=(100, "$100"))
        return rules, bet_task(inputs=read, unused=[{"words": "30%", "reason": "corrected"}])

    rules, drafted = formulation(0.8)
    assert "the user set odds to 0.2, not 0.8" in fault_in(
        BET, [rules], drafted, given={"odds": "20%"}
    )
    rules, drafted = formulation(0.2)
    (found,) = sl.ask(BET, given={"odds": "20%"}, model=twice(rules, reply(drafted))).tasks
    assert [(p.value, p.read_by) for p in found.reading if p.name == "odds"] == [(0.2, "you")]


def test_the_latest_word_wins():
    aside = [{"words": "bidders = 6", "reason": "withdrawn"}]
    drafted = lot_task(unused=aside)
    assert "the user set bidders to 6" in fault_in(
        LOT, [solve_lot()], drafted, given={"bidders": 6}
    )
    given = {"bidders": 6, "correction": "No, as I first said."}
    assert sl.ask(LOT, given=given, model=twice(solve_lot(), reply(drafted))).status == "answered"


def test_a_model_that_mends_its_fault_is_heard():
    mended = [solve_lot(), reply(lot_task(value=640)), reply(lot_task())]
    assert sl.ask(LOT, model=twice(*mended)).tasks[0].value == 600


RIGHT = [solve_lot(), reply(lot_task())]
OTHER = [solve_lot(), reply(lot_task(value=500, advice="Bid 500."))]
THIRD = [solve_lot(), reply(lot_task(value=12.5, advice="Bid 12.5."))]
DOUBT = [reply(task(status="incomplete", calls=[], questions=[{"name": "low", "text": "From?"}]))]
MUTE = ["Hmm."] * (RETRIES + 1)


@pytest.mark.parametrize(
    ("replies", "status", "value"),
    [
        (RIGHT + RIGHT, "answered", 600),
        (OTHER + RIGHT + RIGHT, "answered", 600),
        (RIGHT + OTHER + RIGHT, "answered", 600),
        (RIGHT + MUTE + RIGHT, "answered", 600),
        (RIGHT + OTHER + THIRD, "incomplete", None),
        (RIGHT + OTHER + MUTE, "incomplete", None),
        (RIGHT + DOUBT, "incomplete", None),
        (DOUBT, "incomplete", None),
        (RIGHT + MUTE + MUTE, "declined", None),
    ],
)
def test_two_formulations_must_agree(replies, status, value):
    model = ScriptedModel(replies)
    answer = sl.ask(LOT, model=model)
    assert (answer.status, answer.tasks[0].value) == (status, value)
    assert bool(answer.questions) == (status == "incomplete")
    assert len(model.requests) == answer.usage.requests == len(replies)


def test_the_second_formulation_does_not_see_the_first_ones_work():
    model = twice(*RIGHT)
    sl.ask(LOT, model=model)
    _, opening = model.requests[2].messages
    assert "1. the question" in opening.text
    assert "600" not in opening.text


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("$6,000 or 12k, 2.5 million, 1.2m, 15%", [6000, 12_000, 2_500_000, 1_200_000, 0.15]),
        ("1.234,50 € and 10 000 kr", [1234.5, 10_000]),
        ("twenty-five, two hundred and five, half a million", [25, 205, 500_000]),
        ("two thousand and five thousand", [2000, 5000]),
        ("someone often takes one of 1,2,3", [1, 2, 3]),
        ("split 70/20/10", [70, 20, 10]),
        ("3/4, .5 and 1e-3 in 5 months", [0.75, 0.5, 0.001, 5]),
    ],
)
def test_numerals_are_found_as_people_write_them(text, values):
    assert [numeral.values[0] for numeral in numerals_in(text)] == pytest.approx(values)


def test_shares_of_a_hundred_and_a_percentage_that_a_tool_gave():
    read = inputs(good=(0.7, "70/20/10"), fair=(0.2, "70/20/10"), poor=(0.1, "70/20/10"))
    drafted = task(inputs=read, value=77.78, advice="It is 77.8%.")
    model = twice(call("calculate", expression="100 * 0.7 / (0.7 + 0.2) + 0 * 0.1"), reply(drafted))
    answer = sl.ask("The odds are 70/20/10. What if it is not the last?", model=model)
    assert answer.tasks[0].value == pytest.approx(700 / 9)


def test_a_call_may_serve_several_tasks():
    both = call("calculate", expression="40 * 2, 70 * 2")
    first = task(inputs=inputs(mine=(40, "40")), value=80, advice="80.")
    second = task(inputs=inputs(yours=(70, "70")), value=140, advice="140.")
    answer = sl.ask("Double 40. Double 70.", model=twice(both, reply(first, second)))
    assert [each.value for each in answer.tasks] == [80, 140]


def test_a_number_too_large_for_a_float_is_a_fault_like_any_other():
    huge = call("calculate", expression=f"600 + 0 * {10**400}")
    assert "neither an input nor" in fault_in(LOT, [huge], lot_task())
    assert "must be a tool's" in fault_in(LOT, [solve_lot()], lot_task(value=10**400))


@pytest.mark.parametrize("value", ["1,000", 1000])
def test_a_choice_among_amounts_is_a_number(value):
    read = inputs(few=(500, "500"), many=(1000, "1,000"))
    choices = ["500", str(value)]
    drafted = task(inputs=read, value=value, choices=choices, advice="Take 1,000.")
    model = twice(call("calculate", expression="max(500, 1000)"), reply(drafted))
    assert sl.ask("Do I take 500 or 1,000?", model=model).tasks[0].value == 1000
