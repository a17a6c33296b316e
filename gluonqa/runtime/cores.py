"""Giving each core a whole job, which beats sharing every operator among them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Thread
from typing import TypeVar

from gluonqa.kernels import native
from gluonqa.runtime.framework import operators

Job = TypeVar("Job")


def core_count() -> int:
    return native.module.threads()


@contextmanager
def working_alone(alone: bool = True) -> Iterator[None]:
    """Meanwhile, the operators that this thread calls use no other thread."""
    operators.work_alone(alone)
    try:
        yield
    finally:
        operators.work_alone(False)


def on_all_cores(work: Callable[[Job], None], jobs: Sequence[Job]) -> None:
    """The caller works too. Not an executor, which refuses work once the main thread returns."""
    waiting, count = iter(jobs), min(core_count(), len(jobs))
    failures: list[BaseException] = []

    def take_jobs() -> None:
        try:
            with working_alone(count > 1):
                for job in waiting:
                    if not failures:
                        work(job)
        except BaseException as failure:
            failures.append(failure)

    helpers = [Thread(target=take_jobs) for _ in range(count - 1)]
    for helper in helpers:
        helper.start()
    take_jobs()
    for helper in helpers:
        helper.join()
    if failures:
        raise failures[0]
