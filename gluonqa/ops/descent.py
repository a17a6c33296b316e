"""Updating a flat array of weights in place. These run outside graphs, and have no gradient."""

from typing import Literal, NamedTuple

from gluonqa.ops.fused import is_fused
from gluonqa.runtime import Tensor, mx


class Rule(NamedTuple):
    """`second` averages the gradient's square; `first` the gradient (Adam) or the move's square."""

    rule: Literal["adam", "adadelta"]
    first_decay: float
    second_decay: float
    epsilon: float


def descend(rule: Rule, rate: float, gradient: Tensor, scale: float, state: list[Tensor]) -> None:
    """Move [weights, first, second] by one step on `scale` times the gradient."""
    if is_fused():
        mx.nd.gluonqa_descend(gradient, *state, out=state, rate=rate, scale=scale, **rule._asdict())
        return
    weights, first, second = state
    gradient = gradient * scale
    second[:] = rule.second_decay * second + (1 - rule.second_decay) * gradient * gradient
    if rule.rule == "adam":
        first[:] = rule.first_decay * first + (1 - rule.first_decay) * gradient
        move = first / (mx.nd.sqrt(second) + rule.epsilon)
    else:
        move = gradient * mx.nd.sqrt((first + rule.epsilon) / (second + rule.epsilon))
        first[:] = rule.first_decay * first + (1 - rule.first_decay) * move * move
    weights -= rate * move


def norm(x: Tensor) -> float:
    return float((mx.nd.gluonqa_norm(x) if is_fused() else mx.nd.norm(x)).asscalar())


def orthogonalize(x: Tensor) -> Tensor:
    """The (batch, rows, cols) matrices, with singular values brought near 1 (Jordan, 2024)."""
    a, b, c, steps = 3.4445, -4.7750, 2.0315, 5  # a Newton-Schulz polynomial that is steep at 0
    if is_fused():
        return mx.nd.gluonqa_orthogonalize(x, a=a, b=b, c=c, steps=steps)
    x = mx.nd.L2Normalization(x, eps=1e-20)
    for _ in range(steps):
        gram = mx.nd.batch_dot(x, x, transpose_b=True)
        x = a * x + mx.nd.batch_dot(b * gram + c * mx.nd.batch_dot(gram, gram), x)
    return x
