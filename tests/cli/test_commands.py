import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.data.mirror import mirror, zipped  # noqa: F401

SCRIPTS = Path(__file__).parents[2] / "scripts"
QUESTION = "When did the lighthouse open?"
FACT = "The Kelvik lighthouse opened in 1874."


def test_the_demo_learns_its_sample(gluonqa, sample):
    gluonqa("train", "rnet", "--demo", "--out", "demo")
    scores = json.loads(gluonqa("evaluate", sample["dev"], "--model", "demo/model", "--json").out)
    assert scores["f1"] > 70


def test_predictions_score_as_the_model_does(gluonqa, sample, tiny_model):
    direct = gluonqa("evaluate", sample["dev"], "--model", tiny_model, "--json").out
    assert json.loads(direct)["total"] == 20
    for name in ("answers.json", "answers.csv"):
        assert gluonqa("predict", sample["dev"], "--model", tiny_model, "--out", name).out == ""
        assert gluonqa("evaluate", sample["dev"], "--predictions", name, "--json").out == direct


def test_predict_writes_through_a_link(gluonqa, sample, tiny_model):
    Path("real.json").touch()
    Path("link.json").symlink_to("real.json")
    gluonqa("predict", sample["dev"], "--model", tiny_model, "--out", "link.json")
    assert len(json.loads(Path("real.json").read_text())) == 20


def test_predict_reads_a_spreadsheet_without_answers(gluonqa):
    Path("in.csv").write_text(f"Frage;Text\r\n{QUESTION};{FACT}\r\n", "utf-8-sig")
    gluonqa("predict", "in.csv", "--columns", "question=Frage,context=Text", "--out", "out.csv")
    (row,) = csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert (row["answer"], row["start"], row["end"]) == ("1874", "32", "36")


def test_ask_prints_a_list_of_answers_as_json(gluonqa):
    answers = json.loads(gluonqa("ask", QUESTION, "--context", FACT, "--top-k", 2, "--json").out)
    assert len(answers) == 2
    assert answers[0].pop("score") > 0.5
    assert answers[0] == {"answer": "1874", "start": 32, "end": 36}


@pytest.mark.parametrize(
    "arguments",
    [
        [QUESTION, "--file", "notes"],
        [QUESTION, "--file", "notes/a.txt", "notes/b.txt"],
        ["--file", "notes/a.txt", "notes/b.txt", QUESTION],
        ["--file", "notes/a.txt", "--file", "notes/b.txt", QUESTION],
    ],
)
def test_ask_names_the_file_and_line_and_shows_the_passage(gluonqa, arguments):
    Path("notes").mkdir()
    Path("notes/a.txt").write_text("The bridge is made of stone.")
    Path("notes/b.txt").write_text(
        f"Notes\r\n\r\nIt is red. {FACT[:-1]}\x1b. It is tall.", "utf-8-sig"
    )
    first, *_, last = gluonqa("ask", *arguments, "--reranker", "none").out.splitlines()
    assert first.startswith("1874  (score 0.")
    assert first.endswith(", notes/b.txt:3)")
    assert last == "    It is red. The Kelvik lighthouse opened in [1874] . It is tall."


def test_ask_follows_links_and_names_what_it_cannot_read(gluonqa):
    for name, text in {"notes/a.txt": "The pier was built in 1901.", "kept/b.txt": FACT}.items():
        Path(name).parent.mkdir()
        Path(name).write_text(text)
    Path("notes/linked").symlink_to("../kept")
    Path("notes/old.txt").symlink_to("gone")
    printed = gluonqa("ask", QUESTION, "--file", "notes", "--json", "--reranker", "none")
    assert [each["source"] for each in json.loads(printed.out)] == ["notes/linked/b.txt"]
    assert printed.err == "Skipped notes/old.txt: a link to gone, which doesn't exist.\n"


def test_ask_takes_a_top_k_far_beyond_what_the_text_holds(gluonqa):
    assert gluonqa("ask", QUESTION, "--context", FACT, "--top-k", 10**18).out.startswith("1874")


def test_ask_says_when_no_answer_is_likely_enough(gluonqa):
    printed = gluonqa("ask", "Who won the cup?", "--context", FACT, "--min-score", 0.9)
    assert (printed.out, printed.err) == ("", "No answer has a score of 0.9 or more.\n")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("ask Who?", "one of --context TEXT, --file PATH and --index FILE"),
        ("ask Who is it --context text", "Is it in quotes?"),
        ("ask --file data.json data.json", "The question is missing"),
        ("train nonsense --out run --init bundled", "no preset 'nonsense'"),
        ("train rnet --out run --init bundled", "the model of --init is a compact"),
        ("info --plugin absent.py", "absent.py is not a file"),
        ("ask Who? --file absent.txt", "absent.txt: No such file"),
        (f"ask Who? --file {'text' * 99}", "give it with --context"),
        (f"ask Who? --context text --top-k {10**20}", "Ask for fewer answers"),
        ("ask Who? --context text --model absent", "absent is not a model's folder"),
        ("predict data.json --out data.json", "would replace the data"),
        ("predict data.json --out absent/out.json", "in a folder that exists"),
        ("evaluate data.json --predictions data.json --min-score 0.5", "Leave out"),
        ("train --out run", "Name a preset"),
        ("train rnet --out run --train absent.json", "absent.json is not a file"),
        ("train rnet --out run --train data.json --vectors absent", "absent is not a file"),
        ("train rnet --out data.json/run --demo", "Can't make data.json/run"),
        ("train rnet --out run --demo --set dropout", "--set KEY=VALUE"),
        ("train rnet --out run --demo --set dropuot=0", "Did you mean 'dropout'?"),
        ("train rnet --out run --demo --set attention=mine", "--plugin FILE"),
        ("train bidaf --out run --demo --set attention=gated", "need the preset rnet"),
    ],
)
def test_a_mistake_is_one_message_and_status_2(gluonqa, command, message):
    Path("data.json").write_text("{}")
    printed = gluonqa(*command.split(), status=2)
    assert message in printed.err.splitlines()[-1]
    assert printed.out == ""
    assert [each.name for each in Path().iterdir()] == ["data.json"]


def test_info_says_how_the_kernels_were_built(gluonqa):
    facts = json.loads(gluonqa("info", "--json").out)
    assert facts["simd"] in ("vnni", "avx512", "avx2", "portable")
    assert isinstance(facts["cuda_built"], bool)
    assert facts["threads"] >= 1


def test_help_and_scoring_never_import_mxnet(sample, tmp_path):
    (tmp_path / "answers.json").write_text('{"1": "x"}')
    code = (
        "import sys, gluonqa.kernels, gluonqa.config; from gluonqa.cli import gluonqa\n"
        "for words in ['--help'], ['train', '--help'], sys.argv[1:]:\n"
        "    gluonqa(words, standalone_mode=False)\n"
        "assert not {'mxnet', 'gluonnlp'} & set(sys.modules)"
    )
    arguments = ["evaluate", sample["dev"], "--predictions", tmp_path / "answers.json"]
    subprocess.run([sys.executable, "-c", code, *arguments], check=True, capture_output=True)


def test_train_rnet_with_no_arguments_downloads_its_data_and_trains(mirror, sample, tmp_path):  # noqa: F811
    mirror.add("train-v1.1.json", sample["dev"].read_bytes())
    mirror.add("dev-v1.1.json", sample["dev"].read_bytes())
    vectors = {"glove.840B.300d.txt": sample["vectors"].read_bytes()}
    mirror.add("glove.840B.300d.zip", zipped(vectors))
    command = [sys.executable, SCRIPTS / "train_rnet.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.endswith("It is in runs/rnet/model\n")
    last = json.loads((tmp_path / "runs/rnet/metrics.jsonl").read_text().splitlines()[-1])
    assert last["step"] == 10
    assert "Training on 20 questions." in done.stderr
    assert "The vectors cover 100.0% of the tokens." in done.stderr
