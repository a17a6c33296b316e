"""`gluonqa serve`: its throughput beside `Reader.answer_batch`, and its fairness under load."""

import http.client
import itertools
import json
import math
import random
import re
import selectors
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from benchmarks.contest import Contender, race, spread, table
from benchmarks.options import Options

_CLIENTS, _QUESTIONS = 32, 1500
_LONG_REQUESTS, _LONG_CHARACTERS = 16, 99_000
_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


@contextmanager
def running_server() -> Iterator[int]:
    """Gives its port."""
    command = [sys.executable, "-m", "gluonqa", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield int(server.stderr.readline().rpartition(":")[2])
        finally:
            server.terminate()


def report(options: Options) -> Iterator[str]:
    count = options.questions or _QUESTIONS
    with running_server() as port, ExitStack() as end:
        direct = end.enter_context(Contender("benchmarks.serving:Direct", options.squad, count))
        pairs = direct.call("pairs")
        clients = end.enter_context(Contender("benchmarks.serving:Clients", port, pairs))
        for found, expected in zip(clients.call("answers"), direct.call("answers"), strict=True):
            if found[:-1] != expected[:-1] or not math.isclose(
                found[-1], expected[-1], rel_tol=1e-3
            ):
                raise SystemExit(f"The server gave {found} for {expected}: nothing was timed.")
        yield f"The bundled reader, with {_CLIENTS} clients; all {len(pairs):,} answers agree"
        yield table(race({"serve": clients, "answer_batch": direct}, options.rounds))
        yield from _report_fairness(port, pairs, options.rounds)


def _report_fairness(port: int, pairs: list[tuple[str, str]], rounds: int) -> Iterator[str]:
    """Each long text is its own shuffle of the contexts, so that no two share any work."""
    contexts, shuffler = list(dict.fromkeys(context for _, context in pairs)), random.Random(0)
    texts = ("\n\n".join(shuffler.sample(contexts, len(contexts))) for _ in range(_LONG_REQUESTS))
    longs = [(pairs[0][0], each[:_LONG_CHARACTERS]) for each in texts]
    medians, slowest, lasts = [], [], []
    for _ in range(rounds):
        alone = statistics.median(_time_request(port, each) for each in longs[:3])
        waits, last = _time_among(port, longs, itertools.cycle(pairs), pause=alone / 3)
        medians.append(statistics.median(waits) / alone)
        slowest.append(max(waits) / alone)
        lasts.append(last / alone)
    yield (
        f"Behind {len(longs)} requests of {len(longs[0][1]):,} characters, "
        f"in units of one's time alone ({1000 * alone:.0f} ms)\n"
        f"  the median short request   {spread(medians, '5.2f', '')}\n"
        f"  the slowest short request  {spread(slowest, '5.2f', '')}\n"
        f"  the last long request      {spread(lasts, '5.1f', '')}"
    )


def _time_among(
    port: int, longs: list[tuple[str, str]], shorts: Iterator[tuple[str, str]], pause: float
) -> tuple[list[float], float]:
    """The seconds of each short request that is sent while the long ones run, and of all those."""
    began = time.perf_counter()
    pending = [_send(port, each) for each in longs]
    with ThreadPoolExecutor(1) as pool:
        ended = pool.submit(lambda: max(map(_await_response, pending)))
        waits = [_time_request(port, next(shorts))]
        while not wait([ended], pause).done:
            waits.append(_time_request(port, next(shorts)))
    return waits, ended.result() - began


def _time_request(port: int, pair: tuple[str, str]) -> float:
    began = time.perf_counter()
    return _await_response(_send(port, pair)) - began


def _send(port: int, pair: tuple[str, str]) -> http.client.HTTPConnection:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    body = json.dumps({"question": pair[0], "context": pair[1]}).encode()
    connection.request("POST", "/answer", body, {"Content-Type": "application/json"})
    return connection


def _await_response(connection: http.client.HTTPConnection) -> float:
    """Gives the time at which it came."""
    with closing(connection):
        if (response := connection.getresponse()).status != 200:
            raise SystemExit(f"The server refused a request: {response.read()!r}")
    return time.perf_counter()


class _Timed:
    def answers(self) -> list[tuple[str, int, int, float]]:
        raise NotImplementedError

    def warm_up(self) -> None:
        """Checking the answers has done that."""

    def turn(self) -> float:
        began = time.perf_counter()
        return len(self.answers()) / (time.perf_counter() - began)


class Direct(_Timed):
    """All the best guesses in one call. The questions are random, so few share a context."""

    def __init__(self, squad: Path | None, count: int) -> None:
        from gluonqa import Reader
        from gluonqa.data import downloads
        from gluonqa.data.formats import read_examples

        examples = read_examples(squad or downloads.squad()[0]).examples
        drawn = random.Random(0).sample(examples, min(count, len(examples)))
        self._reader, self._pairs = Reader.load(), [(each.question, each.context) for each in drawn]

    def pairs(self) -> list[tuple[str, str]]:
        return self._pairs

    def answers(self) -> list[tuple[str, int, int, float]]:
        found = self._reader.answer_batch(self._pairs, min_score=0)
        return [(a.answer, a.start, a.end, a.score) for (a,) in found]


class Clients(_Timed):
    """Each asks again as soon as it is answered. Bare sockets leave the cores to the server."""

    def __init__(self, port: int, pairs: list[tuple[str, str]]) -> None:
        head = b"POST /answer HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        bodies = (
            json.dumps({"question": q, "context": c, "min_score": 0}).encode() for q, c in pairs
        )
        self._requests = [head + b"Content-Length: %d\r\n\r\n%s" % (len(b), b) for b in bodies]
        self._port = port

    def answers(self) -> list[tuple[str, int, int, float]]:
        unasked, bodies = iter(enumerate(self._requests)), [b""] * len(self._requests)
        with selectors.DefaultSelector() as selector:
            asked: dict[socket.socket, int] = {}

            def ask(client: socket.socket) -> None:
                asked[client], request = next(unasked, (-1, b""))
                if request:
                    client.sendall(request)
                else:
                    selector.unregister(client)
                    client.close()

            for _ in range(min(_CLIENTS, len(bodies))):
                client = socket.create_connection(("127.0.0.1", self._port))
                selector.register(client, selectors.EVENT_READ, bytearray())
                ask(client)
            while selector.get_map():
                for (client, _, _, received), _ in selector.select():
                    if not (chunk := client.recv(2**16)):
                        raise ConnectionError("The server closed a connection.")
                    received += chunk
                    head, blank_line, body = received.partition(b"\r\n\r\n")
                    if blank_line and len(body) == int(_LENGTH.search(head)[1]):
                        bodies[asked[client]] = body
                        received.clear()
                        ask(client)
        return [tuple(answer.values()) for (answer,) in map(json.loads, bodies)]
