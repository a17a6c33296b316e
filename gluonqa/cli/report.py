"""`report`."""

import os
from collections.abc import Container
from pathlib import Path
from typing import Any

import click

from gluonqa.cli.extras import require_extra
from gluonqa.cli.options import (
    PATH,
    Loading,
    blank_answers_option,
    columns_option,
    load_reader,
    read_gold,
    reader_options,
)
from gluonqa.errors import InputError
from gluonqa.files import atomic_write_bytes, check_output, check_path, is_stream
lazy from gluonqa.report.findings import analyze_reader
lazy from gluonqa.report.page import render
lazy from gluonqa.report.runs import read_runs
lazy from gluonqa.report.signature import find_figures, is_signed


@click.command()
@click.option(
    "--run", "folders", type=PATH, multiple=True, help="A run's folder; repeat to compare."
)
@click.option("--data", type=PATH, help="Questions with answers, to examine the model on.")
@click.option(
    "--explain",
    "chosen",
    metavar="ID",
    multiple=True,
    help="A question whose attention to draw.  [default: one right, one wrong]",
)
@click.option("--out", type=PATH, required=True, help="The .html file to write.")
@click.option("--figures", type=PATH, help="Also write each figure as a PNG, into this folder.")
@click.option("--overwrite", is_flag=True, help="Also replace files that no report wrote.")
@blank_answers_option
@columns_option
@reader_options
def report(
    folders: tuple[Path, ...],
    data: Path | None,
    chosen: tuple[str, ...],
    out: Path,
    figures: Path | None,
    overwrite: bool,
    blank_answers: str | None,
    columns: dict[str, str] | None,
    loading: Loading,
    **options: Any,
) -> None:
    """Draw runs' curves, and a model's scores, errors and attention."""
    for_a_model = loading.model, loading.first_stage, loading.precision, *options.values()
    needs_data = loading.fast or chosen or any(each is not None for each in for_a_model)
    if data is None and (needs_data or not folders):
        raise InputError("Give --data FILE to examine a model, or only --run DIR to draw a run.")
    check_path(out)
    if out.suffix.lower() not in (".html", ".htm"):  # which no file of a run or a model is
        raise InputError(f"--out {out} must end in .html.")
    _check_target(out, data, overwrite)
    if figures is not None:
        check_path(figures)
    require_extra("report", "matplotlib", "jinja2")

    runs, findings, subject = read_runs(folders), None, {}
    if data is not None:
        dataset = read_gold(data, columns, blank_answers)
        examples = dataset.examples
        if unknown := set(chosen) - {each.id for each in examples}:
            raise InputError(
                f"{data} has no question with the id {min(unknown)!r}. "
                f"Give --explain an id such as {examples[0].id!r}."
            )
        subject = {
            "Model": _name_model(loading),
            "Data": _name_data(data, columns, blank_answers),
            "Notes on the data": dataset.summary,
        }
        findings = analyze_reader(load_reader(loading), examples, chosen, **options)
    html, pngs = render(runs, findings, subject)
    pictures = {figures / name: png for name, png in pngs.items()} if figures else {}
    for path in filter(os.path.lexists, pictures):
        _check_target(path, data, overwrite)
    for path, content in (pictures | {out: html}).items():
        _write(path, content)
    if figures:
        _remove_stale_figures(figures, pngs)
    click.echo(f"Wrote {out}.", err=True)


def _name_model(loading: Loading) -> str:
    first_stage = f" --first-stage {loading.first_stage}" if loading.first_stage else ""
    return f"{loading.model or 'bundled'}{first_stage}{' --fast' * loading.fast}"


def _name_data(path: Path, columns: dict[str, str] | None, blank_answers: str | None) -> str:
    given = {
        "--columns": ",".join(map("=".join, (columns or {}).items())),
        "--blank-answers": blank_answers,
    }
    return " ".join([str(path), *(f"{name} {value}" for name, value in given.items() if value)])


def _check_target(path: Path, data: Path | None, overwrite: bool) -> None:
    check_output(path, data)
    has_content = not is_stream(path) and path.exists() and path.stat().st_size
    if has_content and not overwrite and not is_signed(path):
        raise InputError(f"{path} exists, and no report wrote it. Add --overwrite, or move it.")


def _write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        atomic_write_bytes(path, content)
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror}. Choose another place.") from None


def _remove_stale_figures(folder: Path, current: Container[str]) -> None:
    try:
        for path in find_figures(folder):
            if path.name not in current:
                path.unlink()
    except OSError as error:
        raise InputError(
            f"The report is written, but can't clear {error.filename} from among its figures: "
            f"{error.strerror}. Remove that file."
        ) from None
