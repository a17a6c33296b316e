"""The text on which a transformer's int8 layers measure their inputs, when it is loaded.

It is always the same, so no answer depends on what was asked before.
"""

from gluonqa.data.batches import Lexicon
from gluonqa.data.packing import AnyBatch
from gluonqa.model.model import Model

_QUESTION = "Why did the council close the old bridge?"
_CONTEXT = (
    "The bridge at Marholm was built in 1854 by the Harbour Trust, at a cost of $12,000. It has "
    "three stone arches (the widest spans 21 metres) and carried most of the town's traffic until "
    "a flood weakened it. Engineers then found that water had washed the gravel from under two "
    'piers, so the council closed it in March 1998. "I didn\'t think we would miss it so much," '
    "said one shopkeeper. Today people cross by ferry, which is cheap but slow. Some of them want "
    "a new road; others would rather spend the money on schools, research and public health."
)


def make_sample_batch(model: Model) -> AnyBatch:
    """Make a batch of one window, with as much of the text as it holds."""
    lexicon = Lexicon()
    question = lexicon.add(model.tokenize(_QUESTION).words[: model.context_room(0) // 2])
    context = lexicon.add(model.tokenize(_CONTEXT).words[: model.context_room(len(question))])
    return model.collator(lexicon.words)([context], [question])
