"""A reader inside someone else's program."""

import json
import os
import pickle
import re
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import pytest

from gluonqa import Reader
from gluonqa.kernels.native import module

QUESTION, CONTEXT = "When did the mill open?", "The Kelvik mill opened in 1854, beside the bridge."
MANUAL = Path(__file__).parents[2] / "docs" / "answering.md"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def python(code, cwd):
    """In a process that has none of the variables that MXNet's import left in this one."""
    ours = ("OMP_", "GOMP_", "MXNET_")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
    (cwd / "program.py").write_text(textwrap.dedent(code))
    command = [sys.executable, "program.py"]
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@linux_only
def test_loading_and_answering_leave_the_process_as_it_was(tmp_path):
    code = f"""
        import csv, ctypes, gc, json, logging, os, signal, sys, time, warnings
        import numpy

        class Usage(ctypes.Structure):
            _fields_ = [(name, ctypes.c_size_t) for name in "a b c mapped e f g h i j".split()]

        def maps_large_blocks():  # as glibc does, until mallopt sets a threshold of 32 MiB or more
            libc = ctypes.CDLL(None)
            libc.mallinfo2.restype = Usage
            before, block = libc.mallinfo2().mapped, numpy.empty(31 * 2**20, "b")
            kept.append(block)
            return libc.mallinfo2().mapped > before

        def state():
            time.sleep(0.05)  # in which a thread that was joined leaves /proc
            return dict(
                environment=dict(os.environ),
                threads=len(os.listdir("/proc/self/task")),
                malloc=maps_large_blocks(),
                csv=csv.field_size_limit(),
                gc=[gc.isenabled(), gc.get_freeze_count(), gc.get_threshold()],
                path=list(sys.path),
                signals=[repr(signal.getsignal(each)) for each in sorted(signal.valid_signals())],
                logging=[len(logging.root.handlers), logging.root.level],
                numpy=numpy.geterr(),
                denormals=float(numpy.float32(1e-38) / numpy.float32(4)),
            )

        kept = []
        states = [state()]
        from gluonqa import Reader
        reader = Reader.load()
        states.append(state())
        reader.answer({QUESTION!r}, {CONTEXT!r})
        reader.explain({QUESTION!r}, {CONTEXT!r})
        print(json.dumps([*states, state()]))
    """
    before, loaded, used = json.loads(python(code, tmp_path))
    assert before["malloc"]
    assert before == loaded == used | {"threads": before["threads"]}  # which the first call starts


@pytest.mark.parametrize(
    "arguments",
    [
        ["ask", QUESTION, "--context", CONTEXT],
        ["predict", "data.csv", "--out", "answers.xlsx"],
        ["evaluate", "data.csv", "--breakdown"],
        ["report", "--data", "data.csv", "--out", "report.html"],
        ["serve", "--port", "0"],
        ["info"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_command_that_answers_imports_neither_mxnet_nor_gluonnlp(arguments, tmp_path):
    (tmp_path / "data.csv").write_text(f'question,context,answer\n{QUESTION},"{CONTEXT}",1854\n')
    code = f"""
        import json, sys, urllib.request
        from gluonqa.cli import main

        if {arguments[0] == "serve"}:
            import os, signal, threading
            from gluonqa.server import listening

            def ask(url):
                body = json.dumps(dict(question={QUESTION!r}, context={CONTEXT!r})).encode()
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({{}}))
                headers = {{"Content-Type": "application/json"}}
                try:
                    for route in "answer", "explain":
                        direct.open(urllib.request.Request(url.rstrip("/") + "/" + route, body, headers))
                    print("ran")
                finally:
                    os.kill(os.getpid(), signal.SIGINT)

            serve = listening.serve
            listening.serve = lambda *given: serve(
                *given[:3], lambda url: threading.Thread(target=ask, args=[url]).start()
            )
        try:
            main({arguments!r})
        except SystemExit as end:
            if {arguments[0] != "serve"} and not end.code:
                print("ran")
        print(*sorted({{"mxnet", "gluonnlp", "gluonqa"}} & set(sys.modules)))
    """  # noqa: E501
    assert python(code, tmp_path).splitlines()[-2:] == ["ran", "gluonqa"]


@pytest.mark.parametrize("name", ["bundled", "tiny_model"])
def test_a_pickled_reader_answers_in_a_new_process_without_mxnet(name, tiny_model, tmp_path):
    reader = Reader.load(tiny_model if name == "tiny_model" else name)
    expected = reader.answer(QUESTION, CONTEXT), list(reader.explain(QUESTION, CONTEXT).maps)
    (tmp_path / "reader.pickle").write_bytes(pickle.dumps(reader))
    code = f"""
        import pathlib, pickle, sys
        reader = pickle.loads(pathlib.Path("reader.pickle").read_bytes())
        asked = {QUESTION!r}, {CONTEXT!r}
        print((reader.answer(*asked), list(reader.explain(*asked).maps)), "mxnet" in sys.modules)
    """
    assert python(code, tmp_path) == f"{expected} False\n"


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_a_pool_of_processes_takes_a_readers_method(method, tmp_path):
    code = f"""
        import multiprocessing
        from gluonqa import Reader

        if __name__ == "__main__":
            with multiprocessing.get_context({method!r}).Pool(2) as pool:
                found = pool.starmap(Reader.load(threads=1).answer, [{QUESTION, CONTEXT!r}] * 2)
            print(*(best.answer for (best,) in found))
    """
    assert python(code, tmp_path) == "1854 1854\n"


def test_the_manuals_dask_recipe_answers_a_table_on_two_workers(tmp_path):
    (recipe,) = re.findall(r"```python\n(import dask.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    years = range(1850, 1862)
    for part in range(3):
        rows = [f"When did it open?,The mill opened in {year}." for year in years[part::3]]
        (tmp_path / f"questions-{part}.csv").write_text("\n".join(["question,context", *rows]))
    python(recipe, tmp_path)
    import pandas

    table = pandas.concat(pandas.read_csv(each) for each in tmp_path.glob("answers-*.csv"))
    assert sorted(table.answer) == list(years)
    assert all(str(row.answer) in row.context and row.score > 0.5 for row in table.itertuples())


@pytest.mark.parametrize("threads", [1, 3])
def test_threads_bounds_the_threads_of_a_batch_and_of_each_operator(threads, monkeypatch):
    make, seen = module.Operator, set()

    def watched(*settings):
        operator = make(*settings)
        return lambda *inputs: (
            seen.add((threading.current_thread(), module.threads())) or operator(*inputs)
        )

    monkeypatch.setattr(module, "Operator", watched)
    reader, before = Reader.load(threads=threads, fast=True), module.threads()
    seen.clear()
    reader.answer_batch([(QUESTION, f"{number} {CONTEXT * 60}") for number in range(18)])
    assert len({thread for thread, _ in seen}) in (range(2, 4) if threads == 3 else [1])
    assert {count for _, count in seen} == {1}
    seen.clear()
    reader.explain(QUESTION, " ".join(map(str, range(390))))  # whose one window is one batch
    assert max(count for _, count in seen) == threads
    assert module.threads() == before


@pytest.mark.parametrize(
    ("threads", "error"),
    [(0, ValueError), (10**20, ValueError), (1.5, TypeError), ("2", TypeError)],
)
def test_an_impossible_number_of_threads_is_refused(threads, error):
    with pytest.raises(error, match="threads must be"):
        Reader.load(threads=threads)
