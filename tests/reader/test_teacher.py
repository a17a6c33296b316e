"""Recording a teacher's logits."""

import numpy as np
import pytest

from gluonqa import Reader
from gluonqa.data.examples import Example
from gluonqa.data.teacher import question_key, read_teacher_logits
from gluonqa.errors import InputError
from gluonqa.reader.teacher import record_teacher
from tests.checkpoints import write_checkpoint

FACT = "The mill was built by the Harbour Trust in 1854."
WHEN, WHO = Example("1", "When was the mill built?", FACT), Example("2", "Who built it?", FACT)


@pytest.fixture(scope="module")
def transformer(tmp_path_factory):
    return Reader.load(write_checkpoint(tmp_path_factory.mktemp("tiny"))).model


def test_the_top_logits_are_at_the_characters_of_the_teachers_answer(tmp_path):
    record_teacher(Reader.load(fast=True), [WHEN], tmp_path / "logits")
    found = read_teacher_logits(tmp_path / "logits")[question_key(WHEN)]
    first, last = found.positions[:, 0]
    assert FACT[first : last + 1] == "1854"


@pytest.mark.parametrize("abstains", [False, True])
def test_no_answer_is_recorded_if_the_teacher_has_learnt_it(transformer, abstains, tmp_path):
    record_teacher(Reader(transformer.with_null_answer(abstains)), [WHO], tmp_path / "logits")
    (found,) = read_teacher_logits(tmp_path / "logits").values()
    assert found.logits[found.is_null].tolist() == [0, 0] * abstains
    assert np.isfinite(found.logits).sum() == 2 * (11 + abstains)


def test_a_second_run_asks_only_what_is_missing_and_askable(transformer, tmp_path, monkeypatch):
    teacher, asked = Reader(transformer), []
    record_teacher(teacher, [WHEN], path := tmp_path / "logits")
    score = teacher.score_pairs
    monkeypatch.setattr(teacher, "score_pairs", lambda pairs: asked.extend(pairs) or score(pairs))
    record_teacher(teacher, [WHEN, WHO, Example("3", "who " * 400, FACT)], path)
    assert asked == [(WHO.question, FACT)]
    assert read_teacher_logits(path).keys() == {question_key(WHEN), question_key(WHO)}


def test_another_teachers_file_or_a_users_is_left_alone(transformer, tmp_path):
    record_teacher(Reader.load(fast=True), [WHEN], tmp_path / "logits")
    (tmp_path / "notes").write_text("mine")
    for name, message in {"logits": "another teacher", "notes": "no teacher"}.items():
        with pytest.raises(InputError, match=message):
            record_teacher(Reader(transformer), [WHO], tmp_path / name)
