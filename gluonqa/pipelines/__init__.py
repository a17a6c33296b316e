"""A replacement for the question-answering pipeline that transformers removed."""

from gluonqa.pipelines.loading import pipeline
from gluonqa.pipelines.question_answering import QuestionAnsweringPipeline

__all__ = ["QuestionAnsweringPipeline", "pipeline"]
