"""Answers and passages as text for a terminal."""

import re
import sys
import textwrap

import click

from gluonqa.progress import make_printable
lazy from gluonqa.data.sentences import find_sentence_around
lazy from gluonqa.documents.answers import CitedAnswer
lazy from gluonqa.documents.citations import describe_place
lazy from gluonqa.documents.passages import Passage
lazy from gluonqa.reader import Answer

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")  # which would steer a terminal
_INDENT = "    "


def show_answer(answer: Answer, context: str) -> str:
    """Show an answer, and then its sentence."""
    before, after = map(make_printable, find_sentence_around(context, answer.start, answer.end))
    words = make_printable(answer.answer)
    return f"{words}  (score {answer.score:.2f})\n{_INDENT}{before}{_mark(words)}{after}"


def show_cited_answer(answer: CitedAnswer) -> str:
    """Show an answer and its place, and then its passage."""
    text = answer.passage.text
    before, words, after = map(_clean, [text[: answer.start], answer.answer, text[answer.end :]])
    heading = f"{make_printable(answer.answer)}  (score {answer.score:.2f}, {_cite(answer)})"
    return f"{heading}\n{textwrap.indent(before + _mark(words) + after, _INDENT)}"


def show_passage(passage: Passage) -> str:
    """Show a passage's place, and then its text."""
    body = textwrap.indent(_clean(passage.text), _INDENT)
    return f"{_cite(passage)}  (score {passage.score:.2f})\n{body}"


def _cite(found: Passage | CitedAnswer) -> str:
    return make_printable(describe_place(found, with_source=True))


def _clean(text: str) -> str:
    return _CONTROL.sub(" ", re.sub(r"\r\n?", "\n", text))


def _mark(words: str) -> str:
    return click.style(words, bold=True, reverse=True) if sys.stdout.isatty() else f"[{words}]"
