"""A quicker start for R-NET, whose additive attention is slow to learn that words can match.

The attention starts as a comparison of the two encoders' outputs. That lasts only while a word
looks alike in both, so for the first steps they share their gradients and stay equal.
"""

import numpy as np

from gluonqa.config import RNetConfig
from gluonqa.models.model import Weights
from gluonqa.runtime import Tensor

_ENCODERS = "passage_encoder", "question_encoder"
# By attention, the names of W_k for the passage's word, of W_v and of θ.
_SCORERS = {
    "gated": ("from_context.keys.weight", "from_question.keys.weight", "rnn.theta"),
    "gated_outside": ("scores.from_key.weight", "scores.from_value.weight", "scores.theta"),
}
_CANDIDATE = 2  # among a GRU's or an LSTM's gate sums
_LIFT, _BEND, _SHARPNESS, _THETA = 0.4, 3.0, 4.0, 0.5


def share_gradients(gradients: dict[str, Tensor]) -> None:
    """Give both encoders the sum of their gradients."""
    for name, gradient in gradients.items():
        if name.startswith(_ENCODERS[0]):
            twin = gradients[name.replace(*_ENCODERS)]
            gradient += twin
            gradient.copyto(twin)


def comparing(weights: Weights, config: RNetConfig) -> Weights:
    """Random weights, changed so that the score of u_t and u_j falls with d = P (u_t - u_j).

    The score becomes θ Σ tanh(b + d) + tanh(b - d), which for b > 0 is greatest at d = 0. The paper
    has no bias to serve as b, so the encoders' outputs are lifted, and W_k adds their mean.
    """
    if config.attention not in _SCORERS:
        return weights
    weights = {name: weight.copy() for name, weight in weights.items()}
    for encoder in _ENCODERS:
        bias = weights[f"{encoder}.layers.{config.encoder_layers - 1}.input_bias"]
        bias.reshape(2, -1, config.hidden_size)[:, _CANDIDATE] = _LIFT
    key, value, theta = (weights[f"attention.{name}"] for name in _SCORERS[config.attention])
    half = key[: (len(key) + 1) // 2]
    half = _SHARPNESS * (half - half.mean(axis=1, keepdims=True))  # blind to the lift
    projection = np.concatenate([half, -half])[: len(key)]
    key[:], value[:], theta[:] = projection + _BEND / key.shape[1], -projection, _THETA
    if config.attention == "gated":
        weights["attention.rnn.key_weight"] *= 0.1  # or the state would blur the comparison
    return weights
