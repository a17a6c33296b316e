"""Compares the whole GPU path with the CPU's: the operators, a training step and a saved model."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gluonqa.config import (
    PRESETS,
    TrainingConfig,
    TransformerConfig,
    preset,
    with_overrides,
)
from gluonqa.config.presets import TRANSFORMER_TRAINING
from gluonqa.data.demo import demo_sample
from gluonqa.model.model import Model
from gluonqa.model.storage import BUNDLED, load_model, open_model, save_model
from gluonqa.ops.selfcheck import check_operators
from gluonqa.reader import Reader
from gluonqa.reader.datasets import list_pairs
from gluonqa.runtime.devices import Devices, open_devices
from gluonqa.training.corpus import Corpus
from gluonqa.training.trainer import Trainer
from gluonqa.training.vocabulary import build_random_subwords, build_vocabulary

_QUESTIONS = 7  # which two GPUs can't share evenly
_TOLERANCE = 0.01  # cuBLAS and cuDNN may round their factors to TF32
# Each device draws its own dropout masks. After one step, Adam holds the gradient, scaled.
_SETTINGS = {"hidden_size": 16, "dropout": 0, "optimizer": "adam", "wrong_passages": 0}

type _Start = tuple[Model, Corpus, TrainingConfig]


class Check(NamedTuple):
    """One named comparison of a device's results with the CPU's."""

    name: str
    run: Callable[[], str]  # returns what it measured, or raises


def list_checks(devices: Devices) -> Iterator[Check]:
    """Yield the checks. Training is checked on the first device alone, then on all together."""
    first = Devices(devices.contexts[:1], devices.kernels)
    yield Check(f"operators on {_names(devices)}", partial(_check_operators, devices))
    starts = {name: partial(_start_preset, name) for name in PRESETS}
    for name, start in (starts | {"a transformer": _start_transformer}).items():
        for each in dict.fromkeys([first, devices]):
            yield Check(f"a step of {name} on {_names(each)}", partial(_check_step, start, each))
    yield Check(f"a model saved from {_names(first)}", partial(_check_saved_model, first))


def _names(devices: Devices) -> str:
    return " and ".join(map(str, devices.contexts))


def _check_operators(devices: Devices) -> str:
    check_operators(devices)
    return "values and gradients match their definitions"


def _start_preset(name: str) -> _Start:
    config, (examples, _, vectors) = with_overrides(preset(name), _SETTINGS), demo_sample()
    corpus = Corpus(examples[:_QUESTIONS], config.training)
    vocabulary = build_vocabulary(corpus.words, vectors, common=0)
    return Model(config.model, vocabulary, corpus.max_answer_tokens), corpus, config.training


def _start_transformer() -> _Start:
    """Whole words stand for its pieces, with random vectors."""
    config = TransformerConfig(
        layers=2, heads=4, hidden_size=16, feed_forward_size=24, embedding_size=8, dropout=0
    )
    training = TrainingConfig.model_validate(TRANSFORMER_TRAINING)
    corpus = Corpus(demo_sample().train[:_QUESTIONS], training)
    vocabulary = build_random_subwords(corpus.words, config.embedding_size)
    return Model(config, vocabulary, corpus.max_answer_tokens), corpus, training


def _check_step(start: Callable[[], _Start], devices: Devices) -> str:
    model, corpus, config = start()
    on_cpu = Trainer(model, corpus.words, config, 1, open_devices(["cpu"]))
    on_devices = Trainer(on_cpu.model(), corpus.words, config, 1, devices)
    losses = [each.step(1, corpus.items) for each in (on_devices, on_cpu)]
    gradients = [each.state()["first"] for each in (on_devices, on_cpu)]
    return f"{_compare('loss', *losses)}, {_compare('gradient', *gradients)}"


def _check_saved_model(devices: Devices) -> str:
    """The compact reader goes onto the device, into a folder, and then answers on both."""
    bundled, examples = open_model(BUNDLED, fast=True), demo_sample().train[:_QUESTIONS]
    trainer = Trainer(bundled, ["a"], preset("compact").training, 1, devices)
    with tempfile.TemporaryDirectory() as folder:
        save_model(trainer.model(), Path(folder))
        saved = load_model(Path(folder))
    pairs = list_pairs(examples)
    found, expected = (
        [best for (best,) in reader.answer_batch(pairs)]
        for reader in (Reader(saved, devices), Reader.load(fast=True))
    )
    if [each.answer for each in found] != [each.answer for each in expected]:
        raise ValueError(f"it answers {found}, and the CPU {expected}")
    return _compare("scores", [each.score for each in found], [each.score for each in expected])


def _compare(name: str, found: np.typing.ArrayLike, expected: np.typing.ArrayLike) -> str:
    found, expected = np.asarray(found), np.asarray(expected)
    error = np.linalg.norm(found - expected) / np.linalg.norm(expected)
    if not error <= _TOLERANCE:
        raise ValueError(f"{name} off by {error:.1e} of the CPU's, past the limit of {_TOLERANCE}")
    return f"{name} within {error:.0e}"
