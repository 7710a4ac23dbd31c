"""The examples in the docs run and print what they show, and their links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import indent

import pytest

import stridelab as sl

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PRINTS = "# It prints:\n"
BLOCK = re.compile(
    r"^(?:<!-- (not run|saved as \S+) -->\n)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL
)


def examples_in(page):
    """Each example as Python code, with the output that the page shows for it."""
    # A block of text right after one of Python is what that prints.
    text = page.read_text().replace("```\n\n```text\n", PRINTS)
    for note, language, block in BLOCK.findall(text):
        if note.startswith("saved as"):
            yield f"Path({note.split()[-1]!r}).write_text({block!r})", ""
        elif language == "python" and not note:
            yield block.partition(PRINTS)[::2]
        elif language == "console" and not note:
            for typed in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
                line, _, shown = typed.partition("\n")
                yield f"command({line!r})", shown


def script_of(page):
    """The page's examples as one program, so that they share variables and one start-up."""
    lines = ["from pathlib import Path\nfrom support.docs import command, printing"]
    for code, shown in examples_in(page):
        lines.append(f"with printing({shown!r}):\n{indent(code, '    ')}" if shown else code)
    return "\n".join(lines) if len(lines) > 1 else None


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if script_of(page)], ids=name_of)
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "page.py").write_text(script_of(page))
    paths = os.pathsep.join([str(ROOT / "src"), str(ROOT / "tests")])
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [sys.executable, "page.py"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": paths, "PATH": path, "COLUMNS": "100"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", BLOCK.sub("", page.read_text()))
    # The site is built from docs/ alone, so its pages can link to no other file.
    within = ROOT if page.parent == ROOT else ROOT / "docs"
    paths = [(page.parent / target).resolve() for target in targets]
    assert [p for p in paths if not (p.exists() and p.is_relative_to(within.resolve()))] == []


def test_the_reference_has_every_public_name_and_each_has_a_docstring():
    listed = re.findall(r"^::: stridelab\.(\w+)", (ROOT / "docs/reference.md").read_text(), re.M)
    assert sorted(listed) == sorted(sl.__all__)
    assert [name for name in listed if not getattr(sl, name).__doc__] == []


def test_the_tutorial_is_short_and_uses_the_public_api_alone():
    source = (ROOT / "examples/knapsack.py").read_text()
    assert len(source.splitlines()) < 100
    assert "stridelab." not in source
