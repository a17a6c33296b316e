"""The compact reader before a tiny transformer, whose weights are random."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from gluonqa import Reader
from gluonqa.cli import main
from gluonqa.errors import InputError
from gluonqa.model.outputs import Reading
from gluonqa.reader.forward import EngineForward
from gluonqa.server.answering import Answerer
from gluonqa.server.messages import Query, Question
from tests.checkpoints import write_checkpoint

QUESTION, FACT = "Who built the mill?", "The mill was built by the Harbour Trust in 1854."


def filler(count, first=0):
    return " ".join(f"The bridge {number} is red." for number in range(first, first + count))


LONG = f"{filler(100)} {FACT} {filler(100, 100)}"


@pytest.fixture(scope="module", params=["bert", "roberta"])
def checkpoint(request, tmp_path_factory):
    return write_checkpoint(tmp_path_factory.mktemp("tiny"), request.param)


@pytest.fixture(scope="module")
def reader(checkpoint):
    return Reader.load(checkpoint, first_stage="bundled")


@pytest.fixture
def second_stage(monkeypatch):
    """Replaces its logits by a function of a window's length, and lists those lengths."""
    forward, lengths = EngineForward.__call__, []

    def install(make_logits):
        def call(self, batch):
            if not hasattr(batch, "window"):
                return forward(self, batch)
            lengths.extend(batch.window.lengths.tolist())
            rows = batch.context.rows
            logits = (np.broadcast_to(x, rows.shape) for x in make_logits(rows.shape[1]))
            return Reading(*(each.astype(np.float32) for each in logits), [])

        monkeypatch.setattr(EngineForward, "__call__", call)
        return lengths

    return install


def test_the_first_stage_decides_where_the_second_has_no_preference(reader, second_stage):
    windows = second_stage(lambda _: (0, 0))
    texts = {"a": filler(300, 500), "b": LONG, "copy": LONG}
    (best,) = reader.answer_across(QUESTION, texts)
    assert (best.source, LONG[best.start : best.end]) == ("b", best.answer)
    assert best.answer.endswith("Harbour Trust")
    assert len(windows) <= 2


def test_no_answer_crosses_a_gap(reader, second_stage):
    second_stage(lambda size: (-9 * np.arange(size), 9 * np.arange(size)))  # the longer the better
    text = f"The mill was built by Ada Moss. {LONG}"
    tokens = reader.model.first_stage.tokenize(text)
    ((_, (passage, _)),) = reader.score_pairs([(QUESTION, text)])
    assert len(passage.blocks) > 1
    left_out = np.setdiff1d(tokens.starts, passage.starts)
    answers = reader.answer(QUESTION, text, top_k=5, max_answer_tokens=1000)
    assert max(len(each.answer) for each in answers) > 20
    assert not any(((each.start <= left_out) & (left_out < each.end)).any() for each in answers)


def test_the_second_stage_decides_to_abstain_by_its_threshold(reader, second_stage):
    second_stage(lambda _: (-1, -1))
    model = reader.model.with_null_answer(True)
    assert Reader(model).answer(QUESTION, FACT) == []
    (guess,) = Reader(model).guess_each([(QUESTION, FACT)])
    assert guess.margin == pytest.approx(-2)
    assert Reader(model).answer(QUESTION, FACT, min_score=0) == [guess.answer]
    assert Reader(replace(model, null_threshold=-3)).answer(QUESTION, FACT) == [guess.answer]


def test_batches_threads_and_pickles_change_no_answer(reader):
    pairs = [(QUESTION, LONG), ("When?", FACT), ("What is red?", LONG), ("Who?", "橋\u200b")]
    alone = [reader.answer(*each, top_k=3) for each in pairs]
    assert pickle.loads(pickle.dumps(reader)).answer_batch(pairs, top_k=3) == alone
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda each: reader.answer(*each, top_k=3), pairs)) == alone


def test_explain_shows_the_shortlist_at_its_offsets_in_the_text(reader):
    found = reader.explain(QUESTION, LONG)
    ((_, (passage, _)),) = reader.score_pairs([(QUESTION, LONG)])
    words = (passage.quote(at, at) for at in range(len(passage.words)))
    assert "".join(LONG[each.start : each.end] for each in found.context) == "".join(words)
    assert found.windowed
    assert not reader.explain(QUESTION, FACT).windowed


def test_the_server_answers_and_explains(reader):
    (answers,) = Answerer(reader).answer([Query(question=QUESTION, context=LONG)])
    (maps,) = Answerer(reader).explain([Question(question=QUESTION, context=LONG)])
    (best,), tokens = json.loads(answers), json.loads(maps)["context"]
    assert best["start"] in [each["start"] for each in tokens]


def test_fast_is_the_first_stage_alone_and_leaves_one_stage_as_it_is(checkpoint):
    def answer(*model, **options):
        return Reader.load(*model, **options).answer(QUESTION, FACT)

    assert answer(checkpoint, first_stage="bundled", fast=True) == answer(fast=True)
    assert answer(checkpoint, fast=True) == answer(checkpoint)


def test_models_that_dont_suit_their_stage_are_refused(checkpoint, tiny_model, tmp_path):
    with pytest.raises(InputError, match="second stage must be a transformer"):
        Reader.load(tiny_model, first_stage=checkpoint)
    with pytest.raises(InputError, match="can't be a first stage"):
        Reader.load(checkpoint, first_stage=write_checkpoint(tmp_path, head=False))


def test_evaluate_gives_the_share_that_the_default_would_withhold(
    reader, second_stage, sample, monkeypatch, capsys
):
    second_stage(lambda _: (-1, -1))
    abstaining = Reader(reader.model.with_null_answer(True))
    monkeypatch.setattr("gluonqa.cli.datasets.load_reader", lambda _: abstaining)

    def evaluate(*options):
        with pytest.raises(SystemExit):
            main(["evaluate", str(sample["dev"]), "--json", *options])
        return json.loads(capsys.readouterr().out)

    assert evaluate() == evaluate("--min-score", "0") | {"withheld": 100}
    assert evaluate()["f1"] > 50
