"""The base class of context-to-question attentions, and their registry by name."""

from collections.abc import Callable
from typing import NamedTuple

from gluonqa import ops
from gluonqa.config import ModelConfig, RecurrentConfig
from gluonqa.errors import InputError
from gluonqa.runtime import HybridBlock, Tensor, mx


class Attended(NamedTuple):
    """The result of an attention: the question-aware context, and the attention weights."""

    output: ops.Parts  # (batch, n, width): a tensor, or a list of parts that stands for them joined
    weights: Tensor  # (batch, n, m): how each context word weighs the question's words
    reverse: Tensor | None = None  # (batch, m or 1, n): how the question weighs the context's


class Attention(HybridBlock):
    """Makes a question-aware representation of each context word.

    A subclass is built from the width of the encoded words and the model's settings. It sets
    `width` to that of its output, which is all that later layers see of the context. It defines

        hybrid_forward(self, F, context, question, context_lengths, question_lengths) -> Attended

    where context is (batch, n, input_width) and question (batch, m, input_width), both 0 in the
    padding, and the lengths are int32.
    """

    def __init__(self, input_width: int, config: RecurrentConfig) -> None:
        super().__init__()
        self.width = 2 * input_width  # that of [c; a]


ATTENTIONS: dict[str, type[Attention]] = {}


def register_attention[A: type[Attention]](name: str) -> Callable[[A], A]:
    """Make a class decorator that lets the setting `attention` choose the class by this name."""

    def register(attention: A) -> A:
        if name in ATTENTIONS and _is_built_in(ATTENTIONS[name]):
            raise InputError(f"The attention {name!r} is built in. Give yours another name.")
        ATTENTIONS[name] = attention
        return attention

    return register


def _is_built_in(attention: type[Attention]) -> bool:
    return attention.__module__.startswith("gluonqa.")


def has_plugin(config: ModelConfig) -> bool:
    """Return whether the model's attention comes from a user's plugin."""
    name = config.attention_name
    return name is not None and not _is_built_in(attention_class(name))


def check_registered(config: ModelConfig) -> None:
    """Raise InputError if the settings name an attention that is not registered."""
    if config.attention_name is not None:
        attention_class(config.attention_name)


def attention_class(name: str) -> type[Attention]:
    """Look up a registered attention, or raise InputError with the known names."""
    if name not in ATTENTIONS:
        raise InputError(
            f"The attention {name!r} is not one of {', '.join(sorted(ATTENTIONS))}. If it is your "
            "own, pass its file with --plugin FILE, or in Python import that file first."
        )
    return ATTENTIONS[name]


def check_attended(attention: Attention, inputs: tuple[Tensor, ...], attended: object) -> None:
    """Check that an attention's output has the type and width that it declared.

    This is a Gluon forward hook, and needs real arrays rather than symbols.
    """
    name = type(attention).__name__
    if not isinstance(attended, tuple) or len(attended) not in (2, 3):
        raise InputError(f"{name} must return Attended(output, weights).")
    rows, shape = inputs[0].shape[:2], ops.join(mx.nd, attended[0]).shape
    if shape != (*rows, attention.width):
        raise InputError(
            f"{name} has width {attention.width}, so its output should have the shape "
            f"{(*rows, attention.width)}, but it has {shape}. Set self.width in its __init__."
        )
