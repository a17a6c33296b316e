"""The API of a server that has a collection."""

import json
import signal
from types import SimpleNamespace

import pytest

from gluonqa import Index
from gluonqa.documents.citations import list_fields
from gluonqa.server.consulting import CollectionAnswerer
from tests.server.clients import GOOD, call, occupy, receive, scrape, send, wait_for_queue
from tests.server.documents import LIGHTHOUSE

ASKED = {"question": GOOD["question"], "top_k": 3, "min_score": 0}
ROUTES = [("/answer", "question"), ("/search", "query")]


def expect_fields(found):
    return [list_fields(each) | {"score": pytest.approx(each.score, 1e-3)} for each in found]


def drop_places(found):
    return [{key: value for key, value in each.items() if key != "place"} for each in found]


def test_a_question_without_a_context_gets_the_indexs_answers(collection_url, index, reader):
    status, found = call(collection_url, "/answer", ASKED)
    assert (status, len(found)) == (200, 3)
    assert drop_places(found) == expect_fields(index.answer(reader=reader, **ASKED))
    assert all(each["place"].startswith(("line ", "row ")) for each in found)


def test_a_search_gives_the_indexs_passages_with_their_places(collection_url, index):
    _, found = call(collection_url, "/search", {"query": "lighthouse opened Gannet"})
    assert drop_places(found) == expect_fields(index.search("lighthouse opened Gannet"))
    assert len(found) == 3
    _, (best,) = call(collection_url, "/search", {"query": "keeper lighthouse", "top_k": 1})
    assert best["place"] == "line 1, Duties"


def test_a_batch_mixes_texts_and_the_collection_in_order(collection_url, url):
    about_texts = [GOOD, GOOD | {"context": "Ada built it in 1901.", "top_k": 2}]
    first, last = call(url, "/answers", about_texts)[1]
    _, cited = call(collection_url, "/answer", ASKED)
    _, found = call(collection_url, "/answers", [about_texts[0], ASKED, about_texts[1]])
    assert found == [[pytest.approx(x, abs=1e-3) for x in each] for each in (first, cited, last)]


def test_the_servers_options_hold_unless_a_request_has_its_own(serve_here, reader, index):
    url = serve_here(CollectionAnswerer(reader, 1, 1.0, index=index)).url
    assert call(url, "/answer", {"question": ASKED["question"]}) == (200, [])
    expected = index.answer(reader=reader, max_answer_tokens=1, **ASKED | {"top_k": 20})
    _, found = call(url, "/answer", ASKED | {"top_k": 20})
    assert drop_places(found) == expect_fields(expected)


def test_bad_requests_are_refused_by_their_field(collection_url):
    for path, body, status, detail in [
        ("/answer", ASKED | {"context": " "}, 422, "context: it is blank."),
        ("/answer", ASKED | {"context": "a" * 100_001}, 413, "context: it has 100,001 characters"),
        ("/answers", [ASKED, {"question": ""}], 422, "Item 1's question: it is blank."),
        ("/explain", {"question": "Who?"}, 422, "context: Field required."),
        ("/search", {"query": " "}, 422, "query: it is blank."),
        ("/search", {"query": "a" * 501}, 413, "query: it has 501 characters"),
        ("/search", {"query": "lamp", "top_k": 21}, 422, "top_k: Input should be less"),
    ]:
        found, refusal = call(collection_url, path, body)
        assert (found, refusal["detail"][: len(detail)]) == (status, detail)


def test_a_server_without_a_collection_says_how_to_get_one(server):
    status, refusal = call(server.url, "/search", {"query": "lamp"})
    assert status == 404
    assert "--file or --index" in refusal["detail"]


def test_the_schema_has_the_fields_that_each_server_takes_and_gives(collection_url, server):
    def describe(url, path):
        """The required fields of the request, and of each kind of item in the response."""
        _, schema = call(url, "/openapi.json")
        route = schema["paths"][path]["post"]
        taken, given = (
            each["content"]["application/json"]["schema"]
            for each in (route["requestBody"], route["responses"]["200"])
        )
        kinds = [taken, *given["items"].get("anyOf", [given["items"]])]
        models = schema["components"]["schemas"]
        return [set(models[each["$ref"].split("/")[-1]]["required"]) for each in kinds]

    plain, cited = (set(call(collection_url, "/answer", each)[1][0]) for each in (GOOD, ASKED))
    passage = set(call(collection_url, "/search", {"query": "lamp"})[1][0])
    assert describe(server.url, "/answer") == [{"question", "context"}, plain]
    assert describe(collection_url, "/answer") == [{"question"}, plain, cited]
    assert describe(collection_url, "/search") == [{"query"}, passage]


def test_a_changed_file_is_stale_until_it_is_indexed_again(collection_url, folder, index_path):
    def find_best():
        (best, *_) = call(collection_url, "/search", {"query": "opened"})[1]
        return best["stale"], best["text"][-5:]

    (folder / LIGHTHOUSE).write_text("The lighthouse opened in 1902.")
    assert find_best() == (True, "1874.")
    Index.build([folder], index_path, reranker=None)
    assert find_best() == (False, "1902.")


@pytest.mark.parametrize(("path", "field"), ROUTES)
def test_a_damaged_index_is_named_in_the_log_alone(collection_url, index_path, path, field, caplog):
    whole = index_path.read_bytes()
    index_path.write_bytes(whole[:100].ljust(len(whole), b"?"))
    refusal = {"detail": "The server can't read its index. Its log says why."}
    assert call(collection_url, path, {field: "lamp"}) == (500, refusal)
    assert f"{index_path} is damaged" in caplog.text
    assert "Traceback" not in caplog.text
    assert call(collection_url, "/answer", GOOD)[0] == 200


@pytest.mark.parametrize(("path", "field"), ROUTES)
def test_the_collection_holds_up_no_short_request_and_skips_abandoned_ones(
    serve_here, reader, model, path, field
):
    def find_nothing(question, *_):
        return json.loads(*model.answer([SimpleNamespace(question=question)]))

    gated = SimpleNamespace(answer=find_nothing, search=find_nothing)
    url = serve_here(CollectionAnswerer(reader, index=gated)).url
    first = occupy(url, model, {field: "Wait"}, path)
    leaving = send(url, path, {field: "Leaving"})
    wait_for_queue(url, 1)
    assert call(url, "/answer", GOOD | {"min_score": 0})[0] == 200
    leaving.close()
    wait_for_queue(url, 0)
    model.gate.set()
    assert receive(first) == call(url, path, {field: "New"}) == (200, [])
    assert model.asked == ["Wait", "New"]
    assert scrape(url, "gluonqa_requests_total")[f"{path} 499"] == 1
    assert scrape(url, "gluonqa_questions_total").get("no_answer") == {"/answer": 2}.get(path)


def test_the_command_serves_files_and_logs_no_question(serving, folder):
    with serving("--file", folder, "--reranker", "none") as (process, url):
        _, (found,) = call(url, "/search", {"query": "gannett"})  # which the index corrects
        assert found["source"] == str(folder / "ferries.csv")
        assert call(url, "/answer", ASKED | {"question": "Who sails the gannett?"})[1]
        process.send_signal(signal.SIGTERM)
        assert (process.wait(), process.stderr.read()) == (0, "")


def test_a_reranker_that_cannot_be_loaded_stops_the_command_before_it_listens(serving, folder):
    with serving("--file", folder, "--reranker", folder / "missing") as (process, first_line):
        assert first_line.startswith("Error:")
        assert process.wait() == 2
