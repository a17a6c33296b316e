"""`gluonqa check`, with two CPU devices on the GPU's operators standing in for real GPUs."""

import sys

import pytest
from click.testing import CliRunner

from gluonqa.cli import gluonqa
from gluonqa.runtime.backend import Kernels
from gluonqa.training.trainer import Trainer
from tests.networks.tiny import cpus


@pytest.fixture
def check(monkeypatch):
    module = sys.modules["gluonqa.cli.info"]
    monkeypatch.setattr(module, "open_devices", lambda names: cpus(Kernels.CUDA, 2))
    return lambda: CliRunner().invoke(gluonqa, ["check"])


def test_it_covers_every_preset_and_a_transformer_on_one_device_and_on_two(check):
    result = check()
    assert result.exit_code == 0, result.output
    assert result.output.count(": passed (") == 14
    assert "a step of rnet on cpu(0) and cpu(1): passed" in result.output
    assert "mxnet: mxnet" in result.output


def test_a_gradient_lost_on_the_second_device_fails_it(check, monkeypatch):
    differentiate = Trainer._compute_gradient

    def losing(self, items, batch_size, gradient):
        losses = differentiate(self, items, batch_size, gradient)
        gradient *= gradient.context.device_id == 0
        return losses

    monkeypatch.setattr(Trainer, "_compute_gradient", losing)
    result = check()
    assert result.exit_code == 1
    assert "a step of bidaf on cpu(0): passed" in result.output
    assert "a step of bidaf on cpu(0) and cpu(1): FAILED (ValueError: gradient" in result.output
