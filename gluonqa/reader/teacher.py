"""Recording a reader's logits for a training set, so that another model can imitate them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gluonqa.data.examples import Example
from gluonqa.data.teacher import (
    NULL_POSITION,
    TeacherLogits,
    TeacherLogitsByQuestion,
    question_key,
    read_teacher_logits,
    write_teacher_logits,
)
from gluonqa.data.tensor_files import read_metadata
from gluonqa.errors import InputError
from gluonqa.model.storage import hash_weights
from gluonqa.progress import pluralize, say
from gluonqa.reader.arguments import can_ask
from gluonqa.reader.datasets import list_pairs, show_progress
from gluonqa.reader.ranking import ScoredPassage
from gluonqa.reader.reader import Reader

_KEPT = 32  # starts, and as many ends
_SAVE_EVERY = 2000  # questions


def record_teacher(teacher: Reader, examples: Sequence[Example], path: Path) -> None:
    """Add to the file the teacher's logits for the questions that it lacks, saving on the way."""
    identity = hash_weights(teacher.model)
    recorded = _read_earlier(path, identity)
    missing = {key: each for each in examples if (key := question_key(each)) not in recorded}
    asked = [each for each in missing.values() if can_ask(each.question, teacher.model)]
    if too_long := len(missing) - len(asked):
        say(f"Leaving out {pluralize(too_long, 'question')} too long for the teacher.")
    scored = show_progress(teacher.score_pairs(list_pairs(asked)), len(asked))
    for count, (number, each) in enumerate(scored, 1):
        recorded[question_key(asked[number])] = _keep_top(each, teacher.model.config.null_answer)
        if count % _SAVE_EVERY == 0 or count == len(asked):
            write_teacher_logits(path, recorded, teacher=identity)
    say(f"{path} has the logits of {pluralize(len(recorded), 'question')}, {len(asked):,} new.")


def _read_earlier(path: Path, identity: str) -> TeacherLogitsByQuestion:
    if not path.exists():
        return {}
    if (metadata := read_metadata(path)) is None or "checksum" not in metadata:
        raise InputError(f"{path} exists, and holds no teacher's logits. Change --out.")
    if metadata.get("teacher", identity) != identity:
        raise InputError(f"{path} holds another teacher's logits. Change --out, or --model.")
    return read_teacher_logits(path)


def _keep_top(scored: ScoredPassage, null_answer: bool) -> TeacherLogits:
    """The likeliest words' first and last characters. Any "no answer" takes the last column."""
    passage, logits = scored.passage, scored.passage.pool_logits(scored.logits)
    best = np.argsort(-logits, kind="stable")[:, : _KEPT - null_answer]
    top = TeacherLogits(np.zeros((2, _KEPT), np.int32), np.full((2, _KEPT), -np.inf, np.float16))
    top.positions[:, : best.shape[1]] = passage.starts[best[0]], passage.ends[best[1]] - 1
    top.logits[:, : best.shape[1]] = np.take_along_axis(logits, best, axis=1)
    if null_answer:
        top.positions[:, -1], top.logits[:, -1] = NULL_POSITION, 0
    return top
