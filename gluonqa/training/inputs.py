"""Reading, downloading or holding out a run's data."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from gluonqa.blocks.transformer import INITIAL_DEVIATION
from gluonqa.config import RecurrentConfig
from gluonqa.config.records import BlankAnswers, Record
from gluonqa.data import downloads
from gluonqa.data.demo import demo_sample
from gluonqa.data.examples import Example
from gluonqa.data.formats import read_data
from gluonqa.data.piece_table import PieceTable, load_piece_table
from gluonqa.data.splits import hold_out
from gluonqa.data.teacher import read_teacher_logits
from gluonqa.data.tokens import tokenize
from gluonqa.data.vectors import Vectors, load_vectors
from gluonqa.errors import InputError
from gluonqa.model.model import Model
from gluonqa.model.storage import hash_weights
from gluonqa.model.vocabulary import WordVocabulary
from gluonqa.progress import pluralize, say
from gluonqa.training.corpus import Corpus
from gluonqa.training.vocabulary import build_vocabulary


def read_questions(record: Record) -> tuple[list[Example], list[Example]]:
    """Load a run's training and dev examples, downloading or holding out what isn't given."""
    sources = record.sources
    if sources.demo:
        return demo_sample().train, demo_sample().dev
    given = [path for path in (sources.train, sources.dev) if path]
    files = {path: read_data(path, sources.columns) for path in given}
    files = _apply_blank_answers(files, sources.blank_answers)
    dev = files[sources.dev] if sources.dev else None
    if not sources.train:
        train_path, dev_path = downloads.squad()
        return read_data(train_path), dev or read_data(dev_path)
    train = files[sources.train]
    if dev is None:
        train, dev = hold_out(train, record.training.seed)
        say(f"Holding out {pluralize(len(dev), 'question')} as dev, with their contexts.")
    seen = {each.context for each in train}
    if shared := sum(each.context in seen for each in dev):
        count = pluralize(shared, "dev question")
        say(f"The training set has the context of {count}, which flatters scores.")
    return train, dev


def _apply_blank_answers(
    files: dict[Path, list[Example]], choice: BlankAnswers | None
) -> dict[Path, list[Example]]:
    """Apply --blank-answers: only the user knows if a blank means "none" or "not labelled"."""
    counts = [
        f"{count:,} of {len(examples):,} in {path}"
        for path, examples in files.items()
        if (count := sum(each.blank for each in examples))
    ]
    if not counts:
        return files
    found = f"Questions with a blank answer: {' and '.join(counts)}."
    if choice is None:
        raise InputError(
            f"{found} Add --blank-answers skip if they aren't labelled yet, or "
            "--blank-answers unanswerable if their contexts hold no answer."
        )
    if choice == "unanswerable":
        say(f"{found} They count as unanswerable.")
        return files
    labelled = {path: [each for each in files[path] if not each.blank] for path in files}
    for path, examples in labelled.items():
        if not examples:
            raise InputError(f"Every answer in {path} is blank. Label some of its questions.")
    say(f"{found} They are left out.")
    return labelled


def make_initial_model(record: Record, corpus: Corpus, original: Model | None) -> tuple[Model, str]:
    """Make the model to start from: `original`'s weights, or a new vocabulary and no weights.

    Returns the model, and a hash of the weights or vectors that it was made from.
    """
    if original and original.weights:
        cap = max(original.max_answer_tokens, corpus.max_answer_tokens)
        model = Model(record.model, original.vocabulary, cap, original.weights)
        model = replace(
            model, null_threshold=original.null_threshold, first_stage=original.first_stage
        )
        return _with_answer_head(model, record.training.seed), hash_weights(original)
    vectors = _vectors(record)
    vocabulary = build_vocabulary(corpus.words, vectors, record.training.common_words)
    if isinstance(vocabulary, WordVocabulary):
        say(f"The vectors cover {corpus.measure_coverage(vocabulary.knows):.1%} of the tokens.")
    return Model(record.model, vocabulary, corpus.max_answer_tokens), vectors.digest


def _with_answer_head(model: Model, seed: int) -> Model:
    """Give random pointers to a pretrained encoder that has none."""
    if model.has_answer_head:
        return model
    say("The model has no answer head, so it gets a new one.")
    shape = 2, model.config.hidden_size
    weight = INITIAL_DEVIATION * np.random.default_rng(seed).standard_normal(shape, np.float32)
    head = {"pointers.weight": weight, "pointers.bias": np.zeros(2, np.float32)}
    return replace(model, weights=(model.weights or {}) | head)


def _vectors(record: Record) -> Vectors | PieceTable:
    name, path = record.training.default_vectors, record.sources.vectors
    if record.sources.demo:
        return demo_sample().vectors
    if name == "minilm" and not path:
        return load_piece_table(*downloads.minilm())
    assert name is not None
    return load_vectors(path or downloads.glove(name))


def make_corpus(
    record: Record, examples: Sequence[Example], original: Model | None
) -> tuple[Corpus, dict[str, str]]:
    """Build the corpus, with any teacher's logits. Return it, and the hashes of its inputs."""
    teacher, hashes = record.sources.teacher, {"train": hash_examples(examples)}
    logits_by_question = read_teacher_logits(teacher) if teacher else None
    model = record.model
    make = partial(Corpus, examples, record.training, model.null_answer, logits_by_question)
    if isinstance(model, RecurrentConfig):
        corpus = make(partial(tokenize, split_hangul=model.split_hangul))
    else:
        assert original is not None
        corpus = make(original.tokenize, replace(original, config=model).context_room(0))
    if teacher:
        if not corpus.teacher_count:
            raise InputError(f"--teacher {teacher} has no logits for any of these questions.")
        hashes["teacher"] = hashlib.sha256(teacher.read_bytes()).hexdigest()
    return corpus, hashes


def hash_examples(examples: Sequence[Example]) -> str:
    """Hash the examples' content, independently of the file's format and compression."""
    digest = hashlib.sha256()
    for each in examples:
        answers = [(gold.text, gold.start, gold.end) for gold in each.answers]
        digest.update(
            f"{each.document}\0{each.question}\0{each.context}\0{answers!a}".encode(
                errors="replace"
            )
        )
    return digest.hexdigest()
