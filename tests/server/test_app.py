"""The API, through a real `gluonqa serve` on loopback."""

import asyncio
import http.client
import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from gluonqa import Reader
from gluonqa.server.answering import Answerer
from gluonqa.server.app import WAITING_ANSWERS, make_app
from gluonqa.server.messages import MAX_BODY_BYTES
from tests.checkpoints import write_checkpoint

GOOD = {"question": "When did the lighthouse open?", "context": "🙂 The lighthouse opened in 1874."}
JSON = {"Content-Type": "application/json"}
BAD = [
    (b'{"question": ', 400, "not JSON"),
    (b"[" * 100_000, 400, "parsing"),
    (b"[]", 422, "body"),
    ({"question": "Who?"}, 422, "context: Field required"),
    (GOOD | {"context": " \u200b"}, 422, "context: it is blank"),
    (GOOD | {"context": "half an emoji \ud83d"}, 422, "context"),
    (GOOD | {"top_k": 0}, 422, "top_k"),
    (GOOD | {"min_score": float("nan")}, 422, "min_score"),
    (GOOD | {"topk": 2}, 422, "topk"),
    (GOOD | {"question": "?" * 501}, 413, "500 characters"),
    (GOOD | {"context": "a" * 100_001}, 413, "100000 characters"),
]


def connect(url):
    return closing(http.client.HTTPConnection(url.removeprefix("http://")))


def call(url, path, body=None, headers=JSON):
    with connect(url) as connection:
        content = json.dumps(body).encode() if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, content, headers)
        response = connection.getresponse()
        return response.status, json.load(response)


async def call_in_process(app, method, path, body=GOOD):
    sent, incoming = asyncio.Queue(), asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": json.dumps(body).encode()})
    scope = {"type": "http", "method": method, "path": path, "query_string": b""}
    await app(scope | {"headers": [(b"content-type", b"application/json")]}, incoming.get, sent.put)
    return (await sent.get())["status"], json.loads((await sent.get())["body"])


@pytest.fixture(scope="module")
def reader(tiny_model):
    return Reader.load(tiny_model)


@pytest.mark.parametrize("context", ["Mail ada.moss@example.org", "Owner: Ada\nManager: Tom"])
def test_answers_are_neither_cut_nor_joined(url, context):
    status, found = call(url, "/answer", {"question": "Who?", "context": context, "top_k": 20})
    assert status == 200
    for each in found:
        assert "\n" not in each["answer"]
        assert not 5 < each["end"] < len(context) or "@" not in context


def test_32_clients_get_the_readers_answers_among_bad_requests(url, reader, sample):
    options = [{}, {"top_k": 3}, {"top_k": 5, "min_score": 0.3}, {"max_answer_tokens": 1}]
    records = json.loads(sample["train"].read_text())
    queries = [{key: each[key] for key in GOOD} | options[i % 4] for i, each in enumerate(records)]
    queries.append(GOOD | {"max_answer_tokens": 10**30})
    with ThreadPoolExecutor(32) as pool:
        calls = [
            [pool.submit(call, url, "/answer", body) for body in (query, BAD[i % len(BAD)][0])]
            for i, query in enumerate(queries)
        ]
    for query, (good, bad) in zip(queries, calls, strict=True):
        expected = [
            {
                "answer": a.answer,
                "start": a.start,
                "end": a.end,
                "score": pytest.approx(a.score, 1e-3),
            }
            for a in reader.answer(**query)
        ]
        assert good.result() == (200, expected)
        assert 400 <= bad.result()[0] < 500


@pytest.mark.parametrize(("body", "status", "detail"), BAD, ids=[each[2] for each in BAD])
def test_a_bad_request_gets_its_status_and_one_message(url, body, status, detail):
    found, refusal = call(url, "/answer", body)
    assert found == status
    assert detail in refusal["detail"]


def test_a_large_body_is_refused_before_it_is_sent(url):
    assert call(url, "/answer", b"", JSON | {"Content-Length": str(MAX_BODY_BYTES + 1)})[0] == 413


def test_a_large_body_is_refused_when_it_comes_in_chunks(url):
    assert call(url, "/answer", iter([b" " * MAX_BODY_BYTES, b"{}"]))[0] == 413


def test_a_foreign_page_can_neither_post_a_form_nor_rebind_its_name(url):
    assert url.startswith("http://127.0.0.1:")
    assert call(url, "/answer", GOOD, {"Content-Type": "text/plain"})[0] == 415
    hosts = "localhost.example:80", "localhost:80", "[::1]:80", "127.0.0.1"
    assert [call(url, "/health", None, {"Host": each})[0] for each in hosts] == [421, 200, 200, 200]


def test_explain_gives_the_readers_maps(url, reader):
    (_, found), expected = call(url, "/explain", GOOD), reader.explain(**GOOD)
    assert found["context"][1] == {"text": "The", "start": 2, "end": 5}
    for each, (name, wanted) in zip(found["maps"], expected.maps.items(), strict=True):
        assert (each["name"], each["rows"], each["columns"]) == (name, wanted.rows, wanted.columns)
        np.testing.assert_allclose(each["weights"], wanted.weights, atol=2e-5)


def test_the_api_describes_itself_and_has_no_page_that_needs_the_network(url):
    _, description = call(url, "/openapi.json")
    assert set(description["paths"]) == {"/answer", "/explain", "/health"}
    fields = description["components"]["schemas"]["Query"]["properties"]
    assert fields["context"]["maxLength"] == 100_000
    assert [call(url, path)[0] for path in ("/docs", "/redoc")] == [404, 404]


def test_a_full_queue_is_refused_and_health_answers_while_the_model_is_busy():
    busy, release = threading.Event(), threading.Event()

    def answer(queries):
        busy.set()
        release.wait()
        return ["[]"] * len(queries)

    app = make_app(SimpleNamespace(check=lambda _: None, answer=answer, explain=None))
    request = partial(call_in_process, app)

    async def flood():
        try:
            first = asyncio.create_task(request("POST", "/answer"))
            await asyncio.to_thread(busy.wait)
            more = [
                asyncio.create_task(request("POST", "/answer")) for _ in range(WAITING_ANSWERS + 1)
            ]
            assert (await next(asyncio.as_completed(more)))[0] == 503
            assert await request("GET", "/health") == (200, {"status": "ok", "waiting": 256})
        finally:
            release.set()
        return sorted(status for status, _ in await asyncio.gather(first, *more))

    assert asyncio.run(flood()) == [200] * (WAITING_ANSWERS + 1) + [503]


@pytest.mark.parametrize("route", ["answer", "explain"])
def test_too_long_a_question_for_a_transformer_joins_no_batch(route, tmp_path, monkeypatch):
    batches = []
    monkeypatch.setattr(Answerer, route, lambda _, jobs: batches.append(jobs) or ["[]"] * len(jobs))
    app = make_app(Answerer(Reader.load(write_checkpoint(tmp_path))))

    async def ask_together():
        bodies = GOOD, GOOD | {"question": "$!" * 250}
        return await asyncio.gather(*(call_in_process(app, "POST", f"/{route}", b) for b in bodies))

    good, (status, refusal) = asyncio.run(ask_together())
    assert (good, status) == ((200, []), 422)
    assert refusal["detail"].startswith("The question has 500 word pieces")
    assert [len(each) for each in batches] == [1]


def test_sigterm_lets_a_request_in_progress_finish(serving):
    body = json.dumps(GOOD).encode()
    with serving() as (process, url), connect(url) as slow:
        slow.request("POST", "/answer", body[:9], JSON | {"Content-Length": str(len(body))})
        assert call(url, "/answer", GOOD)[0] == 200  # by now the server has the slow one's start
        process.send_signal(signal.SIGTERM)
        with suppress(ConnectionError):
            while True:  # until it takes no new ones
                call(url, "/health")
        slow.send(body[9:])
        assert json.load(slow.getresponse())[0]["answer"] == "1874"
        assert (process.wait(), process.stderr.read()) == (0, "")


def test_refused_bodies_do_not_stay_in_memory(serving):
    def mib_after(count):
        for _ in range(count):
            with connect(url) as connection:
                connection.request("POST", "/answer", b'{"context": "' + b"a" * 900_000, JSON)
                assert connection.getresponse().status == 400
        return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) / 256

    with serving() as (process, url):
        before = mib_after(100)
        assert mib_after(400) - before < 150
