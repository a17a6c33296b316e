"""Bringing an index up to date with its files, and telling whether one has changed since."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from gluonqa.data.sources import report_read_errors
from gluonqa.documents.collection import Collection, Skipped
from gluonqa.documents.index_file import FileEntry, IndexFile
from gluonqa.documents.passages import Passage
from gluonqa.documents.reading import read_passages
from gluonqa.errors import InputError
from gluonqa.files import atomic_write, check_output, is_stream, remove_partials
from gluonqa.locks import hold_lock
from gluonqa.progress import pluralize, progress_bar, say

_PRIVATE = 0o600  # as an index holds the text of files that others may not be allowed to read


def index_in_memory(collection: Collection) -> IndexFile:
    """Read every file, and say which were passed over."""
    index = IndexFile.edit(None)
    for path in show_reading(collection.files):
        try:
            index.put_file(FileEntry(path, path, Path()), read_passages(path))
        except InputError as error:
            collection.skip(path, error)
    if not index.count_passages():
        raise collection.explain_emptiness()
    say("\n".join(collection.describe_skipped()))
    index.commit()
    return index


def update_index(collection: Collection, out: Path) -> None:
    """Make `out` hold exactly these files, and say what changed.

    The work is done on a copy, which then takes the index's place. So a crash leaves the last
    index whole, and searches never wait.
    """
    check_output(out, None)
    for path in [out, *collection.files]:
        if is_stream(path):
            raise InputError(f"{path} is a pipe or a device. An index needs ordinary files.")
    target = out.resolve()
    with hold_lock(target.parent, wait=True):  # against another update
        remove_partials(target)
        exists = target.exists() and target.stat().st_size > 0
        known = IndexFile.read(out).list_files() if exists else {}
        found = {x.location: x for x in (_describe(p, target.parent) for p in collection.files)}
        changed = [x for x in found.values() if not _is_current(known.get(x.location), x)]
        gone = known.keys() - found.keys()
        for location in found.keys() - {each.location for each in changed}:
            if fault := known[location].fault:
                collection.skipped.append(Skipped(found[location].name, fault))
        read = 0
        if changed or gone or not exists:
            with atomic_write(target) as partial:
                partial.chmod(_PRIVATE)
                if exists:
                    shutil.copyfile(target, partial)
                with closing(IndexFile.edit(partial)) as index:
                    for location in gone:
                        index.remove_file(location)
                    for each in show_reading(changed):
                        read += _refresh(index, each, known.get(each.location), collection)
                    if not (exists or index.count_passages()):
                        raise collection.explain_emptiness()
                    index.commit(compact=bool(gone or known.keys() & {x.location for x in changed}))
        index = IndexFile.read(out)
    files = sum(not each.fault for each in index.list_files().values())
    say("\n".join(collection.describe_skipped()))
    say(
        f"{out} holds {pluralize(index.count_passages(), 'passage')} of "
        f"{pluralize(files, 'file')}. Read {read:,} that {'was' if read == 1 else 'were'} new or "
        f"changed, and forgot {len(gone):,}."
    )


def show_reading[T](files: list[T]) -> Iterable[T]:
    """Pass on each file, with a progress bar once the work has taken two seconds."""
    return progress_bar(iterable=files, desc="Reading", unit="file", leave=False, delay=2)


def locate_file(entry: FileEntry, index: Path) -> tuple[str, bool]:
    """Name a file so that it can be opened from here, and say whether it has changed or gone."""
    places = [(each / entry.location) for each in (index.resolve().parent, entry.folder)]
    path = Path(os.path.normpath(next(filter(os.path.exists, places), places[0])))
    name = entry.name if _place(entry.name) == path else path
    try:
        return str(name), _stamp(path) != entry.stamp and hash_file(path) != entry.digest
    except InputError:
        return str(name), True


def hash_file(path: Path) -> str:
    """Compute the SHA-256 of a file's content."""
    with report_read_errors(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _describe(path: Path, folder: Path) -> FileEntry:
    """Make an entry that has yet to get its digest."""
    return FileEntry(_place(path).relative_to(folder, walk_up=True), path, folder, _stamp(path))


def _place(path: Path) -> Path:
    """A link keeps its own name, which may be what tells the file's format."""
    return path.parent.resolve() / path.name


def _stamp(path: Path) -> str:
    """The time of the last change can't be set back, as that of the last write can."""
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _is_current(known: FileEntry | None, found: FileEntry) -> bool:
    return known is not None and bool(known.digest) and known[:4] == found[:4]


def _refresh(
    index: IndexFile, entry: FileEntry, known: FileEntry | None, collection: Collection
) -> bool:
    """Update a file's entry, and return whether it has new passages."""
    passages: list[Passage] = []
    try:
        entry = entry._replace(digest=hash_file(entry.name))
        if known and known.digest == entry.digest and not known.fault:
            index.put_file(entry)
            return False
        passages = read_passages(entry.name)
    except InputError as error:
        entry = entry._replace(fault=collection.skip(entry.name, error))
    if known:
        index.remove_file(entry.location)
    index.put_file(entry, passages)
    return bool(passages)
