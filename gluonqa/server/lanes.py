"""Queues by length, which run side by side, so that a short request never waits for a long one."""

from bisect import bisect_left
from collections.abc import Sequence

from gluonqa.server.batching import RequestBatcher, Work
from gluonqa.server.messages import Asked, Search

_OVERHEAD = 1000  # characters: about what a question costs, however short its text
_COLLECTION_COST = 100_000  # as the longest text, however many passages there are
_LANE_ENDS = 5000 + _OVERHEAD, 25_000 + _OVERHEAD  # a third lane takes the rest


class Lanes[Job: Asked | Search, Result]:
    """A `RequestBatcher`, with these arguments, for each class of length.

    Each has its own thread, and the operating system shares the cores among those that have work.
    So no lane can starve another, or fill its queue.
    """

    def __init__(self, work: Work[Job, Result], batch_size: int, capacity: int) -> None:
        self._lanes = [
            RequestBatcher(work, _estimate_cost, batch_size, capacity)
            for _ in range(len(_LANE_ENDS) + 1)
        ]

    @property
    def waiting(self) -> int:
        """The number of requests in all the queues."""
        return sum(each.waiting for each in self._lanes)

    async def __call__(self, jobs: Sequence[Job]) -> list[Result]:
        """Await the results of one request's jobs, from the lane for their total length."""
        return await self._lanes[bisect_left(_LANE_ENDS, sum(map(_estimate_cost, jobs)))](jobs)


def _estimate_cost(job: Asked | Search) -> int:
    if isinstance(job, Search) or job.context is None:
        return _COLLECTION_COST
    return len(job.question) + len(job.context) + _OVERHEAD
