"""The papers' networks, and our own."""

from collections.abc import Sequence
from typing import Any, Self

from gluonqa import ops
from gluonqa.blocks.attention import attention_class
from gluonqa.blocks.embedding import Embedding, ProjectedEmbedding
from gluonqa.blocks.fusion import AlignedEncoder, MatchingRound
from gluonqa.blocks.gated_attention import GatedAttention, GatedAttentionOutside
from gluonqa.blocks.layers import Encoder, dropout
from gluonqa.blocks.maps import label_cross_attention, label_self_attention
from gluonqa.blocks.pointers import (
    BilinearPointers,
    LinearPointers,
    ModifiedPointers,
    OriginalPointers,
    QuestionPooling,
)
from gluonqa.blocks.self_matching import SelfMatching
from gluonqa.blocks.transformer import SpanPointers, TransformerEmbedding, TransformerLayer
from gluonqa.config import CompactConfig, ModelingConfig, RNetConfig, TransformerConfig
from gluonqa.data.batches import MATCH_FLAGS, Batch
from gluonqa.data.packing import PACKED_INPUTS, PackedBatch, Stretch
from gluonqa.model.model import Model
from gluonqa.model.outputs import Reading
from gluonqa.networks.network import Network, RecurrentNetwork
from gluonqa.runtime import Backend, Tensor, mx
from gluonqa.runtime.arrays import named_parameters


class ModelingReader(RecurrentNetwork):
    """Embed, encode, attend, model and point (Cho and Seshadri, 3)."""

    def __init__(self, config: ModelingConfig, vector_width: int, alphabet_size: int) -> None:
        super().__init__()
        self.config = config
        self.embedding = Embedding(vector_width, alphabet_size, config, drop=False)
        self.encoder = Encoder(self.embedding.width, config)
        self.attention = attention_class(config.attention)(self.encoder.width, config)
        self.modeling = Encoder(self.attention.width, config, config.modeling_layers)
        self.pointers = LinearPointers(self.attention.width, self.modeling.width, config)

    def hybrid_forward(self, F: Backend, batch: Batch) -> Reading:
        """Compute the start and end logits, each (batch, n), and the attention maps."""
        lengths, question_lengths = batch.context.lengths, batch.question.lengths
        context, question = self.embedding(batch)
        context = self.encoder(context, lengths)  # c: (batch, n, 2h)
        question = self.encoder(question, question_lengths)  # q: (batch, m, 2h)
        blended, *weights = self.attention(context, question, lengths, question_lengths)  # G
        modeled = self.modeling(blended, lengths)  # M
        start, end = self.pointers(blended, modeled, lengths)
        return Reading(start, end, label_cross_attention(self.config.attention, *weights))


class RNet(RecurrentNetwork):
    """Encode, attend to the question, match the passage with itself, and point (R-NET, 2)."""

    def __init__(self, config: RNetConfig, vector_width: int, alphabet_size: int) -> None:
        super().__init__()
        self.config = config
        self.embedding = Embedding(vector_width, alphabet_size, config, drop=True)
        self.passage_encoder = Encoder(self.embedding.width, config, config.encoder_layers)
        self.question_encoder = Encoder(self.embedding.width, config, config.encoder_layers)
        width = self.passage_encoder.width
        self.attention = attention_class(config.attention)(width, config)
        self.self_matching = SelfMatching(self.attention.width, config)
        self.pooling = QuestionPooling(width, config.attention_size)
        pointers = ModifiedPointers if config.pointer == "modified" else OriginalPointers
        self.pointers = pointers(width, config)

    def initialize(self, *arguments: Any, **options: Any) -> None:
        """Initialize both encoders with equal weights, so that a word looks alike in both texts."""
        super().initialize(*arguments, **options)
        for of_passage, of_question in self.tied_parameters():
            of_question.set_data(of_passage.list_data()[0])

    def tied_parameters(self) -> list[tuple[mx.gluon.Parameter, ...]]:
        """Pair each parameter of the passage's encoder with that of the question's encoder."""
        encoders = self.passage_encoder, self.question_encoder
        return list(zip(*(named_parameters(each).values() for each in encoders), strict=True))

    def init_word_matching(self) -> None:
        """Initialize a gated attention to match equal words, which it is otherwise slow to learn.

        The effect lasts only if the two encoders stay equal for a while, as under `tied_steps`.
        """
        if isinstance(self.attention, GatedAttention | GatedAttentionOutside):
            self.passage_encoder.layers[-1].init_positive_states()
            self.question_encoder.layers[-1].init_positive_states()
            self.attention.init_word_matching()

    def hybrid_forward(self, F: Backend, batch: Batch) -> Reading:
        """Compute the start and end logits, each (batch, n), and the attention maps."""
        lengths, question_lengths = batch.context.lengths, batch.question.lengths
        passage, question = self.embedding(batch)
        passage = self.passage_encoder(passage, lengths)  # u^P: (batch, n, 2h)
        question = self.question_encoder(question, question_lengths)  # u^Q: (batch, m, 2h)
        aware, *weights = self.attention(passage, question, lengths, question_lengths)  # v^P
        matched, self_weights = self.self_matching(ops.join(F, aware), lengths)  # h^P
        pooled = self.pooling(question, question_lengths)  # r^Q: (batch, 1, 2h)
        start, end = self.pointers(pooled, matched, lengths)
        maps = label_cross_attention(self.config.attention, *weights)
        return Reading(start, end, maps + label_self_attention("self-matching", self_weights))


class CompactReader(RecurrentNetwork):
    """Encode each text beside the other, match them in rounds, and point."""

    def __init__(self, config: CompactConfig, vector_width: int, alphabet_size: int) -> None:
        super().__init__()
        self.config, flags = config, MATCH_FLAGS * config.exact_match
        self.embedding = ProjectedEmbedding(vector_width, alphabet_size, config)
        self.encoder = AlignedEncoder(flags, config)
        self.rounds = mx.gluon.nn.HybridSequential()
        for number in range(config.rounds):
            self.rounds.add(MatchingRound(self.encoder.width, flags, config, number > 0))
        self.pointers = BilinearPointers(self.encoder.width)

    def hybrid_forward(self, F: Backend, batch: Batch) -> Reading:
        """Compute the start and end logits, each (batch, n), and the attention maps."""
        context, question = self.embedding(batch)
        c, q, *weights = self.encoder(context, question)  # (batch, n, 2h) and (batch, m, 2h)
        maps = label_cross_attention("alignment", *weights)
        for number, matching in enumerate(self.rounds, start=1):
            c, q, (across, *within) = matching(c, q, context, question)
            layer = f"round {number}"
            maps += label_cross_attention(layer, across) + label_self_attention(layer, within)
        c, q = dropout(F, c, self.config), dropout(F, q, self.config)
        start, end = self.pointers(c, q, context.lengths, question.lengths)
        return Reading(start, end, maps)


class TransformerReader(Network):
    """Embed the question and the context as one sequence, encode it, and point (BERT, 4.2)."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.embedding = TransformerEmbedding(config)
        self.layers = mx.gluon.nn.HybridSequential()
        self.layers.add(*(TransformerLayer(config) for _ in range(config.layers)))
        self.pointers = SpanPointers(config.hidden_size, config.null_answer)

    def hybrid_forward(self, F: Backend, batch: PackedBatch) -> Reading:
        """Compute the start and end logits, each (batch, n), and the attention maps."""
        x, maps = self.embedding(batch), []  # (tokens, h)
        for number, layer in enumerate(self.layers, start=1):
            x, weights = layer(x, batch)
            maps += label_cross_attention(f"layer {number}", weights)
        start, end = self.pointers(x, batch)
        return Reading(start, end, maps)

    @classmethod
    def for_model(cls, model: Model) -> Self:
        """Build the network from the model's settings alone."""
        assert isinstance(model.config, TransformerConfig)
        return cls(model.config)

    def symbolic_batch(self) -> PackedBatch:
        """Make a `PackedBatch` of variables."""
        return PackedBatch.from_named({name: mx.sym.var(name) for name in PACKED_INPUTS})

    def as_batch(self, fields: Sequence[Tensor]) -> PackedBatch:
        """Rebuild a `PackedBatch` from Gluon's lists."""
        return PackedBatch._make(Stretch(*x) if isinstance(x, list | tuple) else x for x in fields)

    def is_decayed(self, name: str) -> bool:
        """Spare the biases and the norms' gains, as BERT does."""
        return not name.endswith((".bias", ".gain"))
