"""Finding out whether a checkpoint has learnt to say "no answer", which none of its files says."""

import numpy as np

from gluonqa.data.batches import Lexicon
from gluonqa.engine import Executor
from gluonqa.kernels import best_spans
from gluonqa.model.model import Model

# Each text has something of the kind that is asked for, to tempt a model that always answers.
_UNANSWERABLE = [
    ("When did the bridge collapse?", "The mill opened in 1854, and it made paper."),
    ("Who painted the ceiling?", "Ada Moss runs the bakery on Quay Street."),
    ("How many horses does the farm have?", "The library lends 400 books a week."),
    ("Where was the treaty signed?", "Tom Baker grew up in Leeds, and studied music."),
    ("What colour is the boat?", "The old kitchen has green walls and a stone floor."),
    ("Why was the match cancelled?", "Bread rises because yeast gives off a gas."),
    ("Which company makes the engine?", "The choir sings at Carnegie Hall every spring."),
]


def learnt_to_abstain(model: Model) -> bool:
    """Whether "no answer" beats the best span on most of a few questions that have none."""
    model = model.with_null_answer(True)
    assert model.graph is not None
    assert model.weights is not None
    lexicon, most = Lexicon(), model.config.window_tokens // 3
    questions, contexts = (
        [lexicon.add(model.tokenize(text).words[:most]) for text in texts]
        for texts in zip(*_UNANSWERABLE, strict=True)
    )
    batch = model.collator(lexicon.words)(contexts, questions)
    start, end = Executor(model.graph.prune(model.graph.outputs[:2]), model.weights)(batch.named())
    *_, logits = best_spans(start, end, batch.context.lengths, model.max_answer_tokens)
    return bool(np.median(logits) < 0)
