"""`index` and `search`."""

import json
from pathlib import Path

import click

from gluonqa.cli.documents import Documents, documents_options
from gluonqa.cli.options import COUNT, PATH, json_option, threads_option
from gluonqa.cli.showing import show_passage
from gluonqa.errors import InputError
lazy from gluonqa.documents.citations import list_fields
lazy from gluonqa.documents.index import Index


@click.command(epilog="Example: gluonqa index handbook/ prices.xlsx --out work.index")
@click.argument("paths", metavar="PATH...", type=PATH, nargs=-1, required=True)
@click.option("--out", type=PATH, required=True, metavar="FILE", help="A new or earlier index.")
def index(paths: tuple[Path, ...], out: Path) -> None:
    """Index documents, or folders of them. Run it again to read what has changed."""
    Index.build(paths, out)


@click.command(epilog='Example: gluonqa search "parental leave" --index work.index')
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@documents_options
@click.option("--top-k", type=COUNT, default=3, show_default=True, help="How many passages.")
@threads_option
@json_option
def search(
    words: tuple[str, ...], documents: Documents, top_k: int, threads: int | None, as_json: bool
) -> None:
    """Find the passages that suit a question or some keywords."""
    if not documents.is_given:
        raise InputError("Say where to search, with --file PATH or --index FILE.")
    query, documents = documents.split_arguments(words, "query")
    passages = documents.open(threads).search(query, top_k)
    if as_json:
        click.echo(json.dumps([*map(list_fields, passages)], indent=2))
    elif passages:
        click.echo("\n\n".join(map(show_passage, passages)))
    else:
        click.echo("No passage has any of those words. Try others.", err=True)
