import asyncio

from gluonqa.server.batching import RequestBatcher


def run(requests, batch_size=100, capacity=100):
    """The results of requests that arrive together, and the batches that they were put in."""
    batches = []

    def invert(batch):
        batches.append(batch)
        return [1 / each for each in batch]

    async def submit():
        batcher = RequestBatcher(invert, abs, batch_size, capacity)
        return await asyncio.gather(*map(batcher, requests), return_exceptions=True)

    return asyncio.run(submit()), batches


def test_waiting_jobs_share_batches_of_bounded_size_in_order():
    results, batches = run([[1], [2, 4], [8], [1], [], [2]], batch_size=5)
    assert results == [[1], [0.5, 0.25], [0.125], [1], [], [0.5]]
    assert batches == [[1, 2, 4], [8], [1, 2]]


def test_a_request_of_several_batches_takes_turns_with_others():
    results, batches = run([[4, 4, 2, 2], [8]], batch_size=4)
    assert results == [[0.25, 0.25, 0.5, 0.5], [0.125]]
    assert batches == [[4], [8], [4], [2, 2]]


def test_a_job_that_fails_harms_no_other():
    (first, guilty, last), _ = run([[1], [0], [2]])
    assert (first, type(guilty), last) == ([1], ZeroDivisionError, [0.5])


def test_a_full_queue_refuses_only_the_latecomers():
    (*served, refused), batches = run([[1], [2], [4]], capacity=2)
    assert (served, type(refused), batches) == ([[1], [0.5]], asyncio.QueueFull, [[1, 2]])


def test_a_caller_that_leaves_harms_no_other_and_later_ones_are_served():
    async def submit():
        batcher = RequestBatcher(list, abs, 100, 100)
        leaving, staying = (asyncio.create_task(batcher([job])) for job in (1, 2))
        await asyncio.sleep(0)
        leaving.cancel()
        return await staying, await batcher([3])

    assert asyncio.run(submit()) == ([2], [3])
