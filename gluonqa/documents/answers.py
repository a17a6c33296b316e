"""Reading the passages that a search found, and citing the place of each answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gluonqa.documents.passages import Location, Passage
from gluonqa.documents.retrieval import Hit
from gluonqa.reader import Answer, Reader
from gluonqa.reader.arguments import Options

HITS_READ = 3  # the best, in which an answer is sought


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
    """Find the answers in passages, which come best first."""
    if not (passages := [part for hit in hits for part in hit.parts]):
        return []
    texts = {str(number): each.text for number, each in enumerate(passages)}
    found = reader.answer_across(
        question, texts, options.top_k, options.max_answer_tokens, options.min_score
    )
    cited = ((each, passages[int(str(each.source))]) for each in found)
    return [CitedAnswer(a.answer, a.start, a.end, a.score, p.source, passage=p) for a, p in cited]


def list_all_answers(
    hits: Sequence[Hit], question: str, reader: Reader, options: Options
) -> list[CitedAnswer]:
    """Find every answer in the passages."""
    return answer_from(hits, question, reader, options)
