"""Writing examples in the layout of SQuAD 2.0."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gluonqa.data.examples import Example
from gluonqa.files import atomic_write_bytes


def write_squad(path: Path, examples: Iterable[Example]) -> None:
    """Write an article for each document. An example with no answer in its context has none."""
    articles: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for each in examples:
        answers = [{"text": each.context[a:b], "answer_start": a} for a, b in each.spans]
        fields = {"id": each.id, "question": each.question, "answers": answers}
        articles[each.document][each.context].append(fields | {"is_impossible": not answers})
    data = [
        {"title": title, "paragraphs": [{"context": c, "qas": qas} for c, qas in contexts.items()]}
        for title, contexts in articles.items()
    ]
    atomic_write_bytes(path, json.dumps({"version": "v2.0", "data": data}).encode())
