import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.files import FILES

import stridelab as sl
from stridelab import InputError
from stridelab.errors import InputWarning
from stridelab.files.documents import parse_assignments, parse_yaml, read_document, read_text

ALIAS_BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize(("name", "text"), [("a.JSON", '{"é":\r\n1}'), ("a.yml", "\r\né: 1\r\n")])
def test_any_usual_encoding_reads_alike(tmp_path, encoding, name, text):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert read_document(tmp_path / name) == {"é": 1}


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("a.json", '{\n"a": 1,,\n}', "line 2, column 8"),
        ("a.json", '{"a": 1, "a": 2}', "'a' appears twice"),
        ("a.json", "[" * 100_000, "nested more than 40"),
        ("a.json", "[1]", "found a list"),
        ("a.yaml", "a: 1\na: 2", "line 2, column 1: found duplicate key"),
        ("a.yaml", "a: " + "[" * 500 + "]" * 500, "nested more than 40"),
        ("a.yaml", "a: &a [*a]", "recursive"),
        ("a.yaml", ALIAS_BOMB, "aliases expand"),
        ("a.yaml", "a: !!python/name:os.getcwd", "line 1"),
        (
            "a.yaml",
            "a: [10,000, 5]",
            "column 5: a comma parts values here, so write 10,000 as 10000",
        ),
        ("a.json", r'{"a": "C:\Users"}', "forward slashes"),
        ("a.yaml", "", "found nothing"),
        ("a.yaml", "\0\0", "not a text file"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_names_the_file_and_cause(tmp_path, name, text, fault):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: .*{fault}"):
        read_document(tmp_path / name)


def test_scalars_mean_what_they_look_like():
    scalars = parse_yaml("[no, off, 1e-3, 010, 1:30, 2024-01-01, true]")
    assert scalars == ["no", "off", 0.001, 10, "1:30", "2024-01-01", True]


def test_merges_still_work():
    assert parse_yaml("a: &a {x: 1, y: 1}\nb: {<<: *a, y: 2}")["b"] == {"x": 1, "y": 2}


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ("Müller", "José", "crème brûlée")),
        ("cp1250", ("Łukasz Wałęsa", "Dvořák", "żółty stół")),
        ("cp1251", ("Иван Петров", "Анна", "старая картина")),
        ("gbk", ("王小明", "古董花瓶", "一张旧桌子")),
    ],
)
def test_a_windows_code_page_is_read_and_named(tmp_path, encoding, names):
    text = "name,price\n" + "".join(f"{name},100\n" for name in names)
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    with pytest.warns(InputWarning, match="read as"):
        assert read_text(tmp_path / "a.csv") == text


@pytest.mark.parametrize("text", ["BMI,subject\n20,1\n", "a,b\n1,2\n\x1a", "a: +AGE- ~{ab~}"])
def test_ascii_is_never_taken_for_something_else(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert read_text(tmp_path / "a.csv") == text


def test_numerals_stand_where_a_number_is_expected(tmp_path):
    (tmp_path / "a.yaml").write_text(
        "buyer_value: 10,000\nbuyer_discount: 90%\nseller_discount: 4/5"
    )
    given = sl.game("bargaining", instance=tmp_path / "a.yaml").parameters
    assert given == {"buyer_value": 10_000, "buyer_discount": 0.9, "seller_discount": 0.8}
    bidders = [{"name": "1,000", "budget": "20,000"}, {"name": "b"}]
    first = sl.game("auction", bidders=bidders).parameters["bidders"][0]
    assert (first["name"], first["budget"]) == ("1,000", 20_000)
    with pytest.raises(InputError, match="buyer_value"):
        sl.game("bargaining", buyer_value="20.000 €")


@pytest.mark.parametrize("name", ["f8-bad-escape.yaml", "f8-silent-escape.yaml"])
def test_backslashes_in_double_quotes_are_explained(cli, name):
    done = cli("run", FILES / name)
    assert done.status == 2 and "backslash" in done.err and "single quotes" in done.err


def test_assignments_are_typed():
    given = ["a=3", "b = .5", "c=False", "d=[1, 2]", "e=X...O....", "f=....", "g=a: b", "h=x=y"]
    values = list(parse_assignments(given).values())
    assert values == [3, 0.5, False, [1, 2], "X...O....", "....", "a: b", "x=y"]


@given(st.text() | st.text("[]{}:,-&*!|>#'\" \na1", max_size=30))
def test_any_text_is_read_or_refused(text):
    try:
        assert parse_yaml(text) == parse_yaml(text)
    except InputError as error:
        assert str(error)
