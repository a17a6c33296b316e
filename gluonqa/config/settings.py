"""Every setting of a model and of its training. No two share a name."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

Size = Annotated[int, Field(ge=1, le=4096)]
Layers = Annotated[int, Field(ge=1, le=16)]
Count = Annotated[int, Field(ge=0)]
Positive = Annotated[int, Field(ge=1)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
Share = Annotated[float, Field(ge=0, le=1)]
WindowTokens = Annotated[int, Field(ge=16, le=4096)]


class Settings(BaseModel):
    """The base of all settings: immutable, with no unknown names and no infinite numbers."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class ModelConfig(Settings):
    """The settings that every architecture has."""

    hidden_size: Size
    dropout: Fraction
    null_answer: bool = False  # "no answer" competes with the words, at a logit of 0
    window_tokens: WindowTokens = 800  # of a context, read at a time

    @property
    def attention_name(self) -> str | None:
        """The setting `attention`, or None for an architecture that has no such choice."""
        return getattr(self, "attention", None)


class RecurrentConfig(ModelConfig):
    """The settings of the readers that encode whole words with recurrent cells."""

    cell: Literal["gru", "lstm"]
    shared_dropout: bool = False  # one mask for all of a text's steps
    exact_match: bool = False  # flags on the words that the other text has too
    word_shapes: bool = False  # flags for capitals, digits and punctuation
    # A token for each Korean syllable. Presets turn it on; a model saved without it had none.
    split_hangul: bool = False
    characters: Literal["cnn", "rnn", "none"] = "none"
    character_size: Size = 50  # of a character's embedding
    character_filters: Size = 50  # the CNN's filters, or the RNN's hidden size
    character_window: Size = 5
    word_characters: Size = 10  # a longer word is cut to this many characters

    @model_validator(mode="after")
    def _window_fits_a_word(self) -> RecurrentConfig:
        if self.characters == "cnn" and self.character_window > self.word_characters:
            raise ValueError("character_window can't exceed word_characters")
        return self


class ModelingConfig(RecurrentConfig):
    """Cho and Seshadri's reader."""

    architecture: Literal["modeling"] = "modeling"
    attention: str  # from the context to the question: a registered name
    modeling_layers: Annotated[int, Field(ge=0, le=16)] = 2

    @model_validator(mode="after")
    def _attention_is_not_rnets(self) -> ModelingConfig:
        if self.attention in ("gated", "gated_outside"):
            raise ValueError("the gated attentions need the preset rnet")
        return self


class RNetConfig(RecurrentConfig):
    """Sankaranarayanan's R-NET."""

    architecture: Literal["rnet"] = "rnet"
    attention: str
    attention_size: Size = 75
    encoder_layers: Layers = 2
    gate: bool = True
    self_matching: bool = True
    self_matching_heads: Layers = 1  # which divide attention_size among them
    self_matching_layers: Layers = 2
    pointer: Literal["modified", "original"] = "modified"

    @model_validator(mode="after")
    def _heads_have_width(self) -> RNetConfig:
        if self.self_matching_heads > self.attention_size:
            raise ValueError("self_matching_heads can't exceed attention_size")
        return self


class CompactConfig(RecurrentConfig):
    """The project's own reader, made for the most F1 per multiply-add."""

    architecture: Literal["compact"] = "compact"
    embedding_size: Size = 128
    attention_size: Size = 64
    rounds: Layers = 2  # of matching; all but the first have self-attention too


class TransformerConfig(ModelConfig):
    """BERT's encoder (Devlin et al., 2019), which RoBERTa, DistilBERT and ELECTRA share."""

    architecture: Literal["transformer"] = "transformer"
    dropout: Fraction = 0.1
    window_tokens: WindowTokens = 384  # word pieces, with the question and the special tokens
    layers: Annotated[int, Field(ge=1, le=64)]
    heads: Size  # which divide hidden_size among them
    feed_forward_size: Positive
    embedding_size: Size  # projected to hidden_size, if that differs
    max_positions: Positive = 512
    segments: Size = 2  # with one, the question and the context have the same embedding
    norm_epsilon: Annotated[float, Field(gt=0)] = 1e-12

    @model_validator(mode="after")
    def _heads_are_equally_wide(self) -> TransformerConfig:
        if self.hidden_size % self.heads:
            raise ValueError(f"{self.heads} heads can't divide a hidden_size of {self.hidden_size}")
        return self

    @model_validator(mode="after")
    def _window_has_positions(self) -> TransformerConfig:
        if self.window_tokens > self.max_positions:
            raise ValueError(f"window_tokens can't exceed max_positions, {self.max_positions}")
        return self


AnyModelConfig = Annotated[
    ModelingConfig | RNetConfig | CompactConfig | TransformerConfig,
    Field(discriminator="architecture"),
]


class TrainingConfig(Settings):
    """The settings of a training run: its length, optimizer, loss and data preparation."""

    epochs: Positive = 10
    max_steps: Positive | None = None
    batch_size: Positive = 32
    seed: Count = 0
    optimizer: Literal["adam", "adadelta", "muon"]
    learning_rate: Annotated[float, Field(gt=0)]
    warmup_steps: Count = 0
    decay_fraction: Share = 0  # of the run, falling linearly to 0
    clip_norm: Annotated[float, Field(gt=0)] | None = None
    weight_decay: Annotated[float, Field(ge=0)] = 0  # a step shrinks by this times the rate
    ema_decay: Fraction = 0  # of the moving average of the weights; 0 for none
    tied_steps: Count = 0  # the first ones, in which R-NET's two encoders share their weights
    attention_penalty: Annotated[float, Field(ge=0)] = 0  # on norms outside the next two
    attention_norm_min: Fraction = 0.3
    attention_norm_max: Annotated[float, Field(gt=0, le=1)] = 0.9
    wrong_passages: Annotated[float, Field(ge=0, le=10)] = 0  # added each epoch, per question
    other_cases: Share = 0  # of the items, which are rewritten in another letter case
    teacher_weight: Annotated[float, Field(ge=0)] = 1  # of the distillation loss, with --teacher
    teacher_temperature: Annotated[float, Field(gt=0)] = 2
    max_context_tokens: Positive  # a longer context is trained on in windows
    short_epochs: Count = 0  # the first ones, which are trained on narrower windows
    short_context_tokens: Positive = 64
    max_question_tokens: Positive = 30
    # Used without --vectors. A transformer has None, as its checkpoint brings its own.
    default_vectors: Literal["glove.6B.100d", "glove.840B.300d", "minilm"] | None
    common_words: Count = 100_000  # kept from the vectors, beyond the training set's words
    max_withheld: Fraction | None = None  # of dev's answerable questions; sets when to abstain
    evaluate_steps: Positive | None = None  # besides at the end of each epoch
    checkpoint_seconds: Annotated[float, Field(ge=0)] = 300

    @model_validator(mode="after")
    def _norms_are_ordered(self) -> TrainingConfig:
        if self.attention_norm_min > self.attention_norm_max:
            raise ValueError("attention_norm_min can't exceed attention_norm_max")
        return self


class Config(Settings):
    """The complete settings: which network to build, and how to train it."""

    model: AnyModelConfig
    training: TrainingConfig

    @model_validator(mode="after")
    def _wrong_passages_can_be_refused(self) -> Config:
        if self.training.wrong_passages and not self.model.null_answer:
            raise ValueError("wrong_passages needs null_answer=true")
        return self

    @model_validator(mode="after")
    def _answers_can_be_withheld(self) -> Config:
        abstains = isinstance(self.model, TransformerConfig) and self.model.null_answer
        if self.training.max_withheld is not None and not abstains:
            raise ValueError("max_withheld needs a transformer with null_answer=true")
        return self

    @model_validator(mode="after")
    def _there_are_encoders_to_tie(self) -> Config:
        if self.training.tied_steps and not isinstance(self.model, RNetConfig):
            raise ValueError("tied_steps needs the preset rnet")
        return self

    @model_validator(mode="after")
    def _words_have_vectors(self) -> Config:
        if isinstance(self.model, RecurrentConfig) and not self.training.default_vectors:
            raise ValueError("default_vectors can be none only for a transformer")
        return self

    @model_validator(mode="after")
    def _case_can_be_changed(self) -> Config:
        if self.training.other_cases and isinstance(self.model, TransformerConfig):
            raise ValueError(
                "other_cases can't be used with a transformer, whose word pieces depend on the "
                "case. Add the rewritten questions to --train instead"
            )
        return self
