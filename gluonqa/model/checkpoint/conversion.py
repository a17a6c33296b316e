"""From a checkpoint's folder to a model."""

from pathlib import Path

from gluonqa.model.checkpoint.abstention import learnt_to_abstain
from gluonqa.model.checkpoint.families import read_architecture
from gluonqa.model.checkpoint.files import read_tensors
from gluonqa.model.checkpoint.tokenizer import convert_tokenizer
from gluonqa.model.checkpoint.weights import WeightConverter
from gluonqa.model.model import Model
from gluonqa.model.vocabulary import SubwordVocabulary

_MAX_ANSWER_TOKENS = 30  # words; about what BERT's authors allowed


def convert_checkpoint(folder: Path, name: str) -> Model:
    """Convert a checkpoint in memory. `name` is what the user calls it, for messages."""
    architecture = read_architecture(folder, name)
    tensors, lists = read_tensors(folder, name), convert_tokenizer(folder, name)
    config = architecture.config
    # Only BERT's tokenizer marks the context as a second segment, and RoBERTa never learnt one.
    if lists["tokenizer"]["kind"] != "WordPiece" or architecture.family.counts_from_padding:
        config = config.model_copy(update={"segments": 1})
    converter = WeightConverter(tensors, architecture._replace(config=config), name)
    vocabulary = SubwordVocabulary(
        lists, {"table": converter.convert_table(len(lists["subwords"]))}
    )
    weights = converter.convert_weights()
    model = Model(config, vocabulary, _MAX_ANSWER_TOKENS, weights)
    return model.with_null_answer(model.has_answer_head and learnt_to_abstain(model))
