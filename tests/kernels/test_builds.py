"""Each build of the CPU kernels, in a process of its own."""

import os
import subprocess
import sys

import pytest

from gluonqa.kernels import build_info
from gluonqa.kernels.native import INSTRUCTION_SETS


def python(code, **environment):
    command = [sys.executable, "-c", f"import sys, gluonqa.kernels as kernels; {code}"]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.parametrize("simd", ["portable", "avx2", "avx512"])
def test_every_instruction_set_passes_the_suite(simd, rerun):
    if simd not in INSTRUCTION_SETS:
        pytest.skip(f"this processor has no {simd}")
    assert python("print(kernels.build_info()['simd'])", GLUONQA_SIMD=simd).stdout.strip() == simd
    if simd != build_info()["simd"]:  # which this process is testing
        result = rerun("numpy", GLUONQA_SIMD=simd)
        assert result.returncode == 0, result.stdout


def test_an_unknown_instruction_set_is_refused_with_the_known_ones():
    assert "is 'mmx', but this processor runs" in python("", GLUONQA_SIMD="mmx").stderr


def test_threads_follow_openmp():
    assert python("print(kernels.build_info()['threads'])", OMP_NUM_THREADS="3").stdout == "3\n"


def test_the_kernels_import_no_framework():
    loaded = python("print(*sys.modules)").stdout.split()
    assert "numpy" in loaded
    assert not {"mxnet", "gluonnlp", "torch", "cupy"} & set(loaded)


def test_a_program_may_end_while_a_daemon_thread_is_in_a_kernel():
    done = python("""import numpy, threading
scores, called = numpy.zeros((1, 9), "float32"), threading.Event()
def search():
    while kernels.best_spans(scores, scores): called.set()
threading.Thread(target=search, daemon=True).start()
called.wait()
""")
    assert (done.returncode, done.stderr) == (0, "")
