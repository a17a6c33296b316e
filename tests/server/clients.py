"""HTTP clients that can wait, stall and hang up."""

import http.client
import json
import time
from contextlib import closing

from prometheus_client.parser import text_string_to_metric_families

GOOD = {"question": "When did the lighthouse open?", "context": "🙂 The lighthouse opened in 1874."}
WAIT = GOOD | {"question": "Wait"}  # which `GatedAnswerer` holds
JSON = {"Content-Type": "application/json"}
_GIVE_UP_SECONDS = 60


def _open(url):
    return http.client.HTTPConnection(url.removeprefix("http://"), timeout=_GIVE_UP_SECONDS)


def connect(url):
    return closing(_open(url))


def send(url, path, body=None, headers=JSON):
    """Give the connection, without waiting for a response."""
    connection = _open(url)
    content = json.dumps(body).encode() if isinstance(body, dict | list) else body
    connection.request("GET" if body is None else "POST", path, content, headers)
    return connection


def receive(connection):
    with closing(connection):
        response = connection.getresponse()
        return response.status, json.load(response)


def call(url, path, body=None, headers=JSON):
    return receive(send(url, path, body, headers))


def scrape(url, name):
    """The metric's values, by their labels' values."""
    with closing(send(url, "/metrics")) as connection:
        families = text_string_to_metric_families(connection.getresponse().read().decode())
    samples = (each for family in families for each in family.samples if each.name == name)
    return {" ".join(each.labels.values()): each.value for each in samples}


def wait_until(condition):
    deadline = time.monotonic() + _GIVE_UP_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def wait_for_queue(url, size):
    wait_until(lambda: call(url, "/health") == (200, {"status": "ok", "waiting": size}))


def occupy(url, model, body=WAIT, path="/answer"):
    """Give the connection of a request that the model has begun on, and holds."""
    before, connection = len(model.asked), send(url, path, body)
    wait_until(lambda: len(model.asked) > before)
    return connection
