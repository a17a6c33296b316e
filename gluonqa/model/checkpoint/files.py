"""Reading a checkpoint's JSON and safetensors files."""

import json
from pathlib import Path
from typing import Any

from gluonqa.data.tensor_files import Arrays, map_arrays, report_corruption
from gluonqa.errors import InputError

_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"


def read_json(path: Path, optional: bool = False) -> dict[str, Any]:
    """Read a JSON object. An `optional` one that is absent is empty."""
    if optional and not path.exists():
        return {}
    with report_corruption(path):
        if not isinstance(values := json.loads(path.read_bytes()), dict):
            raise TypeError("it is no JSON object")
        return values


def read_tensors(folder: Path, name: str) -> Arrays:
    """Map the weights, from one file or from shards. `name` is the checkpoint's, for messages."""
    if (folder / _WEIGHTS).exists():
        return map_arrays(folder / _WEIGHTS)
    if not (folder / _INDEX).exists():
        raise InputError(
            f"{name} has no {_WEIGHTS}. Weights in a .bin file are a pickle, which can run code, "
            "so they aren't read. If you trust them, load the model with transformers, call its "
            "and its tokenizer's save_pretrained(FOLDER), and give that folder."
        )
    with report_corruption(folder / _INDEX) as path:
        shards = {Path(each).name for each in dict(read_json(path)["weight_map"]).values()}
    return {key: each for shard in shards for key, each in map_arrays(folder / shard).items()}
