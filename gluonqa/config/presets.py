"""The papers' models and recipes, and the overrides for the demo and for fine-tuning."""

from typing import Any

from gluonqa.config.changes import TRANSFORMER_RATE, suggest_name, validate_settings
from gluonqa.config.settings import Config, ModelConfig
from gluonqa.errors import InputError


def _cho_and_seshadri(attention: str, modeling_layers: int) -> dict[str, Any]:
    return {
        "model": {
            "architecture": "modeling",
            "attention": attention,
            "modeling_layers": modeling_layers,
            "cell": "lstm",
            "hidden_size": 200,
            "dropout": 0.15,
            "split_hangul": True,
        },
        "training": {
            "optimizer": "adam",
            "learning_rate": 0.001,
            "max_context_tokens": 600,
            "default_vectors": "glove.6B.100d",
        },
    }


PRESETS: dict[str, dict[str, Any]] = {
    "rnet": {
        "model": {
            "architecture": "rnet",
            "attention": "gated",
            "cell": "gru",
            "hidden_size": 75,
            "dropout": 0.2,
            "characters": "cnn",
            "split_hangul": True,
        },
        "training": {
            "optimizer": "adadelta",
            "learning_rate": 1.0,
            "max_context_tokens": 400,
            "default_vectors": "glove.840B.300d",
        },
    },
    "basic": _cho_and_seshadri("basic", modeling_layers=2),
    "bidaf": _cho_and_seshadri("bidirectional", modeling_layers=2),
    "coattention": _cho_and_seshadri("coattention", modeling_layers=1),
    "compact": {
        "model": {
            "architecture": "compact",
            "cell": "gru",
            "hidden_size": 80,
            "dropout": 0.18,
            "shared_dropout": True,
            "exact_match": True,
            "word_shapes": True,
            "null_answer": True,
            "window_tokens": 320,
            "split_hangul": True,
        },
        "training": {
            "epochs": 15,
            "batch_size": 64,
            "optimizer": "muon",
            "learning_rate": 0.0013,
            "warmup_steps": 100,
            "decay_fraction": 0.7,
            "weight_decay": 0.1,
            "clip_norm": 10,
            "wrong_passages": 0.08,
            "other_cases": 0.1,
            "max_context_tokens": 320,
            "max_question_tokens": 60,
            "default_vectors": "minilm",
        },
    },
}

# Any preset, made small enough to learn the demo's sample in seconds.
DEMO = {
    "hidden_size": 24,
    "exact_match": True,
    "dropout": 0.05,
    "epochs": 5,
    "batch_size": 32,
    "optimizer": "adam",
    "learning_rate": 0.006,
    "clip_norm": 5,
}

# For a trained model and a few hundred new examples.
FINE_TUNING = {
    "epochs": 6,
    "batch_size": 16,
    "optimizer": "adam",
    "learning_rate": 0.0005,
    "warmup_steps": 10,
    "clip_norm": 5,
}
# For a pretrained transformer: BERT's recipe for SQuAD, with a shorter warm-up.
TRANSFORMER_TRAINING = {
    "epochs": 3,
    "batch_size": 16,
    "optimizer": "adam",
    "learning_rate": TRANSFORMER_RATE,
    "warmup_steps": 20,
    "decay_fraction": 1,
    "weight_decay": 0.01,
    "clip_norm": 1,
    "max_context_tokens": 4096,  # so that window_tokens is the limit
    "max_question_tokens": 64,
    "default_vectors": None,
}
WRONG_PASSAGES = 1.0  # for a model with a null answer: people's documents are mostly long


def preset(name: str) -> Config:
    """Return the named preset's settings, or raise InputError."""
    if name not in PRESETS:
        raise InputError(f"There is no preset {name!r}. {suggest_name(name, PRESETS)}")
    return validate_settings(Config, PRESETS[name], f"The preset {name}")


def find_nearest_preset(config: ModelConfig, preferred: str | None = None) -> str | None:
    """Name the preset with this model's architecture and, if possible, its attention.

    A transformer has none, as its checkpoint sets its sizes.

    Args:
        config: The settings of a trained model.
        preferred: A preset's name, which is returned unless another preset is nearer.
    """

    def rank(name: str) -> list[bool]:
        own, other = config.model_dump(), PRESETS[name]["model"]
        same = [other.get(key) == own.get(key) for key in ("architecture", "attention")]
        return [*same, name == preferred]

    nearest = max(PRESETS, key=rank)
    return nearest if rank(nearest)[0] else None
