"""The reader with a transformer. Its weights are random, so some tests replace the network."""

import json
import pickle

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from gluonqa import Reader
from gluonqa.cli import main
from gluonqa.data.tokens import has_tokens
from gluonqa.errors import InputError
from gluonqa.model.outputs import Reading
from gluonqa.reader.forward import EngineForward
from gluonqa.server.answering import Answerer
from gluonqa.server.messages import Query
from tests.checkpoints import LAYERS, write_checkpoint

QUESTION, FACT = "Who built the mill?", "The mill was built by the Harbour Trust in 1854."
LONG = " ".join(f"The bridge {number} is red." for number in range(150))


@pytest.fixture(scope="module", params=["bert", "roberta", "xlm-roberta"])
def reader(request, tmp_path_factory):
    return Reader.load(write_checkpoint(tmp_path_factory.mktemp("tiny"), request.param))


@pytest.fixture
def windows(reader, monkeypatch):
    """Makes the network point at the pieces of "harbour", and lists each window's vectors."""
    (target,) = reader.model.vocabulary.vectors(reader.model.tokenize(" harbour").words)
    seen = []

    def point(_, batch):
        rows = zip(*batch.window, strict=True)
        seen.extend(batch.vectors[each[:length]] for each, length in rows)
        logits = np.float32(20) * (batch.vectors[batch.context.rows] == target).all(axis=2)
        return Reading(logits, logits, [])

    monkeypatch.setattr(EngineForward, "__call__", point)
    return seen


@pytest.fixture(scope="module")
def silent(tmp_path_factory):
    """A checkpoint that always prefers "no answer": one channel marks the first position."""
    path = write_checkpoint(tmp_path_factory.mktemp("silent")) / "model.safetensors"
    tensors = safetensors.numpy.load_file(path)
    tensors["bert.embeddings.position_embeddings.weight"][0, 0] = 1000
    tensors["qa_outputs.weight"][:] = np.eye(32)[0]
    safetensors.numpy.save_file(tensors, path)
    return path.parent


@pytest.mark.parametrize("before", [0, 700, 1500, len(LONG)])
def test_an_answer_is_found_anywhere_in_windows_that_hold_the_question(reader, windows, before):
    context = f"{LONG[:before]} harbour {LONG[before:]}"
    (best,) = reader.answer(QUESTION, context)
    assert (best.answer, best.start) == ("harbour", before + 1)
    question = reader.model.vocabulary.vectors(reader.model.tokenize(QUESTION).words)
    assert len(windows) > 2
    for window in windows:
        assert len(window) <= reader.model.config.window_tokens
        assert (window[1 : 1 + len(question)] == question).all()


def test_a_piece_stands_for_its_whole_word(reader, windows):
    assert reader.answer(QUESTION, "It is 橋 harbouring, yes.")[0].answer == "harbouring"
    assert reader.answer(QUESTION, "See harbour@example.org.")[0].answer == "harbour@example.org"


def test_repeats_and_encoded_data_are_not_read(reader, windows):
    context = "The bridge is red. " * 500 + "QUJD" * 5000 + " by the harbour."
    (best,) = reader.answer(QUESTION, context)
    assert (best.answer, best.start) == ("harbour", len(context) - len("harbour."))
    assert len(windows) == 1


def test_the_best_of_several_texts_wins(reader, windows):
    (best,) = reader.answer_across(QUESTION, {"long": LONG, "short": "By the harbour."})
    assert (best.answer, best.source) == ("harbour", "short")


PARTS = ["[SEP]", "</s>", "\ud800", "\0", "\u0301", "\ufffd", " ", "\n", "😀", "mill", ").", "한국"]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=6).map("".join).filter(has_tokens)


@settings(max_examples=40)
@given(TEXTS, TEXTS)
def test_any_text_gets_answers_that_are_cut_from_it(reader, question, context):
    answers = reader.answer(question, context, top_k=3, min_score=0)
    assert answers
    for each in answers:
        assert context[each.start : each.end] == each.answer == each.answer.strip() != ""
        assert 0 <= each.score <= 1
    assert reader.explain(question, context).maps


def test_the_batch_changes_no_bit_of_an_answer(reader):
    pairs = [(QUESTION, FACT), ("When?", LONG), ("When?", FACT), (QUESTION, "Ada")]
    alone = [reader.answer(*pair, min_score=0) for pair in pairs]
    assert reader.answer_batch(pairs, min_score=0) == alone


def test_too_long_a_question_is_refused_before_any_work(reader):
    with pytest.raises(InputError, match=r"Item 1's question has 400 word pieces.*at most 28\d\."):
        reader.answer_each([(QUESTION, FACT), (" mill" * 400, FACT)])
    assert reader.answer(" mill" * 284, LONG[:500], min_score=0)


def test_too_long_a_question_in_a_file_is_named_by_its_id(silent, tmp_path, capsys):
    rows = ["id,question,context,answer", "short,Who?,Ada,Ada", f"long,{'mill ' * 400},Ada,Ada"]
    (data := tmp_path / "data.csv").write_text("\n".join(rows))
    with pytest.raises(SystemExit, match="2"):
        main(["evaluate", str(data), "--model", str(silent)])
    assert "The question 'long' has 400 word pieces" in capsys.readouterr().err


def test_explain_shows_each_layer_over_the_window_of_the_answer(reader):
    (best,), found = reader.answer(QUESTION, LONG, min_score=0), reader.explain(QUESTION, LONG)
    assert found.windowed
    assert found.context[0].start <= best.start < found.context[-1].end
    assert len(found.maps) == LAYERS
    for each in found.maps.values():
        assert each.weights.shape == (len(found.context), len(found.question))
        np.testing.assert_allclose(each.weights.sum(axis=1), 1, atol=1e-4)


def test_a_reader_pickles_with_its_precision(reader):
    exact = Reader(reader.model, precision="float32")
    copy = pickle.loads(pickle.dumps(exact))
    assert (reader.precision, copy.precision) == ("int8", "float32")
    assert copy.answer(QUESTION, FACT, 3, min_score=0) == exact.answer(
        QUESTION, FACT, 3, min_score=0
    )


def test_a_model_that_learnt_to_abstain_does_so_unless_told_otherwise(silent):
    reader = Reader.load(silent)
    assert reader.answer(QUESTION, FACT) == reader.answer_across(QUESTION, {"a": FACT}) == []
    assert len(reader.answer(QUESTION, FACT, top_k=2, min_score=0)) == 2
    queries = [Query(question=QUESTION, context=FACT, min_score=least) for least in (None, 0.0)]
    assert [len(json.loads(each)) for each in Answerer(reader).answer(queries)] == [0, 1]


def test_a_model_that_never_learnt_to_abstain_always_answers(tmp_path, monkeypatch):
    reader = Reader.load(write_checkpoint(tmp_path))

    def doubt(_, batch):
        return Reading(*np.full((2, *batch.context.rows.shape), -9, np.float32), [])

    monkeypatch.setattr(EngineForward, "__call__", doubt)
    assert reader.answer(QUESTION, FACT)


def test_the_commands_abstain_except_to_score_a_file_of_answers(silent, tmp_path, capsys):
    def run(*arguments, model=tmp_path / "exported"):
        with pytest.raises(SystemExit, match="0"):
            main([*map(str, arguments), *(["--model", str(model)] if model else [])])
        return capsys.readouterr()

    run("export", silent, "--out", tmp_path / "exported", model=None)
    assert "--min-score 0" in run("ask", QUESTION, "--context", FACT).err
    assert run("ask", QUESTION, "--context", "Ada", "--min-score", 0).out.startswith("Ada")
    (data := tmp_path / "data.csv").write_text("question,context,answer\nWho?,Ada,Ada\n")
    assert "EM 100.00" in run("evaluate", data, "--precision", "float32").out
    run("predict", data, "--out", tmp_path / "out.json")
    assert list(json.loads((tmp_path / "out.json").read_text()).values()) == [""]
    data.write_text("question,context,answer\nWho?,Ada,Ada\nWhy?,Tom,\nHow?,Eve,\n")
    assert "EM 66.67" in run("evaluate", data).out
