"""A queue that turns concurrent requests into batches."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

_LINGER_SECONDS = 0.0005  # for each caller that may be about to come back

type Work[Job, Result] = Callable[[Sequence[Job]], Sequence[Result]]
type _Queue[Job, Result] = dict[asyncio.Future[list[Result]], list[Job]]  # in order of arrival


class RequestBatcher[Job, Result]:
    """Collects concurrent requests' jobs into batches, and runs those in a thread of its own.

    Args:
        work: Gives one result for each job of a batch. Jobs come in order of arrival.
        size: Measures a job.
        batch_size: A batch takes jobs until their sizes add up to this.
        capacity: The most requests that may wait.
    """

    def __init__(
        self, work: Work[Job, Result], size: Callable[[Job], int], batch_size: int, capacity: int
    ) -> None:
        self._work, self._size = work, size
        self._batch_size, self._capacity = batch_size, capacity
        self._waiting: _Queue[Job, Result] = {}
        self._thread = ThreadPoolExecutor(1)
        self._worker: asyncio.Task[None] | None = None
        self._expected, self._all_here = 0, asyncio.Event()

    @property
    def waiting(self) -> int:
        """The number of requests in the queue, without those of the running batch."""
        return len(self._waiting)

    async def __call__(self, jobs: Sequence[Job]) -> list[Result]:
        """Await the results of one request's jobs, or raise asyncio.QueueFull if there is no room.

        A request of several batches queues anew for each, so that others get their turn.
        Cancelling it takes it out of the queue.
        """
        if self.waiting >= self._capacity:
            raise asyncio.QueueFull
        return [result for portion in self._split(jobs) for result in await self._submit(portion)]

    def _split(self, jobs: Sequence[Job]) -> Iterator[list[Job]]:
        portion, size = [], 0
        for job in jobs:
            portion.append(job)
            size += self._size(job)
            if size >= self._batch_size:
                yield portion
                portion, size = [], 0
        if portion:
            yield portion

    async def _submit(self, portion: list[Job]) -> list[Result]:
        results = asyncio.Future[list[Result]]()
        self._waiting[results] = portion
        if self.waiting >= self._expected:
            self._all_here.set()
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._drain())
        try:
            return await results
        finally:
            self._waiting.pop(results, None)

    async def _drain(self) -> None:
        while self._waiting:
            batch, size = {}, 0
            while self._waiting and size < self._batch_size:
                first = next(iter(self._waiting))
                batch[first] = self._waiting.pop(first)
                size += sum(map(self._size, batch[first]))
            await self._run_batch(batch)
            if size < self._batch_size:
                await self._linger(len(batch))

    async def _run_batch(self, batch: _Queue[Job, Result]) -> None:
        """Run a batch. If it fails, retry each request alone, so that only the bad one fails."""
        jobs = [job for portion in batch.values() for job in portion]
        try:
            results = iter(await asyncio.wrap_future(self._thread.submit(self._work, jobs)))
        except Exception as error:
            for future, portion in batch.items():
                if future.cancelled():
                    continue
                if len(batch) > 1:
                    await self._run_batch({future: portion})
                else:
                    future.set_exception(error)
        else:
            for future, portion in batch.items():
                own = list(islice(results, len(portion)))
                if not future.cancelled():
                    future.set_result(own)

    async def _linger(self, served: int) -> None:
        """Give those just served a moment to ask again. A lone caller never waits for this.

        Otherwise busy callers split into small batches that take turns.
        """
        self._expected = self.waiting + served
        self._all_here.clear()
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._all_here.wait(), _LINGER_SECONDS * (served + 2))
