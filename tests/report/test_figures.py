from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_hex

from gluonqa import Reader
from gluonqa.reader.explanation import SENTINEL, AttentionMap
from gluonqa.report import figures
from gluonqa.report.runs import Input, Run
from tests.networks.tiny import random_model


def texts(picture):
    return [each.text for each in ElementTree.fromstring(picture.svg).iterfind(".//{*}text")]


def test_each_run_has_a_curve_for_dev_and_one_for_train_if_it_logged_that():
    lines = [{"step": 1, "f1": 20, "train_f1": 30}, {"step": 2, "f1": 25, "train_f1": 50}]
    runs = [Run("new", None, {}, lines), Run("old", None, {}, [{"step": 3, "f1": 10}])]
    (axes,) = figures.plot_curves.__wrapped__(runs, "f1").axes
    drawn = [
        (to_hex(c.get_color()), c.get_linestyle(), c.get_xydata().tolist()) for c in axes.lines
    ]
    assert [each for each in drawn if each[2]] == [
        (to_hex("tab:blue"), "-", [[1, 20], [2, 25]]),
        (to_hex("tab:orange"), "-", [[3, 10]]),
        (to_hex("tab:blue"), "--", [[1, 30], [2, 50]]),
    ]


@pytest.mark.parametrize("count", [10, 11, 40])
def test_no_two_runs_have_one_colour(count):
    runs = [Run(str(n), None, {}, [{"step": 1, "loss": n}]) for n in range(count)]
    (axes,) = figures.plot_curves.__wrapped__(runs, "loss").axes
    assert len({to_hex(each.get_color()) for each in axes.lines}) == count


def test_long_names_are_shown_whole_and_leave_the_figure_as_wide_as_it_was():
    def plot(name):
        runs = [Run(name + n, None, {}, [{"step": 1, "loss": 2}]) for n in "12"]
        return figures.plot_curves(runs, "loss")

    def width(picture):
        return float(ElementTree.fromstring(picture.svg).get("width").removesuffix("pt"))

    name = "rnet_hidden128_dropout0.2_seed" * 3
    long = plot(name)
    assert f"{name}1{name}2" in "".join(texts(long))
    assert width(long) < 1.05 * width(plot("a"))


@pytest.mark.parametrize(("digests", "is_noted"), [("aa", False), ("ab", True)])
def test_a_figure_of_scores_on_different_dev_data_says_so(digests, is_noted):
    runs = [Run("run", None, {}, [{"step": 1, "f1": 2}], {"dev": Input("", d)}) for d in digests]
    (axes,) = figures.plot_curves.__wrapped__(runs, "f1").axes
    assert ("different dev data" in axes.get_title()) == is_noted


def test_names_stay_text_in_a_figure():
    names = ["_$\\bad{$ <b>🧪", "bell\x07"]
    picture = figures.plot_curves(
        [Run(n, None, {}, [{"step": 1, "loss": 2}]) for n in names], "loss"
    )
    assert {names[0], "bell‹U+0007›"} <= set(texts(picture))
    assert picture.png.startswith(b"\x89PNG")


def test_a_long_contexts_map_keeps_its_sentinel_and_the_words_around_the_focus():
    words, weights = [SENTINEL, *map(str, range(1, 200))], np.arange(400.0).reshape(2, 200)
    attention = AttentionMap("layer", "question", "context", ["a", "b"], words, weights)
    (axes,) = figures.plot_heatmap.__wrapped__(attention, 100).axes
    assert [each.get_text() for each in axes.texts] == ["a", "b", SENTINEL, *words[76:126]]
    np.testing.assert_equal(axes.images[0].get_array().data, weights[:, [0, *range(76, 126)]])
    assert axes.get_title().splitlines()[1:] == ["Only context tokens 76 to 125 of 199"]


@pytest.mark.parametrize(
    ("count", "notes"), [(50, []), (51, ["Only question tokens 1 to 50 of 51"])]
)
def test_a_map_says_when_it_cuts_the_question(count, notes):
    attention = AttentionMap(
        "layer", "context", "question", ["a"], ["b"] * count, np.ones((1, count))
    )
    (axes,) = figures.plot_heatmap.__wrapped__(attention, 0).axes
    assert axes.get_title().splitlines()[1:] == notes


@pytest.mark.parametrize("preset", ["bidaf", "coattention"])
def test_a_map_with_rows_that_are_no_words_is_drawn_with_their_names(preset):
    _, backward = Reader(random_model(preset)).explain("Who?", "$").maps.values()
    assert {backward.rows[0], "$"} <= set(texts(figures.plot_heatmap(backward, 0)))
