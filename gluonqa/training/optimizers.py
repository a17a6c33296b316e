"""Updating all of a network's weights, held as one flat array."""

import math
from collections.abc import Callable

from gluonqa.config import TrainingConfig
from gluonqa.ops.optimizer import UpdateRule, optimizer_step
from gluonqa.runtime import Tensor, mx
from gluonqa.training.muon import Shape, is_matrix, muon_step

_ADAM, _ADADELTA = UpdateRule("adam", 0.9, 0.999, 1e-8), UpdateRule("adadelta", 0.95, 0.95, 1e-6)
_MUON_MOMENTUM = 0.95


class Optimizer:
    """AdaDelta, Adam, or Muon beside Adam; with the schedule, clipping and the moving average.

    MXNet's own take several calls for each parameter, and can save their state only as a pickle.

    Args:
        weights: The initial ones, by name.
        config: The training settings.
        total_steps: The run's length, for the learning rate's schedule.
        is_decayed: Whether weight decay acts on the weight with a name. It does on Muon's matrices.
    """

    def __init__(
        self,
        weights: dict[str, Tensor],
        config: TrainingConfig,
        total_steps: int,
        is_decayed: Callable[[str], bool] = lambda name: True,
    ) -> None:
        self._config, self._total_steps = config, total_steps
        shapes = {name: weight.shape for name, weight in weights.items()}
        muon = config.optimizer == "muon"
        self._matrices = {n: shape for n, shape in shapes.items() if muon and is_matrix(n, shape)}
        decayed = self._matrices | {n: shape for n, shape in shapes.items() if is_decayed(n)}
        self._decayed_size = sum(map(math.prod, decayed.values()))
        self._shapes: dict[str, Shape] = decayed | shapes  # in the flat arrays' order
        flat = mx.nd.concat(*(weights[name].reshape(-1) for name in self._shapes), dim=0)
        self.state = {"weights": flat, "first": flat.zeros_like(), "second": flat.zeros_like()}
        if config.ema_decay:
            self.state["average"] = flat.copy()

    def unflatten(self, flat: Tensor) -> dict[str, Tensor]:
        """Split a flat array into views that have the parameters' names and shapes."""
        pieces, first = {}, 0
        for name, shape in self._shapes.items():
            pieces[name] = flat[first : first + math.prod(shape)].reshape(shape)
            first += math.prod(shape)
        return pieces

    @property
    def final_weights(self) -> Tensor:
        """The flat weights to evaluate and save: the moving average, if there is one."""
        return self.state.get("average", self.state["weights"])

    def learning_rate(self, step: int) -> float:
        """Return the rate after linear warmup and decay. Steps count from 1."""
        config = self._config
        rising = step / max(config.warmup_steps, 1)
        falling = (self._total_steps - step + 1) / max(config.decay_fraction * self._total_steps, 1)
        return config.learning_rate * min(1, rising, falling)

    def update(self, step: int, gradient: Tensor, norm: float) -> None:
        """Apply one step to the weights, the optimizer's moments and the moving average.

        Args:
            step: Counted from 1.
            gradient: Flat, in the layout of `unflatten`.
            norm: The gradient's L2 norm, for clipping.
        """
        config, rate = self._config, self.learning_rate(step)
        scale = config.clip_norm / norm if config.clip_norm and norm > config.clip_norm else 1.0
        state = [self.state[name] for name in ("weights", "first", "second")]
        if config.weight_decay:
            decayed = state[0][: self._decayed_size]
            decayed *= 1 - rate * config.weight_decay
        if matrices := sum(map(math.prod, self._matrices.values())):
            weights, momentum = self.state["weights"][:matrices], self.state["first"][:matrices]
            self._muon(rate, gradient[:matrices] * scale, weights, momentum)
            gradient, state = gradient[matrices:], [each[matrices:] for each in state]
        if config.optimizer == "adadelta":
            optimizer_step(_ADADELTA, rate, gradient, scale, state)
        else:
            unbiased = math.sqrt(1 - _ADAM.beta2**step) / (1 - _ADAM.beta1**step)
            optimizer_step(_ADAM, rate * unbiased, gradient, scale, state)
        if config.ema_decay:
            decay = min(config.ema_decay, (1 + step) / (10 + step))  # forgets the random start
            average = self.state["average"]
            mx.nd.sgd_update(average, average - self.state["weights"], lr=1 - decay, out=average)

    def _muon(self, rate: float, gradient: Tensor, weights: Tensor, momentum: Tensor) -> None:
        momentum *= _MUON_MOMENTUM
        momentum += gradient
        direction, first = gradient + _MUON_MOMENTUM * momentum, 0  # Nesterov's
        for shape in self._matrices.values():
            piece = slice(first, first := first + math.prod(shape))
            muon_step(weights[piece], direction[piece], shape, rate)
