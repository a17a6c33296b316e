"""Choosing a new model's words and characters."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from gluonqa.data.piece_table import PieceTable
from gluonqa.data.tensor_files import Arrays
from gluonqa.data.vectors import Vectors
from gluonqa.model.checkpoint.tokenizer import convert_word_pieces
from gluonqa.model.vocabulary import (
    RESERVED,
    PieceVocabulary,
    SubwordVocabulary,
    Vocabulary,
    WordVocabulary,
    find_known_form,
)
from gluonqa.runtime import nlp

_ALPHABET_LIMIT = 1000


def build_vocabulary(
    words: Sequence[str], vectors: Vectors | PieceTable, common: int
) -> Vocabulary:
    """Make a new model's vocabulary.

    Args:
        words: Those of the training set.
        vectors: Pretrained ones, for whole words or for word pieces.
        common: How many of the first whole words to keep, whether or not they are among `words`.
    """
    # Characters seen once share the unknown one's embedding, and so train it.
    counts = Counter("".join(words)).most_common()
    ranks = {character: rank for rank, (character, count) in enumerate(counts) if count > 1}
    lists = {"characters": _index_by_rank(ranks, _ALPHABET_LIMIT)}
    if isinstance(vectors, PieceTable):
        arrays: Arrays = {"table": vectors.table, "scales": vectors.scales}
        return PieceVocabulary({"pieces": vectors.pieces, **lists}, arrays)
    rows = {word: row for row, word in enumerate(vectors.words)}
    found = {*vectors.words[:common], *(find_known_form(word, rows) for word in words)}
    kept = _index_by_rank({word: rows[word] for word in found.difference(RESERVED)})
    table = np.zeros((len(RESERVED) + len(kept), vectors.table.shape[1]), np.float32)
    np.take(vectors.table, [rows[word] for word in kept], 0, table[len(RESERVED) :], mode="clip")
    return WordVocabulary({"words": kept, **lists}, {"table": table})


def build_random_subwords(pieces: Sequence[str], width: int) -> SubwordVocabulary:
    """Make a transformer's vocabulary of whole words with random vectors, for checks and timing."""
    subwords = [*pieces, "[CLS]", "[SEP]", "[UNK]"]
    table = np.random.default_rng(0).standard_normal((len(subwords), width), np.float32)
    lists = convert_word_pieces(subwords)
    return SubwordVocabulary(lists, {"table": table})


def _index_by_rank(ranks: Mapping[str, int], limit: int | None = None) -> list[str]:
    """The tokens that follow the reserved ones in gluonnlp's vocabulary, which sorts by count."""
    beyond = max(ranks.values(), default=0) + 1
    counts = {token: beyond - rank for token, rank in ranks.items()}
    vocabulary = nlp.Vocab(counts, max_size=limit, bos_token=None, eos_token=None)
    return vocabulary.idx_to_token[len(RESERVED) :]
