"""Contenders in processes of their own, which take turns."""

import os
import pkgutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, Self

type Rates = dict[str, list[float]]  # each contender's examples a second, round by round


class Contender:
    """An object that lives in a new process. Its class, "module:Name", is imported only there.

    `python` may be another environment's, if that module imports nothing of gluonqa.
    """

    def __init__(
        self, kind: str, *arguments: object, python: str | Path = sys.executable, **environment: str
    ) -> None:
        if "gluonqa.runtime" in sys.modules:
            raise RuntimeError(
                "gluonqa.runtime has set OpenMP variables that a peer would inherit."
            )
        self._pipe, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [python, "-m", "benchmarks.contest", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                env=os.environ | environment,
            )
        self.call(kind, *arguments)

    def call(self, method: str, *arguments: object) -> Any:
        self._pipe.send((method, arguments))
        try:
            return self._pipe.recv()
        except EOFError:
            raise SystemExit(f"A contender failed in {method}: see above.") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._pipe.close()
        self._process.wait()


@contextmanager
def together(contenders: dict[str, Contender]) -> Iterator[dict[str, Contender]]:
    """One `with` for any number."""
    with ExitStack() as stack:
        yield {name: stack.enter_context(each) for name, each in contenders.items()}


def python_of(environment: Path) -> Path:
    return environment.resolve() / "bin" / "python"


def _serve(pipe: Connection) -> None:
    kind, arguments = pipe.recv()
    resident = pkgutil.resolve_name(kind)(*arguments)
    pipe.send(None)
    with suppress(EOFError):
        while True:
            method, arguments = pipe.recv()
            pipe.send(getattr(resident, method)(*arguments))


def race(contenders: dict[str, Contender], rounds: int) -> Rates:
    """Each has warm_up(), and turn() that returns a rate. A different one opens each round.

    Every turn has its own warm-up, as a process that has waited starts with cold memory.
    """
    names = list(contenders)
    rates: Rates = {name: [] for name in names}
    for number in range(rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            contenders[name].call("warm_up")
            rates[name].append(contenders[name].call("turn"))
    return rates


def table(rates: Rates, leaders: int = 1) -> str:
    """Medians with their ranges, and how the first `leaders` compare with those after them."""
    names, lines = list(rates), []
    width = max(14, *(len(name) + 1 for name in names))
    for number, name in enumerate(names):
        lines.append(f"  {name:<{width}}{spread(rates[name], '7.1f', ' examples/s')}")
        for leader in names[: min(number, leaders)]:
            lines[-1] += f"  {leader} is {speed_up(rates[leader], rates[name])}"
    return "\n".join(lines)


def speed_up(ours: list[float], theirs: list[float]) -> str:
    """The ratio of two contenders' rates, round by round."""
    return spread([a / b for a, b in zip(ours, theirs, strict=True)], ".2f", "x")


def spread(values: list[float], form: str, unit: str) -> str:
    low, high = (format(each, form).strip() for each in (min(values), max(values)))
    return f"{statistics.median(values):{form}}{unit} ({low} to {high})"


def process_mib(field: str) -> int:
    """This process's resident memory: "VmRSS" for now, and "VmHWM" for its peak."""
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) // 1024


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
