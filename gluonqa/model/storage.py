"""The saved-model format: a folder of JSON and safetensors files."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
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
from gluonqa.model.quantization import dequantize, quantize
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
_FIRST_STAGE = "first_stage."  # begins the names of that model's files, in the same folder
ALL_STAGES_FILES = *MODEL_FILES, *(_FIRST_STAGE + name for name in MODEL_FILES)


class _Description(Settings):
    format: int
    model: AnyModelConfig
    max_answer_tokens: Positive
    calibration: Calibration = UNCALIBRATED
    graph: str | None = None  # the checksum of its file, for a model that has one
    null_threshold: float = 0
    first_stage: str | None = None  # its fingerprint, for a model of two stages
    int8: bool = False  # whether the matrices are stored in 8 bits


def save_model(model: Model, folder: Path, int8: bool = False) -> None:
    """Save atomically: after a crash, the folder holds the earlier model or this one, whole.

    With `int8`, the weights and the table of a transformer are rounded to 8 bits.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with replace_together(folder) as new:
        _write_stage(model, new, "", int8)


def _write_stage(model: Model, folder: Path, prefix: str, int8: bool) -> str:
    """Write the model's files, and those of any first stage. Return their fingerprint."""
    assert model.weights is not None
    graph = model.graph.to_json().encode() if model.graph else None
    is_rounded, first = int8 and model.is_transformer, model.first_stage
    optional = {
        "null_threshold": model.null_threshold,
        "first_stage": first and _write_stage(first, folder, _FIRST_STAGE, int8),
        "int8": is_rounded,
    }
    description = {
        "format": FORMAT,
        "model": model.config.model_dump(),
        "max_answer_tokens": model.max_answer_tokens,
        "calibration": model.calibration._asdict(),
        "graph": graph and _checksum_graph(json.loads(graph)),
    } | {name: value for name, value in optional.items() if value}
    tokens = json.dumps(model.vocabulary.lists).encode()
    vectors, weights = model.vocabulary.arrays, model.weights
    if is_rounded:
        vectors, weights = quantize(vectors), quantize(weights)
    paths = {name: folder / f"{prefix}{name}" for name in MODEL_FILES}
    paths[DESCRIPTION].write_bytes(json.dumps(description, indent=2).encode() + b"\n")
    paths[_VOCABULARY].write_bytes(tokens)
    if graph:
        paths[_GRAPH].write_bytes(graph)
    fingerprint = _fingerprint(description, tokens, write_arrays(paths[_VECTORS], vectors))
    return fingerprint + write_arrays(paths[_WEIGHTS], weights, trained_with=fingerprint)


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


def open_model(name: str | os.PathLike[str], fast: bool = False) -> Model:
    """Load the model that a user means, by any name that `model_folder` takes.

    With `fast`, a model of two stages gives only its first.
    """
    folder = model_folder(name)
    try:
        return load_model(folder, fast)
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
    if model.first_stage:
        numbers += hash_weights(model.first_stage).encode()
    return hashlib.sha256(numbers).hexdigest()


def load_model(folder: Path, fast: bool = False) -> Model:
    """Read and verify a model of any format. No code is loaded, and nothing is written."""
    while True:
        before = _identify_files(folder)
        try:
            return _read_model(folder, fast)
        except InputError:
            if _identify_files(folder) == before:  # or else a run saved a model as we were reading
                raise


def _identify_files(folder: Path) -> list[tuple[Path, int, int]]:
    found = []
    for name in ALL_STAGES_FILES:
        with suppress(OSError, ValueError):
            status = (path := find_latest(folder / name)).stat()
            found.append((path, status.st_ino, status.st_mtime_ns))
    return found


def _read_model(folder: Path, fast: bool) -> Model:
    if not holds_model(folder):
        for path in folder, folder / DESCRIPTION, RunFiles(folder).model / DESCRIPTION:
            check_path(path)
        hint = f" For a model on the hub, write {hub}." if (hub := suggest_hub_name(folder)) else ""
        raise InputError(f"{folder} is not a model's folder: it has no {DESCRIPTION}.{hint}")
    description, values = _read_description(folder / DESCRIPTION)
    if not description.first_stage:
        return _read_stage(folder, "", description, values)[0]
    first, fingerprint = _read_stage(
        folder, _FIRST_STAGE, *_read_description(folder / f"{_FIRST_STAGE}{DESCRIPTION}")
    )
    if fingerprint != description.first_stage:
        raise InputError(
            f"The files in {folder} are not of one model: {DESCRIPTION} was saved with another "
            "first stage. Copy the whole folder again."
        )
    if fast:
        return first
    return replace(_read_stage(folder, "", description, values)[0], first_stage=first)


def _read_description(path: Path) -> tuple[_Description, dict[str, Any]]:
    """Also gives the file's own values, which the fingerprint covers."""
    with report_corruption(find_latest(path)) as path:
        values = json.loads(path.read_bytes())
        check_format(values["format"], FORMAT, path)
    return validate_settings(_Description, values, str(path)), values


def _read_stage(
    folder: Path, prefix: str, description: _Description, values: dict[str, Any]
) -> tuple[Model, str]:
    """Also gives the fingerprint of its files."""
    # A transformer's tokenizer takes about as long to build as its weights take to check.
    threads = 2 if isinstance(description.model, TransformerConfig) else 1
    parts: dict[object, Any] = {}
    readers: list[Callable[[Path, str], Any]] = [_read_vocabulary, _read_weights]
    run_in_threads(threads, lambda read: parts.update({read: read(folder, prefix)}), readers)
    (vocabulary, tokens, vectors_checksum), (weights, about) = map(parts.pop, readers)
    covered = values["model"] if description.format == 1 else values
    fingerprint = _fingerprint(covered, tokens, vectors_checksum)
    if about.get("trained_with") != fingerprint:
        raise InputError(
            f"The files in {folder} are not of one model: {prefix}{_WEIGHTS} was saved with "
            f"another {DESCRIPTION}, {_VOCABULARY} or {_VECTORS}. Copy the whole folder again."
        )
    cap, line = description.max_answer_tokens, description.calibration
    graph = _read_graph(folder, prefix, description.graph) if description.graph else None
    model = Model(
        description.model, vocabulary, cap, weights, line, graph, description.null_threshold
    )
    return model, fingerprint + about["checksum"]


def _read_vocabulary(folder: Path, prefix: str) -> tuple[Vocabulary, bytes, str]:
    """Also gives what the fingerprint covers of it."""
    with report_corruption(find_latest(folder / f"{prefix}{_VOCABULARY}")) as path:
        tokens = path.read_bytes()
        lists = json.loads(tokens)
        vectors, about = read_arrays(find_latest(folder / f"{prefix}{_VECTORS}"), may_map=True)
        return Vocabulary.restore(lists, dequantize(vectors)), tokens, about["checksum"]


def _read_weights(folder: Path, prefix: str) -> tuple[Weights, dict[str, str]]:
    """Also gives their metadata, with the fingerprint of the files that they were saved with."""
    weights, about = read_arrays(find_latest(folder / f"{prefix}{_WEIGHTS}"), may_map=True)
    return dequantize(weights), about


def _read_graph(folder: Path, prefix: str, checksum: str) -> Graph:
    with report_corruption(find_latest(folder / f"{prefix}{_GRAPH}")) as path:
        values = json.loads(path.read_bytes())
        check_format(values["opset"], OPSET, path)
        if _checksum_graph(values) != checksum:
            raise InputError(
                f"The files in {folder} are not of one model: {path.name} is damaged, or was saved "
                f"with another {DESCRIPTION}. Copy the whole folder again."
            )
        return Graph.from_dict(values)


def _checksum_graph(values: dict[str, Any]) -> str:
    """Of the parsed file, so that a tool which changes its line ends does no harm."""
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()


def _fingerprint(settings: dict[str, Any], tokens: bytes, vectors_checksum: str) -> str:
    head = json.dumps([settings, vectors_checksum], sort_keys=True)
    return hashlib.sha256(head.encode() + tokens).hexdigest()
