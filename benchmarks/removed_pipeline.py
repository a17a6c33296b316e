"""The question-answering pipeline of transformers 5.2, as the oracle and as a contender."""

import transformers

from benchmarks.text_to_answer import Pair, TextToAnswer


class RemovedPipeline(TextToAnswer):
    """With its default options, by which it reads a list one question at a time."""

    def __init__(self, pairs: list[Pair], checkpoint: str) -> None:
        super().__init__(pairs, together=False)
        transformers.logging.disable_progress_bar()
        self._pipeline = transformers.pipeline("question-answering", model=checkpoint)

    def ask(self, pairs: list[Pair]) -> list[dict]:
        return [self._pipeline(question=question, context=context) for question, context in pairs]

    def answer(self, pairs: list[Pair]) -> list[str]:
        return [each["answer"] for each in self.ask(pairs)]
