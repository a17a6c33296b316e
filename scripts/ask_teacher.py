#!/usr/bin/env python3
"""Write a model's logits for a training set, for `gluonqa train --teacher`.

Run it again to go on after a stop.
"""

from pathlib import Path

import click

from gluonqa import Reader
from gluonqa.cli import run
from gluonqa.cli.options import COUNT, PATH
from gluonqa.data.formats import read_examples
from gluonqa.files import check_output
from gluonqa.reader.teacher import record_teacher

DISTILBERT = (
    "hf:distilbert/distilbert-base-cased-distilled-squad@564e9b582944a57a3e586bbb98fd6f0a4118db7f"
)


@click.command(help=__doc__)
@click.argument("data", type=PATH)
@click.option("--out", type=PATH, required=True, help="A .safetensors file.")
@click.option("--model", default=DISTILBERT, help="The teacher.  [default: DistilBERT]")
@click.option("--threads", type=COUNT, help="[default: all cores]")
def main(data: Path, out: Path, model: str, threads: int | None) -> None:
    check_output(out, data)
    examples = read_examples(data, need_answers=False).examples
    record_teacher(Reader.load(model, threads=threads), examples, out)


if __name__ == "__main__":
    run(main)
