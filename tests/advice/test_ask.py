"""The routes that code reads. Scripted models test the plumbing, and are no result."""

import asyncio
from pathlib import Path
from typing import Literal

import pytest

import stridelab as sl
from stridelab.models.protocol import DEFAULT_MODEL
from stridelab.models.scripted import ScriptedModel

ROOT = Path(__file__).parents[2]
MACHINE = ROOT / "examples" / "machine-replacement.csv"

VAN = (
    "I'm selling a van that is worth 6,000 to me. The buyer would pay somewhere from 6,000 to "
    "10,000. I can make three offers, and each week of delay costs us both 10%. What do I ask?"
)
VAN_GAME = {
    "seller_cost": 6000,
    "value_low": 6000,
    "value_high": 10000,
    "rounds": 3,
    "seller_discount": 0.9,
    "buyer_discount": 0.9,
}
TURNS = (
    "I'm buying a desk worth $100 to me, and the seller's cost is $0. We take turns for two "
    "rounds, and we both lose 20% a round. "
)


def ask(text, **options):
    return sl.ask(text, **{"model": "none", "cues": True, **options})


def values(task):
    return {parameter.name: parameter.value for parameter in task.reading}


def van_price(**changes):
    return sl.solve(sl.game("bargaining-private", **VAN_GAME | changes)).prices[0]


def pointing(replies):
    """A model that answers each question by a phrase in it."""

    def reply(request):
        question = request.messages[-1].text.rpartition("\n\n")[2]
        return next((said for cue, said in replies.items() if cue in question), "not stated")

    return ScriptedModel(reply)


def test_the_answer_shows_its_reading_and_the_solvers_figures():
    answer = ask(VAN)
    [task] = answer.tasks
    assert (answer.status, answer.model) == ("answered", None)
    assert values(task) == {"side": "seller", **VAN_GAME}
    assert all(parameter.words in VAN for parameter in task.reading)
    assert task.value == van_price()
    assert f"Ask {van_price():,.2f}." in task.advice
    assert len(task.later) == 3
    row = next(row for row in task.sensitivity.rows if row[0] == "rounds")
    assert row[1:3] == ("2", f"ask {van_price(rounds=2):,.2f}")
    assert sl.Answer.model_validate(answer.model_dump(exclude={"status"})) == answer


def test_what_is_missing_is_asked_for_and_can_be_given():
    text = VAN.replace("I can make three offers, and each", "Each")
    answer = ask(text)
    assert [question.name for question in answer.questions] == ["rounds"]
    assert (answer.tasks[0].value, answer.tasks[0].instance) == (None, None)
    corrected = ask(text, given={"rounds": "four", "buyer_discount": "20%", "value_high": 11_000})
    assert corrected.tasks[0].value == van_price(rounds=4, buyer_discount=0.8, value_high=11_000)


@pytest.mark.parametrize(("typed", "kept"), [("95%", 0.95), ("0.3", 0.3), ("10%", 0.9)])
def test_a_typed_discount(typed, kept):
    assert ask(VAN, given={"buyer_discount": typed}).tasks[0].value == van_price(
        buyer_discount=kept
    )


def test_one_end_of_a_typed_range_can_be_corrected():
    answer = ask(VAN, given={"buyer_value": "6 to 10k", "value_high": "11k"})
    assert answer.tasks[0].value == van_price(value_high=11_000)


def test_who_opens_can_be_corrected():
    [task] = ask(TURNS + "I go first.", given={"correction": "no, the seller opens"}).tasks
    assert values(task)["first_proposer"] == "seller"
    offered = TURNS + "The seller has offered $15."
    [task] = ask(offered, given={"first_proposer": "buyer", "number_5": "ignore"}).tasks
    assert task.value == 80


def test_a_correction_that_changes_nothing_is_not_passed_over():
    assert ask(VAN, given={"correction": "it is blue"}).questions[0].name == "correction_2"


def test_a_negotiation_gets_the_advice_of_adaptive_too():
    assert "chance" in ask(TURNS + "I go first.").tasks[0].adaptive


def test_questions_lead_from_nothing_to_an_answer():
    replies = {"side": "Seller", "seller_cost": "6k", "buyer_value": "6 to 10k", "rounds": "3"}
    replies |= {"seller_discount": "10%", "buyer_discount": "0.9"}
    so_far = {}
    for _ in range(3):
        answer = ask("How should I haggle?", given=so_far)
        so_far |= {question.name: replies[question.name] for question in answer.questions}
    assert answer.tasks[0].value == van_price()


@pytest.mark.parametrize(
    ("old", "new", "asked"),
    [
        ("worth 6,000", "worth 6.000", "seller_cost"),
        ("worth 6,000", "worth 5,000 to 6,000", "seller_cost"),
        (
            "6,000 to me. The buyer would pay somewhere from ",
            "€6,000 to me. He'd pay $",
            "value_low",
        ),
        ("10%", "10% a year", "buyer_discount"),
        ("10%", "150%", "buyer_discount"),
        ("10%", "$50", "buyer_discount"),
        ("I can make three offers", "We make three offers each", "rounds"),
        ("three offers", "two to four offers", "rounds"),
    ],
)
def test_doubtful_words_are_asked_about(old, new, asked):
    assert asked in [question.name for question in ask(VAN.replace(old, new)).questions]


@pytest.mark.parametrize(
    ("words", "factor"),
    [
        ("the discount factor is 0.8", 0.8),
        ("the discount rate is 20% a round", 0.8),
        ("each round we both keep 80% of the gain", 0.8),
        ("after each round 40% of the gain remains", 0.4),
        ("interest is 25% a round", 0.8),
        ("each round costs us both a fifth", 0.8),
    ],
)
def test_delay_in_its_several_forms(words, factor):
    [task] = ask(VAN.replace("each week of delay costs us both 10%", words)).tasks
    assert values(task)["buyer_discount"] == values(task)["seller_discount"] == factor


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        # The seller would get all 100 in the last round, which is worth 80 now.
        (TURNS + "I go first. What do I offer?", 80),
        (TURNS + "The seller has offered $15. Should I accept?", "accept"),
        (TURNS + "The seller has offered $25. Should I accept?", "reject"),
        (VAN.replace("worth 6,000", "worth 12,000"), "no deal"),
        ("First-price auction, 4 bidders, values 0 to 100. It's worth 80 to me. My bid?", 60),
        ("Second-price auction. It's worth 80 to me. What do I bid?", 80),
        ("A sure 40, or a 30% chance of 100 and otherwise 0?", "take the sure amount"),
        ("A sure 40, or a 30% chance of 0 and otherwise 100?", "take the risk"),
        ("Tic-tac-toe: XX./OO./... What is the best move?", "row 1, column 3"),
        ("Connect three:\n...\nOO.\nXX.\nWhat is the best move?", "row 3, column 3"),
        ("What is (1,200 + 300) / 4?", 375),
        ("Reduce 200 by 10%", 180),
        ("What is 2 + 3 x 4 squared?", 50),
        ("Subtract 5 from 3", -2),
        ("What is 6/2^2?", 1.5),
        ("What is 2**3/4?", 2),
        ("What is sqrt(16) + 9?", 13),
        ("What is (9 + sqrt 16) * 2?", 26),
        ("Add 2 and 3!", 5),
    ],
)
def test_advice_agrees_with_working_by_hand(text, advice):
    [task] = ask(text).tasks
    assert task.status == "answered"
    if isinstance(advice, str):
        assert advice in task.value
    else:
        assert task.value == pytest.approx(advice)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Who wrote Middlemarch?", "No solver here fits"),
        ("A sealed auction with a reserve price of 50. What do I bid?", "a reserve price"),
        (VAN + " He has already refused 9,000.", "after a refused offer"),
        ("What is 100 - 20 - 10%?", "No solver here fits"),
        ("A sure 5, or a 20% chance of 20, a 30% chance of 6 and a 50% chance of 0?", "than two"),
        ("What is 5! + 3?", "No solver here fits"),
        ("What is 1 / 0?", "divides by zero"),
        ("What is 9 ^ 9 ^ 9?", "too large"),
        ("Tic-tac-toe, I'm O: XO./.../... Where do I go?", "X's turn"),
    ],
)
def test_a_plain_no(text, reason):
    answer = ask(text)
    assert answer.status == "declined"
    assert reason in answer.advice


def test_tasks_use_the_results_of_earlier_ones():
    text = (
        f"What is 1,500 times 4? {VAN.replace('worth 6,000', 'worth that')} And what is 5% of that?"
    )
    first, second, third = ask(text).tasks
    assert (first.depends_on, second.depends_on, third.depends_on) == ((), (1,), (2,))
    assert second.value == van_price()
    assert third.value == pytest.approx(0.05 * van_price())


def test_a_negative_result_keeps_its_sign_under_a_power():
    tasks = ask("What is 3 - 8? What is 10 + that result squared?").tasks
    assert [task.value for task in tasks] == [-5, 35]


def test_a_task_waits_for_the_one_it_needs():
    text = VAN.replace("three offers", "offers") + " What is 5% of that?"
    answer = ask(text)
    assert [task.status for task in answer.tasks] == ["incomplete", "incomplete"]
    assert [question.name for question in answer.questions] == ["1.rounds"]
    assert ask(text, given={"1.rounds": 3}).tasks[1].value == pytest.approx(0.05 * van_price())


def test_a_follow_up_is_not_a_task_of_its_own():
    assert len(ask(VAN + " And what if he says no?").tasks) == 1
    other = ask(VAN + " And what is the capital of Peru?")
    assert [task.status for task in other.tasks] == ["answered", "declined"]


def test_a_small_model_must_pick_the_same_in_either_order():
    text = VAN.replace("that is worth 6,000 to me", "and my magic number is 6,000")
    first_option = ScriptedModel(lambda r: r.grammar.split('"')[1])
    assert ask(text, model=first_option).status == "incomplete"
    assert ask(text, model=pointing({"worth to you": "6,000"})).tasks[0].value == van_price()


def test_two_numbers_for_one_input_must_both_find_a_place():
    text = (
        TURNS.replace("the seller's cost is $0", "my spy says it is worth $10 over there")
        + "I go first."
    )
    both = pointing({"worth to you": "$100", "least that the seller": "$10"})
    assert values(ask(text, model=both).tasks[0])["seller_cost"] == 10
    text = VAN.replace("6,000 to me", "6,000 to me, or worth 5,000")
    [question] = ask(text, model=pointing({"worth to you": "6,000"})).questions
    assert question.text.startswith("It could be 6,000 or 5,000.")


def test_each_side_may_have_its_own_cost_of_delay():
    text = VAN.replace("each week of delay costs us both 10%", "Sam loses 20% and I lose 10%")
    assert ask(text).tasks[0].value == van_price(buyer_discount=0.8)


def test_a_model_may_set_out_a_sum_but_only_from_the_requests_numbers():
    text = "I earn 20 an hour and work 35 hours. What do I make?"
    model = ScriptedModel(["calculation", "700", "20 * 35"])
    assert sl.ask(text, model=model).tasks[0].value == 700
    assert "700 is not a number of the request" in model.requests[-1].messages[-1].text


def shipping(kilos: float, speed: Literal["standard", "express"], insured: bool = False) -> float:
    """The cost of sending a parcel."""
    return kilos * (9 if speed == "express" else 4) + insured


def test_a_tool_is_a_route_and_its_result_can_be_used():
    text = "What is express shipping for 12 kilos? And what is 10% of that?"
    assert [task.value for task in ask(text, tools=[shipping]).tasks] == [108, 10.8]
    [question] = ask("What is the shipping for 12 kilos?", tools=[shipping]).questions
    assert (question.name, question.options) == ("speed", ("standard", "express"))


def test_a_tool_gets_only_words_of_the_request_and_may_fail():
    def postcode(town: str) -> str:
        """Look up a town's postcode."""
        return {"Bath": "BA1"}[town]

    def answer(text, town):
        return ask(text, tools=[postcode], model=ScriptedModel(lambda request: town))

    assert answer("What is the postcode of Bath?", "bath").tasks[0].value == "BA1"
    assert answer("What is the postcode of York?", "Bath").status == "incomplete"
    assert "KeyError" in answer("What is the postcode of York?", "York").advice


def test_an_experts_words_are_marked_as_unchecked():
    options = {"experts": {"law": ScriptedModel(["Ask for it in writing."])}}
    [task] = ask("Can my landlord do that?", model=pointing({"kind": "law"}), **options).tasks
    assert (task.route, task.advice, task.value) == ("law", "Ask for it in writing.", None)
    assert "No solver has checked" in task.assumptions[-1]


PLAN = "My machine is worn now. What is the best plan for 12 months?"


def test_an_upload_gives_what_its_path_gives():
    upload = sl.Upload("../machine.CSV", MACHINE.read_bytes())
    [task] = asyncio.run(sl.aask(PLAN, files=[upload], folder=None)).tasks
    solution = sl.solve(sl.game("mdp", instance=MACHINE, horizon=12, start="worn"))
    assert f"{solution.value:,.2f}" in task.advice
    assert task.advice == ask(PLAN, files=MACHINE).advice


def test_an_instance_file_is_solved_and_its_gaps_asked_for():
    file = sl.Upload("deal.yaml", b"game: bargaining\nrounds: 2\nbuyer_discount: 0.5\n")
    assert [q.name for q in ask("Solve it.", files=file).questions] == ["seller_discount"]
    assert "seller 0.8" in ask("Solve it.", files=file, given={"seller_discount": "0.8"}).advice


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (" ", {}, "empty"),
        ("a" * 4001, {}, "limit is 4,000"),
        ("1, " * 101, {}, "over 100 numbers"),
        ("Why? " * 30, {}, "more than 20 questions"),
        (VAN, {"given": {"round": 3}}, "did you mean 'rounds'"),
        (VAN, {"given": {"rounds": "some"}}, "rounds: expected one"),
        (VAN, {"given": {"rounds": 2.5}}, "not a whole number"),
        (VAN, {"given": {"rounds": [3]}}, "expected a number or words"),
        (VAN, {"given": {"side": "agent"}}, "unknown side"),
        (VAN, {"model": "gpt"}, "PROVIDER:NAME"),
        (PLAN, {"files": [MACHINE], "folder": None}, "not its path"),
        (PLAN, {"tools": "tools.py", "folder": None}, "cannot be given here"),
        (PLAN, {"files": [MACHINE, MACHINE]}, "no question is left"),
        (PLAN, {"files": sl.Upload("m.csv", b"state,action\na,b\n")}, "^m.csv: "),
        (PLAN, {"files": sl.Upload("m.yaml", b"game: mdp\ntransitions: m.csv")}, "not a file's"),
        (PLAN, {"files": sl.Upload("m.yaml", b"game: mine.py")}, "not a file's"),
        (PLAN, {"files": sl.Upload("m.csv", b"issue,buyer,seller\n")}, "no rows"),
        (PLAN, {"files": sl.Upload("m.txt", b"Dear Sir")}, "or issue, buyer, seller"),
        (PLAN, {"files": sl.Upload("m.json", b"{}")}, "say which game"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_its_cause(text, options, message):
    with pytest.raises(sl.InputError, match=message):
        ask(text, **options)


@pytest.mark.model
def test_the_built_in_model_is_asked_what_code_cannot_read():
    answer = sl.ask(
        "I'm selling my old boat soon. Which knots should I learn?", model=DEFAULT_MODEL
    )
    assert answer.model.startswith("local:")
    assert answer.status == "declined"


def test_the_command_saves_an_instance_that_solve_reads(cli):
    asked = cli("ask", VAN, "--save", "van.yaml", "--json")
    solved = cli("solve", "bargaining-private", "--instance", "van.yaml", "--json")
    assert asked.json["tasks"][0]["value"] == solved.json["prices"][0] == van_price()
    assert cli("ask", VAN, "--set", "rounds=2", "--save", "van.yaml").status == 2


def test_a_saved_process_needs_no_table(cli):
    cli("ask", PLAN, "--file", MACHINE, "--save", "plan.yaml")
    value = sl.solve(sl.game("mdp", instance=MACHINE, horizon=12, start="worn")).value
    assert cli("solve", "mdp", "--instance", "plan.yaml", "--json").json["value"] == value


def test_the_command_asks_at_a_terminal(cli, monkeypatch):
    replies = iter(["lots", "3"])
    monkeypatch.setattr("builtins.input", lambda prompt: next(replies))
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    finished = cli("ask", VAN.replace("three offers", "offers"))
    assert f"{van_price():,.2f}" in finished.out
    assert "rounds: expected one" in finished.err


def test_the_request_stays_text_in_the_terminal(cli):
    out = cli("ask", VAN.replace("van", "[red]\x1b[2Jvan")).out
    assert "[red]\\x1b[2Jvan" in out


def test_a_request_typed_under_an_ascii_locale(cli):
    typed = "What is 10% of €50?".encode().decode("ascii", "surrogateescape")
    assert cli("ask", typed, "--json").json["tasks"][0]["value"] == 5
