"""Giving each core a whole job, which beats sharing every operator among them."""

from collections.abc import Callable, Sequence
from threading import Thread
from typing import TypeVar

from gluonqa.kernels import native
from gluonqa.runtime.framework import operators

Job = TypeVar("Job")


def core_count() -> int:
    return native.module.threads()


def on_all_cores(work: Callable[[Job], None], jobs: Sequence[Job]) -> None:
    """The caller works too. Not an executor, which refuses work once the main thread returns."""
    waiting, count = iter(jobs), min(core_count(), len(jobs))
    failures: list[BaseException] = []

    def take_jobs() -> None:
        operators.work_alone(count > 1)
        try:
            for job in waiting:
                if not failures:
                    work(job)
        except BaseException as failure:
            failures.append(failure)
        operators.work_alone(False)

    helpers = [Thread(target=take_jobs) for _ in range(count - 1)]
    for helper in helpers:
        helper.start()
    take_jobs()
    for helper in helpers:
        helper.join()
    if failures:
        raise failures[0]
