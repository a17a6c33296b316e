"""Resolving a run's settings and inputs from a preset, a recipe, a model and the caller."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from gluonqa.blocks.attention import check_registered
from gluonqa.config import (
    PRESETS,
    Config,
    TrainingConfig,
    TransformerConfig,
    diff_settings,
    preset,
    with_overrides,
)
from gluonqa.config.presets import (
    DEMO,
    FINE_TUNING,
    TRANSFORMER_TRAINING,
    WRONG_PASSAGES,
    find_nearest_preset,
)
from gluonqa.config.records import BlankAnswers, Record, Sources, read_recipe
from gluonqa.data.tokens import is_hangul
from gluonqa.data.vector_text import split_archive
from gluonqa.errors import InputError
from gluonqa.files import check_input
from gluonqa.model.model import Model
from gluonqa.model.storage import open_model
from gluonqa.networks.export import with_graph

_NOT_IN_THE_WEIGHTS = {"dropout", "shared_dropout", "window_tokens", "split_hangul"}
_COMMON_CHARACTERS = 100  # A stray Korean name in English data is not among these.


class Plan(NamedTuple):
    """A run's resolved settings and inputs, before any data is read."""

    record: Record  # with the hashes of the record that it follows, if any
    original: Model | None  # to fine-tune


def make_plan(
    name: str | None,
    recipe_path: Path | None,
    settings: Mapping[str, object],
    sources: Sources,
    resumed: Record | None,
    fast: bool = False,
) -> Plan:
    """Start from a record, a model or a preset; then apply the recipe and `settings`.

    Args:
        name: The preset, if the caller named one.
        recipe_path: The file of --config.
        settings: The caller's overrides, which take precedence.
        sources: The inputs that the caller gave.
        resumed: The record of the run to resume, if any.
        fast: Whether to fine-tune the first of two stages. A preset or a record may say so too.
    """
    recipe = read_recipe(recipe_path) if recipe_path else {}
    earlier, changes = (recipe, {}) if isinstance(recipe, Record) else (resumed, recipe)
    in_recipe = changes.pop("preset", None)
    sources = _override_sources(earlier.sources, sources) if earlier else sources
    if resumed and not sources.blank_answers:
        sources = sources.model_copy(update={"blank_answers": _blank_answers_of(resumed)})
    _check_sources(sources)
    if fast and not sources.init:
        raise InputError("--fast chooses the first stage of the model of --init. Give that too.")
    name = name or in_recipe
    fast = fast or bool(name or (earlier and not isinstance(earlier.model, TransformerConfig)))
    original = _open_original(sources.init, fast) if sources.init else None

    name, config = _choose_base_config(name, earlier, original, sources.demo)
    config = with_overrides(with_overrides(config, changes), settings)
    check_registered(config.model)
    if original:
        _check_fits(config, original)
    elif isinstance(config.model, TransformerConfig):
        raise InputError("A transformer starts from a pretrained one. Name that with --init.")
    hashes = earlier.hashes if earlier else {}
    return Plan(Record(**dict(config), preset=name, sources=sources, hashes=hashes), original)


def _open_original(name: Path, fast: bool) -> Model:
    model = open_model(name, fast).without_relevance_head()
    return with_graph(model) if model.has_answer_head else model


def _choose_base_config(
    name: str | None, earlier: Record | None, original: Model | None, demo: bool
) -> tuple[str | None, Config]:
    """Return the preset's name, and the settings before any override."""
    named = preset(str(name)) if name else None
    if name and original and (nearest := find_nearest_preset(original.config, name)) != name:
        kind = nearest or original.config.architecture
        raise InputError(
            f"The preset is {name}, but the model of --init is a {kind}. "
            f"Leave out the preset to fine-tune that model, or --init to train a new {name}."
        )
    if earlier:
        if name and name != earlier.preset and not earlier.sources.init:
            raise InputError(f"The preset is {name}, but that run's is {earlier.preset}.")
        return earlier.preset, earlier.config
    if original:
        name = name or find_nearest_preset(original.config)
        return name, _make_fine_tuning_config(name, original)
    if not named:
        raise InputError(f"Name a preset to train: {', '.join(PRESETS)}.")
    return name, with_overrides(named, DEMO if demo else {})


def check_resumable(old: Record, new: Record) -> None:
    """Raise InputError if the settings changed. A run without decay may be made longer."""
    found = diff_settings(old.config, new.config)
    found.pop("checkpoint_seconds", None)
    if (choice := _blank_answers_of(old)) and choice != new.sources.blank_answers:
        found["--blank-answers"] = choice, new.sources.blank_answers
    for name in ("epochs", "max_steps"):
        before, after = found.get(name, (None, None))
        if before and (after is None or after > before) and not old.training.decay_fraction:
            del found[name]
    if found:
        listed = "; ".join(f"{name} was {a}, and is now {b}" for name, (a, b) in found.items())
        decaying = old.training.decay_fraction and found.keys() & {"epochs", "max_steps"}
        reason = " With decay_fraction, a run's length sets its learning rate." if decaying else ""
        raise InputError(f"Can't resume with other settings: {listed}.{reason}")


def _blank_answers_of(record: Record) -> BlankAnswers | None:
    """Return a run's --blank-answers. Format 1 always took blanks as unanswerable."""
    return "unanswerable" if record.format == 1 else record.sources.blank_answers


def _override_sources(earlier: Sources, given: Sources) -> Sources:
    """Replace the earlier inputs with those given. A new --init drops the earlier --vectors."""
    named = given.model_dump(exclude_defaults=True)
    return earlier.model_copy(update={"vectors": None} | named if given.init else named)


def _make_fine_tuning_config(name: str | None, original: Model) -> Config:
    negatives = {"wrong_passages": WRONG_PASSAGES * original.config.null_answer}
    if isinstance(original.config, TransformerConfig):
        training = TrainingConfig.model_validate(TRANSFORMER_TRAINING | negatives)
        return Config(model=original.config, training=training)
    assert name is not None
    training = preset(name).training.model_copy(update={"wrong_passages": 0})
    tokens = {"split_hangul": original.config.split_hangul or not _knows_korean(original)}
    config = Config(model=original.config, training=training)
    return with_overrides(config, FINE_TUNING | negatives | tokens)


def _knows_korean(model: Model) -> bool:
    """Whether it was trained on Korean. If not, splitting Korean otherwise costs it nothing."""
    return any(map(is_hangul, model.vocabulary.lists["characters"][:_COMMON_CHARACTERS]))


def _check_sources(sources: Sources) -> None:
    if sources.init and sources.vectors:
        raise InputError("--init takes the vectors from its model. Leave out --vectors.")
    if sources.demo and (sources.train or sources.dev or sources.vectors):
        raise InputError("--demo has its own data. Leave out --train, --dev and --vectors.")
    for option, path in {
        "--train": sources.train,
        "--dev": sources.dev,
        "--teacher": sources.teacher,
    }.items():
        if path:
            check_input(path, option)
    if sources.vectors:
        check_input(split_archive(sources.vectors)[0], "--vectors")


def _check_fits(config: Config, original: Model) -> None:
    fixed, wanted = original.config.model_dump(), config.model.model_dump()
    names = {name for name in wanted if wanted[name] != fixed.get(name)} - _NOT_IN_THE_WEIGHTS
    if original.is_transformer:  # whose first token always has logits
        names.discard("null_answer")
    if names:
        raise InputError(
            f"--init takes the architecture from its model, "
            f"so {', '.join(sorted(names))} can't be set."
        )
