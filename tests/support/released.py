"""What users see of a stored run, by the public API and the command alone."""

import json
from pathlib import Path

from bs4 import BeautifulSoup
from support.docs import command

import stridelab as sl

EXPORTS = ("decisions", "trials", "requests")


def shown_of(folder):
    """A run's summary, comparisons, exports and the opening of its report, as JSON data."""
    run, shown = sl.open_run(folder), {}
    shown["cells"] = run.to_json()["cells"]
    shown["comparisons"] = json.loads(run.compare().to_json(orient="records"))
    for table in EXPORTS:
        out = Path(folder, f"{table}.jsonl")
        command(f"stridelab export {folder} --table {table} --out {out}")
        shown[table] = [json.loads(line) for line in out.read_text("utf-8").splitlines()]
    page = Path(folder, "page.html")
    command(f"stridelab report {folder} --out {page}")
    opening = BeautifulSoup(page.read_text("utf-8"), "html.parser").find("table")
    shown["report"] = [
        [" ".join(entry.text.split()) for entry in row.find_all(["th", "td"])]
        for row in opening.find_all("tr")
    ]
    return shown
