import gc
import itertools
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gluonqa import Reader
from gluonqa.data.tokens import has_tokens, tokenize
from gluonqa.kernels.native import build_info
from gluonqa.reader.passage import prepare_passage

QUESTION = "When did the lighthouse open?"
FACT = "The Kelvik lighthouse opened in 1874."
FILLER = "Visitors climb the steps to the top. "


def filler(count):
    """Sentences of eight tokens. No two are the same, as a reader would pass over copies."""
    places = ["top", "roof", "gate", "wall", "door", "yard", "hall", "lamp", "pier", "shop"]
    people = ["Visitors", "Guests", "Children", "Keepers", "Sailors", "Tourists", "Workers", "Cats"]
    verbs = ["climb", "take", "sweep", "paint", "follow", "count", "wash", "mend", "use", "like"]
    ways = ["steps", "stairs", "ladder", "path", "ramp", "road", "track", "lane", "trail", "walk"]
    words = itertools.product(["the", "our", "its", "one"], ["to", "by", "near", "at"], people)
    words = itertools.islice(itertools.product(words, verbs, ways, places), count)
    return [f"{c} {d} {a} {e} {b} the {f}. " for (a, b, c), d, e, f in words]


PAIRS = [(QUESTION, "".join(filler(n)) + FACT) for n in (0, 7, 1, 150)]
PAIRS.append(("Who? " * 40, "Nobody"))


@pytest.fixture(scope="module", params=["tiny", "bundled"])
def reader(request, tiny_model):
    return Reader.load(tiny_model) if request.param == "tiny" else Reader.load()


def assert_same(found, expected):
    assert [(a.start, a.end) for a in found] == [(a.start, a.end) for a in expected]
    assert [a.score for a in found] == pytest.approx([a.score for a in expected], rel=1e-4)


def test_the_batch_changes_no_answer(reader):
    for found, pair in zip(reader.answer_batch(iter(PAIRS), top_k=2), PAIRS, strict=True):
        assert_same(found, reader.answer(*pair, top_k=2))
    assert reader.answer_batch([]) == []


def test_several_threads_get_the_answers_of_one(reader):
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda pair: reader.answer(*pair), PAIRS * 8))
    assert found == [reader.answer(*pair) for pair in PAIRS] * 8


def test_a_forked_worker_answers_with_its_parents_reader():
    code = f"""
import multiprocessing
from gluonqa import Reader
reader = Reader.load()
def ask(pairs): return [found[0].start for found in reader.answer_batch(pairs)]
expected = ask({PAIRS})
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(ask, [{PAIRS}] * 2) == [expected, ask({PAIRS})]
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


@pytest.mark.parametrize("context", ["\ud800", "1874", " 1874\n", "."])
def test_a_context_of_one_token_is_its_own_answer(reader, context):
    answers = reader.answer(QUESTION, context, top_k=5, min_score=0)
    assert [each.answer for each in answers] == [context.strip()]


@pytest.mark.parametrize(
    "before", ["a\r\n\r\nb\r\n", "two  spaces \t ", "👩‍🔬🇳🇴 ", "cafe\u0301 ﬁ "]
)
def test_offsets_are_those_of_the_callers_string(reader, before):
    (answer,) = reader.answer(QUESTION, before + FACT)
    assert (answer.answer, answer.start) == ("1874", len(before) + FACT.index("1874"))


TEXTS = (st.text(max_size=60) | st.text('aB1 .:(")*#|\t\n-/@', max_size=40)).filter(has_tokens)


@given(TEXTS, st.integers(1, 4))
def test_answers_are_ranked_disjoint_pieces_of_any_text(reader, context, cap):
    answers = reader.answer(context, context, top_k=100, max_answer_tokens=cap, min_score=0)
    assert all(context[a.start : a.end] == a.answer and 0 <= a.score <= 1 for a in answers)
    assert all(a.score >= b.score for a, b in itertools.pairwise(answers))
    assert answers
    spans = sorted((a.start, a.end) for a in answers)
    assert all(a[0] < a[1] <= b[0] for a, b in itertools.pairwise(spans))
    starts = prepare_passage(context, tokenize(context))[0].starts
    assert all(0 < sum(a.start <= s < a.end for s in starts) <= cap for a in answers)


@pytest.mark.parametrize("sentences", [0, 33, 35, 38, 86, 88, 99, 101, 250])
def test_an_answer_is_found_once_wherever_windows_meet(reader, sentences):
    others = filler(250)
    context = "".join([*others[:sentences], FACT, " ", *others[sentences:]])
    answers = reader.answer(QUESTION, context, top_k=5)
    assert len(answers) == 5
    assert [each.answer for each in answers if "1874" in each.answer] == ["1874"]


def test_a_long_text_takes_memory_in_proportion_to_its_length(reader):
    def peak(context):
        tracemalloc.start()
        try:
            assert len(reader.answer(QUESTION, context, min_score=0)) == 1
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    count = 2500 * build_info()["threads"]  # full batches on every core
    text, longer = ("".join(filler(each)) for each in (count, 2 * count))
    assert peak(longer) - peak(text) < 100 * len(text)


def test_answering_leaves_nothing_for_the_garbage_collector(reader):
    reader.answer_batch(PAIRS)
    gc.collect()
    gc.disable()
    try:
        reader.answer_batch(PAIRS, top_k=3)
        reader.answer(QUESTION, FACT)
        assert gc.collect() == 0
    finally:
        gc.enable()


def test_answers_across_texts_name_their_source(reader):
    texts = {"empty": " ", "steps": FILLER, "history": FACT}
    answers = reader.answer_across(QUESTION, texts, top_k=30)
    assert (answers[0].source, answers[0].answer) == ("history", "1874")
    assert {each.source for each in answers} == {"steps", "history"}
    assert all(texts[a.source][a.start : a.end] == a.answer for a in answers)


def test_an_answer_that_several_texts_give_is_no_less_likely_for_it(reader):
    (once,) = reader.answer(QUESTION, FACT)
    answers = reader.answer_across(QUESTION, dict.fromkeys("abcde", FACT), top_k=5)
    assert [(each.source, each.answer) for each in answers] == [(n, "1874") for n in "abcde"]
    assert [each.score for each in answers] == [once.score] * 5


def test_a_thread_may_outlive_the_main_one(tiny_model):
    code = f"""
import threading
from gluonqa import Reader
reader = Reader.load({str(tiny_model)!r})
def ask():
    threading.main_thread().join()
    print(reader.answer({QUESTION!r}, {FACT!r})[0].answer)
threading.Thread(target=ask).start()
"""
    assert subprocess.check_output([sys.executable, "-c", code], timeout=120) == b"1874\n"


def test_a_program_may_end_while_a_daemon_thread_answers(tiny_model):
    code = f"""
import threading
from gluonqa import Reader
reader, answered = Reader.load({str(tiny_model)!r}), threading.Event()
def ask():
    while reader.answer_batch({PAIRS}): answered.set()
threading.Thread(target=ask, daemon=True).start()
answered.wait()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


def test_min_score_drops_the_unlikely_answers(reader):
    answers = reader.answer(QUESTION, FACT, top_k=3)
    assert reader.answer(QUESTION, FACT, top_k=3, min_score=answers[1].score) == answers[:2]
    assert reader.answer(QUESTION, FACT, min_score=1) == []


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda r: r.answer(" ", FACT), ValueError, "The question is blank"),
        (lambda r: r.answer(QUESTION, "\u200b\n"), ValueError, "The context is blank"),
        (lambda r: r.answer(QUESTION, b"bytes"), TypeError, "The context must be a str, not bytes"),
        (lambda r: r.answer_batch([PAIRS[0], ("?", "")]), ValueError, "Item 1's context is blank"),
        (lambda r: r.answer_batch(("Q?", "It")), TypeError, "Item 0 must be a .* pair"),
        (lambda r: r.answer(*PAIRS[0], top_k=0), ValueError, "top_k must be at least 1"),
        (lambda r: r.answer(*PAIRS[0], top_k=10**20), ValueError, "Ask for fewer answers"),
        (lambda r: r.answer(*PAIRS[0], top_k=1.5), TypeError, "top_k must be an integer"),
        (lambda r: r.answer(*PAIRS[0], min_score=50), ValueError, "from 0 to 1"),
        (lambda r: r.answer_across("?", [FACT]), TypeError, "must map names to texts"),
        (lambda r: r.answer_across("?", {"a": ""}), ValueError, "There is no text in a"),
        (lambda r: r.answer_across("?", {"a": None}), TypeError, "'a' must be a str"),
    ],
)
def test_bad_arguments_are_named(reader, call, error, message):
    with pytest.raises(error, match=message):
        call(reader)
