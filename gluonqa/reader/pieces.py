"""A transformer reads word pieces, and decoding takes words. Character offsets join the two."""

from dataclasses import dataclass

import numpy as np

from gluonqa.data.batches import Ids
from gluonqa.data.tokens import ENCODED_LENGTH, Tokens, tokenize
from gluonqa.model.model import Model
from gluonqa.reader.passage import Passage, prepare_passage
from gluonqa.reader.scorer import Logits

_NEVER = -1e4  # the logit of a word at which no piece starts, or none ends
_READ_OF_ENCODED = 8  # characters of a word that is encoded data


@dataclass(frozen=True, eq=False)
class PiecedPassage(Passage):
    """A passage that the network reads in pieces, which may divide its words or join them."""

    edges: Ids  # (2, pieces): the word in which each piece starts, and that in which it ends

    def pool_logits(self, logits: Logits) -> Logits:
        """Give each word the highest logit of the pieces that start in it, and that end in it."""
        # The spare column takes the pieces before the first word and after the last.
        pooled = np.full((2, len(self.words) + 1), _NEVER, np.float32)
        for row in 0, 1:
            np.maximum.at(pooled[row], self.edges[row], logits[row])
        return pooled[:, :-1].copy()


def prepare_pieces(text: str, model: Model) -> tuple[Passage, list[str]]:
    """The passage, and the pieces to read: of the text itself, but for repeats and encoded data."""
    passage, _ = prepare_passage(text, words := tokenize(text, split_hangul=True))
    pieced, pieces = split_into_pieces(passage, words, model)
    return pieced, pieces.words


def split_into_pieces(
    passage: Passage, words: Tokens | Passage, model: Model
) -> tuple[PiecedPassage, Tokens]:
    """Tie a passage to the model's pieces. The longest of its `words` are taken for data."""
    is_data = words.ends - words.starts >= ENCODED_LENGTH
    data = zip(words.starts[is_data] + _READ_OF_ENCODED, words.ends[is_data], strict=True)
    pieces = _tokenize_rest(passage.text, [*passage.repeats, *data], model)
    firsts = passage.ends.searchsorted(pieces.starts, side="right")
    lasts = passage.starts.searchsorted(pieces.ends) - 1
    return PiecedPassage(**vars(passage), edges=np.array([firsts, lasts], np.int32)), pieces


def tokenize_nonempty(text: str, model: Model) -> Tokens:
    """The model's tokens. A text of which the tokenizer drops every character is one mark."""
    if tokens := model.tokenize(text):
        return tokens
    return Tokens(model.tokenize("?").words[-1:], *np.array([[0], [len(text)]], np.int32))


def _tokenize_rest(text: str, left_out: list[tuple[int, int]], model: Model) -> Tokens:
    """The pieces of the text without those ranges, with offsets into all of it."""
    if not left_out:
        return tokenize_nonempty(text, model)
    is_kept = np.ones(len(text), bool)
    for start, end in left_out:
        is_kept[start:end] = False
    (origins,) = is_kept.nonzero()
    pieces = tokenize_nonempty("".join([text[at] for at in origins.tolist()]), model)
    starts, ends = np.append(origins, len(text)), np.append(0, origins + 1)
    return Tokens(pieces.words, starts[pieces.starts], ends[pieces.ends])
