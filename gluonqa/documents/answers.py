"""Reading the passages that a search found, and citing the place of each answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import regex

from gluonqa.data.tokens import has_tokens
from gluonqa.documents.blocks import LIST_MARKER
from gluonqa.documents.passages import Location, Passage
from gluonqa.documents.retrieval import Hit
from gluonqa.evaluation.calibration import Calibration
from gluonqa.reader import Answer, Reader
from gluonqa.reader.arguments import Options

HITS_READ = 3  # the best, in which an answer is sought
_RELEVANCE_WEIGHT = 0.1  # of a hit's log-odds, beside its answer's
_GOOD_ENOUGH = 0.22  # the least score, unless the caller sets one
_MOST_VALUES = 12  # of one question
_ITEM = r"(?P<item>[^\s:][^\r\n:]{0,79}?)[,;]?[ \t]*+(?:[\r\n]\s*+|\Z)"  # a short line
_BULLET = rf"(?:{LIST_MARKER.pattern})[ \t]++"
# Word and HTML leave no bullets in the text, so there the colon before a list marks it.
_LIST = regex.compile(
    rf"(?m)^[ \t]*+(?:{_BULLET}{_ITEM}){{2,}}|:[ \t]*+[\r\n]\s*+(?:(?!{_BULLET}){_ITEM}){{2,}}"
)


@dataclass(frozen=True, slots=True)
class CitedAnswer(Answer):
    """An answer with its passage: `passage.text[start:end] == answer`."""

    passage: Passage = field(kw_only=True)

    @property
    def location(self) -> Location:
        """Its own line or row, and for a text file its offsets in that."""
        return self.passage.locate(self.start, self.end)


def answer_from(
    hits: Sequence[Hit], question: str, reader: Reader, options: Options
) -> list[CitedAnswer]:
    """Read each hit by itself, and give the best answers.

    In a large collection, some passage always has a span of the right type, such as a date. So an
    answer's score also counts how relevant its passage is.
    """
    texts = [each.join().text for each in hits]
    found = [answer for _, _, answer in _read(hits, texts, question, reader, options)]
    return found[: options.top_k]


def list_all_answers(
    hits: Sequence[Hit], question: str, reader: Reader, options: Options
) -> list[CitedAnswer]:
    """Find several values: blank out the best answer and ask again, while there is a good one.

    An answer that is an item of a list brings the whole list, which ends the search.
    """
    texts, values = [each.join().text for each in hits], dict[str, CitedAnswer]()
    for _ in range(_MOST_VALUES):
        if not (found := _read(hits, texts, question, reader, options)):
            break
        number, best, _ = found[0]
        items = _find_list(texts[number], best)
        for each in items or [best]:
            values.setdefault(" ".join(each.answer.lower().split()), _cite(each, hits[number]))
        if items:
            break
        texts[number] = f"{texts[number][: best.start]:{best.end}}{texts[number][best.end :]}"
    return list(values.values())


def _find_list(text: str, answer: Answer) -> list[Answer]:
    """If the answer is most of an item of a list, give every item, with the answer's score."""
    for found in _LIST.finditer(text):
        spans = found.spans("item")
        if any(a <= answer.start < b and len(answer.answer) > (b - a) / 2 for a, b in spans):
            return [Answer(text[start:end], start, end, answer.score) for start, end in spans]
    return []


def _read(
    hits: Sequence[Hit], texts: Sequence[str], question: str, reader: Reader, options: Options
) -> list[tuple[int, Answer, CitedAnswer]]:
    """Give each hit's number, with an answer as it is in that hit's text and as it is cited."""
    numbers = [number for number, text in enumerate(texts) if has_tokens(text)]
    lists = reader.answer_batch(
        [(question, texts[number]) for number in numbers],
        options.top_k,
        options.max_answer_tokens,
        0,
    )
    least = _GOOD_ENOUGH if options.min_score is None else options.min_score
    found = [
        (number, each, _cite(each, hits[number]))
        for number, answers in zip(numbers, lists, strict=True)
        for each in answers
    ]
    return sorted((x for x in found if x[2].score >= least), key=lambda x: -x[2].score)


def _cite(found: Answer, hit: Hit) -> CitedAnswer:
    """Move an answer into the part of its hit that holds it, as none crosses a blank line."""
    passage, start = hit.find_part(found.start)
    end = start + found.end - found.start
    score = Calibration(1, _RELEVANCE_WEIGHT * hit.relevance).apply(found.score)
    return CitedAnswer(passage.text[start:end], start, end, score, passage.source, passage=passage)
