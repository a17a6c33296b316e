"""The command line: parsing and printing. Imports are lazy, so that a command starts fast."""

import atexit
import gc
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from gluonqa.cli.ask import ask
from gluonqa.cli.datasets import evaluate, predict
from gluonqa.cli.export import export
from gluonqa.cli.extract import extract
from gluonqa.cli.info import check, info
from gluonqa.cli.report import report
from gluonqa.cli.search import index, search
from gluonqa.cli.serve import serve
from gluonqa.cli.standard_streams import guard_streams
from gluonqa.cli.training import train
from gluonqa.errors import InputError, RunStoppedError, unusable_path


@click.group(
    commands=[
        ask,
        index,
        search,
        extract,
        train,
        predict,
        evaluate,
        export,
        report,
        serve,
        info,
        check,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="gluonqa")
def gluonqa() -> None:
    """Extractive question answering: train a reader, and ask it about your texts."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line."""
    run(gluonqa, arguments, "gluonqa")


def run(
    command: click.Command, arguments: Sequence[str] | None = None, name: str | None = None
) -> None:
    """Run a command, and turn an expected error into one message and an exit status."""
    atexit.register(gc.freeze)  # or leaving would search every object for garbage
    with guard_streams():
        try:
            command(arguments, prog_name=name)
        except InputError as error:
            _exit_with(f"Error: {error}", 2)
        except OSError as error:
            _exit_with(f"Error: {unusable_path(error.filename or 'a file or folder', error)}", 2)
        except RunStoppedError as error:
            _exit_with(f"Stopped. {error}", 128 + error.signal if error.signal else 1)


def _exit_with(message: str, status: int) -> NoReturn:
    click.echo(message, err=True)
    sys.exit(status)
