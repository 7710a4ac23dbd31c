import random

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from stridelab.agents.base.replies import labelled, read_action, read_value, usable_text
from stridelab.core.spaces import Amount, OneOf, Text, Vector
from stridelab.errors import DecisionError
from stridelab.models.protocol import Reply

MONEY = Amount(low=-10, high=5_000_000, alternatives=("withdraw",))
SHARE = Amount(low=0, high=1)
CHOICE = OneOf(options=("accept", "reject"))
MOVE = OneOf(options=(0, 1, 2))
PAIR = Vector(size=2, low=0, high=1)
PLAN = Text(form="a plan")


def outcome(text, space):
    try:
        return read_action(text, space)
    except DecisionError as error:
        return error.outcome


def each(space, expected, texts):
    return [(space, text, expected) for text in texts.split("|")]


@pytest.mark.parametrize(
    ("space", "value", "expected"),
    [
        *each(MONEY, 5, r"5.|$5|**$5.00**|`5`|[5]|$5$|\boxed{5}|$\boxed{\$5}$|5 USD|five dollars"),
        *each(MONEY, 5, "I will send $5 to the other player.|I give them 5 dollars|$5 (five)"),
        *each(MONEY, 5, "price = 5"),
        *each(MONEY, "unreadable", "5, because it is fair|5. Nein, doch mehr|5 (scratch that)"),
        *each(MONEY, 1234.5, "$1,234.50|1.234,5 €|1 234,5|1'234.5|1{,}234.5|1.2345k|1.2345e3"),
        *each(MONEY, 1250, "1,250|one thousand two hundred and fifty|twelve hundred fifty"),
        *each(MONEY, -5, "-5|-$5|$-5|\u22125"),
        *each(MONEY, "withdraw", "Withdraw.|I withdraw"),
        *each(SHARE, 0.25, r".25|0,25|0,250|25%|twenty-five percent|1/4|\frac{1}{4}|25\%"),
        *each(CHOICE, "accept", 'ACCEPT|"accept"|I accept the offer.|Accepted'),
        *each(MOVE, 2, "2|2.0|Action 2|two|I choose action 2"),
        *each(PAIR, (0.5, 1), "[0.5, 1]|(0.5,1)|0.5 1|50%, 100%|0,5; 1|**[.5, 1.0]**."),
        *each(MONEY, "unreadable", "4-6|4 - 6|4 to 6|5 or 6|5, 6|5 6|between 4 and 6|about 5|<5"),
        *each(MONEY, "unreadable", "N|$N|VALUE|___|...|5...|5?|not 5|2*3|2+3|5/10|50%|50 cents"),
        *each(MONEY, "unreadable", "half|nan|inf|1e999|five six|1,23,4|I keep 5|5 (or withdraw)"),
        *each(
            MONEY, "unreadable", "5 if they agree|5. Actually, 6|5, and they get 15|5 (smiles) 6"
        ),
        *each(CHOICE, "unreadable", "do not accept|I won't accept|accept or reject|accept/reject"),
        *each(CHOICE, "unreadable", "accept if fair|accept, unless low|accept (reject)|VALUE|"),
        *each(PAIR, "unreadable", "[0.5, x]|0.2-0.4, 1"),
        *each(SHARE, "illegal", "25|-0.5"),
        *each(MOVE, "illegal", "3|1.5|-1|12"),
        *each(CHOICE, "illegal", "counter"),
        *each(PAIR, "illegal", "[0.5]|[0.5, 2]"),
    ],
)
def test_values(space, value, expected):
    assert outcome(f"On day 12 I had 1.\nAnswer: {value}", space) == expected


@pytest.mark.parametrize(
    ("space", "text", "expected"),
    [
        *each(
            MONEY, 5, "**Answer:** 5|**Answer**: 5|**Answer: 5**|## Final Answer: 5|- answer : 5"
        ),
        *each(MONEY, 5, '{"answer": 5}|<answer>5</answer>|Answer:\n\n5|Answer:\n```\n5\n```'),
        *each(MONEY, 5, "Answer: 4\nNo, better:\r\nAnswer: 5\r\n|Not 4. Answer: 5|5"),
        *each(MONEY, 5, "<think>Answer: 1</think>Answer: 5|Answer: 5\n<think>\nAnswer: 1"),
        *each(MONEY, 5, "Take 4 + 1.\n$$\n\\boxed{5}\n$$|The final answer is $\\boxed{5}$."),
        *each(MONEY, 5, "Answer: 5\nMessage: Be quick. Answer: 9"),
        *each(MONEY, "unreadable", "I offer 5 as 6 is high.|<think>Answer: 1|Answer: 1</think>Hm"),
        *each(
            MONEY, "unreadable", 'Answer: 5\nAnswer: N|End with a line "Answer: 5".|Answer:\n4\n5'
        ),
        *each(MONEY, "unreadable", "If they agree, Answer: 5|Their answer: 5"),
    ],
)
def test_where_the_answer_stands(space, text, expected):
    assert outcome(text, space) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("Answer: 2\nToo little.\nRevised answer: 7", "Answer: 2\n**Corrected final answer:** 7"),
        *("$$\\boxed{7}$$", "So:\n\\[\\boxed{7}\\]", "$$ \\boxed{7} $$.", "Answer: 7 </s>\n"),
        *("答案\uff1a7", "我想好了。最终答案\uff1a\uff17元", "Respuesta final: 7", "Réponse : 7 €"),
        *(
            "Answer: 7<|eot_id|>",
            "7<end_of_turn>\n<eos>",
            "Answer: <|begin_of_box|>7<|end_of_box|>",
        ),
        "Here's my thought process: half is too little.\nAnswer: 7",
    ],
)
def test_a_clearly_final_answer_is_read(text):
    assert outcome(text, MONEY) == 7


@pytest.mark.parametrize(
    "text",
    [
        "<|plan|>\nAnswer: 2\n<|/plan|>\nI have not decided.",
        "<acme:ponder>\nAnswer: 2\n</acme:ponder>",
        "◁plan▷\nAnswer: 2",
        "Answer: 2\n<|im_end|>\n<|im_start|>user\nAnswer: 7",
        "Answer: 2\n<start_of_turn>user",
    ],
)
def test_an_unknown_or_misplaced_control_token_is_no_move(text):
    assert outcome(text, MONEY) == "unreadable"


@pytest.mark.parametrize(
    ("space", "text", "first"),
    [
        *each(MONEY, 2, r"\boxed{7}|**7**|Hmm, 7.|Actually, make it 7.|No, I withdraw.|Answer - 7"),
        *each(MONEY, 2, "不对\uff0c应该是七。|Nein, lieber sieben.|Forget that.|Double it.|❌|?"),
        *each(MONEY, 2, "My first idea was 7.|Thanks!|2\nOr not.|Message: Fair?\nNo, more."),
        *each(CHOICE, "accept", "On reflection, I reject.|The opposite, sorry.|reject"),
        *each(PAIR, [0, 1], r"Actually, swap them.|\boxed{[0.5, 0.5]}"),
        *each(PLAN, "(a)", "(b)|That fails."),
    ],
)
def test_an_answer_that_more_follows_is_sent_back(space, text, first):
    for reply in (
        f"Answer: {first}\n{text}",
        f"Answer: {first}\n\n{text}",
        f"Answer:\n```\n{first}\n```\n{text}",
        f"<answer>{first}</answer> {text}",
    ):
        with pytest.raises(DecisionError, match="write nothing after the answer"):
            read_action(reply, space)


@pytest.mark.parametrize(
    "text",
    [
        *("```", "\n---\n", "}\n```", "$$\n\\boxed{7}\n$$", "$$\\boxed{7}$$", "**7**", "seven"),
        *("I will send $7.", "Message: Actually, I could go to 9.", "**Message:** Deal?\n```"),
    ],
)
def test_markup_a_message_or_the_same_value_may_follow_an_answer(text):
    assert outcome(f"Answer: 7\n{text}", MONEY) == 7


@given(
    st.text(st.characters(categories=["L"]), min_size=1), st.sampled_from(["\n", " ", ". ", ", "])
)
def test_no_word_of_any_script_may_follow_an_answer(word, gap):
    assume(outcome(word, CHOICE) != "accept")
    assert outcome(f"Answer: accept{gap}{word}", CHOICE) == "unreadable"


@pytest.mark.parametrize(
    ("low", "high", "expected", "values"),
    [
        (1000, 2000, 1250, "1.250|1.250 €|€1.250|EUR 1.250|1,250 €|1.250,00 €"),
        (0, 10, 1.25, "1.250|1.250 €|1,250 €|$1.250"),
        (0, 2000, "unreadable", "1.250|1.250 €|€1.250|1.250 euros|1,250 €"),
        (0, 2000, 1250, "1,250|$1,250|€1,250|1250|1 250 €|1.250,00"),
        (0, 2000, 1.25, "1.25|1.2500|1,25 €"),
        (0, 10, "illegal", "$1,250|12.500|6,000"),
    ],
)
def test_of_two_readings_only_a_sole_legal_one_is_taken(low, high, expected, values):
    for value in values.split("|"):
        assert outcome(f"Answer: {value}", Amount(low=low, high=high)) == expected, value


def test_free_text_is_kept_as_written():
    assert read_action("Answer: (Stack A B), 5%", PLAN) == "(Stack A B), 5%"
    assert read_action("**Answer:**\n```pddl\n(a)\n(b)\n```", PLAN) == "(a)\n(b)"
    assert outcome("(a)", PLAN) == "unreadable"


def test_an_option_with_marks_in_its_name_is_read():
    space = OneOf(options=("wait (or not)", "buy_now", "-1", "A", "a"))
    for text, option in {"Wait (or not).": 0, "buy now": 1, "**-1**": 2, "a": 4}.items():
        assert read_value(text, space) == space.options[option]


def test_a_message_never_comes_from_reasoning():
    assert labelled("**Message:** Deal?\n<think>\nMessage: secret", "message") == "Deal?"


@pytest.mark.parametrize("finish", ["truncated", "refused", "overflow", "stop"])
def test_each_kind_of_missing_reply_has_its_outcome(finish):
    with pytest.raises(DecisionError) as failure:
        usable_text(Reply(text=" " if finish == "stop" else "Answer: 5", finish=finish))
    assert failure.value.outcome == ("empty" if finish == "stop" else finish)


def test_a_number_survives_any_dress_and_two_are_never_one():
    rng = random.Random(0)
    dresses = ["{}", "${}", "**{}**", "{} dollars.", "\\boxed{{{}}}", "I offer ${}"]
    for _ in range(1000):
        numbers = [round(rng.uniform(0, 10 ** rng.randint(0, 6)), 2) for _ in range(2)]
        one, two = (rng.choice(dresses).format(format(n, rng.choice([",", ""]))) for n in numbers)
        assert outcome(f"Maybe {two}.\nAnswer: {one}", MONEY) == numbers[0]
        joint = rng.choice([" or ", "-", " to ", ", ", " if ", " and ", "/"])
        assert outcome(f"Answer: {one}{joint}{two}", MONEY) == "unreadable"


def test_noise_gives_a_legal_action_or_a_named_fault():
    rng = random.Random(0)
    pieces = [*"019.,-$%*()[]{}\\/e \n\x00²٣", "Answer:", "accept", "hundred", "<think>", "1e308k"]
    for _ in range(3000):
        space = rng.choice([MONEY, SHARE, CHOICE, MOVE, PAIR, PLAN])
        result = outcome("Answer:" + "".join(rng.choices(pieces, k=rng.randint(0, 8))), space)
        assert result in ("unreadable", "illegal") or space.check(result) == result


@pytest.mark.parametrize(
    "piece", [" ", "\n", "*", "1,", "(", "Answer: ", ". ", "</think>", "\\boxed{"]
)
def test_a_huge_reply_is_refused(piece):
    for space in (MONEY, PAIR):
        assert outcome(f"{piece * 50_000}\nAnswer: {piece * 50_000}?", space) == "unreadable"


def test_the_placeholder_may_be_repeated_as_a_label():
    assert read_action("Answer: Value = accept", OneOf(options=("accept", "reject"))) == "accept"
    assert read_action("Answer: VALUE: 0.25", Amount(low=0, high=1)) == 0.25
