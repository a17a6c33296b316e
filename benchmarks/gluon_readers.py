"""Trained models as contenders, through `Reader` and through the pipeline."""

from benchmarks.text_to_answer import Pair, TextToAnswer
lazy from gluonqa import Reader, pipeline


class OurReader(TextToAnswer):
    def __init__(
        self,
        pairs: list[Pair],
        together: bool,
        model: str | None,
        precision: str,
        fast: bool = False,
    ) -> None:
        super().__init__(pairs, together)
        self._reader = Reader.load(model, precision=precision, fast=fast)

    def answer(self, pairs: list[Pair]) -> list[str]:
        return [each[0].answer for each in self._reader.answer_batch(pairs, min_score=0)]


class OurPipeline(TextToAnswer):
    def __init__(self, pairs: list[Pair], together: bool, model: str, precision: str) -> None:
        super().__init__(pairs, together)
        self._pipeline = pipeline("question-answering", model, precision=precision)

    def ask(self, pairs: list[Pair]) -> list[dict]:
        questions, contexts = zip(*pairs, strict=True)
        return self._pipeline({"question": questions, "context": contexts})

    def answer(self, pairs: list[Pair]) -> list[str]:
        return [each["answer"] for each in self.ask(pairs)]

    def multiply_adds(self) -> tuple[float, float]:
        """A question's share, in the layers' products with weights and in their attention."""
        model = self._pipeline.reader.model
        config, special = model.config, model.vocabulary.template.size
        lengths = [
            min(special + sum(len(model.tokenize(text)) for text in pair), config.window_tokens)
            for pair in self._pairs
        ]
        width, layers = config.hidden_size, config.layers / len(lengths)
        weights = 4 * width**2 + 2 * width * config.feed_forward_size
        return layers * weights * sum(lengths), layers * 2 * width * sum(n**2 for n in lengths)
