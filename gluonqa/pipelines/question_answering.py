"""The object that programs call with questions and contexts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched
from typing import Any, NamedTuple

from gluonqa.config import TransformerConfig
from gluonqa.errors import InputError
from gluonqa.model.vocabulary import SubwordVocabulary
from gluonqa.pipelines.decoding import Candidates, Context, Prediction
from gluonqa.pipelines.inputs import KEYWORDS, read_inputs
from gluonqa.pipelines.options import PipelineOptions
from gluonqa.pipelines.windows import cut_windows
from gluonqa.reader import Reader
from gluonqa.reader.arguments import Pair

type Result = Prediction | list[Prediction]  # a list where `top_k` is above 1
_WINDOWS_AT_ONCE = 1024  # which bounds a call's memory


class _Window(NamedTuple):
    number: int  # of its pair
    question: list[str]
    context: Context
    part: slice  # of the context's pieces


class QuestionAnsweringPipeline:
    """Answers as transformers' class of this name did. Threads may call it at once, and it pickles.

    Args:
        reader: With a transformer.
        **options: The defaults for every call.
    """

    task = "question-answering"

    def __init__(self, reader: Reader, **options: Any) -> None:
        if not isinstance(reader, Reader):
            raise TypeError(f"Give a Reader, not a {type(reader).__name__}, or call pipeline().")
        config, vocabulary = reader.model.config, reader.model.vocabulary
        if not isinstance(config, TransformerConfig):
            raise InputError(
                f"The pipeline takes a transformer, and this model is {config.architecture!r}. "
                "Use it through gluonqa.Reader."
            )
        assert isinstance(vocabulary, SubwordVocabulary)
        self.reader, self._vocabulary, self._positions = reader, vocabulary, config.max_positions
        self._options = PipelineOptions(max_seq_len=config.window_tokens).with_overrides(options)

    def __call__(self, *inputs: Any, **keywords: Any) -> Any:
        """Answer one question with a dict, or with a list of them if `top_k` is above 1.

        Several questions get a list of such results, and a generator or a dataset an iterator.

        Args:
            *inputs: A dict with the keys "question" and "context", or a list, a generator or a
                dataset of such dicts. Or a question and its context.
            **keywords: In place of those, `question` and `context`, each a text or a list. And
                `top_k`, `max_answer_len`, `handle_impossible_answer`, `align_to_words`,
                `max_seq_len`, `doc_stride`, `max_question_len` and `batch_size`.
        """
        asked = read_inputs(inputs, {key: keywords.pop(key) for key in KEYWORDS if key in keywords})
        options = self._options.with_overrides(keywords)
        if isinstance(asked, tuple):
            return self._answer([asked], options)[0]
        if isinstance(asked, list):
            return self._answer(asked, options)
        batches = batched(asked, options.batch_size, strict=False)
        return (result for pairs in batches for result in self._answer(pairs, options))

    predict = transform = __call__  # as scikit-learn names it

    def _answer(self, pairs: Sequence[Pair], options: PipelineOptions) -> list[Result]:
        candidates = [Candidates(options) for _ in pairs]
        for windows in batched(self._cut(pairs, options), _WINDOWS_AT_ONCE, strict=False):
            pieces = [(each.question, each.context.pieces.words[each.part]) for each in windows]
            for window, logits in zip(windows, self.reader.score_windows(pieces), strict=True):
                candidates[window.number].add(window.context, window.part, logits)
        return [each.best() if options.top_k > 1 else each.best()[0] for each in candidates]

    def _cut(self, pairs: Sequence[Pair], options: PipelineOptions) -> Iterator[_Window]:
        """Every pair's windows, context by context, so that each is tokenized once."""
        size = min(options.max_seq_len, self._positions) - self._vocabulary.template.size
        asking = defaultdict(list)
        for number, (question, text) in enumerate(pairs):
            asking[text].append((number, question))
        for text, questions in asking.items():
            context = Context(text, *self._vocabulary.tokenize_with_words(text))
            for number, question in questions:
                pieces = self._vocabulary.tokenize(question).words
                kept, parts = cut_windows(len(pieces), len(context.pieces), size, options)
                yield from (_Window(number, pieces[:kept], context, part) for part in parts)
