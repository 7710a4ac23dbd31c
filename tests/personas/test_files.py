import openpyxl
import pytest
from support.files import FILES
from support.servers import ChatServer

import stridelab as sl
from stridelab.personas.files import read_personas
from stridelab.personas.generator import Population

ANN, BO = "You are Ann, a judge.", "You are Bö."


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("original.json", f'{{"2": "{ANN}", "10": "{BO}"}}'),
        ("list.json", f'["{ANN}", {{"text": "{BO}", "id": 7}}]'),
        ("ids.yaml", f"1: {ANN}\n2: {BO}"),
        ("plain.txt", f"You are Ann,\na judge.\n\n\n{BO}\n"),
        ("one-column.csv", f'text\n"{ANN}"\n{BO}\n'),
        ("excel.CSV", f"\ufeffOur people;\r\n;\r\nID;Description\r\n1;{ANN}\r\n\r\n2;{BO}\r\n"),
    ],
)
def test_every_form_gives_the_same_people(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert [person.text for person in read_personas(tmp_path / name)] == [ANN, BO]


def test_a_workbook_keeps_ids_and_attributes(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "Persona", "Age"], [1, ANN, 61], [2, BO, None]):
        book.active.append(row)
    book.save(tmp_path / "people.xlsx")
    ann, bo = read_personas(tmp_path / "people.xlsx")
    assert (ann.id, ann.attributes, bo.attributes) == ("1", {"age": "61"}, {})


def test_a_file_may_hold_the_generators_settings(tmp_path):
    (tmp_path / "p.yaml").write_text("shares: {age: [30]}")
    assert read_personas(tmp_path / "p.yaml") == Population(shares={"age": {"30": 1}})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p.json", "{}", "holds 0 personas"),
        ("p.json", '{"1": " "}', "id 1: text"),
        ("p.json", '{"1": null}', "id 1: text"),
        ("p.json", '{"1": 25}', "id 1: text"),
        ("p.json", '"text"', "expected ids"),
        ("p.csv", "name,age\nAnn,3", "columns text"),
        ("p.csv", "id,text\n1,", "row 2, column text"),
        ("p.xls", "", "save it as xlsx"),
    ],
)
def test_bad_files_name_the_place(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(sl.InputError, match=message):
        read_personas(tmp_path / name)


@pytest.mark.parametrize("name", ["f7-columns.csv", "f7-people.parquet"])
def test_the_column_that_describes_the_person_is_found(cli, name):
    flags = ["--agent", "persona", "--option", f"persona={FILES / name}", "--concurrency", 1]
    with ChatServer("Answer: 3") as server:
        cli("run", "dictator", *flags, "--model", "compatible:m", "--base-url", server.url, "-n", 2)
    told = [str(request.body["messages"]) for request in server.requests]
    assert "night baker" in told[0] and "ferry pilot" in told[-1]


def test_a_doubt_about_the_column_is_a_question(tmp_path):
    (tmp_path / "p.csv").write_text("persona,description\nAnn,You are a night baker.")
    with pytest.raises(sl.InputError, match="which of the columns persona, description"):
        read_personas(tmp_path / "p.csv")


def test_a_files_name_is_never_a_persona(cli):
    done = cli(
        "run", "trust", "--agent", "persona", "--option", "persona=people.arrow", "--dry-run"
    )
    assert done.status == 2 and "people.arrow: cannot be read" in done.err
