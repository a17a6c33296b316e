"""Times the kernels, called from Python, beside the fastest forms we know in other libraries.

    python -m benchmarks.kernels [--device cuda] [--no-compile]

Needs PyTorch, and MXNet for the CPU or CuPy for a GPU.
"""

import argparse
import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gluonqa import kernels
from gluonqa.kernels import reference

CAP = 15
SHAPES = {
    "best_spans": [(1, 137), (32, 137), (4096, 400)],
    "masked_softmax": [(32, 1, 137), (32, 137, 16), (32, 137, 137), (64, 400, 400)],
}
GPU_SHAPES = SHAPES | {
    "masked_softmax_gradient": [(32, 137, 137)],
    "additive_scores": [(32, 137, 75)],
    "additive_scores_gradients": [(32, 137, 75)],
}
BANDWIDTH_SHAPES = [(2048, 137, 137), (256, 400, 400), (32, 1024, 1024), (8, 1024, 8192)]
ROUNDS, SAMPLE_SECONDS = 9, 0.02
CALLS_IN_A_GRAPH = 20

Form = Callable[[], Any]
Times = dict[str, list[float]]  # each form's seconds a call, round by round


def is_real(width: int, lengths: Tensor) -> Tensor:
    return torch.arange(width, dtype=lengths.dtype, device=lengths.device) < lengths[:, None]


def open_ends(end: Tensor, lengths: Tensor) -> Tensor:
    real = torch.where(is_real(end.shape[1], lengths), end, -torch.inf)
    return torch.constant_pad_nd(real, (0, CAP - 1), -torch.inf)


def spans_from_all_pairs(start: Tensor, end: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    pairs = open_ends(end, lengths).unfold(-1, CAP, 1) + start.unsqueeze(-1)
    winner = pairs.reshape(len(start), -1).argmax(-1)
    first = winner // CAP
    return first, first + winner % CAP


def spans_from_best_ends(start: Tensor, end: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    ends = open_ends(end, lengths)
    first = (torch.max_pool1d(ends, CAP, stride=1) + start).argmax(-1, keepdim=True)
    window = torch.arange(CAP, device=ends.device) + first
    return first[:, 0], first[:, 0] + torch.gather(ends, -1, window).argmax(-1)


def softmax(scores: Tensor, lengths: Tensor) -> Tensor:
    real = is_real(scores.shape[-1], lengths).unsqueeze(1)
    return torch.softmax(torch.where(real, scores, -torch.inf), -1)


def softmax_gradient(weights: Tensor, gradient: Tensor, lengths: Tensor) -> Tensor:
    real = is_real(weights.shape[-1], lengths).unsqueeze(1)
    products = torch.where(real, weights * gradient, 0)
    return products - weights * products.sum(-1, keepdim=True)


def real_pairs(n: int, key_lengths: Tensor, value_lengths: Tensor) -> Tensor:
    return is_real(n, key_lengths).unsqueeze(2) & is_real(n, value_lengths).unsqueeze(1)


def additive(keys: Tensor, values: Tensor, theta: Tensor, *lengths: Tensor) -> Tensor:
    scores = (torch.tanh(keys.unsqueeze(2) + values.unsqueeze(1)) * theta).sum(-1)
    return torch.where(real_pairs(keys.shape[1], *lengths), scores, 0)


def additive_gradients(
    keys: Tensor, values: Tensor, theta: Tensor, gradient: Tensor, *lengths: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    activations = torch.tanh(keys.unsqueeze(2) + values.unsqueeze(1))
    gradient = torch.where(real_pairs(keys.shape[1], *lengths), gradient, 0).unsqueeze(-1)
    slopes = gradient * (1 - activations**2)
    return slopes.sum(2) * theta, slopes.sum(1) * theta, (gradient * activations).sum((0, 1, 2))


TORCH_FORMS = {
    "best_spans": [spans_from_all_pairs, spans_from_best_ends],
    "masked_softmax": [softmax],
    "masked_softmax_gradient": [softmax_gradient],
    "additive_scores": [additive],
    "additive_scores_gradients": [additive_gradients],
}


def cupy_spans(start: Any, end: Any, lengths: Any) -> tuple[Any, Any]:
    """The reference sorts, which a search for one span needn't."""
    import cupy

    batch, n = start.shape
    ends = cupy.full((batch, n + CAP - 1), -np.inf, np.float32)
    cupy.copyto(ends[:, :n], end, where=cupy.arange(n) < lengths[:, None])
    band = cupy.lib.stride_tricks.as_strided(ends, (batch, n, CAP), (*ends.strides, ends.itemsize))
    first, extra = cupy.divmod((band + start[:, :, None]).reshape(batch, -1).argmax(axis=1), CAP)
    return first, first + extra


def time_mxnet(scores: np.ndarray, lengths: np.ndarray) -> Times:
    """Runs in a process of its own, as MXNet's idle threads slow every other OpenMP user."""
    from gluonqa.runtime import mx

    of_rows = mx.nd.array(np.broadcast_to(lengths[:, None], scores.shape[:-1]), dtype="int32")
    given = mx.nd.array(scores)

    def form() -> Any:
        weights = mx.nd.softmax(given, length=of_rows, use_length=True)
        weights.wait_to_read()
        return weights

    expected = reference.masked_softmax(scores, lengths)
    return _race({"MXNet softmax with lengths": form}, expected, "cpu")


@dataclass
class Comparison:
    operation: str
    shape: tuple[int, ...]
    times: Times

    def __str__(self) -> str:
        peers = [times for name, times in self.times.items() if not name.startswith("gluonqa")]
        fastest_peer = min(map(statistics.median, peers))
        lines = [f"{self.operation} {' x '.join(map(str, self.shape))}"]
        for name, times in self.times.items():
            low, median, high = (1e6 * t for t in statistics.quantiles(times, n=4))
            lines.append(f"  {name:<40}{median:10.1f} µs  (quartiles {low:.1f} to {high:.1f})")
            if times not in peers:
                lines[-1] += f"  {1e6 * fastest_peer / median:.2f}x the fastest peer"
        return "\n".join(lines)


def compare(device: str = "cpu", compiled: bool = True) -> Iterator[Comparison]:
    """Check every form against the reference and then time it, at each shape.

    The work is done in new processes, so it doesn't matter what the caller has loaded.
    """
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn) as ours, ProcessPoolExecutor(1, spawn) as mxnet:
        for operation, shapes in (SHAPES if device == "cpu" else GPU_SHAPES).items():
            for shape in shapes:
                arrays = _inputs(operation, shape)
                timing = ours.submit(_time_forms, operation, arrays, device, compiled)
                times, replayed = timing.result()
                if device == "cpu" and operation == "masked_softmax":
                    times |= mxnet.submit(time_mxnet, *arrays).result()
                yield Comparison(operation, shape, times)
                if replayed:
                    yield Comparison(f"{operation}, in a CUDA graph,", shape, replayed)
        for shape in BANDWIDTH_SHAPES if device != "cpu" else []:
            times = ours.submit(_time_bandwidth, shape, device).result()
            yield Comparison("masked_softmax, unpadded,", shape, times)


def _time_forms(
    operation: str, arrays: list[np.ndarray], device: str, compiled: bool
) -> tuple[Times, Times]:
    """The times of calls, and on a GPU those of their kernels alone."""
    options = {"max_length": CAP} if operation == "best_spans" else {}
    kernel = partial(getattr(kernels, operation), **options)
    precise = (x.astype(np.float64) if x.dtype.kind == "f" else x for x in arrays)
    expected = getattr(reference, operation)(*precise, **options)

    tensors = [torch.tensor(array, device=device) for array in arrays]
    forms = {"gluonqa on tensors": partial(kernel, *tensors)}
    torch.compiler.reset()  # or each call would first try the guards of earlier shapes
    for form in TORCH_FORMS[operation]:
        forms[f"PyTorch {form.__name__}"] = partial(form, *tensors)
        if compiled:
            fused = torch.compile(form, dynamic=False)
            forms[f"torch.compile {form.__name__}"] = partial(fused, *tensors)
    if device == "cpu":
        return _race({"gluonqa on NumPy": partial(kernel, *arrays)} | forms, expected, device), {}

    import cupy

    sent = [cupy.asarray(array) for array in arrays]
    plain = cupy_spans if operation == "best_spans" else getattr(reference, operation)
    on_cupy = {"gluonqa on CuPy": partial(kernel, *sent), "CuPy": partial(plain, *sent)}
    return _race(on_cupy | forms, expected, device), _time_replays(forms)


def _time_replays(forms: dict[str, Form]) -> Times:
    """A CUDA graph launches a call's kernels with no work on the host."""
    graphs = {name: torch.cuda.CUDAGraph() for name in forms}
    for name, graph in graphs.items():
        with torch.cuda.graph(graph):
            for _ in range(CALLS_IN_A_GRAPH):
                forms[name]()
    times = _race({name: graph.replay for name, graph in graphs.items()}, None, "cuda")
    return {name: [t / CALLS_IN_A_GRAPH for t in rounds] for name, rounds in times.items()}


def _time_bandwidth(shape: tuple[int, ...], device: str) -> Times:
    """With no padding a softmax moves the bytes of a copy, so the ratio is one of bandwidths."""
    scores = torch.randn(shape, device=device)
    lengths = torch.full(shape[:1], shape[-1], dtype=torch.int32, device=device)
    ours = partial(kernels.masked_softmax, scores, lengths)
    torch.testing.assert_close(ours(), scores.softmax(-1), rtol=1e-4, atol=1e-7)
    return _race({"gluonqa on tensors": ours, "a copy": scores.clone}, None, device)


def _inputs(operation: str, shape: tuple[int, ...]) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    first, second = rng.standard_normal((2, *shape), dtype=np.float32)
    n = shape[1 if operation.startswith("additive") else -1]
    lengths = rng.integers(n // 2, n + 1, shape[0], dtype=np.int32)
    match operation:
        case "best_spans":
            return [first, second, lengths]
        case "masked_softmax":
            return [first, lengths]
        case "masked_softmax_gradient":
            return [reference.masked_softmax(first, lengths), second, lengths]
        case "additive_scores":
            return [first, second, first[0, 0] / 50, lengths, lengths]
    gradient = rng.standard_normal((shape[0], n, n), dtype=np.float32) / n
    return [first, second, first[0, 0] / 50, gradient, lengths, lengths]


def _race(forms: dict[str, Form], expected: Any, device: str) -> Times:
    """Forms take turns, so that a change in the machine's load meets them all."""
    wait = torch.cuda.synchronize if device != "cpu" else lambda: None
    calls = {}
    for name, form in forms.items():
        result = form()
        if expected is not None:
            _check(name, result, expected)
        calls[name] = max(1, round(SAMPLE_SECONDS / _seconds(form, 3, wait)))
    times: Times = {name: [] for name in forms}
    for _ in range(ROUNDS):
        for name, form in forms.items():
            _seconds(form, 1 + calls[name] // 2, wait)  # warms the caches and the threads
            times[name].append(_seconds(form, calls[name], wait))
    return times


def _seconds(form: Form, calls: int, wait: Callable[[], None]) -> float:
    wait()
    began = time.perf_counter()
    for _ in range(calls):
        form()
    wait()
    return (time.perf_counter() - began) / calls


def _check(name: str, result: Any, expected: Any) -> None:
    pairs = zip(result, expected, strict=False) if type(result) is tuple else [(result, expected)]
    for array, right in pairs:
        fetch = next(
            getattr(array, f) for f in ("asnumpy", "cpu", "get", "copy") if hasattr(array, f)
        )
        fetched = np.asarray(fetch()).reshape(right.shape)
        np.testing.assert_allclose(fetched, right, 1e-4, 1e-5, equal_nan=False, err_msg=name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--no-compile", action="store_true", help="leave out torch.compile")
    arguments = parser.parse_args()
    machine = torch.cuda.get_device_name() if arguments.device == "cuda" else kernels.build_info()
    print(f"{machine}, PyTorch {torch.__version__} on {torch.get_num_threads()} threads")
    for comparison in compare(arguments.device, not arguments.no_compile):
        print(comparison, flush=True)


if __name__ == "__main__":
    main()
