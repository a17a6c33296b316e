from tests.server.clients import GOOD, JSON, call, occupy, scrape, send, wait_for_queue, wait_until


def test_requests_are_counted_by_route_and_status_and_questions_by_outcome(server):
    call(server.url, "/answer", GOOD)
    call(server.url, "/answers", [GOOD, GOOD | {"question": "Known"}])
    call(server.url, "/answer", GOOD, {"Content-Type": "text/plain"})
    for path in "/no", "/such", "/page/file":
        call(server.url, path)
    status, failure = call(server.url, "/answer", GOOD | {"question": "Fail"})
    assert (status, list(failure)) == (500, ["detail"])
    assert scrape(server.url, "gluonqa_requests_total") == {
        "/answer 200": 1,
        "/answer 415": 1,
        "/answer 500": 1,
        "/answers 200": 1,
        "other 404": 3,
    }
    assert scrape(server.url, "gluonqa_request_duration_seconds_count")["/answer"] == 3
    assert scrape(server.url, "gluonqa_questions_total") == {"answered": 1, "no_answer": 2}


def test_a_busy_server_reports_its_queue_and_the_clients_that_left(server, model):
    clients = [occupy(server.url, model), send(server.url, "/answer", GOOD)]
    clients.append(send(server.url, "/answer", b"{", JSON | {"Content-Length": "9"}))
    wait_for_queue(server.url, 1)
    assert scrape(server.url, "gluonqa_waiting_requests") == {"": 1}
    for each in clients:
        each.close()
    wait_until(lambda: scrape(server.url, "gluonqa_requests_total").get("/answer 499") == 3)
