"""Indexing a large collection, and answering from it beside the same steps in ONNX Runtime."""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.contest import Contender, race, table, together
from benchmarks.options import Options
from benchmarks.sample import Sample
from gluonqa.data.cache import cache_folder
from gluonqa.data.formats import read_examples
from gluonqa.data.sentences import sentence_starts
lazy from gluonqa import Index, Reader
lazy from gluonqa.documents.index_file import IndexFile
lazy from gluonqa.reader import stages
lazy from gluonqa.reader.reranker import DEFAULT_RERANKER, Reranker

_SIZES = 25_000, 100_000  # passages
_PER_FILE = 100
_QUESTIONS = 16
_LEAST_CORRELATION = 0.98  # of the two rerankers' logits


def report(options: Options) -> Iterator[str]:
    contexts = list(dict.fromkeys(each.context for each in read_examples(options.dev()).examples))
    questions = [q for q, _ in Sample(options.dev(), options.questions or _QUESTIONS).pairs]
    with tempfile.TemporaryDirectory() as temporary:
        folder, out = Path(temporary, "docs"), Path(temporary, "docs.index")
        for size in _SIZES:
            _write_collection(folder, contexts, size)
            out.unlink(missing_ok=True)
            yield f"Indexing: {_run('index', folder, '--out', out)}"
            yield f"  The index takes {out.stat().st_size / 2**20:.0f} MiB"
        yield f"Again, with no change: {_run('index', folder, '--out', out)}"
        (folder / "0.md").write_text(contexts[0])
        yield f"With one file changed: {_run('index', folder, '--out', out)}"
        yield f"`gluonqa ask --index`, from cold: {_run('ask', questions[0], '--index', out)}"
        yield from _race(out, questions, options)


def _race(index: Path, questions: list[str], options: Options) -> Iterator[str]:
    ours = Contender("benchmarks.documents:OurIndex", index, questions)
    steps, logits = ours.call("record_steps")
    checkpoint = DEFAULT_RERANKER.removeprefix("hf:")
    converted = cache_folder() / "onnx" / f"{checkpoint.replace('/', '--')}.onnx"
    arguments = str(index), steps, checkpoint, converted
    peer = Contender("benchmarks.onnx_search:OnnxSearch", *arguments, python=options.onnx_python())
    with together({"gluonqa": ours, "ONNX Runtime": peer}) as contenders:
        yield f"ONNX Runtime is fastest in batches of {peer.call('choose_batch_size')}"
        if (agreement := np.corrcoef(logits, peer.call("logits"))[0, 1]) < _LEAST_CORRELATION:
            raise SystemExit(f"Nothing was timed, as the logits' correlation is {agreement:.3f}.")
        yield f"Answers a second, models loaded. The logits' correlation is {agreement:.3f}"
        yield table(race(contenders, options.rounds))


def _write_collection(folder: Path, contexts: list[str], size: int) -> None:
    """Sections of sentences that are drawn at random, so that no two are the same."""
    rng = random.Random(0)
    sentences = [
        text[start:end].strip()
        for text in contexts
        for start, end in pairwise([*sentence_starts(text), None])
        if len(text[start:end]) < 300
    ]
    folder.mkdir(exist_ok=True)
    for number in range(size // _PER_FILE):
        sections = []
        for _ in range(_PER_FILE):
            text = rng.choice(sentences)
            while len(text) < 520:
                text += f" {rng.choice(sentences)}"
            sections.append(f"## {' '.join(text.split()[1:4])}\n\n{text}\n")
        (folder / f"{number}.md").write_text("\n".join(sections))


def _run(*arguments: object) -> str:
    began, command = time.perf_counter(), [sys.executable, "-m", "gluonqa", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        said = process.stderr.read().decode().strip().rpartition("\n")[2]
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(said)
    summary = said.partition(" holds ")[2].partition(". ")[0]
    return f"{time.perf_counter() - began:.2f} s, {usage.ru_maxrss // 1024} MiB {summary}"


class OurIndex:
    def __init__(self, path: Path, questions: list[str]) -> None:
        self._index, self._reader, self._questions = Index.open(path), Reader.load(), questions

    def record_steps(self) -> tuple[list[dict], list[float]]:
        """What each question makes SQLite and the two transformers do, for the peer to repeat."""
        steps, logits = [], []
        for question in self._questions:
            with (
                mock.patch.object(
                    IndexFile, "_select", autospec=True, side_effect=IndexFile._select
                ) as select,
                mock.patch.object(
                    Reranker, "score", autospec=True, side_effect=Reranker.score
                ) as rerank,
                mock.patch("gluonqa.reader.stages.reread", side_effect=stages.reread) as reread,
            ):
                self._index.answer(question, self._reader)
            reranker, query, passages = rerank.call_args.args
            logits += reranker.score(query, passages).tolist()
            steps.append(
                {
                    "statements": [each.args[1:] for each in select.call_args_list],
                    "query": query,
                    "passages": passages,
                    "shortlists": [each.joined.text for _, each in reread.call_args.args[1]],
                }
            )
        return steps, logits

    def warm_up(self) -> None:
        self._index.answer(self._questions[0], self._reader)

    def turn(self) -> float:
        began = time.perf_counter()
        for question in self._questions:
            self._index.answer(question, self._reader)
        return len(self._questions) / (time.perf_counter() - began)
