"""Word and character embeddings: from a batch's ids to the encoders' inputs."""

from gluonqa import ops
from gluonqa.blocks.fusion import EmbeddedText
from gluonqa.blocks.layers import Linear, Recurrent, dropout, matrix, uniform, zeros
from gluonqa.config import CompactConfig, RecurrentConfig
from gluonqa.data.batches import MATCH_FLAGS, Batch, Text
from gluonqa.runtime import Backend, HybridBlock, Tensor

_PADDING = 1  # the id of no character


class CharacterCnn(HybridBlock):
    """A convolution over a word's characters, pooled by each filter's maximum (R-NET, 3)."""

    def __init__(self, alphabet_size: int, config: RecurrentConfig) -> None:
        super().__init__()
        self.window, self.width = config.character_window, config.character_filters
        size = config.character_size
        self.embedding = matrix(self, "embedding", alphabet_size, size)
        # Small, or the maxima would start out larger than the word vectors beside them.
        self.taps = uniform(self, "taps", (self.window * self.width, size), 0.35 / self.window**0.5)
        self.bias = zeros(self, "bias", 1, self.width)

    def hybrid_forward(
        self, F: Backend, char_ids: Tensor, embedding: Tensor, taps: Tensor, bias: Tensor
    ) -> Tensor:
        """Encode char_ids (words, letters) as features (words, character_filters)."""
        table = F.reshape(ops.project(F, embedding, taps), (0, self.window, self.width))
        return F.relu(F.broadcast_add(ops.conv_max_pool(F, table, char_ids, self.window), bias))


class CharacterRnn(HybridBlock):
    """The last state of an RNN over a word's characters (R-NET, 2.1)."""

    def __init__(self, alphabet_size: int, config: RecurrentConfig) -> None:
        super().__init__()
        self.width = config.character_filters
        self.embedding = uniform(self, "embedding", (alphabet_size, config.character_size), 1.0)
        self.rnn = Recurrent(config.character_size, ops.Cell(config.cell, self.width), False)

    def hybrid_forward(self, F: Backend, char_ids: Tensor, embedding: Tensor) -> Tensor:
        """Encode char_ids (words, letters) as features (words, character_filters)."""
        lengths = F.BlockGrad(F.sum(F.cast(char_ids, dtype="float32") != _PADDING, axis=1))
        states = self.rnn(F.take(embedding, char_ids), lengths)  # (words, letters, width)
        return F.SequenceLast(states, lengths, use_sequence_length=True, axis=1)


class Embedding(HybridBlock):
    """Frozen word vectors, joined with any character features and exact-match flags.

    Args:
        vector_width: The width of a word's frozen vector, with any shape flags.
        alphabet_size: The number of character ids.
        config: The model's settings.
        drop: Whether to apply dropout to the vectors and the character features.
    """

    def __init__(
        self, vector_width: int, alphabet_size: int, config: RecurrentConfig, drop: bool
    ) -> None:
        super().__init__()
        self.config, self.drop = config, drop
        self.width = vector_width + MATCH_FLAGS * config.exact_match
        self.characters = _make_char_encoder(alphabet_size, config)
        if self.characters is not None:
            self.width += self.characters.width

    def hybrid_forward(self, F: Backend, batch: Batch) -> tuple[ops.Parts, ops.Parts]:
        """Embed the context as (batch, n, width) and the question as (batch, m, width).

        The character encoder runs once for each distinct word of the batch.
        """
        char_features = None if self.characters is None else self.characters(batch.char_ids)

        def look_up(table: Tensor, text: Text) -> Tensor:
            rows = F.take(table, text.words)  # (batch, steps, width)
            return dropout(F, rows, self.config) if self.drop else rows

        def embed(text: Text) -> ops.Parts:
            parts = [ops.Frozen(look_up(batch.vectors, text))]
            if char_features is not None:
                parts.append(look_up(char_features, text))
            if text.matches is not None:
                parts.append(ops.Frozen(text.matches))
            return parts

        return embed(batch.context), embed(batch.question)


class ProjectedEmbedding(HybridBlock):
    """Word vectors and character features, projected to `embedding_size` once per distinct word."""

    def __init__(self, vector_width: int, alphabet_size: int, config: CompactConfig) -> None:
        super().__init__()
        self.config, self.characters = config, _make_char_encoder(alphabet_size, config)
        char_width = 0 if self.characters is None else self.characters.width
        self.projection = Linear(vector_width + char_width, config.embedding_size)

    def hybrid_forward(self, F: Backend, batch: Batch) -> tuple[EmbeddedText, EmbeddedText]:
        """Embed the batch's contexts and its questions, and return them in that order."""
        char_features = [] if self.characters is None else [self.characters(batch.char_ids)]
        table = self.projection([ops.Frozen(batch.vectors), *char_features])

        def embed(text: Text) -> EmbeddedText:
            flags = [] if text.matches is None else [ops.Frozen(text.matches)]
            return EmbeddedText(
                dropout(F, F.take(table, text.words), self.config), flags, text.lengths
            )

        return embed(batch.context), embed(batch.question)


def _make_char_encoder(
    alphabet_size: int, config: RecurrentConfig
) -> CharacterCnn | CharacterRnn | None:
    if config.characters == "none":
        return None
    return (CharacterCnn if config.characters == "cnn" else CharacterRnn)(alphabet_size, config)
