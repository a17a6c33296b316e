"""From the arguments of `transformers.pipeline` to a loaded reader."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gluonqa.engine import Precision
from gluonqa.errors import InputError
from gluonqa.model.checkpoint.sources import HUB_PREFIX
from gluonqa.pipelines.options import warn
from gluonqa.pipelines.question_answering import QuestionAnsweringPipeline
from gluonqa.reader import Reader

type Name = str | os.PathLike[str]

DEFAULT_MODEL = "distilbert/distilbert-base-cased-distilled-squad"
_OWNERS = {"bert": "google-bert", "distilbert": "distilbert"}  # of names from before there were any
_WITHOUT_EFFECT = (
    "device_map",
    "framework",
    "token",
    "trust_remote_code",
    "use_auth_token",
    "use_fast",
)
_REFUSED = "feature_extractor", "image_processor", "pipeline_class", "processor"
_DTYPES = "dtype", "torch_dtype"


def pipeline(
    task: str | None = None,
    model: Name | None = None,
    config: object = None,
    tokenizer: object = None,
    *,
    revision: str | None = None,
    device: object = None,
    precision: Precision | None = None,
    threads: int | None = None,
    model_kwargs: Mapping[str, Any] | None = None,
    **options: Any,
) -> QuestionAnsweringPipeline:
    """Load a transformer that answers as `transformers.pipeline("question-answering")` did.

    Args:
        task: "question-answering", which is the only one.
        model: A name on the Hugging Face hub, or the folder of a checkpoint, a model or a run.
            None stands for DistilBERT tuned on SQuAD.
        config: None, or the model's own.
        tokenizer: None, or the model's own.
        revision: A branch, tag or commit on the hub.
        device: -1 or "cpu"; or a GPU, as 0, "cuda:0" or "gpu:0".
        precision: "int8" or "float32". None stands for int8 on the CPU.
        threads: The most cores that a call uses. None stands for all, or OMP_NUM_THREADS.
        model_kwargs: Only its `dtype` has an effect.
        **options: The defaults for every call, such as `top_k`. `dtype="float32"` sets `precision`.
    """
    if task not in (None, QuestionAnsweringPipeline.task):
        raise InputError(f"gluonqa's only task is 'question-answering', not {task!r:.100}.")
    name = _find_model(DEFAULT_MODEL if model is None else model)
    for part, given in {"config": config, "tokenizer": tokenizer}.items():
        _check_same_source(part, given, name)
    if revision not in (None, "main") and name.startswith(HUB_PREFIX):
        name += f"@{revision}"

    options = {key: (model_kwargs or {}).get(key) for key in _DTYPES} | options
    for key in sorted((model_kwargs or {}).keys() - {*_DTYPES, *_WITHOUT_EFFECT}):
        warn(f"The pipeline ignores {key!r} in model_kwargs, of which only dtype is read.")
    for key in _REFUSED:
        if options.get(key) is not None:
            raise InputError(f"gluonqa's pipeline can't use a {key}. Leave it out.")
    if any(str(options.get(key)).endswith("float32") for key in _DTYPES):
        precision = precision or "float32"
    defaults = {key: options[key] for key in options.keys() - {*_WITHOUT_EFFECT, *_DTYPES}}
    return QuestionAnsweringPipeline(_load_reader(name, device, threads, precision), **defaults)


def _find_model(model: object) -> str:
    """The name by which `Reader` knows it. A folder comes before a model on the hub."""
    if not isinstance(model, str | os.PathLike):
        name = getattr(model, "name_or_path", None) or DEFAULT_MODEL
        raise TypeError(
            f"model must be a name or a folder, such as {name!r}, not a {type(model).__name__}. "
            "Write a model that you have changed to a folder with save_pretrained()."
        )
    name = os.fspath(model)
    if name != model or name.startswith((".", "~")) or Path(name).anchor or Path(name).is_dir():
        return str(Path(name).expanduser().absolute())
    name = name.removeprefix(HUB_PREFIX)
    owner = _OWNERS.get(name.partition("-")[0]) if "/" not in name else None
    return f"{HUB_PREFIX}{owner}/{name}" if owner else f"{HUB_PREFIX}{name}"


def _check_same_source(part: str, given: object, model: str) -> None:
    """It may be a name, or an object of transformers that knows where it was loaded from."""
    source = getattr(given, "name_or_path", given)
    if given is None or (isinstance(source, str | os.PathLike) and _find_model(source) == model):
        return
    raise InputError(
        f"The {part} is read from the model's own files, so it can't be {source!r:.100}. "
        f"Leave {part}= out, or put both in one folder."
    )


def _load_reader(
    name: str, device: object, threads: int | None, precision: Precision | None
) -> Reader:
    """A GPU's bare number is only a wish, as it was in transformers."""
    if isinstance(device, int) and device >= 0:
        try:
            return Reader.load(name, f"gpu:{device}", threads, precision)
        except InputError as error:
            reader = Reader.load(name, "cpu", threads, precision)
            warn(f"The pipeline runs on the CPU. {error}")
            return reader
    place = "cpu" if isinstance(device, int | None) else str(device).replace("cuda", "gpu")
    return Reader.load(name, place, threads, precision)
