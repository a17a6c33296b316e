"""`export`."""

from pathlib import Path

import click

from gluonqa.cli.options import PATH, fast_option, first_stage_option, plugin_option
from gluonqa.errors import InputError
from gluonqa.files import check_path
lazy from gluonqa.model.stages import open_stages
lazy from gluonqa.model.storage import save_model
lazy from gluonqa.reader.forward import ensure_graph


@click.command()
@click.argument("model")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="A new or empty folder.")
@first_stage_option
@fast_option
@click.option("--int8", is_flag=True, help="Store a transformer in 8 bits: a quarter of the size.")
@plugin_option
def export(model: str, out: Path, first_stage: str | None, fast: bool, int8: bool) -> None:
    """Copy MODEL in the current format, which answers without MXNet."""
    check_path(out)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists, and is not an empty folder. Give --out a new name.")
    exported = ensure_graph(open_stages(model, first_stage, fast))
    if int8 and not exported.is_transformer:
        raise InputError("--int8 is for a transformer, and this model is none. Leave it out.")
    for name, stage in (model, exported), ("The first stage", exported.first_stage):
        if stage and not stage.graph:
            raise InputError(
                f"{name} has a plugin's attention, which only MXNet can run. "
                "Use the model as it is."
            )
    save_model(exported, out, int8)
    click.echo(f"Wrote the model to {out}.", err=True)
