"""The families of checkpoints that are BERT's encoder, and their names for its parts."""

from pathlib import Path
from typing import Any, NamedTuple

from gluonqa.config import TransformerConfig
from gluonqa.config.changes import validate_settings
from gluonqa.errors import InputError
from gluonqa.model.checkpoint.files import read_json


class Family(NamedTuple):
    """Each mapping goes from our name to the family's."""

    prefix: str  # of the encoder's weights, in a checkpoint that has a head
    settings: dict[str, str]
    activation: str  # the setting that names it
    layer: str  # the prefix of layer {}'s weights
    modules: dict[str, list[str]]  # of a layer; several are stacked
    counts_from_padding: bool = False  # whether the first position is the padding's id plus one


_BERT = Family(
    prefix="bert.",
    settings={
        "hidden_size": "hidden_size",
        "layers": "num_hidden_layers",
        "heads": "num_attention_heads",
        "feed_forward_size": "intermediate_size",
        "embedding_size": "hidden_size",
        "max_positions": "max_position_embeddings",
        "segments": "type_vocab_size",
        "norm_epsilon": "layer_norm_eps",
        "dropout": "hidden_dropout_prob",
    },
    activation="hidden_act",
    layer="encoder.layer.{}.",
    modules={
        "attention.qkv": ["attention.self.query", "attention.self.key", "attention.self.value"],
        "attention.output": ["attention.output.dense"],
        "attention_norm": ["attention.output.LayerNorm"],
        "feed_forward.expand": ["intermediate.dense"],
        "feed_forward.contract": ["output.dense"],
        "feed_forward_norm": ["output.LayerNorm"],
    },
)
_DISTILBERT = Family(
    prefix="distilbert.",
    settings={
        "hidden_size": "dim",
        "layers": "n_layers",
        "heads": "n_heads",
        "feed_forward_size": "hidden_dim",
        "embedding_size": "dim",
        "max_positions": "max_position_embeddings",
        "dropout": "dropout",
    },
    activation="activation",
    layer="transformer.layer.{}.",
    modules={
        "attention.qkv": ["attention.q_lin", "attention.k_lin", "attention.v_lin"],
        "attention.output": ["attention.out_lin"],
        "attention_norm": ["sa_layer_norm"],
        "feed_forward.expand": ["ffn.lin1"],
        "feed_forward.contract": ["ffn.lin2"],
        "feed_forward_norm": ["output_layer_norm"],
    },
)
_ROBERTA = _BERT._replace(prefix="roberta.", counts_from_padding=True)
_ELECTRA = _BERT._replace(
    prefix="electra.", settings=_BERT.settings | {"embedding_size": "embedding_size"}
)
FAMILIES = {  # by `model_type`, which for MiniLM is bert or roberta
    "bert": _BERT,
    "distilbert": _DISTILBERT,
    "electra": _ELECTRA,
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
}
_SUPPORTED = "Choose a checkpoint of BERT, DistilBERT, RoBERTa, XLM-R, MiniLM or ELECTRA."
_ERF_GELU = "gelu", "gelu_python"


class CheckpointConfig(NamedTuple):
    """What a checkpoint's config.json says."""

    family: Family
    config: TransformerConfig
    first_position: int  # its row in the checkpoint's table


def read_architecture(folder: Path, name: str) -> CheckpointConfig:
    """Read config.json, or refuse a network that isn't ours. `name` is the checkpoint's."""
    values = read_json(folder / "config.json")
    family = _find_family(values, name)
    settings = {
        ours: values[theirs] for ours, theirs in family.settings.items() if theirs in values
    }
    first = _find_first_position(values, name) if family.counts_from_padding else 0
    positions = settings.get("max_positions", 512)
    if "segments" not in family.settings:
        settings["segments"] = 1
    if isinstance(positions, int):
        usual = TransformerConfig.model_fields["window_tokens"].default
        settings |= {"max_positions": positions - first}
        settings |= {"window_tokens": min(usual, positions - first)}
    config = validate_settings(TransformerConfig, settings, f"The config.json of {name}")
    return CheckpointConfig(family, config, first)


def _find_first_position(values: dict[str, Any], name: str) -> int:
    if not isinstance(padding := values.get("pad_token_id", 1), int) or padding < 0:
        raise InputError(
            f"The config.json of {name} has pad_token_id = {padding!r:.40}, from which this "
            "architecture counts positions. Give the id of its padding, which is usually 1."
        )
    return padding + 1


def _find_family(values: dict[str, Any], name: str) -> Family:
    if (kind := values.get("model_type")) is None:
        raise InputError(
            f'The config.json of {name} has no model_type. Add one, such as "model_type": "bert".'
        )
    if (family := FAMILIES.get(str(kind))) is None:
        raise InputError(f"{name} has the architecture {kind}, which isn't supported. {_SUPPORTED}")
    if "AutoModel" in str(values.get("auto_map")):
        raise InputError(f"{name} has code of its own (auto_map), which is never run. {_SUPPORTED}")
    accepted = {
        family.activation: _ERF_GELU,
        "position_embedding_type": ("absolute",),
        "is_decoder": (False,),
    }
    for setting, choices in accepted.items():
        if values.get(setting) not in (None, *choices):
            raise InputError(
                f"{name} has {setting} = {values[setting]}, which isn't supported. "
                f"Choose a checkpoint with {setting} = {choices[0]}."
            )
    return family
