"""`predict` and `evaluate` on users' sheets. The model answers with a context's last word."""

import csv
import datetime
import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pyarrow.parquet
import pytest
import python_calamine

from gluonqa.cli import main

CASES = Path(__file__).parents[1] / "data" / "cases"
HEADER = "question,context,answer"
ROWS = ["When?,Built in 1962,1962", "When?,Opened in 1931,1931", "Where?,It is in Orm,Orm"]
TABLES = ["o.csv", "o.tsv", "o.xlsx", "o.parquet", "o.csv.gz"]


class LastWordReader:
    model = SimpleNamespace(is_transformer=False, abstains=False)

    def answer_each(self, pairs, *_):
        for _, context in pairs:
            start = context.rfind(" ") + 1
            yield [
                SimpleNamespace(answer=context[start:], start=start, end=len(context), score=0.5)
            ]


@pytest.fixture
def gluonqa(capsys, tmp_path, monkeypatch):
    """Runs a command beside a data.csv without ids, and returns all that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gluonqa.cli.datasets.load_reader", lambda *_: LastWordReader())
    write("data.csv", HEADER, *ROWS)

    def run(command, status=0):
        with pytest.raises(SystemExit) as exit_info:
            main(command.split())
        printed = "".join(capsys.readouterr())
        assert exit_info.value.code == status, printed
        return printed

    return run


def write(name, *lines):
    Path(name).write_text("\n".join(lines))


def read_csv(name):
    return list(csv.reader(Path(name).read_text("utf-8-sig").splitlines()))


def write_guesses(column):
    guesses = ["1962", "Opened", "It is"]
    write("p.csv", f"{HEADER},{column}", *map(",".join, zip(ROWS, guesses, strict=True)))


@pytest.mark.parametrize("data", ["data.csv", "p.csv"])
@pytest.mark.parametrize("column", ["prediction", "Predicted Answer", "pred", "bert_prediction"])
def test_the_prediction_column_is_scored_and_not_the_gold(gluonqa, data, column):
    write_guesses(column)
    assert "EM 33.33" in gluonqa(f"evaluate {data} --predictions p.csv")


@pytest.mark.parametrize("data", ["data.csv", "p.csv"])
def test_a_prediction_column_of_another_name_must_be_named(gluonqa, data):
    write_guesses("Tipp")
    command = f"evaluate {data} --predictions p.csv"
    assert "--columns prediction=NAME" in gluonqa(command, status=2)
    assert "EM 33.33" in gluonqa(f"{command} --columns prediction=Tipp")


def test_two_prediction_columns_are_refused(gluonqa):
    write("p.csv", "id,prediction_1,prediction_2", "question-1,a,b")
    assert "both 'prediction_1' and" in gluonqa("evaluate data.csv --predictions p.csv", status=2)


@pytest.mark.parametrize("layout", ["{}\n{}", "[{},{}]", '{{"predictions": [{},{}]}}'])
def test_predictions_as_records(gluonqa, layout):
    shutil.copy(CASES / "two-questions.csv", "data.csv")
    write(
        "p.json", layout.format(*(CASES / "predictions-as-records.jsonl").read_text().splitlines())
    )
    assert "EM 100.00" in gluonqa("evaluate data.csv --predictions p.json")


@pytest.mark.parametrize("out", ["o.json", *TABLES])
@pytest.mark.parametrize("ids", [None, "aaa"])
def test_sorting_the_sheet_after_predict_changes_no_score(gluonqa, out, ids):
    header, rows = (f"id,{HEADER}", [f"a,{row}" for row in ROWS]) if ids else (HEADER, ROWS)
    write("data.csv", header, *rows)
    gluonqa(f"predict data.csv --out {out}")
    write("data.csv", header, rows[1], rows[2], rows[0])
    assert "EM 100.00" in gluonqa(f"evaluate data.csv --predictions {out}")


def test_renumbered_ids_yield_to_the_questions(gluonqa):
    write("data.csv", f"id,{HEADER}", f"1,{ROWS[0]}", f"2,{ROWS[2]}")
    gluonqa("predict data.csv --out o.csv")
    write("data.csv", f"id,{HEADER}", f"1,{ROWS[2]}", f"2,{ROWS[0]}")
    assert "EM 100.00" in gluonqa("evaluate data.csv --predictions o.csv")


@pytest.mark.parametrize("out", ["o.json", "o.csv"])
def test_filling_in_a_blank_context_shifts_nothing(gluonqa, out):
    write("data.csv", HEADER, "Who?,,Ada", *ROWS)
    gluonqa(f"predict data.csv --out {out}")
    write("data.csv", HEADER, "Who?,By Ada,Ada", *ROWS)
    printed = gluonqa(f"evaluate data.csv --predictions {out}")
    assert "EM 75.00" in printed
    assert "The first is 'question-1': 'Who?'" in printed


def test_another_systems_json_goes_by_position_unless_the_rows_have_moved(gluonqa):
    write("p.json", json.dumps({"question-1": "1962", "question-2": "1931", "question-3": "x"}))
    assert "EM 66.67" in gluonqa("evaluate data.csv --predictions p.json")
    write("data.csv", HEADER, ROWS[1], ROWS[0], ROWS[2])
    assert "give each question an id" in gluonqa("evaluate data.csv --predictions p.json", status=2)


@pytest.mark.parametrize("rows", [ROWS, ROWS[::-1], [ROWS[1], ROWS[0], ROWS[2]]])
def test_a_table_without_contexts_is_paired_by_question_and_offset(gluonqa, rows):
    write("data.csv", HEADER, *rows)
    write(
        "p.csv",
        "id,question,answer,score,start,end",
        "question-1,When?,1962,0.5,9,13",
        "question-2,When?,1931,0.5,10,14",
        "question-3,Where?,Orm,0.5,9,12",
    )
    assert "EM 100.00" in gluonqa("evaluate data.csv --predictions p.csv")


def test_evaluate_counts_blank_answers_and_can_skip_them(gluonqa):
    write("data.csv", HEADER, *ROWS, "Who?,By Ada,")
    printed = gluonqa("evaluate data.csv")
    assert "EM 75.00" in printed
    assert "1 with a blank answer" in printed
    assert "count as unanswerable" in printed
    assert "EM 100.00  F1 100.00  (3 questions)" in gluonqa(
        "evaluate data.csv --blank-answers skip"
    )


KEPT = [
    [
        "id",
        "question",
        "answer",
        "score",
        "start",
        "end",
        "team",
        "context",
        "gold_answer",
        "input_score",
        "input_prediction",
    ],
    ["007", "How cold?", "-5", 0.5, 7, 9, "=A1", "It was -5", "It", "3", "It"],
]


@pytest.mark.parametrize("out", ["o.csv", "o.xlsx", "o.parquet"])
def test_a_table_keeps_the_users_columns(gluonqa, out):
    write("data.csv", f"team,id,{HEADER},score,prediction", "=A1,007,How cold?,It was -5,It,3,It")
    gluonqa(f"predict data.csv --out {out}")
    if out == "o.csv":
        assert read_csv(out) == [KEPT[0], [str(each).replace("=", "'=") for each in KEPT[1]]]
    elif out == "o.xlsx":
        assert (
            python_calamine.load_workbook(out)
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()
            == KEPT
        )
    else:
        assert pyarrow.parquet.read_table(out).to_pylist() == [dict(zip(*KEPT, strict=True))]
    for data in "data.csv", out:
        assert "EM 0.00" in gluonqa(f"evaluate {data} --predictions {out}")


def test_each_row_of_a_question_gets_its_answer(gluonqa):
    write("data.csv", f"{HEADER},by", f"{ROWS[0]},Ada", "When?,Built in 1962,in 1962,Tom")
    gluonqa("predict data.csv --out o.csv")
    assert [(row[2], row[-1]) for row in read_csv("o.csv")[1:]] == [
        ("1962", "Ada"),
        ("1962", "Tom"),
    ]


def test_a_models_answers_are_not_taken_for_gold(gluonqa):
    write("data.csv", "question,context", "When?,In 1962")
    gluonqa("predict data.csv --out o.csv")
    assert "is a table of predictions" in gluonqa("evaluate o.csv", status=2)
    assert "EM 100.00" in gluonqa("evaluate o.csv --columns answer=answer")


def test_a_context_too_long_for_excel_is_cut_and_still_paired(gluonqa):
    write("data.csv", HEADER, f"When?,{'word ' * 8000}1962,1962")
    assert "Cut 1 cell to" in gluonqa("predict data.csv --out o.xlsx")
    assert "EM 100.00" in gluonqa("evaluate data.csv --predictions o.xlsx")


@pytest.mark.parametrize("out", ["o.json", *TABLES])
def test_our_own_output_is_replaced_until_it_is_edited(gluonqa, monkeypatch, out):
    gluonqa(f"predict data.csv --out {out}")
    write("data.csv", HEADER, ROWS[0])
    gluonqa(f"predict data.csv --out {out}")
    edited = Path(out).read_bytes().replace(b"1962", b"1963") + b" "
    Path(out).write_bytes(edited)
    with monkeypatch.context() as patch:
        patch.setattr("gluonqa.cli.datasets.load_reader", None)  # refused before any work
        assert "--overwrite" in gluonqa(f"predict data.csv --out {out}", status=2)
    assert Path(out).read_bytes() == edited
    gluonqa(f"predict data.csv --out {out} --overwrite")
    assert "EM 100.00" in gluonqa(f"evaluate data.csv --predictions {out}")


def test_a_users_file_is_kept_and_an_empty_one_or_a_device_is_written(gluonqa):
    shutil.copy("data.csv", "labelled.csv")
    assert "--overwrite" in gluonqa("predict data.csv --out labelled.csv", status=2)
    Path("empty.csv").touch()
    for out in "empty.csv", os.devnull:
        assert "Wrote 3 answers" in gluonqa(f"predict data.csv --out {out}")


def test_predict_works_without_a_cache(gluonqa, monkeypatch):
    monkeypatch.setenv("GLUONQA_CACHE", "data.csv/cache")
    gluonqa("predict data.csv --out o.json")
    assert "EM 100.00" in gluonqa("evaluate data.csv --predictions o.json")


def test_a_format_that_we_dont_write_is_refused(gluonqa):
    assert ".xlsx" in gluonqa("predict data.csv --out o.xls", status=2)


@pytest.mark.parametrize(
    ("column", "gold"), [("Tipp", "1962"), ("output", "in 1962"), ("prediction_bert", "in 1962")]
)
def test_gold_is_not_scored_beside_a_systems_own_words(gluonqa, column, gold):
    write("p.csv", f"{HEADER},{column}", f"When?,Built in 1962,{gold},long ago")
    assert repr(column) in gluonqa("evaluate data.csv --predictions p.csv", status=2)


def test_perfect_answers_beside_their_scores_are_scored(gluonqa):
    write("p.csv", f"{HEADER},pred_score", *(f"{row},1e-05" for row in ROWS))
    assert "EM 100.00" in gluonqa("evaluate data.csv --predictions p.csv")


@pytest.mark.parametrize(
    "cell", ["1962.0", "{'score': 0.9, 'answer': '1962'}", "[{'answer': '1962'}, {'answer': 'in'}]"]
)
def test_predictions_as_pandas_prints_them(gluonqa, cell):
    write("data.csv", HEADER, ROWS[0])
    write("p.csv", "id,prediction", f'question-1,"{cell}"')
    printed = gluonqa("evaluate data.csv --predictions p.csv")
    assert "EM 100.00  F1 100.00  (1 question)" in printed
    assert "paired 1 prediction by position" in printed


def test_a_question_is_paired_in_either_encoding_of_its_accents(gluonqa):
    write("data.csv", HEADER, "O\u00f9?,In Orm,Orm")
    write("p.csv", "question,prediction", "Ou\u0300?,Orm")
    assert "EM 100.00" in gluonqa("evaluate data.csv --predictions p.csv")


def test_ids_that_match_no_question_are_shown_beside_the_questions(gluonqa):
    write("p.csv", "id,prediction", "0,1962")
    printed = gluonqa("evaluate data.csv --predictions p.csv")
    assert "is for '0', and the first question's id is 'question-1'" in printed


def test_columns_of_one_name_are_all_kept(gluonqa):
    write("data.csv", f"{HEADER},n,n,n (2)", f"{ROWS[0]},1,2,3")
    gluonqa("predict data.csv --out o.csv")
    assert read_csv("o.csv")[1][-3:] == ["1", "2", "3"]


def test_a_date_before_excels_first_is_kept_as_text(gluonqa):
    row = {"question": "When?", "context": "In 1854", "day": datetime.date(1854, 1, 2)}
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), "data.parquet")
    gluonqa("predict data.parquet --out o.xlsx")
    sheet = python_calamine.load_workbook("o.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    assert sheet.to_python()[1][-1] == "1854-01-02"


def test_a_file_that_may_not_be_written_is_named_as_such(gluonqa, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)
    assert "permissions" in gluonqa("predict data.csv --out o.csv", status=2)
