"""Users' plain texts: finding them, and showing a place in one."""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from gluonqa.data.folders import TEXT_SUFFIXES, FolderWalker, Skipped
from gluonqa.data.sentences import sentence_starts
from gluonqa.data.sources import read_text, report_read_errors
from gluonqa.data.tokens import has_tokens
from gluonqa.errors import InputError, unusable_path

_LONGEST_NAME = 255
_MOST_NAMED = 20  # of the entries that one rule passes over
_REACH = 200  # characters of a sentence on each side of an answer
_LINE_END = re.compile(r"\r\n?|\n")


class Documents(NamedTuple):
    """The texts that were read, and the entries that were not."""

    texts: dict[str, str]  # by path
    skipped: list[Skipped]  # what else the folders hold


def read_documents(paths: Sequence[Path]) -> Documents:
    """Read each file once. A path that is named must be readable; what a folder holds need not."""
    found, walker = Documents({}, []), FolderWalker()
    for path in paths:
        if not walker.meet(status := _stat(path)):
            continue
        if stat.S_ISDIR(status.st_mode):
            with report_read_errors(path):
                _read_entries(walker.walk(path), found)
        else:
            found.texts[str(path)] = read_text(path)
    if not found.texts:
        raise InputError(
            f"{' and '.join(map(str, paths))} holds no file that ends in "
            f"{', '.join(TEXT_SUFFIXES)} and can be read. Name other text files one by one."
            + "".join(f"\n{line}" for line in describe_skipped(found.skipped))
        )
    return found


def _stat(path: Path) -> os.stat_result:
    try:
        return path.stat()
    except (OSError, ValueError) as error:
        is_pasted = len(str(path)) > _LONGEST_NAME or "\n" in str(path)
        hint = " If it is the text itself, give it with --context." * is_pasted
        raise InputError(f"{unusable_path(path, error)}{hint}") from None


def _read_entries(entries: Iterable[Path | Skipped], found: Documents) -> None:
    for entry in entries:
        if isinstance(entry, Skipped):
            found.skipped.append(entry)
            continue
        try:
            text = read_text(entry)
        except InputError as error:
            reason = str(error).removeprefix("Can't read ").removeprefix(str(entry))
            found.skipped.append(Skipped(entry, reason.strip(":, .")))
            continue
        if has_tokens(text):
            found.texts[str(entry)] = text
        else:
            found.skipped.append(Skipped(entry, "it is blank"))


def describe_skipped(skipped: Iterable[Skipped]) -> list[str]:
    """A line for each fault, after one for each rule, as a folder may hold thousands of photos."""
    by_rule, faults = defaultdict(list), []
    for path, reason, is_by_rule in skipped:
        if is_by_rule:
            by_rule[reason].append(str(path))
        else:
            faults.append(f"Skipped {path}: {reason}.")
    lines = []
    for reason, names in by_rule.items():
        more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
        lines.append(f"Skipped, as {reason}: {', '.join(names[:_MOST_NAMED])}{more}")
    return lines + faults


def line_number(text: str, offset: int) -> int:
    """Count the line, from 1, on which a character stands."""
    return 1 + sum(1 for _ in _LINE_END.finditer(text, 0, offset))


def around(text: str, start: int, end: int) -> tuple[str, str]:
    """The rest of the sentence before `start`, and after `end`."""
    first, stop = max(start - _REACH, 0), min(end + _REACH, len(text))
    ends = [first + each for each in sentence_starts(text[first:stop])[1:]]
    begin = max((each for each in ends if each <= start), default=None)
    finish = min((each for each in ends if each >= end), default=None)
    before = "…" * (first > 0) + text[first:start] if begin is None else text[begin:start]
    after = text[end:stop] + "…" * (stop < len(text)) if finish is None else text[end:finish]
    return before.lstrip(), after.rstrip()
