"""`serve`."""

from typing import Any

import click

from gluonqa.cli.documents import Documents, documents_options
from gluonqa.cli.extras import require_extra
from gluonqa.cli.options import Loading, load_reader, reader_options
lazy from gluonqa.server import listening
lazy from gluonqa.server.answering import Answerer
lazy from gluonqa.server.consulting import CollectionAnswerer


@click.command(epilog="Example: gluonqa serve --file handbook/")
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
@documents_options
@reader_options
def serve(
    host: str,
    port: int,
    documents: Documents,
    loading: Loading,
    **options: Any,
) -> None:
    """Answer over HTTP, with a page to ask a text or your documents on."""
    require_extra("serve", "fastapi", "uvicorn", "httptools", "prometheus_client")

    answerer: Answerer
    if documents.is_given:
        index = documents.open(loading.threads)
        index.load_reranker()
        answerer = CollectionAnswerer(load_reader(loading), index=index, **options)
    else:
        answerer = Answerer(load_reader(loading), **options)
    listening.serve(answerer, host, port, lambda url: click.echo(f"Serving on {url}", err=True))
