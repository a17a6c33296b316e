"""Contenders in processes of their own, which take turns."""

import multiprocessing
import os
import pkgutil
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

Rates = dict[str, list[float]]  # each contender's examples a second, round by round
_resident: Any = None  # in a contender's process


class Contender(ProcessPoolExecutor):
    """An object that lives in a new process. Its class, "module:Name", is imported only there."""

    def __init__(self, kind: str, *arguments: object, **environment: str) -> None:
        if "gluonqa.runtime" in sys.modules:
            raise RuntimeError(
                "gluonqa.runtime has set OpenMP variables that a peer would inherit."
            )
        super().__init__(1, multiprocessing.get_context("spawn"))
        self.submit(_settle, kind, environment, *arguments).result()

    def call(self, method: str, *arguments: object) -> Any:
        return self.submit(_call, method, *arguments).result()


def _settle(kind: str, environment: dict[str, str], *arguments: object) -> None:
    global _resident
    os.environ.update(environment)
    _resident = pkgutil.resolve_name(kind)(*arguments)


def _call(method: str, *arguments: object) -> Any:
    return getattr(_resident, method)(*arguments)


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


def table(rates: Rates) -> str:
    """Medians with their ranges, and how the first contender compares with each other one."""
    (leader, ours), lines = next(iter(rates.items())), []
    for name, theirs in rates.items():
        lines.append(f"  {name:<14}{_spread(theirs, '7.1f', ' examples/s')}")
        if name != leader:
            ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
            lines[-1] += f"  {leader} is {_spread(ratios, '.2f', 'x')}"
    return "\n".join(lines)


def _spread(values: list[float], form: str, unit: str) -> str:
    low, high = (format(each, form).strip() for each in (min(values), max(values)))
    return f"{statistics.median(values):{form}}{unit} ({low} to {high})"


def process_mib(field: str) -> int:
    """This process's resident memory: "VmRSS" for now, and "VmHWM" for its peak."""
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) // 1024
