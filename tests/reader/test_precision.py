import pytest

from gluonqa import Reader
from gluonqa.errors import InputError
from gluonqa.kernels.native import module

PAIR = "Who built the mill?", "The mill opened in 1854. It was built by the Harbour Trust."


def test_the_bundled_reader_is_int8_and_close_to_float32(bundled):
    (found,), (exact,) = bundled.answer(*PAIR), Reader.load(precision="float32").answer(*PAIR)
    assert bundled.precision == "int8"
    assert found.answer == exact.answer
    assert 0 < abs(found.score - exact.score) < 0.05


def test_the_batch_changes_no_bit_of_an_answer_in_int8(bundled):
    """Rounding to bytes would magnify a last bit that padding had changed."""
    contexts = [
        " ".join(f"Mill {n} opened in {1800 + n}." for n in range(k)) for k in (1, 3, 70, 75)
    ]
    questions = "When?", "When did the second mill open, if it ever opened at all? " * 3
    pairs = [(question, context) for question in questions for context in contexts]
    assert bundled.answer_batch(pairs, top_k=2) == [bundled.answer(*p, top_k=2) for p in pairs]


def test_explaining_packs_no_weight_again(bundled, monkeypatch):
    reader, made, make = Reader(bundled.model), [], module.Operator
    monkeypatch.setattr(
        module, "Operator", lambda name, *rest: made.append(name) or make(name, *rest)
    )
    assert reader.explain(*PAIR).maps
    assert "gluonqa_project" not in made
    Reader(bundled.model)
    assert "gluonqa_project" in made


def test_the_papers_models_are_float32_unless_asked(tiny_model):
    reader = Reader.load(tiny_model)
    assert reader.precision == "float32"
    assert Reader(reader.model, precision="int8").answer(*PAIR)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"precision": "int4"}, "'int8' or 'float32', not 'int4'"),
        ({"precision": "int8", "device": "gpu"}, "'gpu' can't compute in int8"),
    ],
)
def test_a_precision_that_cannot_run_is_refused(bundled, options, message):
    with pytest.raises(InputError, match=message):
        Reader(bundled.model, **options)
