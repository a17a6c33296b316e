"""Finding the files that a user's paths stand for, with a reason for each that is passed over."""

import os
import stat
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from gluonqa.data.sources import report_read_errors, suffix
from gluonqa.documents.reading import SUFFIXES
from gluonqa.errors import InputError, unusable_path
from gluonqa.progress import make_printable

type Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_LONGEST_NAME = 255
_MOST_NAMED = 20  # of the entries that one rule passes over


class Skipped(NamedTuple):
    """An entry of a folder that was not read, and why."""

    path: Path
    reason: str
    by_rule: bool = False  # for its name, rather than for a fault


class Collection(NamedTuple):
    """The files to read, and the entries that are passed over."""

    roots: list[Path]  # as the user named them
    files: list[Path]
    skipped: list[Skipped]

    def skip(self, path: Path, error: InputError) -> str:
        """Note a file that can't be read, and return the reason without the file's name."""
        reason = str(error).removeprefix("Can't read ").removeprefix(str(path)).strip(":, .")
        reason = f"it {reason}" if str(error).startswith(f"{path} ") else reason
        self.skipped.append(Skipped(path, reason))
        return reason

    def describe_skipped(self) -> list[str]:
        """A line for each fault, after one for each rule: a folder may hold thousands of photos."""
        by_rule, faults = defaultdict(list), []
        for path, reason, is_by_rule in self.skipped:
            if is_by_rule:
                by_rule[reason].append(str(path))
            else:
                faults.append(f"Skipped {path}: {reason}.")
        lines = []
        for reason, names in by_rule.items():
            more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
            lines.append(f"Skipped, as {reason}: {', '.join(names[:_MOST_NAMED])}{more}")
        return [make_printable(line) for line in lines + faults]

    def explain_emptiness(self) -> InputError:
        """Make the error for a collection of which nothing could be read."""
        roots = make_printable(" and ".join(map(str, self.roots)))
        lines = [f"There is nothing that can be read in {roots}.", *self.describe_skipped()]
        if not self.files:
            lines.append(
                f"A folder stands for its files that end in {', '.join(SUFFIXES)}. "
                "Name other text files one by one."
            )
        return InputError("\n".join(lines))


def find_files(paths: Paths, without: Iterable[Path] = ()) -> Collection:
    """List each file once, except those of `without`. A path that is named must exist."""
    roots = [Path(paths)] if isinstance(paths, str | os.PathLike) else [*map(Path, paths)]
    if not roots:
        raise InputError("Name at least one file or folder.")
    found, walker = Collection(roots, [], []), _FolderWalker()
    for path in filter(Path.is_file, without):
        walker.meet(path.stat())
    for root in roots:
        if not walker.meet(status := _stat(root)):
            continue
        with report_read_errors(root):
            for entry in walker.walk(root) if stat.S_ISDIR(status.st_mode) else [root]:
                if isinstance(entry, Skipped):
                    found.skipped.append(entry)
                else:
                    found.files.append(entry)
    return found


def _stat(path: Path) -> os.stat_result:
    try:
        return path.stat()
    except (OSError, ValueError) as error:
        is_pasted = len(str(path)) > _LONGEST_NAME or "\n" in str(path)
        hint = " If it is the text itself, give it with --context." * is_pasted
        raise InputError(f"{unusable_path(path, error)}{hint}") from None


class _FolderWalker:
    """Follows links. However many ways lead to a file or a folder, it is met once."""

    def __init__(self) -> None:
        self._met: set[tuple[int, int]] = set()

    def meet(self, status: os.stat_result) -> bool:
        """Note a file or a folder, and say whether it is new."""
        identity = status.st_dev, status.st_ino
        is_new = identity not in self._met or not status.st_ino  # some file systems number nothing
        self._met.add(identity)
        return is_new

    def walk(self, root: Path) -> Iterator[Path | Skipped]:
        """The documents and the rest. Links come last, so that a file goes by its own name."""
        waiting, above = deque(sorted(root.iterdir())), root.resolve().parents
        links: deque[Path] = deque()
        while waiting or links:
            if waiting and waiting[0].is_symlink():
                links.append(waiting.popleft())
                continue
            path = (waiting or links).popleft()
            try:
                if path.name.startswith((".", "~$")):  # the latter are Office's lock files
                    yield Skipped(path, "hidden", by_rule=True)
                elif not stat.S_ISDIR((status := path.stat()).st_mode):
                    yield from self._visit_file(path, status)
                elif path.resolve() in above:
                    yield Skipped(path, f"a link to a folder above {root}")
                elif self.meet(status):
                    waiting.extendleft(sorted(path.iterdir(), reverse=True))
            except OSError as error:
                yield Skipped(path, _explain(path, error))

    def _visit_file(self, path: Path, status: os.stat_result) -> Iterator[Path | Skipped]:
        if suffix(path) not in SUFFIXES and suffix(path.resolve()) not in SUFFIXES:
            yield Skipped(path, "not named as a document", by_rule=True)
        elif not stat.S_ISREG(status.st_mode):
            yield Skipped(path, "a pipe, a socket or a device")  # reading one may never end
        elif self.meet(status):
            yield path


def _explain(path: Path, error: OSError) -> str:
    if isinstance(error, FileNotFoundError) and path.is_symlink():
        return f"a link to {path.readlink()}, which doesn't exist"
    return error.strerror or str(error)
