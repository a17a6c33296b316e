import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest

from gluonqa import Index, Reader
from gluonqa.server.app import make_app
from gluonqa.server.consulting import CollectionAnswerer
from gluonqa.server.listening import make_server
from tests.server.documents import DOCUMENTS


@pytest.fixture(scope="session")
def serving(tiny_model):
    """Starts `gluonqa serve` on a free port, and gives its process and URL."""

    @contextmanager
    def start(*options):
        command = [sys.executable, "-m", "gluonqa", "serve", "--model", tiny_model, "--port", "0"]
        with subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True) as process:
            try:
                yield process, process.stderr.readline().removeprefix("Serving on ").strip()
            finally:
                process.kill()

    return start


@pytest.fixture(scope="module")
def url(serving):
    with serving() as (_, url):
        yield url


@pytest.fixture
def serve_here():
    """Serves an answerer from a thread, until the test ends."""

    def start(answerer):
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=1024))
        url, server = (
            f"http://127.0.0.1:{listener.getsockname()[1]}",
            make_server(make_app(answerer)),
        )
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        stack.callback(thread.join)
        stack.callback(vars(server).update, should_exit=True, force_exit=True)
        return SimpleNamespace(url=url, uvicorn=server, thread=thread)

    with ExitStack() as stack:
        yield start


@pytest.fixture
def folder(tmp_path):
    """Three documents, of which one has markup for a name."""
    (folder := tmp_path / "documents").mkdir()
    for name, text in DOCUMENTS.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def index_path(tmp_path):
    return tmp_path / "private.index"


@pytest.fixture
def index(folder, index_path):
    return Index.build([folder], index_path, reranker=None)


@pytest.fixture(scope="session")
def reader(tiny_model):
    return Reader.load(tiny_model)


@pytest.fixture
def collection_url(serve_here, reader, index):
    return serve_here(CollectionAnswerer(reader, index=index)).url


class GatedAnswerer:
    """Finds nothing. It notes the questions, and holds each "Wait" until `gate` is set."""

    def __init__(self):
        self.gate, self.asked = threading.Event(), []

    def check(self, *_):
        pass

    def answer(self, queries):
        questions = [each.question for each in queries]
        self.asked += questions
        if "Wait" in questions:
            self.gate.wait()
        if "Fail" in questions:
            raise RuntimeError("a bug")
        return ["[1]" if each == "Known" else "[]" for each in questions]

    explain = answer


@pytest.fixture
def model():
    yield (answerer := GatedAnswerer())
    answerer.gate.set()


@pytest.fixture
def server(serve_here, model):
    return serve_here(model)
