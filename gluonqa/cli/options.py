"""The options that several commands share."""

import functools
import gc
import importlib.util
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click

from gluonqa.errors import InputError
from gluonqa.files import check_input
lazy from gluonqa.allocator import keep_small_arrays
lazy from gluonqa.data.formats import Dataset, parse_columns, read_examples
lazy from gluonqa.engine import Precision
lazy from gluonqa.progress import say
lazy from gluonqa.reader import Reader

PATH = click.Path(path_type=Path, readable=False)  # whatever opens it names the cause
COUNT = click.IntRange(min=1)


def _parse_columns(
    _: click.Context, __: click.Parameter, text: str | None
) -> dict[str, str] | None:
    return None if text is None else parse_columns(text)


def _load_plugins(_: click.Context, __: click.Parameter, paths: tuple[Path, ...]) -> None:
    for path in paths:
        check_input(path, "--plugin")
        spec = importlib.util.spec_from_file_location(f"gluonqa_plugin_{path.stem}", path)
        if spec is None or spec.loader is None:
            raise InputError(f"--plugin {path} is not a Python file. Its name must end in .py.")
        importlib.import_module("gluonqa.runtime")  # or the plugin's own `import mxnet` would fail
        sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except Exception as error:
            frames = [
                f for f in traceback.extract_tb(error.__traceback__) if f.filename == spec.origin
            ]
            place = f"{path}, line {frames[-1].lineno}" if frames else path
            raise InputError(f"The plugin {place}: {type(error).__name__}: {error}") from None


plugin_option = click.option(
    "--plugin",
    type=PATH,
    multiple=True,
    callback=_load_plugins,
    expose_value=False,
    help="A Python file that registers an attention of your own.",
)
columns_option = click.option(
    "--columns",
    metavar="OURS=YOURS,...",
    callback=_parse_columns,
    help="Your file's names for question, context, answer, answer_start, id or title.",
)
blank_answers_option = click.option(
    "--blank-answers",
    type=click.Choice(["unanswerable", "skip"]),
    help="How to take a row whose answer is blank.  [default: unanswerable]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
first_stage_option = click.option(
    "--first-stage",
    metavar="MODEL",
    help="A model, such as `bundled`, that shortlists sentences for a transformer to reread.",
)
threads_option = click.option(
    "--threads", type=COUNT, help="The most cores to use.  [default: all]"
)
fast_option = click.option("--fast", is_flag=True, help="Of two stages, take the first alone.")


class Loading(NamedTuple):
    """The options that are arguments of `Reader.load`."""

    model: str | None
    first_stage: str | None
    fast: bool
    device: str
    threads: int | None
    precision: Precision | None


def reader_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of every command that answers.

    It gets those for `load_reader` together, as `loading`. The others are for a reader's methods.
    """

    @functools.wraps(command)
    def gathered(**given: Any) -> None:
        loading = Loading._make(map(given.pop, Loading._fields))
        command(loading=loading, **given)

    options = [
        click.option(
            "--model",
            metavar="MODEL",
            help="A folder, or hf:OWNER/NAME.  [default: the bundled reader]",
        ),
        first_stage_option,
        fast_option,
        click.option("--device", default="cpu", show_default=True, help="cpu, gpu or gpu:N."),
        threads_option,
        click.option(
            "--precision",
            type=click.Choice(["int8", "float32"]),
            help="[default: int8, but float32 for the papers' models and GPUs]",
        ),
        click.option("--max-answer-tokens", type=COUNT, help="[default: the model's own]"),
        click.option(
            "--min-score",
            type=click.FloatRange(0, 1),
            help="Give no answer rather than one less likely than this. 0 always answers.",
        ),
        plugin_option,
    ]
    decorated: Callable[..., None] = gathered
    for option in reversed(options):
        decorated = option(decorated)
    return decorated


def read_gold(path: Path, columns: dict[str, str] | None, blank_answers: str | None) -> Dataset:
    """Read questions to score on, and say what was repaired and how blank answers count."""
    dataset = read_examples(path, columns=columns, skip_blank=blank_answers == "skip")
    say(dataset.summary)
    if not blank_answers and any(each.blank for each in dataset.examples):
        say("Blank answers count as unanswerable. To leave them out, add --blank-answers skip.")
    return dataset


def load_reader(loading: Loading) -> Reader:
    """Load a reader, and tune the process for it, as only a command of our own may."""
    keep_small_arrays()
    gc.disable()  # loading makes many objects and no garbage
    try:
        return Reader.load(**loading._asdict())
    finally:
        gc.freeze()
        gc.enable()
