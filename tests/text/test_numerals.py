import pytest

from stridelab.text.numerals import is_ratio, readings


@pytest.mark.parametrize(
    ("value", "texts"),
    [
        (1234.5, "1234.5|$1,234.50|1.234,5 €|1 234,5|CHF 1'234.5|1_234.5|1.2345E3|R$ 1.234,50"),
        (250_000, "Rs. 2,50,000|250 000 kr|\uff12\uff15\uff10000|$250,000"),
        (-5, "-5|\u22125|(5)|5-|-$5|$-5|($5.00)"),
        (0.25, "1/4|1 / 4|25%|25 %|0,250|.25"),
    ],
)
def test_a_numeral_with_one_value(value, texts):
    for text in texts.split("|"):
        assert set(readings(text).values()) == {value}, text


def test_a_numeral_that_depends_on_the_decimal_mark_has_both_readings():
    assert readings("€1.500") == {".": 1.5, ",": 1500}
    assert readings("1,500") == {".": 1500, ",": 1.5}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("two thousand and five", 2005),
        ("two and a half million", 2.5e6),
        ("half a dozen", 6),
        ("twenty-five percent", 0.25),
        ("$2.5k", 2500),
        ("5 points", 5),
    ],
)
def test_words_are_read_only_in_prose(text, value):
    assert set(readings(text, prose=True).values()) == {value}
    assert not readings(text)


@pytest.mark.parametrize(
    "text", ["", "-", "$", "5²", "1½", "1/0", "1e999", "nan", "5$6", "1,23,4", "--5", "five six"]
)
def test_what_is_no_numeral(text):
    assert not readings(text)
    assert not readings(text, prose=True)


def test_brackets_are_no_minus_sign_in_prose():
    assert not readings("(5)", prose=True)


def test_ratios_are_told_from_amounts():
    assert [is_ratio(text) for text in ("45%", "1/3", "0.45")] == [True, True, False]
