"""The transformer against its equations, on every path that computes it."""

import functools
import math
from dataclasses import replace

import numpy as np
import pytest

from gluonqa.config import TrainingConfig, TransformerConfig
from gluonqa.config.presets import TRANSFORMER_TRAINING
from gluonqa.engine import Executor
from gluonqa.model.model import Model
from gluonqa.model.transformer_graph import build_graph
from gluonqa.networks.building import build_network
from gluonqa.networks.inference import GluonForward
from gluonqa.runtime.arrays import named_parameters
from gluonqa.runtime.backend import Kernels
from gluonqa.training.items import NO_ANSWER
from gluonqa.training.muon import is_matrix
from gluonqa.training.trainer import Trainer
from gluonqa.training.vocabulary import build_random_subwords
from tests.networks.tiny import ITEMS, WORDS, assert_close, batch_of, cpus

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SIZES = {"layers": 2, "heads": 3, "hidden_size": 12, "feed_forward_size": 17, "dropout": 0}
VARIANTS = {
    "bert": {"embedding_size": 12},
    "projected, in one segment": {"embedding_size": 7, "segments": 1, "norm_epsilon": 0.1},
}
LABELLED = [*ITEMS, ITEMS[0]._replace(first=NO_ANSWER, last=NO_ANSWER)]


@functools.cache
def random_model(variant="bert"):
    config = TransformerConfig(**SIZES, **VARIANTS[variant], null_answer=True)
    model = Model(config, build_random_subwords(WORDS, config.embedding_size), 3)
    rng, parameters = np.random.default_rng(1), named_parameters(build_network(model, cpus()))
    weights = {n: 0.4 * rng.standard_normal(p.shape, np.float32) for n, p in parameters.items()}
    return replace(model, weights=weights, graph=build_graph(config))


def softmax(x):
    return np.exp(x) / np.exp(x).sum(axis=-1, keepdims=True)


def read_by_hand(model, item):
    """One example's logits (2, n) and maps, in float64."""
    config, w = model.config, {name: x.astype(float) for name, x in model.weights.items()}

    def dense(name, x):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(name, x):
        deviation = np.sqrt(x.var(1, keepdims=True) + config.norm_epsilon)
        return (x - x.mean(1, keepdims=True)) / deviation * w[f"{name}.gain"] + w[f"{name}.bias"]

    asked, told = ([WORDS[i] for i in ids] for ids in (item.question, item.context))
    question, context = slice(1, len(asked) + 1), slice(len(asked) + 2, -1)
    x = model.vocabulary.vectors(["[CLS]", *asked, "[SEP]", *told, "[SEP]"])
    segments = [0] * context.start + [config.segments - 1] * (len(told) + 1)
    x = x + w["embedding.segments"][segments] + w["embedding.positions"][: len(x)]
    x, maps = norm("embedding.norm", x), []
    if config.embedding_size != config.hidden_size:
        x = dense("embedding.projection", x)
    for layer in (f"layers.{number}" for number in range(config.layers)):
        qkv = dense(f"{layer}.attention.qkv", x)
        q, k, v = qkv.reshape(len(x), 3, config.heads, -1).transpose(1, 2, 0, 3)
        scores = q @ k.mT / math.sqrt(q.shape[-1])
        maps.append(softmax(scores[:, context, question]).mean(0))
        attended = dense(f"{layer}.attention.output", np.hstack(softmax(scores) @ v))
        x = norm(f"{layer}.attention_norm", x + attended)
        inner = dense(f"{layer}.feed_forward.expand", x)
        inner *= (1 + np.vectorize(math.erf)(inner / math.sqrt(2))) / 2
        x = norm(f"{layer}.feed_forward_norm", x + dense(f"{layer}.feed_forward.contract", inner))
    logits = dense("pointers", x)
    return (logits[context] - logits[0]).T, maps


def test_without_a_null_answer_the_first_tokens_logits_are_not_subtracted():
    relative, own = random_model(), random_model().with_null_answer(False)
    inputs = batch_of(own, ITEMS[:1]).named()
    shifts = np.subtract(*(Executor(m.graph, m.weights)(inputs)[0] for m in (own, relative)))
    assert np.ptp(shifts) < 1e-5 < abs(shifts).min()


def loss_by_hand(model, items):
    losses = []
    for item in items:
        logits, _ = read_by_hand(model, item)
        start, end = softmax(np.pad(logits, [(0, 0), (1, 0)]))  # "no answer" is first, at 0
        losses.append(-np.log(start[item.first + 1] * end[item.last + 1]))
    return np.mean(losses)


def trainer_of(model, devices, **settings):
    plain = {"warmup_steps": 0, "decay_fraction": 0, "clip_norm": None}
    config = TrainingConfig(**TRANSFORMER_TRAINING | plain | settings)
    return Trainer(model, WORDS, config, 10, devices)


@pytest.mark.parametrize("path", ["engine", *Kernels])
@pytest.mark.parametrize("variant", VARIANTS)
def test_each_example_of_a_batch_is_read_as_the_equations_read_it_alone(variant, path):
    model = random_model(variant)
    batch = batch_of(model, ITEMS)
    if path == "engine":
        start, end, *maps = Executor(model.graph, model.weights)(batch.named())
    else:
        start, end, labelled = GluonForward(model, cpus(path), with_attention=True)(batch)
        maps = [each.weights for each in labelled]
    for row, item in enumerate(ITEMS):
        logits, expected = read_by_hand(model, item)
        n, m = len(item.context), len(item.question)
        found = {"logits": [start[row, :n], end[row, :n]], "maps": [x[row, :n, :m] for x in maps]}
        assert_close(found, {"logits": logits, "maps": expected})


@pytest.mark.parametrize(
    "devices", [cpus(), cpus(count=3), cpus(Kernels.PLAIN), cpus(Kernels.CUDA, 2)], ids=str
)
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_step_has_the_loss_of_the_equations_and_its_slope_in_each_parameter(variant, devices):
    model, rng = random_model(variant), np.random.default_rng(2)
    trainer = trainer_of(model, devices)
    assert trainer.step(1, LABELLED) == pytest.approx(loss_by_hand(model, LABELLED), rel=1e-5)
    gradients = trainer._optimizer.unflatten(trainer.state()["first"] / 0.1)  # Adam's 1 - β₁
    for name, weight in model.weights.items():
        nudge = 1e-5 * rng.standard_normal(weight.shape)
        up, down = (
            loss_by_hand(replace(model, weights=model.weights | {name: moved}), LABELLED)
            for moved in (weight + nudge, weight - nudge)
        )
        slope = np.vdot(gradients[name], nudge)
        assert slope == pytest.approx((up - down) / 2, rel=1e-3, abs=1e-10), name


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_weight_decay_spares_the_biases_and_the_gains(optimizer):
    model, stepped = random_model(), []
    for decay in 0, 50:
        settings = {"optimizer": optimizer, "learning_rate": 0.01, "weight_decay": decay}
        trainer = trainer_of(model, cpus(), **settings)
        trainer.step(1, LABELLED)
        stepped.append(trainer.model().weights)
    lost = {name: stepped[0][name] - stepped[1][name] for name in model.weights}
    assert_close(lost, {name: x / 2 * (x.ndim == 2) for name, x in model.weights.items()})


def test_muon_takes_the_layers_matrices_and_no_table():
    weights = random_model().weights
    matrices = {name for name, x in weights.items() if is_matrix(name, x.shape)}
    assert matrices == {n for n, x in weights.items() if n.startswith("layers") and x.ndim == 2}


@pytest.mark.parametrize("kernels", [Kernels.CPU, Kernels.PLAIN])
def test_dropout_follows_the_seed(kernels):
    model = random_model()
    model = replace(model, config=model.config.model_copy(update={"dropout": 0.2}))
    a, b, c = (trainer_of(model, cpus(kernels), seed=s).step(1, LABELLED) for s in (0, 0, 1))
    assert a == b != c
