"""What the operating system refuses is one message and status 2."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

COMMANDS = [
    "ask Who? --context text --model PATH",
    "ask Who? --file PATH",
    "info --plugin PATH",
    "predict data.json --out PATH",
    "report --run PATH --out r.html",
    "report --run run --out PATH",
    "report --run run --out r.html --figures PATH",
    "serve --model PATH",
    "train rnet --demo --out PATH",
    "train --out run --init PATH",
    *(f"train rnet --out run --{each} PATH" for each in ("train", "dev", "vectors", "teacher")),
]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("Some pasted text.\n" * 500, "File name too long"),
        ("loop", "Too many levels of symbolic links"),
        ("closed/file", "Permission denied"),
    ],
    ids=["long", "loop", "closed"],
)
def test_a_path_that_cannot_be_used_is_named_with_its_cause(
    gluonqa, monkeypatch, command, path, cause
):
    def refuse(path, *arguments, stat=os.stat, **options):  # as root would be let in
        if "closed/" in str(path):
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return stat(path, *arguments, **options)

    monkeypatch.setattr(os, "stat", refuse)
    Path("loop").symlink_to("loop")
    arguments = [path if each == "PATH" else each for each in command.split()]
    (message,) = gluonqa(*arguments, status=2).err.splitlines()
    assert cause in message
    assert len(message) < 300
    assert [each.name for each in Path().iterdir()] == ["loop"]


def test_any_other_refusal_names_its_file(gluonqa, monkeypatch):
    def fail():
        raise OSError(errno.EIO, "Input/output error", "some/file")

    monkeypatch.setattr("gluonqa.kernels.native.module.instruction_set", fail)
    printed = gluonqa("train", "rnet", "--demo", "--out", "run", status=2)
    assert printed.err.endswith("Can't use some/file: Input/output error. Check the path.\n")


def shell(command, *arguments, **options):
    """Runs `gluonqa COMMAND`, with its redirections. `arguments` are $1 and so on."""
    words = ["sh", "-c", f'"$0" -m gluonqa {command}', sys.executable, *arguments]
    return subprocess.run(words, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize("command", ["--help", "info"])
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-", ""], ids=["full", "closed", "unread"])
def test_a_standard_output_that_takes_nothing(command, redirection):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as unread:
        done = shell(f"{command} {redirection}", stdout=unread)
    (message,) = done.stderr.splitlines()
    assert message.startswith("Error: Can't write to standard output")
    assert done.returncode == 2


@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&-"])
def test_a_standard_error_that_takes_nothing_leaves_the_status_alone(redirection):
    done = shell(f"ask Who? {redirection}", stdout=subprocess.PIPE)
    assert (done.returncode, done.stdout) == (2, "")


def test_a_terminal_that_cannot_encode_the_answer(tiny_model):
    environment = os.environ | {"PYTHONIOENCODING": "latin-1"}
    done = shell('ask Where? --context 東京 --model "$1"', tiny_model, env=environment)
    (message,) = done.stderr.splitlines()
    assert "PYTHONIOENCODING" in message
    assert done.returncode == 2


def test_predictions_on_standard_output_are_added_to_a_log(sample, tiny_model, tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    done = shell(
        'predict "$1" --model "$2" --out /dev/stdout >>"$3"', sample["dev"], tiny_model, log
    )
    assert done.returncode == 0, done.stderr
    assert log.read_text().startswith("earlier\n{")
