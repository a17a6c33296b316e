"""Telling a user how the work goes, on standard error."""

import sys
from typing import Any

from tqdm import tqdm


def say(message: str) -> None:
    """Print a line above any bar. An empty message is none."""
    if message:
        tqdm.write(message, file=sys.stderr)


def progress_bar(**options: Any) -> tqdm:
    """A log keeps every redrawing, so it gets only two a minute."""
    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(mininterval=interval, maxinterval=max(interval, 10), **options)
