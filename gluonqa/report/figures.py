"""The figures: learning curves, scores by group, and attention."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from gluonqa.evaluation.breakdowns import Table, format_heading
from gluonqa.report.pictures import render_figure
from gluonqa.report.runs import Run, differ_in_dev
lazy from gluonqa.reader import AttentionMap
lazy from gluonqa.reader.explanation import SENTINEL

_CELL = 0.17  # inches, for each word of an attention map
_SHOWN_TOKENS, _SHOWN_LETTERS = 50, 18
_LEGEND_LETTERS = 30  # on a line; a wider legend would shrink the plot above it
_MARKERS = "os^Dv"
_TITLES = {"loss": "Training loss", "exact_match": "Exact match (%)", "f1": "F1 (%)"}


@render_figure
def plot_curves(runs: Sequence[Run], key: str) -> Figure:
    """Plot the metric `key` against steps, a colour a run (Cho and Seshadri, figures 2 and 3)."""
    figure, is_score = Figure((3.8, 2.8)), key != "loss"
    caveat = "\non different dev data" * (is_score and differ_in_dev(runs))
    axes = figure.add_subplot(title=_TITLES[key] + caveat, xlabel="Step")
    styles = _choose_styles(len(runs))
    legend = [
        Line2D([], [], label=textwrap.fill(run.name, _LEGEND_LETTERS), **style)
        for run, style in zip(runs, styles, strict=True)
    ]
    for name, dashes, label in (key, "-", "dev"), (f"train_{key}", "--", "sample of train"):
        for run, style in zip(runs, styles, strict=True):
            lines = run.select_lines(name)
            steps, values = ([line[each] for line in lines] for each in ("step", name))
            fill = "full" if name == key else "none"
            axes.plot(
                steps, values, dashes, fillstyle=fill, markevery=len(lines) // 8 or 1, **style
            )
        if is_score and any(run.select_lines(name) for run in runs):
            legend += axes.plot([], [], dashes, color="gray", label=label)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")
    columns = 2 if all(len(run.name) < _LEGEND_LETTERS / 2 for run in runs) else 1
    axes.legend(handles=legend, loc="upper left", bbox_to_anchor=(-0.15, -0.2), ncols=columns)
    return figure


def _choose_styles(count: int) -> list[dict[str, Any]]:
    """Give each curve its own colour. Markers tell apart neighbours, whose colours may be close."""
    palette = colormaps["tab10"] if count <= 10 else colormaps["turbo"].resampled(count)
    return [
        {"color": palette(index), "marker": _MARKERS[index % len(_MARKERS)], "markersize": 4}
        for index in range(count)
    ]


@render_figure
def plot_bars(name: str, table: Table) -> Figure:
    """Plot the EM and F1 of each group of a breakdown (Sankaranarayanan, figure 2)."""
    figure = Figure((5.4, 3.1))
    axes = figure.add_subplot(title=format_heading(name), ylim=(0, 109))
    places, groups = np.arange(len(table)), table.values()
    axes.bar(
        places - 0.19, [each.exact_match for each in groups], 0.38, color="#9dbdf0", label="EM"
    )
    axes.bar(places + 0.19, [each.f1 for each in groups], 0.38, color="#2a5fc1", label="F1")
    for place, each in enumerate(groups):
        axes.text(place, each.f1 + 2, f"n={each.total:,}", ha="center", size=7)
    axes.set_xticks(places, [label.replace(" ", "\n") for label in table], size=8)
    axes.grid(axis="y")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=2)
    return figure


@render_figure
def plot_heatmap(attention: AttentionMap, focus: int) -> Figure:
    """Plot an attention map, with the context across.

    A long context is cut around token `focus`, and a long question at its end. The title says so.
    """
    weights, labels, cuts = attention.weights, [attention.rows, attention.columns], {}
    for axis, text in enumerate([attention.source, attention.target]):
        sentinels = int(labels[axis][0] == SENTINEL)
        count, middle = len(labels[axis]) - sentinels, focus if text == "context" else 0
        first = max(min(middle - _SHOWN_TOKENS // 2, count - _SHOWN_TOKENS), 0)
        stop = min(first + _SHOWN_TOKENS, count)
        if count > _SHOWN_TOKENS:
            cuts[text] = f"Only {text} tokens {first + 1:,} to {stop:,} of {count:,}"
        kept = [*range(sentinels), *range(sentinels + first, sentinels + stop)]
        weights, labels[axis] = weights.take(kept, axis), [labels[axis][i] for i in kept]
    turned = attention.target == "question"
    weights, (down, across) = (weights.T, labels[::-1]) if turned else (weights, labels)

    figure = Figure((_CELL * len(across), _CELL * len(down)))
    axes = figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[])
    title = f"{attention.name} (each {'column' if turned else 'row'} attends)"
    axes.set_title("\n".join([title, *cuts.values()]))
    image = axes.imshow(weights, cmap="Blues", vmin=0, aspect="auto", interpolation="none")
    for y, word in enumerate(down):  # as plain text, which draws far faster than ticks do
        axes.text(-0.8, y, _truncate(word), ha="right", va="center", size=8)
    for x, word in enumerate(across):
        axes.text(x, len(down) - 0.2, _truncate(word), ha="center", va="top", rotation=90, size=8)
    height = min(max(len(down), 5), 12) / len(down)
    figure.colorbar(
        image, axes.inset_axes((1 + 1 / len(across), 1 - height, 0.6 / len(across), height))
    )
    return figure


def _truncate(word: str) -> str:
    return word if len(word) <= _SHOWN_LETTERS else word[: _SHOWN_LETTERS - 1] + "…"
