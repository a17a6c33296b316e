"""Clients that stall, and shutting down among them."""

import json
import logging
import socket
import time

import pytest

from gluonqa.server import connections
from tests.server.clients import (
    GOOD,
    JSON,
    call,
    occupy,
    receive,
    send,
    wait_for_queue,
    wait_until,
)


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    """No timeout passes unless a test shortens it."""
    monkeypatch.setattr(connections, "READ_SECONDS", 1000)
    monkeypatch.setattr(connections, "READ_SECONDS_AT_SHUTDOWN", 1000)


@pytest.fixture
def log(server, caplog):
    logger = logging.getLogger("uvicorn.error")
    logger.addHandler(caplog.handler)
    yield caplog
    logger.removeHandler(caplog.handler)


def open_socket(server, sent=b""):
    client = socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), 60)
    client.sendall(sent)
    return client


def begin_upload(server, size=10):
    """Give the connection of a good request whose last two bytes, " }", are still to be sent."""
    body = json.dumps(GOOD).encode()[:-1].ljust(size)
    return send(server.url, "/answer", body, JSON | {"Content-Length": str(len(body) + 2)})


def wait_for_connections(server, count):
    wait_until(lambda: len(server.uvicorn.server_state.connections) == count)


def test_stalled_clients_are_closed_but_not_one_that_waits_for_the_model(
    server, model, monkeypatch, log
):
    monkeypatch.setattr(connections, "READ_SECONDS", 1)
    served, upload = occupy(server.url, model), begin_upload(server)
    with open_socket(server) as idle, open_socket(server, b"GET /health HTTP/1.1\r\nHo") as head:
        assert idle.recv(100) == b""
        assert head.recv(100).startswith(b"HTTP/1.1 408 ")
    assert receive(upload) == (408, {"detail": "The rest of the request did not arrive."})
    model.gate.set()
    assert receive(served) == (200, [])
    assert log.text == ""


def test_a_client_that_never_reads_its_response_is_closed(serve_here, model, monkeypatch):
    answered = []
    model.answer = lambda _: answered.append(True) or [" " * 2**25]
    monkeypatch.setattr(connections, "READ_SECONDS", 0.5)
    server = serve_here(model)
    deaf = send(server.url, "/answer", GOOD)
    wait_until(lambda: answered)
    wait_for_connections(server, 0)
    deaf.close()


def test_a_newcomer_takes_the_place_of_the_longest_idle_connection(server, model, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 3)
    served = occupy(server.url, model)
    with open_socket(server) as oldest:
        wait_for_connections(server, 2)
        time.sleep(0.01)  # the loop's clock counts milliseconds
        upload = begin_upload(server)
        wait_for_connections(server, 3)
        assert call(server.url, "/health")[0] == 200
        assert oldest.recv(100) == b""
    upload.send(b" }")
    model.gate.set()
    assert receive(served) == receive(upload) == (200, [])


def test_there_are_fewer_connections_than_file_descriptors(server, monkeypatch):
    monkeypatch.setattr(connections.resource, "getrlimit", lambda _: (2, 2))
    with open_socket(server) as idle:
        assert call(server.url, "/health")[0] == 200
        assert idle.recv(100) == b""


def test_the_oldest_upload_ends_when_all_together_hold_too_much(server, monkeypatch):
    monkeypatch.setattr(connections, "MAX_UPLOAD_BYTES", 25_000)
    uploads = []
    for count in 1, 2:
        uploads.append(begin_upload(server, 10_000))
        wait_for_connections(server, count)
        time.sleep(0.01)  # the loop's clock counts milliseconds
    oldest, *others = *uploads, begin_upload(server, 10_000)
    assert receive(oldest) == (503, {"detail": "The server is full. Ask again in a moment."})
    for each in others:
        each.send(b" }")
        assert receive(each) == (200, [])


def test_a_stalled_upload_does_not_hold_up_a_shutdown(server, monkeypatch, log):
    monkeypatch.setattr(connections, "READ_SECONDS_AT_SHUTDOWN", 0.1)
    upload = begin_upload(server)
    wait_until(lambda: server.uvicorn.server_state.tasks)
    server.uvicorn.should_exit = True
    assert receive(upload)[0] == 408
    server.thread.join()
    assert log.text == ""


def test_requests_that_a_shutdown_cuts_off_get_json_and_log_no_traceback(server, model, log):
    server.uvicorn.config.timeout_graceful_shutdown = 0
    upload, running = begin_upload(server), occupy(server.url, model)
    queued = send(server.url, "/answer", GOOD)
    wait_for_queue(server.url, 1)
    server.uvicorn.should_exit = True
    for each in upload, running, queued:
        assert receive(each) == (503, {"detail": "The server is shutting down."})
    server.thread.join()
    assert not any(each.exc_info for each in log.records)
