import numpy as np
import pytest

from gluonqa.data.batches import Lexicon
from gluonqa.engine import Executor, Graph, Output
from gluonqa.errors import InputError
from gluonqa.reader.reranker import Reranker
from tests.checkpoints import write_checkpoint

QUERY = "Who built the mill?"
PASSAGES = ["The mill was built by the trust.", "It is red.", "The bridge opened. " * 9, "In", "By"]


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return write_checkpoint(tmp_path_factory.mktemp("reranker"), head="relevance")


def score_plainly(model, passage):
    """BERT's pooler and classifier, on the first of all the last layer's states."""
    lexicon = Lexicon()
    query, text = (lexicon.add(model.tokenize(each).words) for each in (QUERY, passage))
    batch = model.collator(lexicon.words)([text], [query])
    last = [node for node in model.graph.nodes if node.operator == "layer_norm"][-1]
    outputs = [Output(last.outputs[0], [])]
    (states,) = Executor(Graph(model.graph.nodes, []).prune(outputs), model.weights)(batch.named())
    w = {name.removeprefix("relevance."): each for name, each in model.weights.items()}
    pooled = np.tanh(w["pooler.weight"] @ states[0] + w["pooler.bias"])
    return (w["classifier.weight"] @ pooled + w["classifier.bias"]).item()


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("int8", 0.1)])
def test_a_score_is_berts_classifier(checkpoint, precision, tolerance):
    reranker = Reranker.load(checkpoint, precision=precision)
    expected = [score_plainly(reranker.model, each) for each in PASSAGES]
    assert np.ptp(expected) > 2 * tolerance
    assert reranker.score(QUERY, PASSAGES) == pytest.approx(expected, abs=tolerance)


def test_the_other_passages_change_no_score(checkpoint):
    reranker = Reranker.load(checkpoint)
    alone = [reranker.score(QUERY, [each])[0] for each in PASSAGES]
    assert reranker.score(QUERY, PASSAGES).tolist() == alone


def test_texts_longer_than_a_window_are_cut(checkpoint):
    assert np.isfinite(Reranker.load(checkpoint).score("mill " * 900, ["red " * 900, "\0"])).all()


def test_a_reader_is_no_reranker(tmp_path):
    with pytest.raises(InputError, match="no head for relevance"):
        Reranker.load(write_checkpoint(tmp_path))


@pytest.mark.slow
def test_the_default_gives_the_scores_that_its_makers_publish():
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square "
        "kilometers.",
        "Berlin is well known for its museums.",
    ]
    scores = Reranker.load().score("How many people live in Berlin?", passages)
    assert scores == pytest.approx([8.607, -4.320], abs=0.1)
