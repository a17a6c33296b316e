"""Reading whole texts with one network, and rereading shortlists with a second."""

from collections.abc import Iterator, Sequence
from itertools import batched

from gluonqa.data.batches import Lexicon
from gluonqa.data.tokens import Tokens
from gluonqa.model.model import Model
from gluonqa.reader.arguments import Pair
from gluonqa.reader.chunks import split_chunks
from gluonqa.reader.pieces import split_into_pieces, tokenize_nonempty
from gluonqa.reader.ranking import ScoredPassage
from gluonqa.reader.scorer import Logits, Scorer
from gluonqa.reader.shortlist import Shortlist, make_shortlist

_FIRST_STAGE_WEIGHT = 0.4  # of its logits, beside the second stage's
_REREAD_TOGETHER = 512  # shortlists

type Numbered = Iterator[tuple[int, ScoredPassage]]  # each pair's number and logits


def read(scorer: Scorer, pairs: Sequence[Pair]) -> Numbered:
    """Read all of each pair's context. The results come context by context."""
    for chunk in split_chunks(pairs, scorer.model):
        lexicon, ids = Lexicon(), []
        for _, words, numbers in chunk:
            context = lexicon.add(words)
            questions = (tokenize_nonempty(pairs[n][0], scorer.model) for n in numbers)
            ids += [(lexicon.add(each.words), context) for each in questions]
        logits = iter(scorer(lexicon.words, ids))
        for passage, _, numbers in chunk:
            for number in numbers:
                yield number, ScoredPassage(passage, next(logits))


def read_in_two_stages(first: Scorer, second: Scorer, pairs: Sequence[Pair]) -> Numbered:
    """As `read`, but each passage is cut down to its shortlist, and has both stages' logits."""
    shortlists = ((number, make_shortlist(each)) for number, each in read(first, pairs))
    for batch in batched(shortlists, _REREAD_TOGETHER, strict=False):
        found = reread(second, [(pairs[number][0], shortlist) for number, shortlist in batch])
        for (number, _), excerpt in zip(batch, found, strict=True):
            yield number, excerpt


def reread(scorer: Scorer, asked: Sequence[tuple[str, Shortlist]]) -> Iterator[ScoredPassage]:
    """For each question and its shortlist, give the excerpt with both stages' logits combined."""
    lexicon, ids, passages = Lexicon(), [], []
    for question, shortlist in asked:
        passage, pieces = split_into_pieces(shortlist.joined, shortlist.joined, scorer.model)
        passages.append(passage)
        question_ids = lexicon.add(tokenize_nonempty(question, scorer.model).words)
        ids.append((question_ids, lexicon.add(pieces.words)))
    found = scorer(lexicon.words, ids)
    for (_, shortlist), passage, logits in zip(asked, passages, found, strict=True):
        yield _combine(shortlist.excerpt, passage.pool_logits(logits))


def tokenize_shortlist(
    first: Scorer, second: Model, question: str, context: str
) -> tuple[Tokens, bool]:
    """The pieces that are reread, at their offsets in the context; and whether any is left out."""
    ((_, scored),) = read(first, [(question, context)])
    shortlist = make_shortlist(scored)
    _, pieces = split_into_pieces(shortlist.joined, shortlist.joined, second)
    is_part = len(shortlist.joined.words) < len(scored.passage.words)
    return Tokens(pieces.words, *shortlist.trace(pieces.starts, pieces.ends)), is_part


def _combine(first: ScoredPassage, second: Logits) -> ScoredPassage:
    """The sum keeps the second stage's peaks, so the first has no say in whether to abstain.

    On unfamiliar text the two often disagree, and that is no sign that it lacks the answer.
    """
    combined = second + _FIRST_STAGE_WEIGHT * first.logits
    combined += second.max(axis=1, keepdims=True) - combined.max(axis=1, keepdims=True)
    return first._replace(logits=combined)
