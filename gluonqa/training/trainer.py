"""One step of training, on one device or several."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gluonqa.allocator import keep_all_arrays
from gluonqa.config import TrainingConfig
from gluonqa.data.tensor_files import Arrays
from gluonqa.model.model import Model
from gluonqa.networks.building import build_network, on_device
from gluonqa.networks.export import with_graph
from gluonqa.ops.optimizer import l2_norm
from gluonqa.runtime import Tensor, mx, on_mxnet_thread
from gluonqa.runtime.arrays import named_parameters, to_device
from gluonqa.runtime.backend import use_kernels
from gluonqa.runtime.devices import Devices
from gluonqa.training.items import Item
from gluonqa.training.loss import SpanLoss
from gluonqa.training.optimizers import Optimizer


class Trainer:
    """Takes optimizer steps, splitting each batch among the devices.

    The optimizer owns the weights, on the first device. The network's parameters are copies.

    Args:
        model: The model to start from. Without weights, it gets random ones.
        words: The words that the items' ids stand for.
        config: The training settings.
        total_steps: The run's length, for the learning rate's schedule.
        devices: Where to train.
        distill: Whether the loss uses the items' teacher logits.
    """

    @on_mxnet_thread
    def __init__(
        self,
        model: Model,
        words: Sequence[str],
        config: TrainingConfig,
        total_steps: int,
        devices: Devices,
        distill: bool = False,
    ) -> None:
        self._model, self._config, self._devices = with_graph(model), config, devices
        keep_all_arrays()
        self._collator = model.collator(words)
        self._seed(step=0)
        network = build_network(model, devices)
        self._tied_steps = 0 if model.weights else config.tied_steps  # trained encoders differ
        if self._tied_steps:
            network.init_word_matching()
        self._loss = SpanLoss(network, config, model.config.null_answer, distill)
        self._loss.hybridize()
        self._parameters = named_parameters(network)
        self._trained = {n: p for n, p in self._parameters.items() if p.grad_req != "null"}
        weights = {name: each.data(devices.contexts[0]) for name, each in self._trained.items()}
        self._optimizer = Optimizer(weights, config, total_steps, network.is_decayed)
        size = self._optimizer.final_weights.size
        self._gradients = [mx.nd.zeros(size, context) for context in devices.contexts]

    @on_mxnet_thread
    def step(self, step: int, items: Sequence[Item]) -> float:
        """Train on one batch as step number `step`, counted from 1, and return the mean loss.

        If the loss or its gradient isn't finite, return NaN and leave the weights unchanged.
        """
        self._seed(step)
        gradients, count = self._gradients, len(self._gradients)
        with use_kernels(self._devices.kernels, accumulating=False):
            losses = [
                self._compute_gradient(items[first::count], len(items), gradient)
                for first, gradient in enumerate(gradients)
            ]
            for other in gradients[1:]:  # a kvstore would open GPU 0, whichever GPUs we use
                gradients[0] += other.copyto(gradients[0].context)
            if step <= self._tied_steps:
                self._sum_tied_gradients(gradients[0])
            norm = l2_norm(gradients[0])
            loss = sum(float(each.asnumpy().sum()) for each in losses) / len(items)
            if not math.isfinite(loss + norm):
                return math.nan
            self._optimizer.update(step, gradients[0], norm)
        self._broadcast_weights()
        return loss

    def _compute_gradient(self, items: Sequence[Item], batch_size: int, gradient: Tensor) -> Tensor:
        """Write these items' share of the batch's mean gradient, and return their losses."""
        if not items:
            gradient[:] = 0
            return mx.nd.zeros(1)
        context = gradient.context
        batch = self._collator([each.context for each in items], [each.question for each in items])
        targets = [to_device(each, context) for each in self._loss.targets(items)]
        with mx.autograd.record():
            losses = self._loss(on_device(batch, context), *targets)
        losses.backward(mx.nd.full(losses.shape, 1 / batch_size, context))
        for name, piece in self._optimizer.unflatten(gradient).items():
            self._trained[name].grad(context).copyto(piece)
        return losses

    def _sum_tied_gradients(self, gradient: Tensor) -> None:
        """Give each tied pair the sum of its gradients, so that the two stay equal."""
        pieces = {self._trained[n]: each for n, each in self._optimizer.unflatten(gradient).items()}
        for one, other in self._loss.network.tied_parameters():
            pieces[one] += pieces[other]
            pieces[one].copyto(pieces[other])

    def _seed(self, step: int) -> None:
        """Reseed MXNet's generator for each step, as its state can't be saved."""
        seed = np.random.SeedSequence([self._config.seed, step]).generate_state(1)[0]
        mx.random.seed(int(seed >> 1))

    def _broadcast_weights(self) -> None:
        for name, piece in self._optimizer.unflatten(self._optimizer.state["weights"]).items():
            for copy in self._trained[name].list_data():
                piece.copyto(copy)

    def _auxiliary_states(self) -> dict[str, Tensor]:
        """Parameters without a gradient, such as a batch normalization's running means."""
        first = self._devices.contexts[0]
        return {n: p.data(first) for n, p in self._parameters.items() if n not in self._trained}

    @on_mxnet_thread
    def model(self) -> Model:
        """Copy out the model with its current weights, or with their moving average."""
        weights = (
            self._optimizer.unflatten(self._optimizer.final_weights) | self._auxiliary_states()
        )
        return replace(self._model, weights={name: w.asnumpy() for name, w in weights.items()})

    @on_mxnet_thread
    def state(self) -> Arrays:
        """Copy out the arrays for a checkpoint: the weights and the optimizer's state."""
        return {
            name: x.asnumpy()
            for name, x in (self._optimizer.state | self._auxiliary_states()).items()
        }

    @on_mxnet_thread
    def restore(self, state: Arrays) -> None:
        """Load the arrays that `state` gave, and copy the weights to every device."""
        for name, array in self._optimizer.state.items():
            array[:] = state[name]
        for name in self._auxiliary_states():
            self._parameters[name].set_data(mx.nd.array(state[name]))
        self._broadcast_weights()
