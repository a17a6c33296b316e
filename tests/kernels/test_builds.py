"""Each build of the CPU kernels, in a process of its own."""

import os
import platform
import re
import shutil
import subprocess
import sys

import pytest

from gluonqa.kernels import build_info
from gluonqa.kernels.native import BUILDS, INSTRUCTION_SETS, module


def python(code, **environment):
    command = [sys.executable, "-c", f"import sys, gluonqa.kernels as kernels; {code}"]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.parametrize("simd", ["portable", "avx2", "avx512", "vnni"])
def test_every_instruction_set_passes_the_suite(simd, rerun):
    if simd not in INSTRUCTION_SETS:
        pytest.skip(f"this processor has no {simd}")
    assert python("print(kernels.build_info()['simd'])", GLUONQA_SIMD=simd).stdout.strip() == simd
    if simd != build_info()["simd"]:  # which this process is testing
        result = rerun("numpy", GLUONQA_SIMD=simd)
        assert result.returncode == 0, result.stdout


def test_an_unknown_instruction_set_is_refused_with_the_known_ones():
    assert "is 'mmx', but this processor runs" in python("", GLUONQA_SIMD="mmx").stderr


def test_a_process_keeps_its_first_instruction_set():
    for other in set(BUILDS) - {module.instruction_set()}:
        with pytest.raises(RuntimeError, match="already uses"):
            module.select_build(other)
    with pytest.raises(ValueError, match="no kernels called mmx"):
        module.select_build("mmx")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has several builds")
@pytest.mark.skipif(not shutil.which("objdump"), reason="objdump is missing")
def test_no_avx_instruction_is_outside_the_builds_that_may_use_it():
    command = ["objdump", "--disassemble", "--no-show-raw-insn", module.__file__]
    functions = subprocess.check_output(command, text=True).split("\n\n")
    newest = "vnni|bfloat16"
    allowed = {
        r"\tv": f"avx2|int16|avx512|{newest}",
        "%zmm": f"avx512|{newest}",
        "vpdpbusd": newest,
    }
    for instruction, builds in allowed.items():
        users = [code.splitlines()[0] for code in functions if re.search(instruction, code)]
        assert users
        assert not [name for name in users if not re.search(builds, name)]


@pytest.mark.parametrize(("variable", "count"), [("3", 3), ("5,2", 5)])
def test_the_default_threads_follow_omp_num_threads(variable, count):
    found = python("print(kernels.build_info()['threads'])", OMP_NUM_THREADS=variable)
    assert found.stdout == f"{count}\n"


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_module_loads_no_openmp_and_has_threads_only_while_it_is_used():
    done = python(
        """import os, time, numpy
def threads(): return len(os.listdir("/proc/self/task"))
seen = [threads()]
with kernels.native.using_threads(3):
    kernels.masked_softmax(numpy.zeros((9, 999, 99), "f"), [99] * 9)
seen.append(threads())
deadline = time.monotonic() + 30
while threads() > 1 and time.monotonic() < deadline: time.sleep(0.1)
libraries = open("/proc/self/maps").read()
print(*seen, threads(), "libgomp" in libraries or "libomp" in libraries)
""",
        OPENBLAS_NUM_THREADS="1",
    )
    assert done.stdout == "1 3 1 False\n", done.stderr


def test_a_forked_child_computes_on_one_thread_or_on_those_that_it_asks_for():
    done = python(
        """import os, signal, numpy
def softmax(): return kernels.masked_softmax(numpy.ones((9, 999, 99), "f"), [64] * 9)[-1, -1, 0]
softmax()
if os.fork() == 0:
    signal.alarm(30)
    print(kernels.build_info()["threads"], 1 / softmax())
    with kernels.native.using_threads(3): print(1 / softmax())
else:
    os.wait()
""",
        OMP_NUM_THREADS="2",
    )
    assert done.stdout == "1 64.0\n64.0\n", done.stderr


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
