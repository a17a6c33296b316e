"""Who waits for whom, with a model that works only when it is told to."""

import pytest

from gluonqa.server.app import WAITING_ANSWERS, WAITING_EXPLANATIONS
from tests.server.clients import GOOD, WAIT, call, occupy, receive, send, wait_for_queue

SHORT, MEDIUM, LONG = ({"context": "a" * size} for size in (4000, 20_000, 99_000))


@pytest.mark.parametrize("path", ["/answer", "/explain"])
@pytest.mark.parametrize(
    ("busy", "passing"),
    [(LONG, SHORT), (LONG, MEDIUM), (MEDIUM, SHORT), (SHORT, LONG)],
    ids=["short past long", "medium past long", "short past medium", "long past short"],
)
def test_a_request_does_not_wait_for_those_of_another_length(server, model, path, busy, passing):
    held = [occupy(server.url, model, WAIT | busy, path)]
    held += [send(server.url, path, WAIT | busy) for _ in range(WAITING_EXPLANATIONS)]
    wait_for_queue(server.url, WAITING_EXPLANATIONS)
    assert call(server.url, path, GOOD | passing) == (200, [])
    model.gate.set()
    assert {receive(each)[0] for each in held} == {200}


def test_a_question_does_not_wait_for_a_batch_of_short_ones(server, model):
    batch = occupy(server.url, model, [WAIT] * 30, "/answers")
    assert call(server.url, "/answer", GOOD) == (200, [])
    model.gate.set()
    assert receive(batch) == (200, [[]] * 30)


def test_a_full_queue_is_refused_until_its_clients_leave_and_theirs_is_not_computed(server, model):
    first = occupy(server.url, model)
    leaving = [send(server.url, "/answer", GOOD) for _ in range(WAITING_ANSWERS)]
    wait_for_queue(server.url, WAITING_ANSWERS)
    refusal = send(server.url, "/answer", GOOD).getresponse()
    assert (refusal.status, refusal.headers["Retry-After"]) == (503, "1")
    for each in leaving:
        each.close()
    wait_for_queue(server.url, 0)
    newcomer = send(server.url, "/answer", GOOD | {"question": "New"})
    model.gate.set()
    assert receive(first) == receive(newcomer) == (200, [])
    assert model.asked == ["Wait", "New"]


def test_an_abandoned_explanation_is_not_computed(server, model):
    first = occupy(server.url, model, path="/explain")
    leaving = send(server.url, "/explain", GOOD)
    wait_for_queue(server.url, 1)
    leaving.close()
    wait_for_queue(server.url, 0)
    model.gate.set()
    assert receive(first) == call(server.url, "/explain", WAIT) == (200, [])
    assert model.asked == ["Wait", "Wait"]


def test_the_rest_of_an_abandoned_batch_is_not_computed(server, model):
    batch = occupy(server.url, model, [WAIT | LONG, GOOD | LONG, GOOD | LONG], "/answers")
    behind = send(server.url, "/answer", GOOD | LONG)
    wait_for_queue(server.url, 1)
    batch.close()
    behind.close()
    wait_for_queue(server.url, 0)
    model.gate.set()
    for _ in range(2):  # the batch's second part would have its turn between these
        assert call(server.url, "/answer", WAIT | LONG) == (200, [])
    assert model.asked == ["Wait"] * 3
