"""Overriding, comparing and validating settings by name."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from gluonqa.config.settings import Config, Settings, TransformerConfig
from gluonqa.errors import InputError

_USUAL_RATES = {"adadelta": 1.0, "adam": 0.001, "muon": 0.002}
TRANSFORMER_RATE = 3e-5  # Adam's or Muon's: their usual rates would undo the pretraining


def with_overrides(config: Config, changes: Mapping[str, object]) -> Config:
    """Copy the settings, with some of them changed.

    Changing the optimizer also sets its usual learning rate, unless that is given too.

    Args:
        config: The settings to start from.
        changes: New values by name, such as `dropout` or `model.dropout`. A value may be text, as
            on the command line.
    """
    sections, named = config.model_dump(), set()
    for key, value in changes.items():
        prefix, _, name = key.replace("-", "_").rpartition(".")
        owners = [each for each in sections if name in sections[each] and prefix in ("", each)]
        if not owners:
            known = _flatten(config)
            raise InputError(f"This model has no setting {key!r}. {suggest_name(name, known)}")
        if name == "architecture" and value != sections["model"][name]:
            raise InputError("The architecture can't be set. Start from another preset.")
        if isinstance(value, str) and value.lower() in ("none", "null", "off", "false"):
            value = _parse_off_value(getattr(config, owners[0]), name, value)
        sections[owners[0]][name] = value
        named.add(name)
    training = sections["training"]
    if training["optimizer"] != config.training.optimizer and "learning_rate" not in named:
        training["learning_rate"] = _usual_rate(config, str(training["optimizer"]))
    return validate_settings(Config, sections, "The settings")


def _usual_rate(config: Config, optimizer: str) -> float:
    if isinstance(config.model, TransformerConfig) and optimizer != "adadelta":
        return TRANSFORMER_RATE
    return _USUAL_RATES.get(optimizer, 1)


def _parse_off_value(section: Settings, name: str, word: str) -> object:
    """Read "none", "null", "off" or "false" as the value that switches this setting off."""
    annotation = type(section).model_fields[name].annotation
    options = getattr(annotation, "__args__", ())
    if type(None) in options:
        return None
    return "none" if "none" in options else False if annotation is bool else word


def diff_settings(old: Config, new: Config) -> dict[str, tuple[Any, Any]]:
    """Map the name of each setting that differs to its old and its new value."""
    before, after = _flatten(old), _flatten(new)
    pairs = {name: (before.get(name), after.get(name)) for name in before | after}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def _flatten(config: Config) -> dict[str, Any]:
    return config.model.model_dump() | config.training.model_dump()


def validate_settings[S: Settings](kind: type[S], values: object, source: str) -> S:
    """Parse `values` as a `kind` of settings, or raise an InputError that begins with `source`."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problems = "; ".join(_describe(each) for each in error.errors())
        raise InputError(f"{source}: {problems}.") from None


def _describe(problem: Mapping[str, Any]) -> str:
    message, place = problem["msg"].removeprefix("Value error, "), problem["loc"]
    if problem["type"] == "value_error" or not place:
        return message
    if problem["type"] == "missing":
        return f"{place[-1]} is missing"
    if problem["type"] == "extra_forbidden":
        return f"{place[-1]} is not a setting"
    return f"{place[-1]} is {problem['input']!r:.60}, but {message.removeprefix('Input ')}"


def suggest_name(name: str, known: Iterable[str]) -> str:
    """Word a hint for a mistyped name: the nearest of the known names, then all of them."""
    (nearest,) = difflib.get_close_matches(name, list(known), n=1, cutoff=0)
    return f"Did you mean {nearest!r}? The choices are: {', '.join(sorted(known))}."
