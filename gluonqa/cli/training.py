"""`train`."""

from pathlib import Path
from typing import Any

import click

from gluonqa.cli.options import COUNT, PATH, columns_option, fast_option, plugin_option
from gluonqa.errors import InputError
lazy from gluonqa import training


@click.command()
@click.argument("preset", required=False)
@click.option("--out", type=PATH, required=True, help="The run's folder.")
@click.option("--train", type=PATH, help="Questions to learn from.  [default: SQuAD 1.1]")
@click.option("--dev", type=PATH, help="Questions to score on.  [default: held out of --train]")
@click.option("--vectors", type=PATH, help="Word vectors as text.  [default: the preset's GloVe]")
@columns_option
@click.option(
    "--blank-answers",
    type=click.Choice(["unanswerable", "skip"]),
    help="Whether a blank answer means that there is none, or that the row isn't labelled yet.",
)
@click.option("--epochs", type=COUNT)
@click.option("--max-steps", type=COUNT)
@click.option("--batch-size", type=COUNT)
@click.option("--seed", type=click.IntRange(min=0))
@click.option("--gpus", metavar="0,1", help="Split each batch among these GPUs.")
@click.option("--set", "changes", metavar="KEY=VALUE", multiple=True, help="Change any setting.")
@click.option("--config", type=PATH, help="A run's config.json, or JSON of settings by name.")
@click.option(
    "--init", metavar="MODEL", help="Fine-tune this model: a folder, `bundled` or hf:OWNER/NAME."
)
@fast_option
@click.option("--teacher", type=PATH, help="Logits to distill, from scripts/ask_teacher.py.")
@click.option("--resume", is_flag=True, help="Go on with the run in --out.")
@click.option("--overwrite", is_flag=True, help="Replace the run in --out.")
@click.option("--demo", is_flag=True, help="Train a small model on a small sample, in seconds.")
@plugin_option
def train(
    preset: str | None, out: Path, gpus: str | None, changes: tuple[str, ...], **options: Any
) -> None:
    """Train a PRESET: rnet, basic, bidaf, coattention or compact."""
    settings: dict[str, object] = {}
    for change in changes:
        key, equals, value = change.partition("=")
        if not equals:
            raise InputError(f"--set {change} lacks a value. Write it as --set KEY=VALUE.")
        settings[key.strip()] = value.strip()
    for name in ("epochs", "max_steps", "batch_size", "seed"):
        if (number := options.pop(name)) is not None:
            settings[name] = number
    devices = ["cpu"] if gpus is None else [f"gpu:{each.strip()}" for each in gpus.split(",")]

    result = training.train(preset, out=out, settings=settings, devices=devices, **options)
    which = f"from step {result.step:,}" if result.step else "still the original"
    click.echo(
        f"The best model, {which}, has dev EM {result.exact_match:.2f} and F1 {result.f1:.2f}. "
        f"It is in {result.model}"
    )
