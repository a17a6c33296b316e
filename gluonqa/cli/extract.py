"""`extract`."""

from pathlib import Path
from typing import Any

import click

from gluonqa.cli.documents import choose_reranker, reranker_option
from gluonqa.cli.options import PATH, Loading, load_reader, reader_options
from gluonqa.errors import InputError
from gluonqa.files import check_output
lazy from gluonqa.data.predictions import check_replaceable
lazy from gluonqa.documents.collection import find_files
lazy from gluonqa.documents.extraction import Extractor, Field
lazy from gluonqa.documents.extraction_journal import open_journal
lazy from gluonqa.documents.extraction_sheet import check_sheet, write_sheet
lazy from gluonqa.documents.reranking import Ranker
lazy from gluonqa.progress import pluralize, say


@click.command(
    epilog='Example: gluonqa extract leases/ --ask rent="How much is the rent?" --out leases.csv'
)
@click.argument("paths", metavar="PATH...", type=PATH, nargs=-1, required=True)
@click.option("--ask", "single", metavar="NAME=QUESTION", multiple=True, help="A field.")
@click.option(
    "--ask-all", "several", metavar="NAME=QUESTION", multiple=True, help="One with several values."
)
@click.option("--out", type=PATH, required=True, help="A .csv, .tsv, .xlsx or .jsonl file.")
@click.option("--overwrite", is_flag=True, help="Replace --out even if it isn't our own output.")
@reranker_option
@reader_options
def extract(
    paths: tuple[Path, ...],
    single: tuple[str, ...],
    several: tuple[str, ...],
    out: Path,
    overwrite: bool,
    reranker: str | None,
    loading: Loading,
    **options: Any,
) -> None:
    """Ask the same questions of every file, and write a row for each.

    After a stop, run the same command to go on.
    """
    fields = [*(_parse(each, False) for each in single), *(_parse(each, True) for each in several)]
    check_sheet(out, fields)
    for path in paths:
        check_output(out, path)
    if not overwrite:
        check_replaceable(out)
    collection = find_files(paths, without=[out])
    ranker = Ranker(choose_reranker(reranker), loading.threads)
    extractor = Extractor(fields, load_reader(loading), ranker, **options)
    with open_journal(out, extractor.fingerprint()) as journal:
        rows = extractor.read_files(collection, journal)
        if not overwrite:
            check_replaceable(out)  # it may have been edited during a long run
        write_sheet(out, fields, rows)
    say(f"Wrote {pluralize(len(rows), 'row')} to {out}.")


def _parse(text: str, takes_all: bool) -> Field:
    name, _, question = map(str.strip, text.partition("="))
    if not (name and question):
        raise InputError(
            f'{text!r:.80} is not NAME=QUESTION. Write it as in --ask rent="How much is the rent?"'
        )
    return Field(name, question, takes_all)
