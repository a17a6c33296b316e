"""Pairing two models as the first and the second stage of one."""

import os
from dataclasses import replace

from gluonqa.errors import InputError
from gluonqa.model.model import Model
from gluonqa.model.storage import open_model


def open_stages(
    name: str | os.PathLike[str], first_stage: str | os.PathLike[str] | None, fast: bool
) -> Model:
    """Load the model that a user means, with the stages that they ask for.

    Args:
        name: Any that `open_model` takes.
        first_stage: The model to put before it, in place of any first stage that it has. If that
            one has two stages itself, its first is meant.
        fast: Whether to give the first stage alone, if there are two.
    """
    if first_stage is None:
        return open_model(name, fast)
    first = open_model(first_stage, fast=True)
    if not first.has_answer_head:
        raise InputError(
            f"{first_stage} has no head for question answering, so it can't be a first stage. "
            "Choose a model that answers, such as bundled."
        )
    if fast:
        return first
    second = open_model(name)
    if not second.is_transformer:
        raise InputError(
            f"A second stage must be a transformer, and {name} is a {second.config.architecture} "
            "reader. Give the transformer as the model, and the quicker reader as its first stage."
        )
    return replace(second, first_stage=first)
