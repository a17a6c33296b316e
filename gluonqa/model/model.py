"""A model as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gluonqa.config.registry import load_featurizer_class
from gluonqa.config.settings import AnyModelConfig, RecurrentConfig, TransformerConfig
from gluonqa.data.batches import Collator
from gluonqa.data.packing import PackedCollator
from gluonqa.data.tokens import Tokens, tokenize
from gluonqa.engine import Graph
from gluonqa.evaluation.calibration import UNCALIBRATED, Calibration
from gluonqa.model.transformer_graph import build_graph
from gluonqa.model.vocabulary import SubwordVocabulary, Vocabulary

type Weights = dict[str, NDArray[np.float32]]  # by their paths of attributes in the network


@dataclass(frozen=True)
class Model:
    """All that answering needs.

    Attributes:
        config: The network's settings.
        vocabulary: The words' frozen vectors, and the characters.
        max_answer_tokens: The default cap on an answer's length.
        weights: None before training.
        calibration: From the network's probability of an answer to its score.
        graph: The network's forward pass. It reads a `Batch`'s arrays by their names, and gives the
            start and end logits and then the attention maps. None where only MXNet can run the
            network, as with a plugin, or where it has yet to be traced, as in format 1.
        null_threshold: If it abstains, how far its best span's logit must be above "no answer".
        first_stage: The model that shortlists sentences for this one, which is then a transformer.
    """

    config: AnyModelConfig
    vocabulary: Vocabulary
    max_answer_tokens: int
    weights: Weights | None = None
    calibration: Calibration = UNCALIBRATED
    graph: Graph | None = None
    null_threshold: float = 0
    first_stage: Model | None = None

    @property
    def is_transformer(self) -> bool:
        """Whether it reads word pieces, with the question and the context in one window."""
        return not isinstance(self.config, RecurrentConfig)

    @property
    def abstains(self) -> bool:
        """Whether it has learnt "no answer" well enough to give that by default."""
        return self.is_transformer and self.config.null_answer

    @property
    def has_answer_head(self) -> bool:
        """False for a pretrained encoder that has yet to be fine-tuned to answer."""
        return not self.is_transformer or "pointers.weight" in (self.weights or {})

    @property
    def has_relevance_head(self) -> bool:
        """Whether it is a cross-encoder, which scores how well a passage suits a query."""
        return "relevance.classifier.weight" in (self.weights or {})

    def without_relevance_head(self) -> Model:
        """Copy it with only the weights that a reader's network has."""
        assert self.weights is not None
        kept = {name: x for name, x in self.weights.items() if not name.startswith("relevance.")}
        return replace(self, weights=kept)

    def with_null_answer(self, null_answer: bool) -> Model:
        """Copy a transformer, with logits that are relative to "no answer" or else its own."""
        assert isinstance(self.config, TransformerConfig)
        config = self.config.model_copy(update={"null_answer": null_answer})
        return replace(self, config=config, graph=build_graph(config))

    def tokenize(self, text: str) -> Tokens:
        """Split a text into what the network reads: words, or a transformer's word pieces."""
        if isinstance(self.config, RecurrentConfig):
            return tokenize(text, self.config.split_hangul)
        assert isinstance(self.vocabulary, SubwordVocabulary)
        return self.vocabulary.tokenize(text)

    def context_room(self, question_tokens: int) -> int:
        """Count the context's tokens that a window holds, beside a question of that length."""
        if isinstance(self.vocabulary, SubwordVocabulary):
            return self.config.window_tokens - self.vocabulary.template.size - question_tokens
        return self.config.window_tokens

    def collator(self, words: Sequence[str]) -> Collator | PackedCollator:
        """Make this model's batches of texts, which are given as indices into `words`."""
        return load_featurizer_class(self.config)(words, self.vocabulary, self.config)
