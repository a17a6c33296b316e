import threading

import pytest

from gluonqa.runtime import cores


@pytest.fixture(autouse=True)
def _three_cores(monkeypatch):
    monkeypatch.setattr(cores, "core_count", lambda: 3)


@pytest.mark.parametrize("count", [0, 1, 2, 100])
def test_every_job_is_done_once(count):
    done = []
    cores.on_all_cores(done.append, range(count))
    assert sorted(done) == list(range(count))


def test_the_cores_work_at_the_same_time():
    meeting, arrivals = threading.Barrier(3, timeout=30), []
    cores.on_all_cores(lambda _: arrivals.append(meeting.wait()), range(3))
    assert sorted(arrivals) == [0, 1, 2]


def test_a_helpers_failure_reaches_the_caller_and_leaves_no_thread():
    meeting, before = threading.Barrier(3, timeout=30), threading.active_count()

    def work(_):
        meeting.wait()
        if threading.current_thread() is not threading.main_thread():
            raise MemoryError

    with pytest.raises(MemoryError):
        cores.on_all_cores(work, range(3))
    assert threading.active_count() == before
