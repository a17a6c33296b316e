"""`ask`."""

import json
import os
import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from gluonqa.cli.options import COUNT, PATH, Loading, json_option, load_reader, reader_options
from gluonqa.errors import InputError
lazy from gluonqa.data.documents import around, describe_skipped, line_number, read_documents
lazy from gluonqa.reader import Answer

_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+")  # escapes would steer a terminal


@click.command()
@click.argument("words", metavar="QUESTION", nargs=-1, required=True)
@click.option("--context", help="The text that holds the answer.")
@click.option(
    "--file", "files", type=PATH, multiple=True, help="Text files, or folders of them, to search."
)
@click.option("--top-k", type=COUNT, default=1, show_default=True, help="How many answers.")
@reader_options
@json_option
def ask(
    words: tuple[str, ...],
    context: str | None,
    files: tuple[Path, ...],
    loading: Loading,
    as_json: bool,
    **options: Any,
) -> None:
    """Answer a question about a text, or about several files."""
    if (context is None) == (not files):
        raise InputError("Give the text with either --context TEXT or --file PATH.")
    # `--file *.txt` leaves all but its first file among the arguments.
    more_files = [each for each in words if files and os.path.lexists(each)]
    questions = [each for each in words if each not in more_files]
    if not questions:
        raise InputError("The question is missing: every argument is a file.")
    if len(questions) > 1:
        listed = ", ".join(map(repr, questions))
        raise InputError(
            f"Only one of {listed} can be the question. Is it in quotes? Do the files exist?"
        )
    question = questions[0]

    found: list[tuple[Answer, str, int | None]]  # each with its text and line
    if context is not None:
        answers = load_reader(loading).answer(question, context, **options)
        found = [(each, context, None) for each in answers]
    else:
        texts, skipped = read_documents([*files, *map(Path, more_files)])
        for line in describe_skipped(skipped):
            click.echo(_UNPRINTABLE.sub(" ", line), err=True)
        answers = load_reader(loading).answer_across(question, texts, **options)
        found = [
            (a, texts[str(a.source)], line_number(texts[str(a.source)], a.start)) for a in answers
        ]

    if as_json:
        click.echo(json.dumps([_fields(each, line) for each, _, line in found], indent=2))
    elif found:
        click.echo("\n".join(_shown(*each) for each in found))
    elif options["min_score"] is None:
        click.echo(
            "The text doesn't seem to answer that. --min-score 0 gives the best guess.", err=True
        )
    else:
        click.echo(f"No answer has a score of {options['min_score']} or more.", err=True)


def _fields(answer: Answer, line: int | None) -> dict[str, Any]:
    fields = asdict(answer) | {"line": line}
    return {name: value for name, value in fields.items() if value is not None}


def _shown(answer: Answer, text: str, line: int | None) -> str:
    pieces = answer.answer, *around(text, answer.start, answer.end), f", {answer.source}:{line}"
    words, before, after, place = (_UNPRINTABLE.sub(" ", each) for each in pieces)
    marked = click.style(words, bold=True, reverse=True) if sys.stdout.isatty() else f"[{words}]"
    return (
        f"{words}  (score {answer.score:.2f}{place if line else ''})\n    {before}{marked}{after}"
    )
