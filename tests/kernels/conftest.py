"""The backends that the kernels' tests run on. GLUONQA_TEST_BACKENDS names those that must."""

import ctypes
import inspect
import os
import subprocess
import sys
from functools import cache, partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from gluonqa import kernels
from gluonqa.kernels import reference
from gluonqa.kernels.gpu_arrays import GpuArrays
from gluonqa.kernels.native import module

HERE = Path(__file__).parent
REQUIRED = os.environ.get("GLUONQA_TEST_BACKENDS", "").split()


def each(function, result):
    return tuple(map(function, result)) if isinstance(result, tuple) else function(result)


class Backend:
    """Runs a kernel, or its reference in float64, from NumPy arrays to NumPy arrays."""

    on_gpu = False
    functions = kernels
    send = fetch = send_to_reference = fetch_from_reference = staticmethod(np.asarray)

    def run(self, name, *arguments):
        sent = [self.send(x) if isinstance(x, np.ndarray) else x for x in arguments]

        def fetch(result):
            assert type(result) is type(sent[0])
            return self.fetch(result)

        return each(fetch, getattr(self.functions, name)(*sent))

    def reference(self, name, *arguments):
        def send(x):
            if not isinstance(x, np.ndarray):
                return x
            return self.send_to_reference(x.astype(np.float64) if x.dtype.kind == "f" else x)

        return each(self.fetch_from_reference, getattr(reference, name)(*map(send, arguments)))

    def check(self, name, *arguments, tolerance=0.0):
        """Return the kernel's result, once it has matched the reference's."""
        result, expected = self.run(name, *arguments), self.reference(name, *arguments)
        pairs = (
            zip(result, expected, strict=True) if type(result) is tuple else [(result, expected)]
        )
        for ours, theirs in pairs:
            assert ours.shape == theirs.shape
            assert ours.dtype == (np.float32 if theirs.dtype.kind == "f" else np.int32)
            np.testing.assert_allclose(ours, theirs, tolerance, tolerance / 100, equal_nan=False)
        return result


class NoGpuError(Exception):
    pass


def need_gpu(present):
    if not present:
        raise NoGpuError("there is no GPU")
    if not module.cuda_built():
        raise NoGpuError("the CUDA kernels were not built")


class Torch(Backend):
    def __init__(self, device):
        self.torch, self.device, self.on_gpu = import_module("torch"), device, device == "cuda"
        if self.on_gpu:
            need_gpu(self.torch.cuda.is_available())

    def send(self, array):
        return self.torch.tensor(array.copy(), device=self.device)

    def fetch(self, tensor):
        return tensor.detach().cpu().numpy()


class Cupy(Backend):
    on_gpu = True

    def __init__(self):
        self.cupy = cupy = import_module("cupy")
        need_gpu(cupy.is_available())
        self.send = self.send_to_reference = cupy.asarray
        self.fetch = self.fetch_from_reference = cupy.asnumpy


class OnShim:
    """Makes host arrays pass for a GPU's, and each kernel an attribute that runs on them."""

    number = handle = 0

    def stream(self):
        return self.number, self.handle

    def __getattr__(self, name):
        def call(*arguments):
            bound = inspect.signature(getattr(kernels, name)).bind(*arguments)
            bound.apply_defaults()
            return getattr(module, name)(self, *bound.args)

        return call


class ShimArrays(OnShim, GpuArrays):
    float32, int32, int64 = map(np.dtype, ["float32", "int32", "int64"])

    def holds(self, array):
        return isinstance(array, np.ndarray)

    def kind(self, array):
        return array.dtype.kind

    def buffer(self, array, dtype):
        array = np.require(array, dtype, ["C", "A"])
        return array, array.ctypes.data, array.shape

    def upload(self, lengths):
        return self.buffer(lengths.copy(), self.int32)

    def empty(self, shape, integers):
        array = np.full(shape, self.int32.type(-7) if integers else self.float32.type("nan"))
        return array, array.ctypes.data


class Shim(Backend):
    """The CUDA kernels on the CPU, in a process that test_shim.py starts."""

    on_gpu = True

    def __init__(self):
        assert hasattr(ctypes.CDLL(None), "shim_launch_device")
        self.functions = ShimArrays("the shim")


class TorchShim(Torch):
    """What serves PyTorch's tensors on a GPU, with the same kernels on the CPU."""

    def __init__(self):
        from gluonqa.kernels.torch_arrays import TorchArrays

        super().__init__("cpu")
        self.on_gpu = Shim().on_gpu
        self.functions = type("Arrays", (OnShim, TorchArrays), {})(self.torch.device("cpu"))


BACKENDS = {
    "numpy": Backend,
    "torch": partial(Torch, "cpu"),
    "torch-cuda": partial(Torch, "cuda"),
    "cupy": Cupy,
}


@cache
def open_backend(name):
    """The backend, or why it is missing."""
    try:
        return (BACKENDS | {"shim": Shim, "torch-shim": TorchShim})[name]()
    except (ImportError, NoGpuError) as error:
        return f"the {name} backend is missing: {error}"


@pytest.fixture(scope="session", params=REQUIRED or list(BACKENDS))
def backend(request):
    opened = open_backend(request.param)
    if isinstance(opened, str):
        (pytest.fail if REQUIRED else pytest.skip)(opened)
    return opened


def pytest_collection_modifyitems(items):
    """Drop tests that are about other backends, and all but one of a missing backend's."""
    seen = set()

    def stays(item):
        if item.path.parent != HERE or "backend" not in item.fixturenames:
            return True
        name, marker = item.callspec.params["backend"], item.get_closest_marker("backends")
        if marker and name not in marker.args:
            return False
        first = name not in seen
        seen.add(name)
        return first or not isinstance(open_backend(name), str)

    items[:] = filter(stays, items)


@pytest.fixture(scope="session")
def rerun():
    """Run tests of this folder in a new process, on some backends, with more in its environment."""

    def rerun(backends, *arguments, **environment):
        arguments = arguments or ("-k", "not test_builds and not test_shim")
        return subprocess.run(
            [
                sys.executable,
                "-m",
                "pytest",
                "-qx",
                "--capture=sys",
                "-pno:cacheprovider",
                *arguments,
            ],
            cwd=HERE,
            env=os.environ
            | {"GLUONQA_TEST_BACKENDS": backends, "PYTEST_ADDOPTS": ""}
            | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )

    return rerun
