"""Saying what, besides the model's weights and the questions, decided the scores."""

from collections.abc import Sequence
from importlib.metadata import version

from gluonqa.data.examples import Example
from gluonqa.model.model import Model
from gluonqa.reader import Reader
from gluonqa.reader.datasets import min_score_for_scoring


def describe_basis(
    reader: Reader,
    examples: Sequence[Example],
    max_answer_tokens: int | None,
    min_score: float | None,
) -> dict[str, str]:
    """Word the settings that were in force, defaults included, each under its label."""
    model = reader.model
    network: str = model.config.architecture
    if model.first_stage:
        network = f"{model.first_stage.config.architecture}, then {network} on its shortlist"
    return {
        "Network": network,
        "Precision": reader.precision,
        "Longest answer": f"{max_answer_tokens or model.max_answer_tokens:,} tokens",
        "Abstains": _describe_abstention(model, examples, min_score),
        "Version": f"gluonqa {version('gluonqa')}",
    }


def _describe_abstention(model: Model, examples: Sequence[Example], min_score: float | None) -> str:
    if min_score is not None:
        return f"{'Below' if min_score else 'Never, with'} --min-score {min_score:g}"
    if not model.abstains:
        return "Never, as there is no --min-score"
    if min_score_for_scoring(examples, None) is None:
        return f"At the model's own threshold, a margin of {model.null_threshold:.2f}"
    return "Never, as every question has an answer"
