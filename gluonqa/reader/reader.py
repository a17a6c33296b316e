"""Answering questions about texts."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from typing import Any, NamedTuple

from gluonqa.data.batches import Lexicon
from gluonqa.data.tokens import has_tokens
from gluonqa.engine import Precision
from gluonqa.errors import InputError
from gluonqa.kernels.native import using_threads
from gluonqa.model.model import Model
from gluonqa.model.stages import open_stages
from gluonqa.model.storage import BUNDLED
from gluonqa.reader.arguments import (
    Options,
    Pair,
    check_question,
    check_string,
    check_text,
    check_threads,
    checked_pair,
)
from gluonqa.reader.chunks import in_order
from gluonqa.reader.decoding import TokenSpan
from gluonqa.reader.explanation import Explanation, explain_window
from gluonqa.reader.forward import Device
from gluonqa.reader.pieces import tokenize_nonempty
from gluonqa.reader.ranking import ScoredPassage, abstain_if_unlikely, rank_spans
from gluonqa.reader.scorer import Logits, Scorer
from gluonqa.reader.shortlist import make_shortlist, shortlist_texts
from gluonqa.reader.stages import Numbered, read, read_in_two_stages, reread, tokenize_shortlist


@dataclass(frozen=True, slots=True)
class Answer:
    """`context[start:end] == answer`, and `score` is the probability that this is right."""

    answer: str
    start: int
    end: int
    score: float
    source: str | None = None  # the text's name, from `answer_across`


class Guess(NamedTuple):
    """The best answer, however unlikely, and how far its logit is above that of "no answer"."""

    answer: Answer | None  # None only if no logit is a number
    margin: float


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
        first = self._model.first_stage
        self._first_stage = Scorer(first, device, threads, precision) if first else None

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
        *,
        first_stage: str | os.PathLike[str] | None = None,
        fast: bool = False,
    ) -> Reader:
        """Load a trained model.

        Args:
            model: A model's, a run's or a checkpoint's folder, or "hf:OWNER/NAME" for a checkpoint
                on the Hugging Face hub. None stands for the bundled reader.
            device: "cpu", "gpu" or "gpu:N".
            threads: The most cores that a call uses. None stands for all, or OMP_NUM_THREADS.
            precision: "int8" or "float32". None stands for int8 with a transformer or a compact
                reader on the CPU, and otherwise for float32.
            first_stage: Another model, such as "bundled", to shortlist the likeliest sentences.
                Then `model`, which must be a transformer, reads only those.
            fast: Of two stages, use the first alone. It changes nothing for a model of one.
        """
        stages = open_stages(BUNDLED if model is None else model, first_stage, fast)
        return cls(stages, device, threads, precision)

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
        options = Options.for_model(self._model, top_k, max_answer_tokens, min_score)
        scored = self.score_pairs(pairs)
        return in_order((n, self._choose({None: each}, options)) for n, each in scored)

    def guess_each(
        self, pairs: Iterable[Pair], max_answer_tokens: int | None = None
    ) -> Iterator[Guess]:
        """Yield each pair's best answer, with the margin by which a model decides to abstain.

        Args:
            pairs: Each a (question, context). The guesses come in their order.
            max_answer_tokens: The longest answer. None stands for the model's own cap.
        """
        cap = Options.for_model(self._model, 1, max_answer_tokens, 0).max_answer_tokens

        def guess(scored: ScoredPassage) -> Guess:
            with using_threads(self._scorer.threads):
                for _, span, probability in rank_spans([scored], self._model.config, cap):
                    return Guess(self._make_answer(None, scored, span, probability), span.logit)
            return Guess(None, -math.inf)

        return in_order((number, guess(each)) for number, each in self.score_pairs(pairs))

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
        options = Options.for_model(self._model, top_k, max_answer_tokens, min_score)
        check_question(question, "The question", self._model)
        if not isinstance(texts, Mapping):
            raise TypeError(f"texts must map names to texts, and is a {type(texts).__name__}.")
        for name, text in texts.items():
            check_string(text, f"The text {name!r}")
        names = [name for name, text in texts.items() if has_tokens(text)]
        if not names:
            raise InputError(f"There is no text in {', '.join(map(str, texts)) or 'texts':.200}.")
        pairs = [(question, text) for text in dict.fromkeys(texts[name] for name in names)]
        scored = [each for _, each in read(self._first_stage or self._scorer, pairs)]
        if self._first_stage:
            shortlists = map(make_shortlist, shortlist_texts(scored))
            scored = list(reread(self._scorer, [(question, each) for each in shortlists]))
        by_text = {each.passage.text: each for each in scored}
        return self._choose({n: by_text[texts[n]] for n in names if texts[n] in by_text}, options)

    def explain(
        self,
        question: str,
        context: str,
        max_answer_tokens: int | None = None,
        at: int | None = None,
    ) -> Explanation:
        """Give the attention over the text, or over the window of a long one's best answer.

        With two stages, it is the second's attention over the shortlist.

        Args:
            question: What to ask. It must not be blank.
            context: The text that holds the answer. It is shown with any repeats in place.
            max_answer_tokens: The longest answer. None stands for the model's own cap.
            at: An offset in the context, such as another answer's `start`. The window is then
                that of the nearest token, and not the best answer's.
        """
        check_question(question, "The question", self._model)
        check_text(context, "The context")
        if at is None:
            best = self.answer(question, context, 1, max_answer_tokens, min_score=0)
            at = best[0].start if best else 0
        if self._first_stage:
            tokens, is_part = tokenize_shortlist(self._first_stage, self._model, question, context)
        else:
            tokens, is_part = tokenize_nonempty(context, self._model), False
        token, _ = tokens.span(at, at)
        found = explain_window(self._scorer, question, context, tokens, token)
        return replace(found, windowed=found.windowed or is_part)

    def score_pairs(self, pairs: Iterable[Pair]) -> Numbered:
        """Yield each (question, context) pair's number and logits, context by context."""
        checked = [checked_pair(index, pair, self._model) for index, pair in enumerate(pairs)]
        if self._first_stage:
            return read_in_two_stages(self._first_stage, self._scorer, checked)
        return read(self._scorer, checked)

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

    def _choose(self, texts: Mapping[Any, ScoredPassage], options: Options) -> list[Answer]:
        """The answers in the texts, whose keys are their sources."""
        named, model = list(texts.items()), self._model
        with using_threads(self._scorer.threads):
            ranked = rank_spans(list(texts.values()), model.config, options.max_answer_tokens)
            if options.min_score is None and model.abstains:
                ranked = abstain_if_unlikely(ranked, model.null_threshold)
            answers = (self._make_answer(*named[n], span, chance) for n, span, chance in ranked)
            return select_answers(answers, options.top_k, options.min_score)

    def _make_answer(
        self, source: str | None, text: ScoredPassage, span: TokenSpan, probability: float
    ) -> Answer:
        start, end = text.passage.locate(span.first, span.last)
        score = self._model.calibration.apply(probability)
        return Answer(text.passage.text[start:end], start, end, score, source)


def select_answers(ranked: Iterable[Answer], top_k: int, min_score: float | None) -> list[Answer]:
    """The first `top_k` of the answers, which come best first, as far as they reach `min_score`."""
    least = min_score or 0
    return list(takewhile(lambda each: each.score >= least, islice(ranked, top_k)))
