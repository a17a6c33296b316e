"""A second stage's training set: questions whose contexts are a first stage's shortlists."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gluonqa.data.examples import Example, Gold
from gluonqa.reader.arguments import can_ask
from gluonqa.reader.datasets import list_pairs, show_progress
from gluonqa.reader.reader import Reader
from gluonqa.reader.shortlist import Shares, Shortlist, ShortlistSize, make_shortlist

_CANDIDATES = 6  # passages, among which a wrong one is sought
_SIZE = ShortlistSize(28, 120, 0.97)  # less than in answering, as more sentences teach little
_AS_KEYWORDS = 1 / 3  # of the typed questions
_LITTLE_WORDS = re.compile(r"^what (is|are|was|were) |(?<!\S)(the|an?|do|does|did) ")


@dataclass(frozen=True)
class Variations:
    """How the training set departs from the questions as they are given.

    Attributes:
        per_context: The most questions to take on one context of a file. None takes all.
        wrong_passages: The share of answerable questions that are also asked of a wrong passage.
        typed: The share of questions that lose their capitals and their question mark. Some of
            them lose their little words too, as in a search box.
        temperature: That at which sentences are sampled. With 0 the likeliest are taken.
        seed: Of all these choices.
    """

    per_context: int | None = None
    wrong_passages: float = 0
    typed: float = 0
    temperature: float = 0
    seed: int = 0


def shortlist_examples(
    first_stage: Reader, files: Sequence[Sequence[Example]], variations: Variations
) -> list[Example]:
    """Cut each example's context down to its shortlist. Where that loses the answer, it has none.

    Args:
        first_stage: Ranks the sentences.
        files: The examples of each file. A wrong passage comes from its question's own file.
        variations: What to vary, and how often.
    """
    rng = np.random.default_rng(variations.seed)
    asked = [each for examples in files for each in _vary(examples, variations, rng)]
    asked = [each for each in asked if can_ask(each.question, first_stage.model)]

    def sample(shares: Shares) -> Shares:
        """Gumbel noise samples without replacement (Kool et al., 2019).

        A first stage is too sure of the questions that it was trained on. Left alone, its
        shortlists would be shorter than on new text, and their rivals weaker.
        """
        odds = np.log(shares + 1e-30) / variations.temperature + rng.gumbel(size=len(shares))
        return np.exp(odds - np.logaddexp.reduce(odds))

    made, perturb = {}, sample if variations.temperature else None
    for number, scored in show_progress(first_stage.score_pairs(list_pairs(asked)), len(asked)):
        shortlist = make_shortlist(scored, perturb, _SIZE)
        made[number] = _move_into(shortlist, asked[number])
    return [replace(each, id=str(n)) for n, each in sorted(made.items()) if each]


def _vary(
    examples: Sequence[Example], variations: Variations, rng: np.random.Generator
) -> Iterator[Example]:
    by_context, by_document = defaultdict(list), defaultdict(list)
    for each in examples:
        if each.spans or not each.answers:  # or else its answer is not in its context
            by_context[each.context].append(each)
    for context, (each, *_) in by_context.items():
        by_document[each.document].append(context)
    contexts = list(by_context)
    for group in by_context.values():
        for index in sorted(rng.permutation(len(group))[: variations.per_context]):
            versions = [example := group[index]]
            if example.answers and rng.random() < variations.wrong_passages:
                versions += _ask_elsewhere(example, [by_document[example.document], contexts], rng)
            for each in versions:
                yield _type_hastily(each, rng) if rng.random() < variations.typed else each


def _ask_elsewhere(
    example: Example, pools: list[list[str]], rng: np.random.Generator
) -> list[Example]:
    """The question on a passage that lacks its answer, from the first pool that yields one."""
    for pool in pools:
        for index in rng.integers(len(pool), size=_CANDIDATES if pool else 0):
            if not _mentions_answer(pool[index], example):
                return [replace(example, context=pool[index], answers=())]
    return []


def _type_hastily(example: Example, rng: np.random.Generator) -> Example:
    question = example.question.lower()
    if rng.random() < _AS_KEYWORDS:
        question = _LITTLE_WORDS.sub("", question)
    return replace(example, question=question.rstrip("?？ ") or question)


def _move_into(shortlist: Shortlist, example: Example) -> Example | None:
    """None if the shortlist has only a part of the answer, or its words in another place."""
    (excerpt, _), joined = shortlist
    golds = []
    for start, end in example.spans:
        touched = np.flatnonzero((excerpt.ends > start) & (excerpt.starts < end))
        if len(touched):
            at = start + int(joined.starts[touched[0]] - excerpt.starts[touched[0]])
            if at < 0 or not joined.text.startswith(answer := example.context[start:end], at):
                return None
            golds.append(Gold(answer, at, at + len(answer)))
    if not golds and _mentions_answer(joined.text, example):
        return None
    return replace(example, context=joined.text, answers=tuple(golds))


def _mentions_answer(text: str, example: Example) -> bool:
    return any(example.context[start:end].lower() in text.lower() for start, end in example.spans)
