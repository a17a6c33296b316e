"""Telling a user how the work goes: messages for the logger "gluonqa", and progress bars."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

lazy from tqdm import tqdm

from gluonqa.streams import ignore_stderr_errors

_logger = logging.getLogger("gluonqa")
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+")


def say(message: str) -> None:
    """Log a message at the level INFO, unless it is empty."""
    if message:
        _logger.info(message, stacklevel=2)


def pluralize(count: int, noun: str) -> str:
    """Word a count: "1 question", "2,000 questions"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def make_printable(text: str) -> str:
    """Put a user's text on one line, without the escapes that would steer a terminal."""
    return _UNPRINTABLE.sub(" ", text)


class _AboveBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(self.format(record), file=sys.stderr)


@contextmanager
def show_messages(always: bool = False) -> Iterator[None]:
    """Print messages on standard error, above any bar, unless the program configures logging."""
    handler, level, propagate = _AboveBars(), _logger.level, _logger.propagate
    with ignore_stderr_errors():
        if _logger.hasHandlers() and not always:
            yield
            return
        _logger.addHandler(handler)
        _logger.setLevel(level or logging.INFO)
        _logger.propagate = False
        try:
            yield
        finally:
            _logger.removeHandler(handler)
            _logger.setLevel(level)
            _logger.propagate = propagate


def progress_bar(**options: Any) -> tqdm:
    """Make a tqdm bar. Off a terminal it redraws only twice a minute, to keep logs short."""
    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(mininterval=interval, maxinterval=max(interval, 10), **options)
