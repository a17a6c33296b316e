"""Training the transformer of a model of two stages."""

import numpy as np
import pytest

from gluonqa import Reader, train
from gluonqa.data.formats import read_data
from gluonqa.data.squad import write_squad
from gluonqa.errors import InputError
from gluonqa.model.stages import open_stages
from gluonqa.model.storage import hash_weights, open_model, save_model
from gluonqa.reader.datasets import predict_for_scoring
from gluonqa.reader.teacher import record_teacher
from gluonqa.reader.training_shortlists import Variations, shortlist_examples
from tests.checkpoints import write_checkpoint


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """An encoder with no answer head, in 8 bits, behind the bundled reader."""
    encoder = write_checkpoint(tmp_path_factory.mktemp("encoder"), head=False)
    save_model(open_stages(encoder, "bundled", False), folder := encoder / "pair", int8=True)
    return folder


def test_a_pair_learns_from_shortlists_and_a_teacher_and_dev_sets_its_threshold(
    start, sample, tmp_path
):
    bundled, data, teacher = Reader.load(fast=True), tmp_path / "short.json", tmp_path / "teacher"
    files = [read_data(sample["train"])[:20]]
    write_squad(data, shortlist_examples(bundled, files, Variations(wrong_passages=0.5)))
    record_teacher(bundled, read_data(data), teacher)
    settings = {"max_steps": 2, "null_answer": True, "max_withheld": 0.25}
    options = {"init": start, "train": data, "dev": sample["dev"], "teacher": teacher}
    result = train(out=tmp_path / "run", settings=settings, **options)
    reader = Reader.load(result.model)
    assert hash_weights(reader.model.first_stage) == hash_weights(bundled.model)
    name = "embedding.positions"
    assert not np.array_equal(reader.model.weights[name], open_model(start).weights[name])
    assert predict_for_scoring(reader, read_data(sample["dev"]))[1] == 25
    assert train(out=tmp_path / "run", resume=True) == result


def test_a_model_that_cant_abstain_has_no_threshold_to_set(start, sample, tmp_path):
    with pytest.raises(InputError, match="max_withheld needs"):
        train(out=tmp_path, init=start, train=sample["train"], settings={"max_withheld": 0.1})
