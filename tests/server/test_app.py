"""The API, through a real `gluonqa serve` on loopback."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from gluonqa import Reader
from gluonqa.server.answering import Answerer
from gluonqa.server.messages import MAX_BODY_BYTES
from tests.checkpoints import write_checkpoint
from tests.server.clients import GOOD, JSON, call, connect, receive, send

BAD = [
    (b"", 400, "empty"),
    (b"null", 422, "body: Input should be"),
    (b'{"question": ', 400, "not JSON"),
    (b"[" * 100_000, 400, "parsing"),
    (b"[]", 422, "body"),
    ({"question": "Who?"}, 422, "context: Field required"),
    (GOOD | {"context": " \u200b"}, 422, "context: it is blank"),
    (GOOD | {"context": "half an emoji \ud83d"}, 422, "context"),
    (GOOD | {"top_k": 0}, 422, "top_k"),
    (GOOD | {"min_score": float("nan")}, 422, "min_score"),
    (GOOD | {"topk": 2}, 422, "topk"),
    (GOOD | {"question": "?" * 501}, 413, "question: it has 501 characters, and the limit is 500"),
    (GOOD | {"context": "a" * 100_001}, 413, "100,001 characters, and the limit is 100,000"),
]


@pytest.mark.parametrize("context", ["Mail ada.moss@example.org", "Owner: Ada\nManager: Tom"])
def test_answers_are_neither_cut_nor_joined(url, context):
    status, found = call(url, "/answer", {"question": "Who?", "context": context, "top_k": 20})
    assert status == 200
    for each in found:
        assert "\n" not in each["answer"]
        assert not 5 < each["end"] < len(context) or "@" not in context


@pytest.fixture(scope="module")
def queries(sample):
    options = [{}, {"top_k": 3}, {"top_k": 5, "min_score": 0.3}, {"max_answer_tokens": 1}]
    records = json.loads(sample["train"].read_text())
    queries = [{key: each[key] for key in GOOD} | options[i % 4] for i, each in enumerate(records)]
    return [*queries, GOOD | {"max_answer_tokens": 10**30}]


def expect_answers(reader, query):
    return [
        {"answer": a.answer, "start": a.start, "end": a.end, "score": pytest.approx(a.score, 1e-3)}
        for a in reader.answer(**query)
    ]


def test_32_clients_get_the_readers_answers_among_bad_requests(url, reader, queries):
    with ThreadPoolExecutor(32) as pool:
        calls = [
            [pool.submit(call, url, "/answer", body) for body in (query, BAD[i % len(BAD)][0])]
            for i, query in enumerate(queries)
        ]
    for query, (good, bad) in zip(queries, calls, strict=True):
        assert good.result() == (200, expect_answers(reader, query))
        assert 400 <= bad.result()[0] < 500


def test_a_batch_gets_the_readers_answers_in_order(url, reader, queries):
    assert call(url, "/answers", queries) == (200, [expect_answers(reader, q) for q in queries])
    assert call(url, "/answers", []) == (200, [])


def test_texts_of_every_length_get_the_readers_answers_side_by_side(url, reader):
    steps = (" ".join(f"Step {n} leads upwards." for n in range(size)) for size in (1, 300, 1100))
    queries = [GOOD | {"context": f"{each} {GOOD['context']}", "top_k": 3} for each in steps]
    clients = [send(url, "/answer", each) for each in queries]
    for query, client in zip(queries, clients, strict=True):
        assert receive(client) == (200, expect_answers(reader, query))


@pytest.mark.parametrize(
    ("path", "body", "status", "detail"),
    [
        ("/answers", [GOOD, GOOD | {"context": " "}], 422, "Item 1's context: it is blank."),
        ("/answers", [GOOD] * 1001, 413, "body: it has 1,001 items, and the limit is 1,000."),
        ("/answers", GOOD, 422, "body: Input should be a valid list."),
        (
            "/explain",
            GOOD | {"at": 32},
            422,
            "body: at must be less than the context's length, 32.",
        ),
    ],
    ids=["item", "too many", "no list", "at"],
)
def test_the_other_routes_name_what_they_refuse(url, path, body, status, detail):
    assert call(url, path, body) == (status, {"detail": detail})


@pytest.mark.parametrize(("body", "status", "detail"), BAD, ids=[each[2] for each in BAD])
def test_a_bad_request_gets_its_status_and_one_message(url, body, status, detail):
    found, refusal = call(url, "/answer", body)
    assert found == status
    assert detail in refusal["detail"]


def test_a_large_body_is_refused_before_it_is_sent(url):
    assert call(url, "/answer", b"", JSON | {"Content-Length": str(MAX_BODY_BYTES + 1)})[0] == 413


def test_a_large_body_is_refused_when_it_comes_in_chunks(url):
    assert call(url, "/answer", iter([b" " * MAX_BODY_BYTES, b"{}"]))[0] == 413


@pytest.mark.parametrize(
    ("headers", "is_chunked", "status"),
    [
        (JSON, False, 413),
        (JSON, True, 413),
        ({"Content-Type": "text/plain"}, True, 415),
        (JSON | {"Host": "elsewhere.example"}, False, 421),
    ],
)
def test_a_client_that_sends_everything_first_gets_its_refusal(url, headers, is_chunked, status):
    body = b" " * 40 * 2**20  # more than the kernel's buffers, and than all uploads may hold
    sent = iter([body]) if is_chunked else body
    assert call(url, "/answer", sent, headers | {"Connection": "close"})[0] == status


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
    assert set(description["paths"]) == {"/answer", "/answers", "/explain", "/health", "/metrics"}
    fields = description["components"]["schemas"]["Query"]["properties"]
    assert fields["context"]["maxLength"] == 100_000
    assert [call(url, path)[0] for path in ("/docs", "/redoc")] == [404, 404]


@pytest.mark.parametrize(
    ("path", "name"),
    [("/answer", "The question"), ("/explain", "The question"), ("/answers", "Item 1's question")],
)
def test_too_long_a_question_for_a_transformer_joins_no_batch(
    path, name, serve_here, tmp_path, monkeypatch
):
    batches = []
    for method in "answer", "explain":
        monkeypatch.setattr(Answerer, method, lambda _, jobs: batches.append(jobs))
    url = serve_here(Answerer(Reader.load(write_checkpoint(tmp_path)))).url
    bad = GOOD | {"question": "$!" * 250}
    status, refusal = call(url, path, [GOOD, bad] if path == "/answers" else bad)
    assert (status, batches) == (422, [])
    assert refusal["detail"].startswith(f"{name} has 500 word pieces")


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
