import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stridelab as sl
from stridelab.errors import InputError, InputWarning
from stridelab.files import grids
from stridelab.files.instances import read_instances
from stridelab.files.tables import read_table
from stridelab.text.numerals import readings

CLEAN = [("café", 1200.5, True), ("b", -0.25, False)]


def read(path):
    rows = read_table(path, ["item_name", "price"], ["terminal"], {"cost": "price"})
    return [(row.text("item_name"), row.number("price"), row.flag("terminal")) for row in rows]


def saved(folder, content, name="t.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(folder / "t.xlsx")
    return folder / "t.xlsx"


@pytest.mark.parametrize(
    "content",
    [
        "item_name,price,terminal\ncafé,1200.5,true\nb,-0.25,false",
        "Item Name;PRICE ;Terminal;\r\ncafé;1.200,5;Yes;\r\n;;;\r\nb;-0,25;;\r\n",
        "sep=:\nitemName:cost:terminal\ncafé:1'200.5:x\nb:-1/4:0\n",
        'Prices, 24\n\n,item-name, "price ($)",terminal,note\n,café, "$1,200.50",1,\n,b,(0.25),0,m',
        "terminal\tprice\titem_name\nTRUE\t1\u00a0200,5\tcafé\n\t\u221225%\tb\n".encode("utf-16"),
        "\ufeff```csv\nitem_name|price|terminal\ncafé|1.2005E3|y\nb|0.25-|n\n```\n",
        "item_name,price,terminal\rcafé,1200.5,true\rb,-.25\r".encode("cp1252"),
    ],
)
def test_text_as_people_save_it(tmp_path, content):
    assert read(saved(tmp_path, content)) == CLEAN


def test_json_lines(tmp_path):
    lines = '{"Item Name":"café","price":1200.5,"terminal":true}\n\n{"item_name":"b","price":-0.25}'
    assert read(saved(tmp_path, lines, "t.jsonl")) == CLEAN
    with pytest.raises(InputError, match="row 4: expected one JSON object"):
        read(saved(tmp_path, lines + "\n[1]", "t.jsonl"))


def test_workbook_is_searched_for_its_one_table(tmp_path):
    rows = [["Title"], [], ["Item name", "Price", "Terminal"], CLEAN[0], [], ["b", "-0,25"]]
    assert read(workbook(tmp_path, notes=[["see the next sheet"]], data=rows)) == CLEAN
    with pytest.raises(InputError, match="sheet 'old' and sheet 'new' each hold"):
        read(workbook(tmp_path, old=rows, new=rows))


def test_rows_keep_the_numbers_that_an_editor_shows(tmp_path):
    path = saved(tmp_path, 'title\n\nitem_name,price\n"two\nlines",1\n\nb,2\n')
    assert [row.line for row in read_table(path, ["price"])] == [4, 7]


@pytest.mark.parametrize(
    ("separator", "cells", "first"),
    [
        (";", ("1.234", "0,5"), 1234),
        (";", ("1.234", "0.5"), 1.234),
        (";", ("1,234", "0,5"), 1.234),
        (",", ("1,234", "1,000,000"), 1234),
        (",", ("$1,234", "7"), 1234),
        (",", ("1.234", "7"), 1.234),
    ],
)
def test_other_numbers_settle_what_a_mark_means(tmp_path, separator, cells, first):
    lines = [f"item_name{separator}price", *(f'a{separator}"{cell}"' for cell in cells)]
    assert read(saved(tmp_path, "\n".join(lines)))[0][1] == first


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("a,1\nb,2", "no header with the columns item_name, price"),
        ("item_name,prize\na,1", "row 1: the header lacks price; it has item_name, prize"),
        ("item_name,price\n", "no rows below the header"),
        ("item_name,price,Cost\na,1,2", "columns 2 and 3 are both price"),
        ("item_name,price,termnal\na,1,1", "did you mean 'terminal'"),
        ("item_name,price\na,0,5", "row 2: more values than the header has columns"),
        ('item_name,price,note\na,1,"cheap\nb,2,ok\nc,3,ok\n', "row 2: .*quote left open"),
        ('item_name,price,note\na,1,"cheap\nb,2,"ok"\n', "row 2: .*quote left open"),
        ("item_name,price\na,1.250 €", "1.250 € could be 1.25 or 1250"),
        ("item_name,price\na,", "row 2, column price: the cell is empty"),
        ("item_name,price\na,NaN", "row 2, column price: expected a finite number"),
        ("item_name,price\na,1e999", "expected a finite number"),
        ("item_name,price\na,1 2", "expected a finite number"),
        ("item_name,price\na,1.234\nb,980", "1.234 could be 1.234 or 1234"),
        ("item_name\tprice\na\t2.500\nb\t40", "2.500 could be 2.5 or 2500"),
        ("item_name;price\na;1.234", "1.234 could be 1.234 or 1234"),
        ('item_name,price\na,"1,234"', "1,234 could be 1.234 or 1234"),
        ("item_name,price,terminal\na,1,maybe", "column terminal: expected true or false"),
        pytest.param('item_name,price\n"' + "a,1\n" * 50_000, "quote left open", id="open-quote"),
    ],
)
def test_faults_name_their_place(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"t\.csv: .*{message}"):
        read(saved(tmp_path, content))


@pytest.mark.parametrize("budget", ["20.000 €", '"20,000"', "20.000", '"20.000,00"', "£20000"])
def test_a_whole_amount_has_no_three_decimals(tmp_path, budget):
    path = saved(tmp_path, f"name,budget\na,{budget}\nb,500".encode("cp1252"))
    assert [row.integer("budget") for row in read_table(path, ["budget"])] == [20_000, 500]


def test_a_doubtful_number_in_a_table_of_instances_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"row 2, column buyer_value: 1\.250 could be"):
        read_instances(saved(tmp_path, "rounds;buyer_value\n2;1.250"), ["rounds", "buyer_value"])


def test_a_column_with_no_heading_is_noted(tmp_path):
    with pytest.warns(InputWarning, match="ignored column 2, which has no heading"):
        read(saved(tmp_path, "item_name,,price\na,7,1"))


def test_names_that_only_resemble_summaries_are_rows(tmp_path):
    path = saved(tmp_path, "state,action,next_state\naverage,sum,good\ngood,sum,average")
    assert len(read_table(path, ["state", "action", "next_state"])) == 2
    assert len(read(saved(tmp_path, "item_name,price\nTotal Recall,1\nMean Streets,2"))) == 2


def test_a_cell_shown_as_a_percentage_reads_as_its_text_does(tmp_path):
    book = openpyxl.Workbook()
    for row in (["name", "budget", "noise %", "colour"], ["a", 10, 0.1, "red"], ["b", 10, 10]):
        book.active.append(row)
    book.active["C2"].number_format = "0%"
    book.save(tmp_path / "t.xlsx")
    with pytest.warns(InputWarning, match="ignored 'colour'"):
        bidders = sl.game("auction", bidders=tmp_path / "t.xlsx").sample.bidders
    assert [bidder.noise_percent for bidder in bidders] == [10, 10]


@pytest.mark.parametrize(("suffix", "save"), [("parquet", "to_parquet"), ("dta", "to_stata")])
def test_binary_tables(tmp_path, suffix, save):
    frame = pd.DataFrame(CLEAN, columns=["item_name", "price", "is_terminal"])
    getattr(frame.astype({"price": "float32"}), save)(path := tmp_path / f"t.{suffix}")
    assert read(path) == CLEAN
    with pytest.raises(InputError, match="not a readable"):
        read(saved(tmp_path, path.read_bytes()[:60], path.name))


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(grids, "MAX_UNPACKED_BYTES", 2**20)
    monkeypatch.setattr(grids, "MAX_ROWS", 10)
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2**21))
    with pytest.raises(InputError, match="unpacks to more than the limit of 1 MB"):
        read(tmp_path / "bomb.xlsx")
    with pytest.raises(InputError, match="more than 10 rows"):
        read(saved(tmp_path, "item_name,price\n" + "a,1\n" * 10))
    with pytest.raises(InputError, match="not a readable workbook"):
        read(saved(tmp_path, "item_name,price", "t.xlsx"))


@given(st.floats(-1e12, 1e12))
def test_a_number_reads_back_in_either_convention(number):
    english = f"{number:,.2f}"
    german = english.translate(str.maketrans(",.", ".,"))
    assert readings(english) == {".": round(number, 2)}
    assert readings(german) == {",": round(number, 2)}


@given(st.lists(st.text('ab1.,;"\n\t-%()/e$ ', max_size=8), max_size=6))
def test_any_text_is_read_or_refused(tmp_path_factory, cells):
    path = saved(tmp_path_factory.getbasetemp(), "item_name,price\n" + "\na,".join(cells))
    try:
        assert read(path)
    except InputError as error:
        assert str(error).startswith(str(path))


@pytest.mark.parametrize(
    "text",
    [
        "Deals of March\n\nRounds;Buyer value\n3;100,50\n",
        "Deals, March\nrounds,buyer_value\n3,100.5\n",
    ],
)
def test_a_table_of_instances_may_have_a_title(tmp_path, text):
    (path := tmp_path / "deals.csv").write_text(text)
    listing, _ = read_instances(path, ["rounds", "buyer_value"])
    assert list(listing.values()) == [{"rounds": 3, "buyer_value": 100.5}]


def test_a_table_of_instances_with_no_known_column_names_the_unknown_one(tmp_path):
    (path := tmp_path / "deals.csv").write_text("colour;size\nred;3\n")
    with pytest.raises(InputError, match="unknown parameter 'colour'"):
        sl.game("bargaining", instance=path)
