#!/usr/bin/env python3
"""Split SQuAD files into fit.json and held.json, the latter with 20 random articles of each.

A file that has articles of an earlier one, by their titles, follows that one's choice.
"""

import json
import random
from pathlib import Path
from typing import Any

import click

from gluonqa.data.sources import read_text


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path), nargs=-1, required=True)
@click.option("--out", type=click.Path(path_type=Path), required=True, help="A new folder.")
@click.option(
    "--share", type=click.FloatRange(0, 1), help="Of each file's articles, in place of 20."
)
def main(data: tuple[Path, ...], out: Path, share: float | None) -> None:
    parts: dict[str, list[Any]] = {"fit": [], "held": []}
    for path in data:
        articles = json.loads(read_text(path))["data"]
        titles = {each.get("title") for each in parts["held"]} - {None, ""}
        held = {number for number, each in enumerate(articles) if each.get("title") in titles}
        count = 20 if share is None else int(share * len(articles))
        if not held and count >= len(articles):
            raise click.UsageError(f"That would hold out all of {path}. Give a smaller --share.")
        held = held or set(random.Random(0).sample(range(len(articles)), count))
        for number, each in enumerate(articles):
            parts["held" if number in held else "fit"].append(each)
    out.mkdir(parents=True)
    for name, part in parts.items():
        (out / f"{name}.json").write_text(json.dumps({"version": "1.1", "data": part}))


if __name__ == "__main__":
    main()
