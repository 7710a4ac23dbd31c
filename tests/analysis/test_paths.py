"""Where reports and exports read from and write to."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import stridelab as sl
from stridelab.errors import InputError


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["report", "--out", "paper.pdf"], "--figures DIR"),
        (["report", "--out", "paper.tex"], "--tables DIR"),
        (["report", "--figures", "one.pdf"], "name a folder"),
        (["export", "--out", "x.tex"], "--tables DIR"),
        (["export", "--out", "x.xlsx", "--format", "csv"], "--format (jsonl, csv, parquet)"),
        (["export", "--out", "x.csv", "--format", "jsonl"], "says csv, but --format says jsonl"),
    ],
)
def test_a_misleading_suffix_is_refused(duel, cli, tmp_path, words, message):
    finished = cli(*words, duel.folder)
    assert finished.status == 2
    assert message in " ".join(finished.err.split())
    assert not list(tmp_path.iterdir())


def test_a_folder_gets_a_file_named_for_its_content(duel, cli):
    assert cli("report", duel.folder, "--out", "paper/").out.strip() == "paper/report.html"
    assert "<table>" in Path("paper/report.html").read_text()
    cli("export", duel.folder, "--out", "paper", "--table", "trials", "--format", "CSV")
    assert len(pd.read_csv("paper/trials.csv")) == 48
    cli("export", duel.folder, "--out", "data.v2/")
    assert len(pd.read_json("data.v2/decisions.jsonl", lines=True)) == len(duel.decisions())


def test_python_holds_a_report_to_the_same_suffix(duel, tmp_path):
    with pytest.raises(InputError, match="the report is HTML"):
        duel.report(out=tmp_path / "paper.pdf")


def test_a_runs_database_stands_for_its_folder(duel, cli):
    shutil.copytree(duel.folder, "r1")
    assert cli("report", "r1/run.sqlite").out.strip() == "r1/report.html"
    assert cli("rescore", "r1/run.sqlite").status == 0
    run = sl.open_run("r1/run.sqlite")
    assert run.folder == Path("r1")
    assert run.compare("r1/run.sqlite").equals(duel.compare()), "named twice, it counts once"
    assert "it is a file" in cli("report", "r1/report.html").err
