"""Reading, downloading or holding out a run's data."""

import hashlib
from collections.abc import Sequence

from gluonqa.config.records import Record
from gluonqa.data import downloads
from gluonqa.data.demo import demo_sample
from gluonqa.data.examples import Example
from gluonqa.data.formats import read_data
from gluonqa.data.piece_table import PieceTable, load_piece_table
from gluonqa.data.splits import hold_out
from gluonqa.data.teacher import read_opinions
from gluonqa.data.vectors import Vectors, load_vectors
from gluonqa.errors import InputError
from gluonqa.models.model import Model
from gluonqa.models.vocabulary import Vocabulary, WordVocabulary
from gluonqa.progress import say
from gluonqa.training.corpus import Corpus


def read_questions(record: Record) -> tuple[list[Example], list[Example]]:
    """The training and the dev examples."""
    sources = record.sources
    if sources.demo:
        return demo_sample()[:2]
    dev = read_data(sources.dev, sources.columns) if sources.dev else None
    if not sources.train:
        train_path, dev_path = downloads.squad()
        return read_data(train_path), dev or read_data(dev_path)
    train = read_data(sources.train, sources.columns)
    if dev is None:
        train, dev = hold_out(train, record.training.seed)
        say(f"Holding out {len(dev):,} questions as dev, with their contexts.")
    seen = {each.context for each in train}
    if shared := sum(each.context in seen for each in dev):
        say(f"{shared:,} dev questions have a context of the training set, which flatters scores.")
    return train, dev


def starting_model(record: Record, corpus: Corpus, original: Model | None) -> tuple[Model, str]:
    """The model before the first step, and a hash of what it was made from."""
    if original and original.weights:
        cap = max(original.max_answer_tokens, corpus.max_answer_tokens)
        digest = hashlib.sha256(b"".join(w.tobytes() for _, w in sorted(original.weights.items())))
        return Model(record.model, original.vocabulary, cap, original.weights), digest.hexdigest()
    vectors = _vectors(record)
    vocabulary = Vocabulary.build(corpus.words, vectors, record.training.common_words)
    if isinstance(vocabulary, WordVocabulary):
        say(f"The vectors cover {corpus.share_of_tokens(vocabulary.knows):.1%} of the tokens.")
    return Model(record.model, vocabulary, corpus.max_answer_tokens), vectors.digest


def _vectors(record: Record) -> Vectors | PieceTable:
    name, path = record.training.default_vectors, record.sources.vectors
    if record.sources.demo:
        return demo_sample()[2]
    if name == "minilm" and not path:
        return load_piece_table(*downloads.minilm())
    return load_vectors(path or downloads.glove(name))


def make_corpus(record: Record, examples: Sequence[Example]) -> tuple[Corpus, dict[str, str]]:
    """The corpus, and the hashes of what it was made from."""
    teacher, hashes = record.sources.teacher, {"train": content_hash(examples)}
    opinions = read_opinions(teacher) if teacher else None
    corpus = Corpus(examples, record.training, record.model.null_answer, opinions)
    if teacher:
        if not corpus.taught:
            raise InputError(f"--teacher {teacher} has no opinion on any of these questions.")
        hashes["teacher"] = hashlib.sha256(teacher.read_bytes()).hexdigest()
    return corpus, hashes


def content_hash(examples: Sequence[Example]) -> str:
    """The same for the same questions, however a file spells or packs them."""
    digest = hashlib.sha256()
    for each in examples:
        answers = [(gold.text, gold.start, gold.end) for gold in each.answers]
        digest.update(
            f"{each.document}\0{each.question}\0{each.context}\0{answers!a}".encode(
                errors="replace"
            )
        )
    return digest.hexdigest()
