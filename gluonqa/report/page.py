"""Putting the figures, tables and passages into one page."""

import base64
import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import jinja2

from gluonqa.evaluation.breakdowns import format_heading
from gluonqa.report import figures
from gluonqa.report.passages import split_highlights
from gluonqa.report.pictures import Picture
from gluonqa.report.runs import Run, compare_settings, differ_in_dev
lazy from gluonqa.report.findings import Findings

_SHOWN_MISTAKES = 20  # of each kind


class Report(NamedTuple):
    """A self-contained HTML page, and its figures as separate PNG files."""

    html: bytes
    pngs: dict[str, bytes]  # by file name


def render(runs: Sequence[Run], findings: Findings | None, subject: Mapping[str, str]) -> Report:
    """Draw the report.

    Args:
        runs: The runs whose curves and settings to compare. There may be none.
        findings: A model's results on some questions, if any.
        subject: Which model and which data the findings are about, each under its label.
    """
    pictures = _draw_figures(runs, findings)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gluonqa.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {
        "base64": lambda content: base64.b64encode(content).decode(),
        "heading": format_heading,
        "sample": lambda group: random.Random(0).sample(group, min(len(group), _SHOWN_MISTAKES)),
    }
    html = environment.get_template("page.html").render(
        runs=runs,
        settings=compare_settings(runs),
        differ_in_dev=differ_in_dev(runs),
        findings=findings,
        subject=subject,
        pictures=pictures,
        split_highlights=split_highlights,
    )
    pngs = {f"{name}.png": picture.png for name, picture in pictures.items()}
    return Report(html.encode(errors="replace"), pngs)  # JSON and paths may hold lone surrogates


def _draw_figures(runs: Sequence[Run], findings: Findings | None) -> dict[str, Picture]:
    keys = [
        key for key in ("loss", "exact_match", "f1") if any(run.select_lines(key) for run in runs)
    ]
    pictures = {key: figures.plot_curves(runs, key) for key in keys}
    if findings is None:
        return pictures
    pictures |= {
        name: figures.plot_bars(name, table) for name, table in findings.breakdowns.items()
    }
    for number, case in enumerate(findings.explained, start=1):
        for index, attention in enumerate(case.explanation.maps.values(), start=1):
            pictures[f"attention_{number}_{index}"] = figures.plot_heatmap(attention, case.focus)
    return pictures
