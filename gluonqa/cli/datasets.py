"""`predict` and `evaluate`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from gluonqa.cli.documents import Documents, documents_options
from gluonqa.cli.options import (
    PATH,
    Loading,
    blank_answers_option,
    columns_option,
    json_option,
    load_reader,
    read_gold,
    reader_options,
)
from gluonqa.errors import InputError
from gluonqa.files import check_output
lazy from gluonqa.data.formats import read_examples
lazy from gluonqa.data.predictions import (
    check_format,
    check_replaceable,
    read_predictions,
    write_predictions,
)
lazy from gluonqa.documents.citations import tabulate_citations
lazy from gluonqa.documents.queries import check_query
lazy from gluonqa.evaluation import score
lazy from gluonqa.evaluation.breakdowns import Table, break_down, format_heading
lazy from gluonqa.progress import pluralize, say
lazy from gluonqa.reader import Answer, datasets


@click.command()
@click.argument("data", type=PATH)
@click.option(
    "--out",
    type=PATH,
    required=True,
    help="A .json file; or .csv, .tsv, .xlsx or .parquet for scores and offsets.",
)
@click.option("--overwrite", is_flag=True, help="Replace --out even if it isn't our own output.")
@columns_option
@documents_options
@reader_options
def predict(
    data: Path,
    out: Path,
    overwrite: bool,
    columns: dict[str, str] | None,
    documents: Documents,
    loading: Loading,
    **options: Any,
) -> None:
    """Answer every question of a file, from its own context or else from some documents."""
    check_output(out, data)
    if not overwrite:
        check_replaceable(out)
    dataset = read_examples(
        data, columns=columns, need_answers=False, need_contexts=not documents.is_given
    )
    say(dataset.summary)
    check_format(out, dataset)
    answers: Sequence[Answer | None]
    if documents.is_given:
        index, reader = documents.open(loading.threads, without=[data, out]), load_reader(loading)
        for each in dataset.examples:
            check_query(each.question, f"The question {each.id!r}", reader.model)
        asked = datasets.show_progress(dataset.examples, len(dataset.examples))
        cited = [next(iter(index.answer(x.question, reader, **options)), None) for x in asked]
        answers, citations = cited, tabulate_citations(cited)
    else:
        answers, citations = datasets.predict(load_reader(loading), dataset.examples, **options), {}
    if not overwrite:
        check_replaceable(out)  # it may have been edited during a long run
    write_predictions(out, dataset, answers, citations)
    click.echo(f"Wrote {pluralize(len(answers), 'answer')} to {out}.", err=True)


@click.command()
@click.argument("data", type=PATH)
@click.option("--predictions", type=PATH, help="Score this file's answers, not a model's.")
@blank_answers_option
@click.option("--breakdown", is_flag=True, help="Also score by lengths and by question type.")
@columns_option
@reader_options
@json_option
def evaluate(
    data: Path,
    predictions: Path | None,
    blank_answers: str | None,
    breakdown: bool,
    columns: dict[str, str] | None,
    loading: Loading,
    as_json: bool,
    **options: Any,
) -> None:
    """Score answers by exact match and F1."""
    of_the_model = loading.model, loading.first_stage, loading.fast, loading.precision
    if predictions and any([*of_the_model, *options.values()]):
        raise InputError("--predictions scores a file as it is. Leave out the model's options.")
    dataset = read_gold(data, columns, blank_answers)
    examples, withheld = dataset.examples, None
    if predictions:
        answers = read_predictions(predictions, dataset, columns)
    else:
        found, withheld = datasets.predict_for_scoring(load_reader(loading), examples, **options)
        answers = datasets.answer_texts(examples, found)
    scores = score(examples, answers)
    tables = break_down(examples, answers) if breakdown else {}
    if scores.missing:
        first = next(each for each in examples if each.id not in answers)
        say(
            f"A score of 0 goes to {pluralize(scores.missing, 'question')} with no prediction. "
            f"The first is {first.id[:40]!r}: {first.question[:60]!r}"
        )
    total = pluralize(scores.total, "question")
    text = f"EM {scores.exact_match:.2f}  F1 {scores.f1:.2f}  ({total})"
    fields = asdict(scores)
    if withheld is not None:
        text += (
            f"\nThose are the best guesses. By default it would withhold {withheld:.1f}% of them."
        )
        fields["withheld"] = withheld
    if as_json:
        fields |= {"breakdown": tables} if breakdown else {}
        click.echo(json.dumps(fields, default=asdict))
    else:
        click.echo("\n\n".join([text, *(_format_table(*each) for each in tables.items())]))


def _format_table(name: str, table: Table) -> str:
    rows = (f"{g:<25}{s.total:>10,}{s.exact_match:>8.2f}{s.f1:>8.2f}" for g, s in table.items())
    return "\n".join([f"{format_heading(name):<25}{'Questions':>10}{'EM':>8}{'F1':>8}", *rows])
