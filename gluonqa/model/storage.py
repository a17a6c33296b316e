"""The saved-model format: a folder of JSON and safetensors files."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from gluonqa.config.changes import validate_settings
from gluonqa.config.settings import AnyModelConfig, Positive, Settings, TransformerConfig
from gluonqa.data.cache import cache_lock
from gluonqa.data.run_files import RunFiles
from gluonqa.data.tensor_files import read_arrays, report_corruption, write_arrays
from gluonqa.engine.graph import OPSET, Graph
from gluonqa.engine.threads import run_in_threads
from gluonqa.errors import InputError, check_format
from gluonqa.evaluation.calibration import UNCALIBRATED, Calibration
from gluonqa.files import check_path, find_latest, replace_together
from gluonqa.model.checkpoint.sources import HUB_PREFIX, find_source, suggest_hub_name
from gluonqa.model.model import Model, Weights
from gluonqa.model.vocabulary import Vocabulary
lazy from gluonqa.model.checkpoint.conversion import convert_checkpoint
lazy from gluonqa.progress import say

FORMAT = 2
BUNDLED = "bundled"

DESCRIPTION = "model.json"
_VOCABULARY = "vocabulary.json"
_VECTORS = "vectors.safetensors"
_WEIGHTS = "weights.safetensors"
_GRAPH = "graph.json"
MODEL_FILES = DESCRIPTION, _VOCABULARY, _VECTORS, _WEIGHTS, _GRAPH  # any other is its user's


class _Description(Settings):
    format: int
    model: AnyModelConfig
    max_answer_tokens: Positive
    calibration: Calibration = UNCALIBRATED
    graph: str | None = None  # the checksum of its file, for a model that has one


def save_model(model: Model, folder: Path) -> None:
    """Save atomically: after a crash, the folder holds the earlier model or this one, whole."""
    assert model.weights is not None
    graph = model.graph.to_json().encode() if model.graph else None
    description = {
        "format": FORMAT,
        "model": model.config.model_dump(),
        "max_answer_tokens": model.max_answer_tokens,
        "calibration": model.calibration._asdict(),
        "graph": graph and _checksum_graph(json.loads(graph)),
    }
    tokens = json.dumps(model.vocabulary.lists).encode()
    folder.mkdir(parents=True, exist_ok=True)
    with replace_together(folder) as new:
        (new / DESCRIPTION).write_bytes(json.dumps(description, indent=2).encode() + b"\n")
        (new / _VOCABULARY).write_bytes(tokens)
        if graph:
            (new / _GRAPH).write_bytes(graph)
        checksum = write_arrays(new / _VECTORS, model.vocabulary.arrays)
        trained_with = _fingerprint(description, tokens, checksum)
        write_arrays(new / _WEIGHTS, model.weights, trained_with=trained_with)


def holds_model(folder: Path) -> bool:
    """Whether a model was saved in the folder. Its files are not checked."""
    return find_latest(folder / DESCRIPTION).is_file()


def model_folder(name: str | os.PathLike[str]) -> Path:
    """Find the folder of the model that a user means. A checkpoint is converted on first use.

    Args:
        name: "bundled", "hf:OWNER/NAME", or the folder of a model, of a run or of a checkpoint.
    """
    if name == BUNDLED:
        return Path(__file__).with_name(BUNDLED)
    if not os.fspath(name).startswith(HUB_PREFIX):
        for folder in RunFiles(Path(name)).model, Path(name):
            if holds_model(folder):
                return folder
    if (source := find_source(name)) is None:
        return Path(name)
    if not holds_model(entry := source.cache_entry):
        with cache_lock(entry):
            if not holds_model(entry):  # another process may have been first
                checkpoint = source.fetch()
                say(f"Converting {source.name}, once, into {entry}")
                save_model(convert_checkpoint(checkpoint, source.name), entry)
    return entry


def open_model(name: str | os.PathLike[str]) -> Model:
    """Load the model that a user means, by any name that `model_folder` takes."""
    folder = model_folder(name)
    try:
        return load_model(folder)
    except InputError as error:
        if (source := find_source(name)) is None or folder != source.cache_entry:
            raise
        raise InputError(
            f"The converted copy of {name} can't be used. Delete {folder}, and it will be "
            f"converted again. ({error})"
        ) from None


def hash_weights(model: Model) -> str:
    """Compute the SHA-256 by which a checkpoint recognizes its run's best model."""
    assert model.weights is not None
    numbers = b"".join(each.tobytes() for _, each in sorted(model.weights.items()))
    return hashlib.sha256(numbers).hexdigest()


def load_model(folder: Path) -> Model:
    """Read and verify a model of any format. No code is loaded, and nothing is written."""
    while True:
        before = _identify_files(folder)
        try:
            return _read_model(folder)
        except InputError:
            if _identify_files(folder) == before:  # or else a run saved a model as we were reading
                raise


def _identify_files(folder: Path) -> list[tuple[Path, int, int]]:
    found = []
    for name in MODEL_FILES:
        with suppress(OSError, ValueError):
            status = (path := find_latest(folder / name)).stat()
            found.append((path, status.st_ino, status.st_mtime_ns))
    return found


def _read_model(folder: Path) -> Model:
    if not holds_model(folder):
        for path in folder, folder / DESCRIPTION, RunFiles(folder).model / DESCRIPTION:
            check_path(path)
        hint = f" For a model on the hub, write {hub}." if (hub := suggest_hub_name(folder)) else ""
        raise InputError(f"{folder} is not a model's folder: it has no {DESCRIPTION}.{hint}")
    with report_corruption(find_latest(folder / DESCRIPTION)) as path:
        values = json.loads(path.read_bytes())
        check_format(values["format"], FORMAT, path)
    description = validate_settings(_Description, values, str(path))
    # A transformer's tokenizer takes about as long to build as its weights take to check.
    threads = 2 if isinstance(description.model, TransformerConfig) else 1
    parts: dict[object, Any] = {}
    readers: list[Callable[[Path], Any]] = [_read_vocabulary, _read_weights]
    run_in_threads(threads, lambda read: parts.update({read: read(folder)}), readers)
    (vocabulary, tokens, vectors_checksum), (weights, trained_with) = map(parts.pop, readers)
    covered = values["model"] if description.format == 1 else values
    if trained_with != _fingerprint(covered, tokens, vectors_checksum):
        raise InputError(
            f"The files in {folder} are not of one model: {_WEIGHTS} was saved with another "
            f"{DESCRIPTION}, {_VOCABULARY} or {_VECTORS}. Copy the whole folder again."
        )
    cap = description.max_answer_tokens
    graph = _read_graph(folder, description.graph) if description.graph else None
    return Model(description.model, vocabulary, cap, weights, description.calibration, graph)


def _read_vocabulary(folder: Path) -> tuple[Vocabulary, bytes, str]:
    """Also gives what the fingerprint covers of it."""
    with report_corruption(find_latest(folder / _VOCABULARY)) as path:
        tokens = path.read_bytes()
        lists = json.loads(tokens)
        vectors, about = read_arrays(find_latest(folder / _VECTORS), may_map=True)
        return Vocabulary.restore(lists, vectors), tokens, about["checksum"]


def _read_weights(folder: Path) -> tuple[Weights, str | None]:
    """Also gives the fingerprint of the files that they were saved with."""
    weights, about = read_arrays(find_latest(folder / _WEIGHTS), may_map=True)
    return weights, about.get("trained_with")


def _read_graph(folder: Path, checksum: str) -> Graph:
    with report_corruption(find_latest(folder / _GRAPH)) as path:
        values = json.loads(path.read_bytes())
        check_format(values["opset"], OPSET, path)
        if _checksum_graph(values) != checksum:
            raise InputError(
                f"The files in {folder} are not of one model: {_GRAPH} is damaged, or was saved "
                f"with another {DESCRIPTION}. Copy the whole folder again."
            )
        return Graph.from_dict(values)


def _checksum_graph(values: dict[str, Any]) -> str:
    """Of the parsed file, so that a tool which changes its line ends does no harm."""
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()


def _fingerprint(settings: dict[str, Any], tokens: bytes, vectors_checksum: str) -> str:
    head = json.dumps([settings, vectors_checksum], sort_keys=True)
    return hashlib.sha256(head.encode() + tokens).hexdigest()
