"""Starting or resuming a run."""

import os
import platform
import uuid
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np

from gluonqa.config.changes import validate_settings
from gluonqa.config.records import BlankAnswers, Record, Sources
from gluonqa.errors import InputError, RunStoppedError
from gluonqa.kernels import native
from gluonqa.model.checkpoint.sources import HUB_PREFIX, find_source
from gluonqa.model.storage import model_folder
from gluonqa.ops.selfcheck import open_checked_devices
from gluonqa.progress import say, show_messages
from gluonqa.runtime import mx
from gluonqa.runtime.devices import Devices
from gluonqa.training.folder import RunFolder
from gluonqa.training.inputs import hash_examples, make_corpus, make_initial_model, read_questions
from gluonqa.training.loop import TrainingLoop, TrainingResult
from gluonqa.training.plan import Plan, check_resumable, make_plan
from gluonqa.training.resuming import check_checkpoint

PathLike = str | os.PathLike[str]

_MISREAD_BEFORE = (
    " If you changed no file, the version that began this run misread it (see the changelog). "
    "Start a new run, with --init and this run's model."
)


@show_messages()
def train(
    preset: str | None = None,
    *,
    out: PathLike,
    train: PathLike | None = None,
    dev: PathLike | None = None,
    vectors: PathLike | None = None,
    columns: Mapping[str, str] | None = None,
    blank_answers: BlankAnswers | None = None,
    settings: Mapping[str, object] | None = None,
    config: PathLike | None = None,
    init: PathLike | None = None,
    fast: bool = False,
    teacher: PathLike | None = None,
    devices: Sequence[str] = ("cpu",),
    resume: bool = False,
    overwrite: bool = False,
    demo: bool = False,
) -> TrainingResult:
    """Train a model as `gluonqa train` does, and return the best one's folder and dev scores.

    Messages go to the logger "gluonqa", and to standard error unless logging is configured.

    Args:
        preset: rnet, basic, bidaf, coattention or compact. It may be left out if `config`, `init`
            or the resumed run names the model.
        out: The run's folder.
        train: Questions to learn from. The default is SQuAD 1.1.
        dev: Questions to score on. By default they are held out of `train`, or are SQuAD's.
        vectors: Word vectors as text. The default is the setting `default_vectors`.
        columns: The files' names for our columns, such as {"question": "Frage"}.
        blank_answers: "unanswerable" or "skip". It is required if any answer is blank.
        settings: Overrides by name, which stand for `--set`, `--epochs` and the like.
        config: A run's config.json, or a JSON file of settings by name.
        init: What to fine-tune: a model's folder, "bundled", or a transformer as "hf:OWNER/NAME"
            or as a checkpoint's folder.
        fast: If `init` has two stages, fine-tune the first alone, rather than the second.
        teacher: A teacher's logits to distill, from scripts/ask_teacher.py.
        devices: "cpu", or GPUs such as ["gpu:0", "gpu:1"], which share each batch.
        resume: Go on with the run in `out`.
        overwrite: Replace the run in `out`.
        demo: Train a small model on a built-in sample, in seconds.

    Raises:
        InputError: A file, a setting or an argument is wrong.
        RunStoppedError: A signal, a failed write or a loss that isn't finite ended the run.
    """
    if resume and overwrite:
        raise InputError("Choose one of --resume and --overwrite.")
    names = [devices] if isinstance(devices, str) else list(devices)
    opened = open_checked_devices(names)
    given = {
        "train": _absolute(train),
        "dev": _absolute(dev),
        "vectors": _absolute(vectors),
        "init": None if init is None else _locate_init(init),
        "teacher": _absolute(teacher),
        "columns": dict(columns) if columns else None,
        "blank_answers": blank_answers,
        "demo": demo,
    }
    sources = validate_settings(Sources, given, "The arguments")
    folder = RunFolder(Path(out))
    with folder.locked():
        existing = folder.holds_run()
        if existing and not (resume or overwrite):
            raise InputError(f"{out} holds a run. Add --resume or --overwrite, or change --out.")
        if resume and not existing:
            say(f"There is no run in {out} yet, so this one starts from the beginning.")
        resumed = folder.read_record() if existing and resume else None
        plan = make_plan(preset, _absolute(config), settings or {}, sources, resumed, fast)
        if resumed:
            check_resumable(resumed, plan.record)
        if resumed and resumed.devices != names:
            say(f"The run was on {', '.join(resumed.devices)}, and goes on on {', '.join(names)}.")
        plan = plan._replace(record=plan.record.model_copy(update={"devices": names}))
        origin = plan.record.sources.init
        if origin and origin.resolve() in (folder.path.resolve(), folder.model.resolve()):
            raise InputError(f"This run would write over its own --init {origin}. Change --out.")
        return _run(plan, resumed, folder, opened)


def _absolute(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path).absolute()


def _locate_init(name: PathLike) -> Path:
    """Name --init for the record. A checkpoint's conversion is only cached, so that won't do."""
    if os.fspath(name).startswith(HUB_PREFIX):
        return Path(name)
    return (Path(name) if find_source(name) else model_folder(name)).absolute()


def _run(plan: Plan, resumed: Record | None, folder: RunFolder, devices: Devices) -> TrainingResult:
    record, original = plan
    checkpoint = folder.read_checkpoint() if resumed else None
    if resumed and checkpoint:
        check_checkpoint(checkpoint, resumed, folder)
    examples, dev = read_questions(record)
    corpus, hashes = make_corpus(record, examples, original)
    model, model_hash = make_initial_model(record, corpus, original)
    hashes |= {"dev": hash_examples(dev), "init" if original else "vectors": model_hash}
    earlier = (resumed or record).hashes
    if others := [f"--{name}" for name in hashes if earlier and earlier.get(name) != hashes[name]]:
        if resumed:
            hint = _MISREAD_BEFORE * (resumed.format == 1)
            raise InputError(f"Can't resume with other data: {' and '.join(others)} changed.{hint}")
        say(f"The data of {' and '.join(others)} is not that of the recorded run.")
    say(corpus.summary)

    versions = resumed.versions if resumed else _versions()
    for name, now in _versions().items():
        if versions.get(name, now) != now:
            say(f"The run began with {name} {versions[name]}, and goes on with {now}.")

    run_id = resumed.id if resumed and resumed.id else uuid.uuid4().hex
    record = record.model_copy(update={"id": run_id, "hashes": hashes, "versions": versions})
    loop = TrainingLoop(model, corpus, examples, dev, record, devices, folder)
    try:
        return loop.run(original if original and original.has_answer_head else None, checkpoint)
    except OSError as error:
        raise RunStoppedError(
            f"Can't write in {folder.path}: {error.strerror or error}. The last checkpoint is "
            "whole. Make room, then run the same command with --resume."
        ) from None


def _versions() -> dict[str, str]:
    return {
        "gluonqa": version("gluonqa"),
        "kernels": native.module.instruction_set(),
        "mxnet": mx.__version__,
        "numpy": np.__version__,
        "python": platform.python_version(),
    }
