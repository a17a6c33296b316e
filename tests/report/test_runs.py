from pathlib import Path

import pytest

from gluonqa.errors import InputError
from gluonqa.report.runs import Input, compare_settings, differ_in_dev, read_runs

LINES = [
    {"step": 50, "loss": 4, "examples": 100, "seconds": 2},
    {"step": 50, "exact_match": 30, "f1": 45},
    {"step": 100, "loss": 3, "examples": 200, "seconds": 4},
    {"step": 100, "exact_match": 35, "f1": 45},
]


def test_the_best_is_the_first_highest_f1_and_the_totals_are_the_last(write_run, tmp_path):
    (run,) = read_runs([write_run(tmp_path / "run", LINES)])
    assert (run.name, run.best, run.totals) == ("run", LINES[1], LINES[2])


@pytest.mark.parametrize(("last", "steps"), [('{"step": 2, "lo', [1]), ('{"step": 2}', [1, 2])])
def test_a_last_line_with_no_newline_counts_once_it_is_whole(write_run, tmp_path, last, steps):
    (write_run(tmp_path / "run", []) / "metrics.jsonl").write_text('{"step": 1}\n' + last)
    assert read_runs([tmp_path / "run"])[0].lines == [{"step": step} for step in steps]


@pytest.mark.parametrize("line", [[1], {"loss": 1}, {"step": 1, "loss": "low"}])
def test_a_damaged_line_is_named(write_run, tmp_path, line):
    with pytest.raises(InputError, match=r"metrics\.jsonl, line 2"):
        read_runs([write_run(tmp_path / "run", [LINES[0], line])])


def test_runs_of_one_name_go_by_their_paths_and_show_how_they_differ(write_run, tmp_path):
    folders = [write_run(tmp_path / name / "run", [], name) for name in ("basic", "coattention")]
    runs = read_runs(folders)
    assert [run.name for run in runs] == list(map(str, folders))
    assert compare_settings(runs) == {
        "attention": ["basic", "coattention"],
        "modeling_layers": [2, 1],
    }


@pytest.mark.parametrize(
    ("sources", "names"),
    [
        ({"train": None}, {"train": "SQuAD 1.1 train", "dev": "SQuAD 1.1 dev"}),
        ({"train": "/x/data/a.csv"}, {"train": "data/a.csv", "dev": "Held out from train"}),
        (
            {"dev": "/b.csv", "init": "hf:owner/name"},
            {"train": "SQuAD 1.1 train", "dev": "/b.csv", "init": "hf:owner/name"},
        ),
        ("damaged", {}),
    ],
)
def test_a_runs_inputs_are_named_also_where_it_was_given_none(write_run, tmp_path, sources, names):
    (run,) = read_runs([write_run(tmp_path / "run", [], sources=sources)])
    assert {option: each.name for option, each in run.inputs.items()} == names


def test_a_run_of_format_1_tells_its_dev_data():
    (run,) = read_runs([Path(__file__).parents[1] / "training" / "format1_run"])
    digest = "29725d9fce3cdda95c09c1f2eb2f9d5c0cde43a24fd8420405afe587ab20df21"
    assert run.inputs["dev"] == Input("The demo's sample", digest)


def test_dev_data_differs_by_its_content_and_not_by_its_name(write_run, tmp_path):
    first, copy, edited, unknown = read_runs(
        [
            write_run(tmp_path / "first", [], sources={"dev": "a.csv"}, hashes={"dev": "1"}),
            write_run(tmp_path / "copy", [], sources={"dev": "b.csv"}, hashes={"dev": "1"}),
            write_run(tmp_path / "edited", [], sources={"dev": "a.csv"}, hashes={"dev": "2"}),
            write_run(tmp_path / "unknown", []),
        ]
    )
    assert not differ_in_dev([first, copy, unknown])
    assert differ_in_dev([first, edited])
