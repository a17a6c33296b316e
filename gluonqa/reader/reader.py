"""Answering questions about texts."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, starmap, takewhile
from typing import Any

from gluonqa.data.batches import Lexicon
from gluonqa.data.tokens import has_tokens
from gluonqa.data.windows import reading_windows
from gluonqa.engine import Precision
from gluonqa.errors import InputError
from gluonqa.kernels.native import using_threads
from gluonqa.model.model import Model
from gluonqa.model.storage import BUNDLED, open_model
from gluonqa.reader.arguments import (
    Options,
    Pair,
    check_question,
    check_string,
    check_text,
    check_threads,
    checked_pair,
)
from gluonqa.reader.chunks import in_order, split_chunks
from gluonqa.reader.decoding import TokenSpan
from gluonqa.reader.explanation import Explanation, label_maps, list_tokens
from gluonqa.reader.forward import Device
from gluonqa.reader.pieces import tokenize_nonempty
from gluonqa.reader.ranking import ScoredPassage, abstain_if_unlikely, rank_spans
from gluonqa.reader.scorer import Logits, Scorer


@dataclass(frozen=True, slots=True)
class Answer:
    """`context[start:end] == answer`, and `score` is the probability that this is right."""

    answer: str
    start: int
    end: int
    score: float
    source: str | None = None  # the text's name, from `answer_across`


class Reader:
    """A trained model that answers questions. Threads may call it at once, and it pickles."""

    def __init__(
        self,
        model: Model,
        device: Device = "cpu",
        threads: int | None = None,
        precision: Precision | None = None,
    ) -> None:
        check_threads(threads)
        if not model.has_answer_head:
            raise InputError(
                "This checkpoint has no head for question answering. Choose one that was "
                "fine-tuned on SQuAD, or fine-tune this one with `gluonqa train --init`."
            )
        self._scorer = Scorer(model, device, threads, precision)
        self._model = self._scorer.model

    @property
    def model(self) -> Model:
        """Its settings, vocabulary and weights."""
        return self._model

    @property
    def precision(self) -> Precision:
        """That in which it computes: "int8" or "float32"."""
        return self._scorer.precision

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] | None = None,
        device: str = "cpu",
        threads: int | None = None,
        precision: Precision | None = None,
    ) -> Reader:
        """Load a trained model.

        Args:
            model: A model's, a run's or a checkpoint's folder, or "hf:OWNER/NAME" for a checkpoint
                on the Hugging Face hub. None stands for the bundled reader.
            device: "cpu", "gpu" or "gpu:N".
            threads: The most cores that a call uses. None stands for all, or OMP_NUM_THREADS.
            precision: "int8" or "float32". None stands for int8 with a transformer or a compact
                reader on the CPU, and otherwise for float32.
        """
        return cls(open_model(BUNDLED if model is None else model), device, threads, precision)

    def answer(
        self,
        question: str,
        context: str,
        top_k: int = 1,
        max_answer_tokens: int | None = None,
        min_score: float | None = None,
    ) -> list[Answer]:
        """Find the answers to a question in one text. They come best first, and don't overlap.

        Args:
            question: What to ask. It must not be blank.
            context: The text that holds the answer, of any length.
            top_k: The most answers to give.
            max_answer_tokens: The longest answer. None stands for the model's own cap.
            min_score: Answers with a lower score are left out, so the list may be empty. None
                lets a model that has learnt to abstain do so, and 0 always answers.
        """
        check_question(question, "The question", self._model)
        check_text(context, "The context")
        return self.answer_batch([(question, context)], top_k, max_answer_tokens, min_score)[0]

    def answer_batch(
        self,
        pairs: Iterable[Pair],
        top_k: int = 1,
        max_answer_tokens: int | None = None,
        min_score: float | None = None,
    ) -> list[list[Answer]]:
        """Answer many questions, faster than a loop would. Each gets the list that `answer` gives.

        Args:
            pairs: Each a (question, context). The lists come in their order.
            top_k: The most answers to give for each pair.
            max_answer_tokens: The longest answer. None stands for the model's own cap.
            min_score: Answers with a lower score are left out, so the list may be empty. None
                lets a model that has learnt to abstain do so, and 0 always answers.
        """
        return list(self.answer_each(pairs, top_k, max_answer_tokens, min_score))

    def answer_each(
        self,
        pairs: Iterable[Pair],
        top_k: int = 1,
        max_answer_tokens: int | None = None,
        min_score: float | None = None,
    ) -> Iterator[list[Answer]]:
        """Yield the lists of `answer_batch` as they are ready. Arguments are checked at once.

        Args:
            pairs: Each a (question, context). The lists come in their order.
            top_k: The most answers to give for each pair.
            max_answer_tokens: The longest answer. None stands for the model's own cap.
            min_score: Answers with a lower score are left out, so the list may be empty. None
                lets a model that has learnt to abstain do so, and 0 always answers.
        """
        options = self._options(top_k, max_answer_tokens, min_score)
        checked = [checked_pair(index, pair, self._model) for index, pair in enumerate(pairs)]
        return in_order((n, self._choose({None: each}, options)) for n, each in self._read(checked))

    def answer_across(
        self,
        question: str,
        texts: Mapping[str, str],
        top_k: int = 1,
        max_answer_tokens: int | None = None,
        min_score: float | None = None,
    ) -> list[Answer]:
        """Find the best answers in several texts. Copies and unrelated texts change no score.

        Args:
            question: What to ask. It must not be blank.
            texts: By name, which is an answer's `source`. Blank ones are passed over.
            top_k: The most answers to give, from all the texts together.
            max_answer_tokens: The longest answer. None stands for the model's own cap.
            min_score: Answers with a lower score are left out, so the list may be empty. None
                lets a model that has learnt to abstain do so, and 0 always answers.
        """
        options = self._options(top_k, max_answer_tokens, min_score)
        check_question(question, "The question", self._model)
        if not isinstance(texts, Mapping):
            raise TypeError(f"texts must map names to texts, and is a {type(texts).__name__}.")
        for name, text in texts.items():
            check_string(text, f"The text {name!r}")
        names = [name for name, text in texts.items() if has_tokens(text)]
        if not names:
            raise InputError(f"There is no text in {', '.join(map(str, texts)) or 'texts':.200}.")
        pairs = [(question, text) for text in dict.fromkeys(texts[name] for name in names)]
        scored = {each.passage.text: each for _, each in self._read(pairs)}
        return self._choose({name: scored[texts[name]] for name in names}, options)

    def explain(
        self, question: str, context: str, max_answer_tokens: int | None = None
    ) -> Explanation:
        """Give the attention over the text, or over the window of a long one's best answer.

        Args:
            question: What to ask. It must not be blank.
            context: The text that holds the answer. It is shown with any repeats in place.
            max_answer_tokens: The longest answer. None stands for the model's own cap.
        """
        best = self.answer(question, context, 1, max_answer_tokens, min_score=0)
        model, lexicon = self._model, Lexicon()
        asked, tokens = tokenize_nonempty(question, model), tokenize_nonempty(context, model)
        at, _ = tokens.span(best[0].start, best[0].end) if best else (0, 0)
        windows = reading_windows(len(tokens), model.context_room(len(asked)))
        read = next(slice(each.start, each.stop) for each in windows if at < each.last)
        ids = lexicon.add(asked.words), lexicon.add(tokens.words[read])
        maps = self._scorer.attention(lexicon.words, *ids)
        texts = list_tokens(question, asked), list_tokens(context, tokens)[read]
        return Explanation(*texts, len(windows) > 1, label_maps(maps, *texts))

    def score_windows(self, windows: Iterable[tuple[Sequence[str], Sequence[str]]]) -> list[Logits]:
        """Give the network's own logits, for a caller that cuts windows and decodes them itself.

        Args:
            windows: Each a question's tokens and a context's, from `model.tokenize`. Together
                they must fit the network.

        Returns:
            For each window, (2, the context's tokens): the logits as the answer's start and as its
            end. That of "no answer" is 0.
        """
        lexicon = Lexicon()
        ids = [(lexicon.add(question), lexicon.add(context)) for question, context in windows]
        return self._scorer(lexicon.words, ids, whole=True) if ids else []

    def _options(self, top_k: int, cap: int | None, min_score: float | None) -> Options:
        return Options(top_k, self._model.max_answer_tokens if cap is None else cap, min_score)

    def _read(self, pairs: Sequence[Pair]) -> Iterator[tuple[int, ScoredPassage]]:
        """Each pair's number and logits, context by context."""
        for chunk in split_chunks(pairs, self._model):
            lexicon, ids = Lexicon(), []
            for _, words, numbers in chunk:
                context = lexicon.add(words)
                questions = (tokenize_nonempty(pairs[n][0], self._model) for n in numbers)
                ids += [(lexicon.add(each.words), context) for each in questions]
            logits = iter(self._scorer(lexicon.words, ids))
            for passage, _, numbers in chunk:
                for number in numbers:
                    yield number, ScoredPassage(passage, next(logits))

    def _choose(self, texts: Mapping[Any, ScoredPassage], options: Options) -> list[Answer]:
        """The answers in the texts, whose keys are their sources."""
        named, model = list(texts.items()), self._model

        def make_answer(number: int, span: TokenSpan, probability: float) -> Answer:
            source, (passage, _) = named[number]
            start, end = passage.locate(span.first, span.last)
            score = model.calibration.apply(probability)
            return Answer(passage.text[start:end], start, end, score, source)

        with using_threads(self._scorer.threads):
            ranked = rank_spans(list(texts.values()), model.config, options.max_answer_tokens)
            if options.min_score is None and model.abstains:
                ranked = abstain_if_unlikely(ranked)
            return select_answers(starmap(make_answer, ranked), options.top_k, options.min_score)


def select_answers(ranked: Iterable[Answer], top_k: int, min_score: float | None) -> list[Answer]:
    """The first `top_k` of the answers, which come best first, as far as they reach `min_score`."""
    least = min_score or 0
    return list(takewhile(lambda each: each.score >= least, islice(ranked, top_k)))
