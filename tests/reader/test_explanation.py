import numpy as np
import pytest

from gluonqa import Reader
from gluonqa.blocks.maps import label_cross_attention
from gluonqa.errors import InputError
from gluonqa.reader.explanation import SENTINEL, Token, label_maps
from gluonqa.runtime.backend import Kernels
from tests.networks import equations
from tests.networks.test_equations import Weights, vectors_of
from tests.networks.tiny import ITEMS, cpus, random_model

QUESTION = "Who met Bartholomewson ?"
CONTEXT = "Ada met Bartholomewson in Old Rome on Monday ."
M, N = 4, 9
SHAPES = {
    "basic": {"basic: context to question": (N, M)},
    "bidaf": {
        "bidirectional: context to question": (N, M),
        "bidirectional: question to context": (1, N),
    },
    "coattention": {
        "coattention: context to question": (N, M + 1),
        "coattention: question to context": (M + 1, N + 1),
    },
    "rnet": {"gated: context to question": (N, M), "self-matching: context to context": (N, N)},
    "rnet self_matching=off": {"gated: context to question": (N, M)},
    "rnet self_matching_heads=2": {
        "gated: context to question": (N, M),
        "self-matching, head 1: context to context": (N, N),
        "self-matching, head 2: context to context": (N, N),
    },
    "compact": {
        "alignment: context to question": (N, M),
        "alignment: question to context": (M, N),
        "round 1: context to question": (N, M),
        "round 2: context to question": (N, M),
        "round 2: context to context": (N, N),
    },
}


def explained(variant, device="cpu"):
    return Reader(random_model(variant), device).explain(QUESTION, CONTEXT).maps


@pytest.mark.parametrize("variant", SHAPES)
def test_every_attention_is_a_named_distribution_with_words_on_its_axes(variant):
    maps = explained(variant)
    assert {name: each.weights.shape for name, each in maps.items()} == SHAPES[variant]
    for each in maps.values():
        assert (len(each.rows), len(each.columns)) == each.weights.shape
        np.testing.assert_allclose(each.weights.sum(axis=1), 1, atol=1e-5)


def test_sentinels_and_the_whole_question_are_labelled():
    forward, backward = explained("coattention").values()
    assert forward.rows == CONTEXT.split()
    assert forward.columns == backward.rows == [SENTINEL, *QUESTION.split()]
    assert backward.columns == [SENTINEL, *CONTEXT.split()]
    assert explained("bidaf")["bidirectional: question to context"].rows == ["<question>"]


def test_the_weights_are_those_of_the_papers_equation():
    encoder = Weights(random_model("basic")).birnn("encoder")
    c, q = (equations.birnn(equations.lstm, encoder, vectors_of(ids)) for ids in ITEMS[0][:2])
    odds = np.exp(c @ q.T)
    (found,) = explained("basic").values()
    np.testing.assert_allclose(found.weights, odds / odds.sum(axis=1, keepdims=True), atol=1e-5)


def test_stock_operators_give_the_same_maps():
    fused = explained("rnet")
    for name, plain in explained("rnet", cpus(Kernels.PLAIN)).items():
        np.testing.assert_allclose(plain.weights, fused[name].weights, atol=1e-5)


def test_tokens_keep_the_callers_spelling_and_explaining_changes_no_answer(tiny_model):
    reader, question, context = (
        Reader.load(tiny_model),
        "When’s it?",
        "👩‍🔬 The ﬁrm opened in 1874.",
    )
    before = reader.answer(question, context, top_k=3)
    found = reader.explain(question, context)
    assert [each.text for each in found.question] == ["When", "’s", "it", "?"]
    assert all(context[each.start : each.end] == each.text for each in found.context)
    assert (len(found.context), found.windowed) == (7, False)
    assert reader.answer(question, context, top_k=3) == before


def test_a_long_context_is_explained_in_the_window_of_its_answer(tiny_model):
    reader, filler = Reader.load(tiny_model), "Visitors climb the steps to the top. "
    pair = "When did the lighthouse open?", filler * 150 + "The lighthouse opened in 1874."
    (answer,), found = reader.answer(*pair), reader.explain(*pair)
    assert found.windowed
    assert 0 < found.context[0].start <= answer.start < found.context[-1].end
    assert found.maps["self-matching: context to context"].weights.shape == (800, 800)


@pytest.mark.parametrize("word", ["Step 0", "Step 170", "Step 339"])
def test_any_place_in_a_long_context_can_be_explained(tiny_model, word):
    context = " ".join(f"Step {number} is red." for number in range(340))
    found = Reader.load(tiny_model).explain("Which step?", context, at=context.index(word))
    assert found.windowed
    assert context.index(word) in [each.start for each in found.context]


@pytest.mark.parametrize("at", [None, 0])
def test_blank_text_is_refused(tiny_model, at):
    with pytest.raises(ValueError, match="The context is blank"):
        Reader.load(tiny_model).explain("Who?", " ", at=at)


@pytest.mark.parametrize("shape", [(1, 2, 7), (1, 2, 2, 2), (1, 2)])
def test_a_plugins_weights_of_another_shape_are_refused(shape):
    words = [Token("a", 0, 1), Token("b", 2, 3)]
    with pytest.raises(InputError, match="a row for each context word"):
        label_maps(label_cross_attention("mine", np.ones(shape)), words, words)
