"""A run's config.json: all that decides its result. It also serves as a recipe for another run."""

import json
import os
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from gluonqa.config.changes import validate_settings
from gluonqa.config.settings import Config, Settings
from gluonqa.errors import InputError, check_format, unusable_path

FORMAT = 2
BlankAnswers = Literal["unanswerable", "skip"]


class Sources(Settings):
    """The paths of a run's inputs. Any left None is downloaded, held out or taken from `init`."""

    train: Path | None = None
    dev: Path | None = None
    vectors: Path | None = None
    init: Path | None = None  # or a name on the hub, as hf:OWNER/NAME
    teacher: Path | None = None
    columns: dict[str, str] | None = None
    blank_answers: BlankAnswers | None = None
    demo: bool = False


class Record(Config):
    """The content of a run's config.json: its settings, its inputs and its environment."""

    format: int = FORMAT
    id: str | None = None  # ties a checkpoint to this run; format 1 has none
    preset: str | None = None
    sources: Sources = Field(default_factory=Sources)
    devices: list[str] = Field(default_factory=lambda: ["cpu"])
    hashes: dict[str, str] = Field(default_factory=dict)  # of the inputs' content
    versions: dict[str, str] = Field(default_factory=dict)

    @property
    def config(self) -> Config:
        """The model's and the training's settings alone."""
        return Config(model=self.model, training=self.training)

    def to_json(self) -> str:
        """Serialize the record. Pydantic's own writer would refuse a path that isn't UTF-8."""
        return json.dumps(self.model_dump(), indent=2, default=os.fspath)


def parse_record(values: dict[str, Any], path: Path) -> Record:
    """Validate the JSON of a record and its format number. Errors name `path`."""
    check_format(values["format"], FORMAT, path)
    return validate_settings(Record, values, str(path))


def read_recipe(path: Path) -> Record | dict[str, Any]:
    """Read a --config file: a run's record, or settings by name with an optional `preset`."""
    try:
        values = json.loads(path.read_bytes())
    except OSError as error:
        raise unusable_path(path, error) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}.") from None
    if not isinstance(values, dict):
        raise InputError(f'{path} must hold an object of settings, such as {{"epochs": 5}}.')
    if "format" in values:
        return parse_record(values, path)
    for section in ("model", "training"):
        if isinstance(values.get(section), dict):
            values |= {f"{section}.{name}": value for name, value in values.pop(section).items()}
    return values
