"""The operators in each instruction set, on thread counts that share a batch unevenly."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from gluonqa.kernels.native import BUILDS

EXACT = "test_operators.py::test_values_and_gradients_match_the_plain_definition"


@pytest.mark.parametrize(
    ("simd", "threads", "selection"),
    [
        ("portable", 1, EXACT),
        ("avx2", 5, EXACT),
        ("avx512", 3, EXACT),
        ("vnni", 2, EXACT),
        ("int16", 3, "rounded_products.py"),
        ("bfloat16", 3, "rounded_products.py"),
    ],
)
def test_every_build_matches_the_plain_definitions(simd, threads, selection, pytestconfig):
    if simd not in BUILDS:
        pytest.skip(f"this processor has no {simd}")
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", Path(__file__).with_name(selection)],
        cwd=pytestconfig.rootpath,
        env=os.environ | {"GLUONQA_SIMD": simd, "OMP_NUM_THREADS": str(threads)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout
