"""Typed settings, and the presets."""

from gluonqa.config.changes import diff_settings, with_overrides
from gluonqa.config.presets import PRESETS, preset
from gluonqa.config.settings import (
    CompactConfig,
    Config,
    ModelConfig,
    ModelingConfig,
    RecurrentConfig,
    RNetConfig,
    TrainingConfig,
    TransformerConfig,
)

__all__ = [
    "PRESETS",
    "CompactConfig",
    "Config",
    "ModelConfig",
    "ModelingConfig",
    "RNetConfig",
    "RecurrentConfig",
    "TrainingConfig",
    "TransformerConfig",
    "diff_settings",
    "preset",
    "with_overrides",
]
