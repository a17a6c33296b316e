"""An index as a SQLite database: its tables, and every statement that reads or writes them."""

import json
import os
import sqlite3
import threading
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import regex

from gluonqa.data.sources import report_read_errors
from gluonqa.documents.passages import Passage
from gluonqa.errors import InputError, check_format
from gluonqa.files import check_path

FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"GQAI")
_TITLE_WEIGHT = 2.0  # in BM25, beside the text's 1
_SCHEMA = f"""
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {FORMAT};
    CREATE TABLE files (
        id INTEGER PRIMARY KEY, location BLOB UNIQUE, name BLOB, folder BLOB,
        stamp TEXT, digest TEXT, fault TEXT
    );
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY, file INTEGER REFERENCES files, title TEXT,
        text TEXT, heading TEXT, page INTEGER, line INTEGER, sheet TEXT, origins TEXT
    );
    CREATE INDEX passages_by_file ON passages (file);
    CREATE VIRTUAL TABLE stems USING fts5 (
        title, text, content='', tokenize='porter unicode61 remove_diacritics 2'
    );
    CREATE VIRTUAL TABLE words USING fts5 (
        title, text, content='', detail=none, columnsize=0, tokenize='unicode61 remove_diacritics 2'
    );
    CREATE VIRTUAL TABLE word_counts USING fts5vocab (words, row);
"""
_FULL_TEXT_TABLES = "stems", "words"  # to rank by, and to correct a query's spelling from
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")


class FileEntry(NamedTuple):
    """What an index knows of a file."""

    location: Path  # relative to the index's folder, so that the two can move together
    name: Path  # as the user gave it
    folder: Path  # that of the index, when the file was last seen
    stamp: str = ""  # its size and times; while they are the same, so is the digest
    digest: str = ""  # of its content
    fault: str | None = None  # why it can't be read


_FILE_COLUMNS = ", ".join(FileEntry._fields)
_OF_PASSAGE = "FROM passages JOIN files ON file = files.id WHERE passages.id = ?"


class IndexFile:
    """One connection. Threads may read through it at once."""

    def __init__(
        self, connection: sqlite3.Connection, status: os.stat_result | None = None
    ) -> None:
        self._database, self._status, self._lock = connection, status, threading.Lock()
        connection.create_function("searchable", 1, make_searchable, deterministic=True)

    @classmethod
    def edit(cls, path: Path | None) -> Self:
        """Open an unfinished file that nobody else reads, or with None an index in memory."""
        database = sqlite3.connect(path.absolute() if path else ":memory:", check_same_thread=False)
        database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
        )
        if not (path and path.stat().st_size):
            database.executescript(_SCHEMA)
        return cls(database)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Open a finished index. It never changes, as an update takes its place."""
        check_path(path)
        if not path.is_file():
            raise InputError(f"{path} is not a file. Make an index with `gluonqa index`.")
        with report_read_errors(path), path.open("rb") as file:
            header, status = file.read(72), os.fstat(file.fileno())
        if int.from_bytes(header[68:]) != _APPLICATION_ID:
            raise InputError(f"{path} is not an index. Only `gluonqa index` makes or replaces one.")
        check_format(int.from_bytes(header[60:64]), FORMAT, path)
        address = f"{path.absolute().as_uri()}?immutable=1"
        return cls(sqlite3.connect(address, uri=True, check_same_thread=False), status)

    def __del__(self) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection, without what was not committed."""
        self._database.close()

    def is_at(self, path: Path) -> bool:
        """False once an update has taken the place of the file that was opened there."""
        try:
            return self._status is None or os.path.samestat(path.stat(), self._status)
        except OSError:  # it was removed, and is still open
            return True

    def commit(self, compact: bool = False) -> None:
        """Save the changes. With `compact`, also purge the words of removed passages."""
        for table in _FULL_TEXT_TABLES if compact else ():
            self._database.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
        self._database.commit()

    def list_files(self) -> dict[Path, FileEntry]:
        """Give every file's entry, by its location."""
        rows = self._select(f"SELECT {_FILE_COLUMNS} FROM files")
        return {entry.location: entry for entry in map(_to_entry, rows)}

    def count_passages(self) -> int:
        """Count the passages of all the files."""
        return self._select("SELECT count(*) FROM passages")[0][0]

    def put_file(self, entry: FileEntry, passages: Iterable[Passage] = ()) -> None:
        """Write or rewrite a file's entry, and add these passages to it."""
        columns, values = _FILE_COLUMNS, "?, ?, ?, ?, ?, ?"
        row = *map(os.fsencode, entry[:3]), entry.stamp, entry.digest, _storable(entry.fault)
        (file,) = self._database.execute(
            f"INSERT INTO files ({columns}) VALUES ({values}) ON CONFLICT (location) "
            f"DO UPDATE SET ({columns}) = ({values}) RETURNING id",
            row * 2,
        ).fetchone()
        (last,) = self._database.execute("SELECT coalesce(max(id), 0) FROM passages").fetchone()
        self._database.executemany(
            "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            ((file, *_to_row(each)) for each in passages),
        )
        for table in _FULL_TEXT_TABLES:
            self._database.execute(
                f"INSERT INTO {table} (rowid, title, text) "
                "SELECT id, searchable(title), searchable(text) FROM passages WHERE id > ?",
                [last],
            )

    def remove_file(self, location: Path) -> None:
        """Forget a file and its passages."""
        (file,) = self._database.execute(
            "DELETE FROM files WHERE location = ? RETURNING id", [os.fsencode(location)]
        ).fetchone()
        for table in _FULL_TEXT_TABLES:
            self._database.execute(
                f"INSERT INTO {table} ({table}, rowid, title, text) SELECT 'delete', "
                "id, searchable(title), searchable(text) FROM passages WHERE file = ?",
                [file],
            )
        self._database.execute("DELETE FROM passages WHERE file = ?", [file])

    def match(self, phrases: Iterable[str], count: int) -> dict[int, float]:
        """Give the ids of the best passages that have any of the phrases, with their BM25."""
        expression = " OR ".join('"' + each.replace('"', '""') + '"' for each in phrases)
        statement = (
            f"SELECT rowid, -bm25(stems, {_TITLE_WEIGHT}) AS score FROM stems "
            "WHERE stems MATCH ? ORDER BY score DESC, rowid LIMIT ?"
        )
        return dict(self._select(statement, expression, count)) if expression else {}

    def list_ids(self, count: int) -> list[int]:
        """Give the ids of the first passages. Those of one file follow one another."""
        return [number for (number,) in self._select("SELECT id FROM passages LIMIT ?", count)]

    def count_words(self, words: Sequence[str]) -> dict[str, int]:
        """For each of these lower-case words that any passage has, count those passages."""
        wanted = "SELECT value FROM json_each(?)"
        statement = f"SELECT term, doc FROM word_counts WHERE term IN ({wanted})"
        return dict(self._select(statement, json.dumps(words)))

    def read_passage(self, number: int) -> Passage | None:
        """Give the passage with an id, if there is one."""
        columns = "text, name, heading, page, line, sheet, origins"
        for text, name, *place, origins in self._select(f"SELECT {columns} {_OF_PASSAGE}", number):
            heading, page, line, sheet = place
            runs = tuple(map(tuple, json.loads(origins)))
            return Passage(text, os.fsdecode(name), heading, page, line, sheet, runs)
        return None

    def find_file(self, number: int) -> FileEntry:
        """Give the entry of a passage's file."""
        return _to_entry(*self._select(f"SELECT {_FILE_COLUMNS} {_OF_PASSAGE}", number))

    def _select(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._database.execute(statement, values).fetchall()


def make_searchable(text: str) -> str:
    """Undo ligatures and the like, and make a word of each character of an unspaced script."""
    if text.isascii():
        return text
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", text))


def make_title(passage: Passage) -> str:
    """Say what a passage is about, by the names of its file, its sheet and its headings."""
    name = Path(passage.source).stem.replace("_", " ").replace("-", " ")
    return " > ".join(filter(None, [name, passage.sheet, passage.heading]))


def _to_row(passage: Passage) -> tuple[Any, ...]:
    title, text, heading, sheet = map(
        _storable, [make_title(passage), passage.text, passage.heading, passage.sheet]
    )
    origins = json.dumps(passage.origins, separators=(",", ":"))
    return title, text, heading, passage.page, passage.line, sheet, origins


def _to_entry(row: Sequence[Any]) -> FileEntry:
    return FileEntry._make([*(Path(os.fsdecode(each)) for each in row[:3]), *row[3:]])


def _storable(text: str | None) -> str | None:
    """SQLite can't hold half of a surrogate pair. One character replaces it, to keep offsets."""
    return text and text.encode(errors="replace").decode()
