"""Small made-up files, in the shapes that other programs write."""

from pathlib import Path

FILES = Path(__file__).parents[1] / "cases" / "files"
