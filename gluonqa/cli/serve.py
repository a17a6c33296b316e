"""`serve`."""

from typing import Any

import click

from gluonqa.cli.extras import require_extra
from gluonqa.cli.options import Loading, load_reader, reader_options
lazy from gluonqa.server import listening
lazy from gluonqa.server.answering import Answerer


@click.command()
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other machines in."
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 takes any free one.",
)
@reader_options
def serve(
    host: str,
    port: int,
    loading: Loading,
    **options: Any,
) -> None:
    """Answer over HTTP, with a page to ask questions on."""
    require_extra("serve", "fastapi", "uvicorn", "httptools", "prometheus_client")

    answerer = Answerer(load_reader(loading), **options)
    listening.serve(answerer, host, port, lambda url: click.echo(f"Serving on {url}", err=True))
