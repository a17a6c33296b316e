#!/usr/bin/env python3
"""Write the questions of some files, each with a first stage's shortlist as its context.

The result is an ordinary SQuAD 2.0 file, on which `gluonqa train` can train a second stage.
"""

import random
from itertools import product
from pathlib import Path
from typing import Any

import click

from gluonqa import Reader
from gluonqa.cli import run
from gluonqa.cli.options import COUNT, PATH, read_gold
from gluonqa.data.squad import write_squad
from gluonqa.files import check_output
from gluonqa.progress import pluralize, say
from gluonqa.reader.training_shortlists import Variations, shortlist_examples

SHARE = click.FloatRange(0, 1)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("data", type=PATH, nargs=-1, required=True)
@click.option(
    "--out",
    type=PATH,
    required=True,
    multiple=True,
    help="A .json file. Given several times, it deals the questions among them at random.",
)
@click.option("--first-stage", metavar="MODEL", default="bundled", help="Ranks the sentences.")
@click.option("--per-context", type=COUNT, help="The most questions on one context of a file.")
@click.option("--wrong-passages", type=SHARE, default=0.1, help="Also asked of a wrong passage.")
@click.option("--typed", type=SHARE, default=0.25, help="As typed into a search box.")
@click.option(
    "--temperature",
    type=click.FloatRange(0, 100),
    default=1.5,
    help="At which sentences are sampled. 0 takes the likeliest, as answering does.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0)
def main(
    data: tuple[Path, ...], out: tuple[Path, ...], first_stage: str, **variations: Any
) -> None:
    for target, source in product(out, data):
        check_output(target, source)
    files = [read_gold(path, None, "skip").examples for path in data]
    reader = Reader.load(first_stage, fast=True)
    examples = shortlist_examples(reader, files, Variations(**variations))
    random.Random(variations["seed"]).shuffle(examples)
    for number, target in enumerate(out):
        write_squad(target, dealt := examples[number :: len(out)])
        count, unanswerable = pluralize(len(dealt), "question"), sum(not x.answers for x in dealt)
        say(f"Wrote {count} to {target}; {unanswerable:,} have no answer.")


if __name__ == "__main__":
    run(main)
