"""`export`."""

from pathlib import Path

import click

from gluonqa.cli.options import PATH, plugin_option
from gluonqa.errors import InputError
from gluonqa.files import check_path
lazy from gluonqa.model.storage import open_model, save_model
lazy from gluonqa.reader.forward import ensure_graph


@click.command()
@click.argument("model")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="A new or empty folder.")
@plugin_option
def export(model: str, out: Path) -> None:
    """Copy MODEL in the current format, which answers without MXNet."""
    check_path(out)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists, and is not an empty folder. Give --out a new name.")
    exported = ensure_graph(open_model(model))
    if not exported.graph:
        raise InputError(
            f"{model} has a plugin's attention, which only MXNet can run. Use the model as it is."
        )
    save_model(exported, out)
    click.echo(f"Wrote the model to {out}.", err=True)
