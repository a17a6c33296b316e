import json
import pickle

import pytest

from gluonqa import Reader, pipeline
from gluonqa.errors import InputError
from gluonqa.pipelines import QuestionAnsweringPipeline, question_answering

QUESTION, CONTEXT = "Who built it?", "The mill was built by the harbour trust in 1854."
LONG = " ".join(f"The bridge opened in {year}." for year in range(1800, 1900))


def test_a_result_is_plain_json_with_the_keys_in_their_old_order(qa):
    found = qa(QUESTION, CONTEXT)
    assert list(json.loads(json.dumps(found))) == ["score", "start", "end", "answer"]


def test_top_k_gets_a_list_even_where_there_is_one_answer(qa):
    assert [each["answer"] for each in qa(QUESTION, "mill", top_k=3)] == ["mill"]


def test_a_call_overrides_the_options_given_at_construction(qa):
    three = QuestionAnsweringPipeline(qa.reader, top_k=3)
    assert len(three(QUESTION, CONTEXT, top_k=2)) == len(three(QUESTION, CONTEXT, topk=2)) == 2
    assert len(three(QUESTION, CONTEXT)) == len(three(QUESTION, CONTEXT, top_k=None)) == 3


def test_an_unknown_option_is_ignored_with_a_warning_at_the_callers_line(qa):
    with pytest.warns(UserWarning, match="ignores 'max_answer_length'") as caught:
        found = qa(QUESTION, CONTEXT, max_answer_length=1, truncation=True, padding="longest")
    assert [each.filename for each in caught] == [__file__]
    assert found == qa(QUESTION, CONTEXT)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"top_k": 0}, InputError, "top_k must be at least 1"),
        ({"max_answer_len": 0}, InputError, "max_answer_len must be at least 1"),
        ({"doc_stride": -1}, InputError, "doc_stride must be at least 0"),
        ({"top_k": 2.0}, TypeError, "top_k must be an integer"),
        ({"max_seq_len": 40, "doc_stride": 33}, InputError, "room for 33 .* doc_stride, 33"),
        ({"max_seq_len": 5}, InputError, "room for 0 "),
    ],
)
def test_a_bad_option_is_named(qa, options, error, message):
    with pytest.raises(error, match=message):
        qa(QUESTION, LONG, **options)


def test_huge_options_mean_no_limit(qa):
    found = qa(QUESTION, "the red mill", top_k=10**30, max_answer_len=10**30)
    assert len(found) == 6


def test_a_window_is_never_longer_than_the_models_positions(qa):
    assert qa(QUESTION, LONG, max_seq_len=10_000) == qa(QUESTION, LONG, max_seq_len=512)


def test_a_question_is_cut_only_if_it_leaves_no_room(qa):
    assert qa("who " * 300, LONG) == qa("who " * 64, LONG)
    assert qa("who " * 200, LONG) != qa("who " * 64, LONG)


def test_a_context_of_spaces_has_an_empty_answer(qa):
    assert qa(QUESTION, " \n") == {"score": 0, "start": 0, "end": 0, "answer": ""}
    assert qa(QUESTION, " \n", handle_impossible_answer=True)["score"] == 1


def test_a_question_of_spaces_is_answered(qa):
    assert qa(" ", CONTEXT)["answer"]
    assert qa([" ", QUESTION], CONTEXT) == [qa(" ", CONTEXT), qa(QUESTION, CONTEXT)]


def test_an_answer_is_cut_from_a_text_that_has_no_utf8(qa):
    context = "mill \ud800 trust"
    for each in qa(QUESTION, context, top_k=5):
        assert context[each["start"] : each["end"]] == each["answer"]


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_the_batch_changes_no_answer(folder_of, monkeypatch, precision):
    monkeypatch.setattr(question_answering, "_WINDOWS_AT_ONCE", 2)
    qa = pipeline("question-answering", folder_of("roberta"), precision=precision, top_k=2)
    questions, contexts = [QUESTION, "When?", "Who?"], [LONG, CONTEXT, LONG]
    assert qa(questions, contexts) == list(map(qa, questions, contexts, strict=True))


def test_a_list_is_scored_in_one_call_and_its_context_tokenized_once(qa, monkeypatch):
    calls = []

    def spy(owner, name):
        method = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda given: calls.append(name) or method(given))

    spy(qa.reader, "score_windows")
    spy(qa.reader.model.vocabulary, "tokenize_with_words")
    qa([QUESTION, "When?", "Who?"], LONG)
    assert calls == ["tokenize_with_words", "score_windows"]


def test_it_pickles_with_its_options(qa):
    copy = pickle.loads(pickle.dumps(QuestionAnsweringPipeline(qa.reader, top_k=2)))
    assert copy(QUESTION, CONTEXT) == qa(QUESTION, CONTEXT, top_k=2)


def test_a_recurrent_reader_is_sent_to_reader():
    with pytest.raises(InputError, match=r"this model is 'compact'.*gluonqa\.Reader"):
        QuestionAnsweringPipeline(Reader.load(fast=True))
