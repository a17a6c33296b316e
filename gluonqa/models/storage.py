"""The saved-model format: a folder of JSON and safetensors files."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from gluonqa.blocks.attention import check_registered
from gluonqa.config.changes import validated
from gluonqa.config.settings import AnyModelConfig, Positive, Settings
from gluonqa.data.tensor_files import expecting_whole, read_arrays, write_arrays
from gluonqa.errors import InputError, newer_format
from gluonqa.evaluation.calibration import UNCALIBRATED, Calibration
from gluonqa.files import write_whole
from gluonqa.models.model import Model
from gluonqa.models.vocabulary import Vocabulary

FORMAT = 1
BUNDLED = "bundled"


class _Description(Settings):
    format: int
    model: AnyModelConfig
    max_answer_tokens: Positive
    calibration: Calibration = UNCALIBRATED


def save_model(model: Model, folder: Path) -> None:
    """Each file is replaced whole. A run's saves differ only in weights and calibration."""
    assert model.weights is not None
    folder.mkdir(parents=True, exist_ok=True)
    vocabulary, settings = model.vocabulary, model.config.model_dump()
    tokens = json.dumps(vocabulary.lists).encode()
    write_whole(folder / "vocabulary.json", tokens)
    checksum = write_arrays(folder / "vectors.safetensors", vocabulary.arrays)
    trained_with = _fingerprint(settings, tokens, checksum)
    write_arrays(folder / "weights.safetensors", model.weights, trained_with=trained_with)
    description = {
        "format": FORMAT,
        "model": settings,
        "max_answer_tokens": model.max_answer_tokens,
        "calibration": model.calibration._asdict(),
    }
    write_whole(folder / "model.json", json.dumps(description, indent=2).encode() + b"\n")


def model_folder(name: str | os.PathLike[str]) -> Path:
    """The folder that a user means by "bundled", by a run's folder, or by a model's."""
    if name == BUNDLED:
        return Path(__file__).with_name(BUNDLED)
    return Path(name, "model") if Path(name, "model", "model.json").is_file() else Path(name)


def load_model(folder: Path) -> Model:
    """No code is ever loaded."""
    path = folder / "model.json"
    if not path.is_file():
        raise InputError(f"{folder} is not a model's folder: it has no model.json.")
    with expecting_whole(path):
        values = json.loads(path.read_bytes())
        if values["format"] > FORMAT:
            raise newer_format(path, values["format"], FORMAT)
    description = validated(_Description, values, str(path))
    try:
        check_registered(description.model)
    except InputError as error:
        raise InputError(f"{folder} needs a plugin. {error}") from None

    with expecting_whole(folder / "vocabulary.json") as path:
        tokens = path.read_bytes()
        lists = json.loads(tokens)
    vectors, about_vectors = read_arrays(folder / "vectors.safetensors")
    weights, about_weights = read_arrays(folder / "weights.safetensors")
    fingerprint = _fingerprint(values["model"], tokens, about_vectors["checksum"])
    if about_weights.get("trained_with") != fingerprint:
        raise InputError(
            f"The files in {folder} are not of one model: weights.safetensors was trained with "
            "other settings, words or vectors than those beside it. Copy the whole folder again."
        )
    vocabulary, cap = Vocabulary.restore(lists, vectors), description.max_answer_tokens
    return Model(description.model, vocabulary, cap, weights, description.calibration)


def _fingerprint(settings: dict[str, Any], tokens: bytes, vectors_checksum: str) -> str:
    head = json.dumps([settings, vectors_checksum], sort_keys=True)
    return hashlib.sha256(head.encode() + tokens).hexdigest()
