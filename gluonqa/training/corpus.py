"""The tokenized training set, and its batches for each epoch."""

import sys
from collections.abc import Callable, Sequence

import numpy as np

from gluonqa.config import TrainingConfig
from gluonqa.data.batches import Ids, Lexicon
from gluonqa.data.examples import Example
from gluonqa.data.teacher import TeacherLogitsByQuestion, question_key
from gluonqa.data.tokens import Tokens, tokenize
from gluonqa.errors import InputError
from gluonqa.progress import pluralize
from gluonqa.training.items import NO_ANSWER, Item
from gluonqa.training.variations import CaseAugmenter, HardNegatives

_POOL_BATCHES = 300  # are sorted by length together, which leaves 1% of padding on SQuAD


class Corpus:
    """The training examples as word ids, in `items`, and their seeded order in each epoch.

    Args:
        examples: The training questions. Those whose answer is not in the context are left out.
        config: Sets the batch size, the windows and the augmentations.
        null_answer: Whether the model can learn from unanswerable questions, which are otherwise
            left out.
        logits_by_question: A teacher's logits, for distillation.
        tokenize: The model's tokenizer.
        pair_tokens: The most that a question and its context may have together. The question gets
            at most half, and one whose answer doesn't fit in the rest is left out.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        config: TrainingConfig,
        null_answer: bool = False,
        logits_by_question: TeacherLogitsByQuestion | None = None,
        tokenize: Callable[[str], Tokens] = tokenize,
        pair_tokens: int = sys.maxsize,
    ) -> None:
        self._tokenize, self._pair_tokens = tokenize, pair_tokens
        self._question_tokens = min(config.max_question_tokens, pair_tokens // 2)
        self._config, self._null_answer, self._lexicon = config, null_answer, Lexicon()
        self._unanswerable = self._unlocated = self._unreadable = self._cut_questions = 0
        by_context: dict[str, list[Example]] = {}
        for example in examples:
            by_context.setdefault(example.context, []).append(example)
        self.items, documents = [], []
        for context, group in by_context.items():
            tokens = tokenize(context)
            ids = self._lexicon.add(tokens.words)
            for example in group:
                if item := self._item(example, tokens, ids, logits_by_question):
                    self.items.append(item)
                    documents.append(example.document)
        if all(item.first == NO_ANSWER for item in self.items):
            raise InputError("No training question has an answer in its context.")
        self.teacher_count = sum(item.teacher_logits is not None for item in self.items)
        self._negative_count = round(config.wrong_passages * len(self.items))
        if self._negative_count:
            self._hard_negatives = HardNegatives(self.items, documents, self.words)
        if config.other_cases:
            self._case_augmenter = CaseAugmenter(self._lexicon)

    def _item(
        self,
        example: Example,
        tokens: Tokens,
        context: Ids,
        logits_by_question: TeacherLogitsByQuestion | None,
    ) -> Item | None:
        spans = example.spans
        if not spans and (example.answers or not self._null_answer):
            self._unlocated += bool(example.answers)
            self._unanswerable += not example.answers
            return None
        words = self._tokenize(example.question).words
        kept = words[: self._question_tokens]
        first, last = tokens.span(*spans[0]) if spans and tokens else (NO_ANSWER, NO_ANSWER)
        if not (words and tokens) or len(kept) + last - first + 1 > self._pair_tokens:
            self._unreadable += 1
            return None
        self._cut_questions += len(words) > len(kept)
        question = self._lexicon.add(kept)
        recorded = logits_by_question.get(question_key(example)) if logits_by_question else None
        if not recorded or not (spans or recorded.is_null.any()):  # it could only name a wrong span
            return Item(context, question, first, last)
        teacher_logits = recorded.to_tokens(tokens.ends, self._null_answer)
        return Item(context, question, first, last, teacher_logits)

    @property
    def words(self) -> list[str]:
        """The distinct words, in the order of the ids that the items hold."""
        return self._lexicon.words

    @property
    def steps_per_epoch(self) -> int:
        """The number of batches in an epoch, with its hard negatives."""
        return -(-(len(self.items) + self._negative_count) // self._config.batch_size)

    @property
    def max_answer_tokens(self) -> int:
        """The shortest cap that covers 99% of the answers."""
        lengths = [item.last - item.first + 1 for item in self.items if item.first != NO_ANSWER]
        return int(np.percentile(lengths, 99, method="inverted_cdf"))

    @property
    def summary(self) -> str:
        """A message for the user that counts the questions that are used, cut or left out."""
        config = self._config
        size = min(config.max_context_tokens, self._pair_tokens)
        long_contexts = sum(len(item.context) > self._fit(size, item) for item in self.items)
        notes = {
            f"in windows of {size} tokens": long_contexts,
            f"with the question cut to {self._question_tokens} tokens": self._cut_questions,
            "with a teacher's logits": self.teacher_count,
            "more left out as unanswerable": self._unanswerable,
            "more left out with no answer in the context": self._unlocated,
            "more left out with no tokens, or an answer longer than a window": self._unreadable,
        }
        remarks = "".join(f"; {count:,} {what}" for what, count in notes.items() if count)
        summary = f"Training on {pluralize(len(self.items), 'question')}{remarks}."
        if short := min(config.short_epochs, config.epochs):
            size = self._window(epoch=0)
            summary += f" Epochs in windows of {size} tokens: {short} of {config.epochs}."
        return summary

    def measure_coverage(self, test: Callable[[str], bool]) -> float:
        """Return the fraction of the distinct contexts' tokens whose word passes `test`."""
        contexts = {id(item.context): item.context for item in self.items}
        passes = np.array([test(word) for word in self.words])
        return float(passes[np.concatenate(list(contexts.values()))].mean())

    def epoch(self, number: int) -> list[list[Item]]:
        """Make an epoch's batches, bucketed by length. Only the seed and `number` decide them."""
        rng = np.random.default_rng([self._config.seed, number])
        size, items = self._config.batch_size, self._shuffled_items(self._window(number), rng)
        batches = []
        for first in range(0, len(items), size * _POOL_BATCHES):
            pool = sorted(items[first : first + size * _POOL_BATCHES], key=lambda i: len(i.context))
            batches += [pool[at : at + size] for at in range(0, len(pool), size)]
        return [batches[index] for index in rng.permutation(len(batches))]

    def _window(self, epoch: int) -> int:
        config = self._config
        if epoch < config.short_epochs:
            return min(config.short_context_tokens, config.max_context_tokens)
        return config.max_context_tokens

    def _fit(self, size: int, item: Item) -> int:
        """Narrow a context's window, if need be, to leave room for the item's question."""
        return min(size, self._pair_tokens - len(item.question))

    def _shuffled_items(self, size: int, rng: np.random.Generator) -> list[Item]:
        count = len(self.items)
        repeated = np.resize(rng.permutation(count), self._negative_count).tolist()
        items = self.items + [
            self._hard_negatives.sample(i, self._fit(size, self.items[i]), rng) for i in repeated
        ]
        items = [items[i] for i in rng.permutation(len(items))]
        items = [item.crop(self._fit(size, item), rng.random()) for item in items]
        for index in np.flatnonzero(rng.random(len(items)) < self._config.other_cases):
            items[index] = self._case_augmenter.augment(items[index], rng)
        return items
