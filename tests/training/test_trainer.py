"""A step of training: its loss, its update, and its sharing among devices."""

import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from gluonqa.config import PRESETS
from gluonqa.data.teacher import NULL_POSITION, TeacherLogits
from gluonqa.networks.building import build_network, on_device
from gluonqa.ops.optimizer import l2_norm
from gluonqa.runtime import mx
from gluonqa.runtime.backend import Kernels, use_kernels
from gluonqa.training.items import NO_ANSWER
from gluonqa.training.optimizers import Optimizer
from gluonqa.training.trainer import Trainer
from tests.networks import tiny
from tests.networks.tiny import ITEMS, assert_close, config_of, cpus, random_model, trainer_of

UNEVEN_BATCHES = [ITEMS[:4], ITEMS[4:], ITEMS[1:2]]  # the last leaves a device with nothing


def updates(variant, devices):
    """Each step's loss and change of the weights. AdaDelta's follows the gradient's scale."""
    config = config_of(variant, optimizer="adadelta", learning_rate=1, warmup_steps=0, clip_norm=1)
    trainer, found = trainer_of(config, 3, devices, random_model(variant)), {}
    for step, items in enumerate(UNEVEN_BATCHES, 1):
        before = trainer.state()["weights"]
        found[f"loss {step}"] = np.array(trainer.step(step, items))
        found[f"update {step}"] = trainer.state()["weights"] - before
    return found


def check_two_devices(variant, kernels, starts):
    expected = updates(variant, cpus())
    for _ in range(starts):
        assert_close(updates(variant, cpus(kernels, 2)), expected, 1e-3)


@pytest.mark.parametrize("kernels", [Kernels.PLAIN, Kernels.CUDA])
@pytest.mark.parametrize("variant", PRESETS)
def test_two_devices_give_the_update_of_one(variant, kernels):
    check_two_devices(variant, kernels, starts=2)


@pytest.mark.slow
@pytest.mark.parametrize("start", range(20))
def test_two_devices_give_the_update_of_one_in_a_fresh_process(start, pytestconfig):
    variant, kernels = list(PRESETS)[start // 2 % len(PRESETS)], ["PLAIN", "CUDA"][start % 2]
    code = "from tests.training.test_trainer import *\n"
    code += f"check_two_devices({variant!r}, Kernels.{kernels}, starts=1)"
    subprocess.run([sys.executable, "-c", code], cwd=pytestconfig.rootpath, check=True, timeout=300)


@pytest.mark.parametrize("variant", ["bidaf", *tiny.LOSS_OPTIONS])
def test_the_loss_is_the_mean_cross_entropy_and_any_penalty_on_attention_norms(variant):
    config, model = config_of(variant), random_model(variant)
    network, training = build_network(model, cpus()), config.training

    def loss(item):
        start, end, attention = network(on_device(tiny.batch_of(model, [item]), mx.cpu()))
        start, end = start.asnumpy()[0], end.asnumpy()[0]
        of_context = [each.weights.asnumpy()[0] for each in attention if each.rows == "context"]
        norms = [np.linalg.norm(each, axis=1) for each in of_context]
        allowed = np.clip(norms, training.attention_norm_min, training.attention_norm_max)
        margin = np.abs(norms - allowed).mean(axis=1).sum()
        entropy = np.logaddexp.reduce([start, end], axis=1) - [start[item.first], end[item.last]]
        return entropy.sum() + training.attention_penalty * margin

    found = trainer_of(config, 1, model=model).step(1, ITEMS)
    assert found == pytest.approx(np.mean([loss(item) for item in ITEMS]), rel=1e-5)


def test_the_loss_counts_the_null_answer_and_the_kl_divergence_from_a_teacher():
    config, model = config_of("compact", teacher_weight=0.5), random_model("compact")
    teacher_logits = TeacherLogits(
        np.array([[0, 2], [1, 3]]), np.array([[1, 1], [0, -np.inf]], np.float16)
    )
    items = [
        ITEMS[0]._replace(teacher_logits=teacher_logits),
        ITEMS[3]._replace(first=NO_ANSWER, last=NO_ANSWER),
    ]

    def log_probabilities(item, temperature=1, null=True):
        reading = build_network(model, cpus())(on_device(tiny.batch_of(model, [item]), mx.cpu()))
        logits = (
            np.concatenate([each.asnumpy() for each in (reading.start, reading.end)]) / temperature
        )
        logits = np.pad(logits, [(0, 0), (0, int(null))])  # the null answer goes last
        return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)

    soft = log_probabilities(items[0], temperature=2, null=False)
    divergence = np.log(0.5) - soft[0, [0, 2]].mean() - soft[1, 1]
    surprise = -log_probabilities(items[0])[:, 0].sum() - log_probabilities(items[1])[:, -1].sum()
    found = Trainer(model, tiny.WORDS, config.training, 1, cpus(), distill=True).step(1, items)
    assert found == pytest.approx((surprise + 0.5 * 2**2 * divergence) / 2, rel=1e-4)


def test_a_teacher_that_is_sure_of_no_answer_says_what_the_label_says():
    config, model = config_of("compact", teacher_temperature=1), random_model("compact")
    sure = TeacherLogits(np.full((2, 1), NULL_POSITION), np.zeros((2, 1), np.float16))
    item = ITEMS[3]._replace(first=NO_ANSWER, last=NO_ANSWER)
    alone, taught = (
        Trainer(model, tiny.WORDS, config.training, 1, cpus(), distill=True).step(1, [each])
        for each in (item, item._replace(teacher_logits=sure))
    )
    assert taught == pytest.approx(2 * alone, rel=1e-4)


def test_a_step_that_is_not_finite_changes_nothing():
    model = random_model("basic")
    name = "pointers.end.weight"
    broken = replace(model, weights=model.weights | {name: model.weights[name] * np.nan})
    trainer = trainer_of(config_of("basic"), 1, model=broken)
    before = trainer.state()
    assert math.isnan(trainer.step(1, ITEMS))
    np.testing.assert_equal(trainer.state(), before)


def adam(gradients):
    """Kingma and Ba, in the order of computation that ends their section 2."""
    m = v = 0
    for t, g in enumerate(gradients, 1):
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
        yield np.sqrt(1 - 0.999**t) / (1 - 0.9**t) * m / (np.sqrt(v) + 1e-8)


def adadelta(gradients):
    """Zeiler's Algorithm 1."""
    g2 = dx2 = 0
    for g in gradients:
        g2 = 0.95 * g2 + 0.05 * g**2
        dx = np.sqrt(dx2 + 1e-6) / np.sqrt(g2 + 1e-6) * g
        dx2 = 0.95 * dx2 + 0.05 * dx**2
        yield dx


@pytest.mark.parametrize("kernels", [Kernels.CPU, Kernels.PLAIN])
@pytest.mark.parametrize("rule", [adam, adadelta])
@pytest.mark.parametrize(
    ("settings", "schedule"),
    [
        ({}, [1] * 6),
        ({"clip_norm": 5}, [1] * 6),
        ({"ema_decay": 0.3}, [1] * 6),
        ({"warmup_steps": 2, "decay_fraction": 0.5}, [1 / 2, 1, 1, 1, 2 / 3, 1 / 3]),
    ],
    ids=["alone", "clipped", "averaged", "scheduled"],
)
def test_an_optimizer_follows_its_equations(rule, kernels, settings, schedule):
    rng = np.random.default_rng(0)
    gradients = rng.standard_normal((6, 1003)) * np.logspace(-9, 0, 1003) / 10
    gradients[::2] *= 30  # only these steps are clipped
    norms = np.linalg.norm(gradients, axis=1)
    config = config_of("rnet", optimizer=rule.__name__, learning_rate=0.5, **settings).training
    optimizer = Optimizer({"weight": mx.nd.zeros(1003)}, config, total_steps=6)

    clipped = gradients * np.minimum(1, settings.get("clip_norm", np.inf) / norms)[:, None]
    weights = average = 0
    for step, (move, share) in enumerate(zip(rule(clipped), schedule, strict=True), 1):
        weights = weights - 0.5 * share * move
        decay = min(settings.get("ema_decay", 0), (1 + step) / (10 + step))
        average = decay * average + (1 - decay) * weights
        with use_kernels(kernels):
            gradient = mx.nd.array(gradients[step - 1])
            optimizer.update(step, gradient, l2_norm(gradient))
        assert_close({"weights": optimizer.final_weights.asnumpy()}, {"weights": average})


@pytest.mark.parametrize("kernels", [Kernels.CPU, Kernels.PLAIN])
def test_muon_updates_each_band_of_a_matrix_along_its_orthogonalized_momentum(kernels):
    config = config_of("rnet", optimizer="muon", learning_rate=0.5, weight_decay=0.2).training
    weights = {"bias": mx.nd.ones(3), "weight": mx.nd.ones((150, 90))}
    optimizer, rng = Optimizer(weights, config, total_steps=2), np.random.default_rng(0)
    expected, momentum = np.ones((2, 75, 90)), 0
    for step in (1, 2):
        gradient, flat = rng.standard_normal((2, 75, 90)), mx.nd.ones(150 * 90 + 3)
        optimizer.unflatten(flat)["weight"][:] = gradient.reshape(150, 90)
        with use_kernels(kernels):
            optimizer.update(step, flat, 1.0)
        momentum = 0.95 * momentum + gradient
        u, s, v = np.linalg.svd(gradient + 0.95 * momentum, full_matrices=False)
        s /= np.linalg.norm(s, axis=1, keepdims=True)
        for _ in range(5):
            s = 3.4445 * s - 4.775 * s**3 + 2.0315 * s**5
        expected = 0.9 * expected - 0.5 * 0.2 * 90**0.5 * (u * s[:, None]) @ v
    found = {name: x.asnumpy() for name, x in optimizer.unflatten(optimizer.final_weights).items()}
    bias = np.full(3, 0.9 * (0.9 - 0.5) - 0.5)  # Adam moves by the rate
    assert_close(found, {"weight": expected.reshape(150, 90), "bias": bias}, 1e-3)
