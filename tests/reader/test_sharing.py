"""Work on a context is done once for all of its questions."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gluonqa import Reader
from gluonqa.kernels.native import module
from gluonqa.reader import chunks
from gluonqa.reader.forward import EngineForward
from gluonqa.reader.passage import prepare_passage
from tests.networks import tiny

CONTEXTS = ["Ada came on Monday.", "It rained in Rome, " * 5, "Yes"]


def test_a_context_is_tokenized_once_wherever_its_questions_stand(tiny_model, monkeypatch):
    seen = Counter()

    def prepare(text, tokens):
        seen.update([text])
        return prepare_passage(text, tokens)

    monkeypatch.setattr(chunks, "prepare_passage", prepare)
    monkeypatch.setattr(chunks, "_TOKENS", 20)
    monkeypatch.setattr(chunks, "_TOGETHER", 2)
    pairs = [(question, context) for question in ("Who?", "When?", "Why?") for context in CONTEXTS]
    reader = Reader.load(tiny_model)
    together = reader.answer_batch(pairs)
    assert seen == Counter(CONTEXTS)
    alone = [reader.answer(*pair) for pair in pairs]
    assert [(a.start, a.end) for (a,) in together] == [(a.start, a.end) for (a,) in alone]


@pytest.mark.parametrize(
    ("variant", "layers"), [("rnet", 2), ("bidaf", 1), ("bidaf exact_match=on", 0)]
)
def test_a_context_is_encoded_once_unless_its_input_depends_on_the_question(
    variant, layers, monkeypatch
):
    make, batch_sizes = module.Operator, []

    def watched(name, *settings):
        operator = make(name, *settings)

        def call(*inputs):
            if name == "gluonqa_rnn":
                batch_sizes.append(len(inputs[0]))
            return operator(*inputs)

        return call

    model = tiny.random_model(variant)
    monkeypatch.setattr(module, "Operator", watched)
    EngineForward(model, with_attention=False)(tiny.batch_of(model, tiny.ITEMS[:3]))
    assert batch_sizes.count(1) == layers
    assert set(batch_sizes) - {1} == {3}


def test_long_questions_on_one_short_context_go_in_several_chunks(bundled):
    sizes = [
        sum(len(each.pairs) for each in chunk)
        for chunk in chunks.split_chunks([("Why, " * 800, "Yes")] * 2000, bundled.model)
    ]
    assert sum(sizes) == 2000
    assert max(sizes) < 500


@given(st.permutations(range(8)))
def test_answers_come_in_order_and_as_early_as_they_can(numbers):
    taken = []

    def arriving():
        for number in numbers:
            taken.append(number)
            yield number, number

    found = [(each, len(taken)) for each in chunks.in_order(arriving())]
    assert found == [(n, 1 + max(map(numbers.index, range(n + 1)))) for n in range(8)]
