"""Telling a report's files from a user's own."""

import re
from pathlib import Path

SIGNATURE = "gluonqa report"  # a page's title, and a PNG's Software
_MARKS = f"<title>{SIGNATURE}</title>".encode(), f"tEXtSoftware\0{SIGNATURE}".encode()
_FIGURE_NAME = re.compile(
    r"(loss|exact_match|f1|(context|question|answer)_length|question_type|attention_\d+_\d+)\.png"
)


def is_signed(path: Path) -> bool:
    """Return whether a report wrote this HTML or PNG file, so that another may replace it."""
    with path.open("rb") as file:
        head = file.read(1024)
    return any(mark in head for mark in _MARKS)


def find_figures(folder: Path) -> list[Path]:
    """List the PNGs that reports wrote into a folder. One that was renamed is the user's."""
    named = (path for path in folder.glob("*.png") if _FIGURE_NAME.fullmatch(path.name))
    return [path for path in named if path.is_file(follow_symlinks=False) and is_signed(path)]
