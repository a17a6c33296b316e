#!/usr/bin/env python3
"""Write a random sample of a file's questions, in the layout of SQuAD 2.0."""

import random
from pathlib import Path

import click

from gluonqa.cli import run
from gluonqa.cli.options import COUNT, PATH, read_gold
from gluonqa.data.squad import write_squad
from gluonqa.files import check_output


@click.command(help=__doc__)
@click.argument("data", type=PATH)
@click.option("--count", type=COUNT, required=True, help="The most questions to take.")
@click.option("--out", type=PATH, required=True, help="A .json file.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
def main(data: Path, count: int, out: Path, seed: int) -> None:
    check_output(out, data)
    examples = list(read_gold(data, None, "skip").examples)
    random.Random(seed).shuffle(examples)  # so that a larger sample holds a smaller one
    write_squad(out, examples[:count])


if __name__ == "__main__":
    run(main)
