import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.disk import snapshot


def test_evaluate_prints_the_breakdown_as_tables_and_as_json(gluonqa, sample, tiny_model):
    command = "evaluate", sample["dev"], "--model", tiny_model, "--breakdown"
    tables = json.loads(gluonqa(*command, "--json").out)["breakdown"]
    _, *printed = gluonqa(*command).out.split("\n\n")
    assert list(tables) == ["context_length", "question_length", "answer_length", "question_type"]
    for table, text in zip(tables.values(), printed, strict=True):
        assert sum(each["total"] for each in table.values()) == 20
        assert [row.rsplit(maxsplit=3) for row in text.splitlines()[1:]] == [
            [label, str(each["total"]), f"{each['exact_match']:.2f}", f"{each['f1']:.2f}"]
            for label, each in table.items()
        ]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("--out r.html", "Give --data FILE"),
        ("--run run --model run --out r.html", "Give --data FILE"),
        ("--run run --min-score 0 --out r.html", "Give --data FILE"),
        ("--run run --out r.html", "run is not a run's folder"),
        ("--run run --out metrics.jsonl", "must end in .html"),
        ("--run run --out absent/r.html", "in a folder that exists"),
        ("--data data.json --out link.html", "would replace the data"),
        ("--data data.json --explain nope --out r.html", "no question with the id 'nope'"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(gluonqa, sample, command, message):
    Path("data.json").write_bytes(sample["dev"].read_bytes())
    Path("link.html").symlink_to("data.json")
    assert message in gluonqa("report", *command.split(), status=2).err.splitlines()[-1]
    assert sorted(each.name for each in Path().iterdir()) == ["data.json", "link.html"]


@pytest.mark.parametrize(
    ("command", "library"), [("report --run run --out r.html", "matplotlib"), ("serve", "fastapi")]
)
def test_a_missing_extra_comes_with_its_install_command(gluonqa, monkeypatch, command, library):
    monkeypatch.setitem(sys.modules, library, None)
    (message,) = gluonqa(*command.split(), status=2).err.splitlines()
    assert message.endswith(f'pip install ".[{command.split()[0]}]"')


def test_serve_says_when_its_port_is_taken(gluonqa, tiny_model):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        printed = gluonqa(
            "serve", "--model", tiny_model, "--port", taken.getsockname()[1], status=2
        )
    assert printed.err.endswith("Address already in use. Change --host or --port.\n")


def test_a_report_of_runs_never_imports_mxnet(tmp_path):
    (tmp_path / "config.json").write_text('{"model": {}, "training": {}}')
    (tmp_path / "metrics.jsonl").write_text('{"step": 1, "loss": 2}\n')
    code = (
        "import sys; from gluonqa.cli import gluonqa\n"
        "gluonqa(sys.argv[1:], standalone_mode=False)\n"
        "assert 'mxnet' not in sys.modules"
    )
    arguments = "report", "--run", tmp_path, "--out", tmp_path / "r.html"
    subprocess.run([sys.executable, "-c", code, *arguments], check=True)
    assert 'download="loss.png"' in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("name", ["r.html", "figures/loss.png"])
def test_a_report_replaces_only_its_own_files_unless_told_to(gluonqa, name):
    Path("config.json").write_text('{"model": {}, "training": {}}')
    Path("metrics.jsonl").write_text('{"step": 1, "loss": 2}\n')
    Path("figures").mkdir()
    Path(name).write_text("mine")
    command = "report", "--run", ".", "--out", "r.html", "--figures", "figures"
    before = snapshot(Path())
    assert f"{name} exists" in gluonqa(*command, status=2).err
    assert snapshot(Path()) == before
    gluonqa(*command, "--overwrite")
    assert Path(name).read_bytes() != b"mine"
    gluonqa(*command)


def test_an_earlier_reports_figures_go_and_the_users_own_stay(gluonqa):
    Path("config.json").write_text('{"model": {}, "training": {}}')
    command = "report", "--run", ".", "--out", "r.html", "--figures", "figures"
    Path("metrics.jsonl").write_text('{"step": 1, "f1": 2}\n')
    gluonqa(*command)
    Path("figures/f1.png").copy("figures/f1_kept.png")
    Path("figures/exact_match.png").write_text("mine")
    Path("metrics.jsonl").write_text('{"step": 1, "loss": 2}\n')
    gluonqa(*command)
    names = {each.stem for each in Path("figures").iterdir()}
    assert names == {"loss", "f1_kept", "exact_match"}
