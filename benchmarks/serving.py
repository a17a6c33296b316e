"""Questions a second from `gluonqa serve` under 32 clients, beside `Reader.answer_batch`."""

import json
import math
import random
import re
import selectors
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.contest import Contender, race, table
from benchmarks.options import Options

_CLIENTS, _QUESTIONS = 32, 1500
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
    with running_server() as port, ExitStack() as end:
        direct = end.enter_context(Contender("benchmarks.serving:Direct", options.squad))
        pairs = direct.call("pairs")
        clients = end.enter_context(Contender("benchmarks.serving:Clients", port, pairs))
        for found, expected in zip(clients.call("answers"), direct.call("answers"), strict=True):
            if found[:-1] != expected[:-1] or not math.isclose(
                found[-1], expected[-1], rel_tol=1e-3
            ):
                raise SystemExit(f"The server gave {found} for {expected}: nothing was timed.")
        yield f"The bundled reader, with {_CLIENTS} clients; all {len(pairs):,} answers agree"
        yield table(race({"serve": clients, "answer_batch": direct}, options.rounds))


class _Timed:
    def answers(self) -> list[tuple[str, int, int, float]]:
        raise NotImplementedError

    def warm_up(self) -> None:
        """Checking the answers has done that."""

    def turn(self) -> float:
        began = time.perf_counter()
        return len(self.answers()) / (time.perf_counter() - began)


class Direct(_Timed):
    """All the questions in one call. They are drawn at random, so few share a context."""

    def __init__(self, squad: Path | None) -> None:
        from gluonqa import Reader
        from gluonqa.data import downloads
        from gluonqa.data.formats import read_examples

        examples = read_examples(squad or downloads.squad()[0]).examples
        drawn = random.Random(0).sample(examples, min(_QUESTIONS, len(examples)))
        self._reader, self._pairs = Reader.load(), [(each.question, each.context) for each in drawn]

    def pairs(self) -> list[tuple[str, str]]:
        return self._pairs

    def answers(self) -> list[tuple[str, int, int, float]]:
        return [
            (a.answer, a.start, a.end, a.score) for (a,) in self._reader.answer_batch(self._pairs)
        ]


class Clients(_Timed):
    """Each asks again as soon as it is answered. Bare sockets leave the cores to the server."""

    def __init__(self, port: int, pairs: list[tuple[str, str]]) -> None:
        head = b"POST /answer HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        bodies = (json.dumps({"question": q, "context": c}).encode() for q, c in pairs)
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
