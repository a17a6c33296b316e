"""`ask`."""

import json
from dataclasses import asdict
from typing import Any

import click

from gluonqa.cli.documents import Documents, documents_options
from gluonqa.cli.options import COUNT, Loading, json_option, load_reader, reader_options
from gluonqa.cli.showing import show_answer, show_cited_answer, show_passage
from gluonqa.errors import InputError
lazy from gluonqa.documents.citations import list_fields
lazy from gluonqa.documents.passages import Passage


@click.command(epilog='Example: gluonqa ask "How long is the notice period?" --file contracts/')
@click.argument("words", metavar="QUESTION", nargs=-1, required=True)
@click.option("--context", help="The text that holds the answer.")
@documents_options
@click.option("--top-k", type=COUNT, default=1, show_default=True, help="How many answers.")
@reader_options
@json_option
def ask(
    words: tuple[str, ...],
    context: str | None,
    documents: Documents,
    loading: Loading,
    as_json: bool,
    **options: Any,
) -> None:
    """Answer a question about a text, some documents or an index."""
    if (context is not None) == documents.is_given:
        raise InputError("Give the text with one of --context TEXT, --file PATH and --index FILE.")
    question, documents = documents.split_arguments(words, "question")
    closest: list[Passage] = []
    if context is not None:
        answers = load_reader(loading).answer(question, context, **options)
        fields = [{k: v for k, v in asdict(each).items() if v is not None} for each in answers]
        shown = "\n".join(show_answer(each, context) for each in answers)
    else:
        index = documents.open(loading.threads)
        cited, closest = index.consult(question, load_reader(loading), **options)
        fields, shown = [*map(list_fields, cited)], "\n\n".join(map(show_cited_answer, cited))

    if as_json:
        click.echo(json.dumps(fields, indent=2))
    elif shown:
        click.echo(shown)
    else:
        click.echo(_explain_silence(options["min_score"], documents), err=True)
        if closest:
            click.echo(f"The closest passage:\n\n{show_passage(closest[0])}", err=True)


def _explain_silence(min_score: float | None, documents: Documents) -> str:
    if min_score is not None:
        return f"No answer has a score of {min_score} or more."
    subject = "The documents don't" if documents.is_given else "The text doesn't"
    return f"{subject} seem to answer that. --min-score 0 gives the best guess."
