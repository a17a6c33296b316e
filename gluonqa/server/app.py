"""The routes."""

import asyncio
from collections.abc import Collection, Coroutine, Sequence
from importlib.metadata import version
from pathlib import Path
from string import Template
from typing import Annotated, Any

from fastapi import Body, FastAPI, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles

from gluonqa.server.answering import Answerer
from gluonqa.server.consulting import CollectionAnswerer
from gluonqa.server.guard import RequestGuard
from gluonqa.server.lanes import Lanes
from gluonqa.server.messages import (
    MAX_BATCH_ITEMS,
    Explained,
    Found,
    FoundInPassage,
    FoundPassage,
    Health,
    OpenQuery,
    Query,
    Question,
    Search,
)
from gluonqa.server.metrics import Metrics, RequestMeter
from gluonqa.server.refusals import REFUSALS, ClientLeftError, add_error_handlers, make_refusal

WAITING_ANSWERS, WAITING_EXPLANATIONS = 256, 8  # in each lane
_BATCH_CHARACTERS = 100_000
_PAGE = Path(__file__).with_name("page")
_OWN_FILES_ONLY = {"Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'"}


def make_app(answerer: Answerer, hosts: Collection[str] | None = None) -> FastAPI:
    """Build the FastAPI app.

    Args:
        answerer: Answers the requests in batches, on several threads at once. If it has a
            collection, a query needs no context, and the page asks the collection.
        hosts: The names that a request's Host header may have. None allows any.
    """
    # FastAPI's own pages of documentation load their scripts from the network.
    app = FastAPI(title="gluonqa", version=version("gluonqa"), docs_url=None, redoc_url=None)
    answering = Lanes(answerer.answer, _BATCH_CHARACTERS, WAITING_ANSWERS)
    explaining = Lanes(answerer.explain, 1, WAITING_EXPLANATIONS)  # one by one
    all_lanes: list[Lanes[Any, str]] = [answering, explaining]
    has_collection = isinstance(answerer, CollectionAnswerer)
    # FastAPI validates by these types, and describes them in the schema.
    query_type: Any = OpenQuery if has_collection else Query
    found_type: Any = Found | FoundInPassage if has_collection else Found

    def count_waiting() -> int:
        return sum(each.waiting for each in all_lanes)

    metrics = Metrics(count_waiting)

    async def find_answers(queries: Sequence[Query], request: Request) -> list[str]:
        found = await _unless_abandoned(request, answering(queries))
        for each in found:
            metrics.questions.labels("no_answer" if each == "[]" else "answered").inc()
        return found

    @app.post("/answer", response_model=list[found_type], responses=REFUSALS)
    async def answer(query: query_type, request: Request) -> Response:
        """The best answers, which don't overlap, best first."""
        answerer.check(query)
        (found,) = await find_answers([query], request)
        return Response(found, media_type="application/json")

    @app.post("/answers", response_model=list[list[found_type]], responses=REFUSALS)
    async def answers(
        queries: Annotated[list[query_type], Body(max_length=MAX_BATCH_ITEMS)], request: Request
    ) -> Response:
        """For each item in order, the list that `/answer` gives."""
        for number, query in enumerate(queries):
            answerer.check(query, f"Item {number}'s question")
        found = await find_answers(queries, request)
        return Response(f"[{', '.join(found)}]", media_type="application/json")

    @app.post("/explain", response_model=Explained, responses=REFUSALS)
    async def explain(question: Question, request: Request) -> Response:
        """The attention behind the best answer, or behind the one that starts `at`."""
        answerer.check(question)
        (found,) = await _unless_abandoned(request, explaining([question]))
        return Response(found, media_type="application/json")

    if isinstance(answerer, CollectionAnswerer):
        searching = Lanes(answerer.search, 1, WAITING_ANSWERS)  # one by one
        all_lanes.append(searching)

        @app.post("/search", response_model=list[FoundPassage], responses=REFUSALS)
        async def search(search: Search, request: Request) -> Response:
            """The passages that suit a query, best first."""
            (found,) = await _unless_abandoned(request, searching([search]))
            return Response(found, media_type="application/json")

    else:

        @app.post("/search", include_in_schema=False)
        async def refuse_search() -> Response:
            return make_refusal(404, "This server has no documents. Give it --file or --index.")

    @app.get("/health")
    async def health() -> Health:
        """Never waits for the model."""
        return Health(waiting=count_waiting())

    @app.get("/metrics", response_class=PlainTextResponse)
    async def scrape(request: Request) -> Response:
        """Counts and times, in Prometheus' format."""
        return metrics.render(request.headers.get("accept", ""))

    html = _read_page(has_collection)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return HTMLResponse(html, headers=_OWN_FILES_ONLY)

    app.mount("/page", StaticFiles(directory=_PAGE))
    add_error_handlers(app)
    app.add_middleware(RequestGuard, hosts=hosts)
    routes = {each.path for each in app.routes if isinstance(each, APIRoute)}
    app.add_middleware(RequestMeter, metrics=metrics, routes=routes)
    return app


def _read_page(has_collection: bool) -> str:
    """The page says what it asks, so that it has the right form before any script has run."""
    template = Template((_PAGE / "index.html").read_text())
    return template.substitute(source="collection" if has_collection else "text")


async def _unless_abandoned[T](request: Request, work: Coroutine[Any, Any, T]) -> T:
    """Await the work, but cancel it if the client hangs up."""
    working = asyncio.create_task(work)
    hanging_up = asyncio.ensure_future(request.receive())  # the only message after the body
    try:
        await asyncio.wait([working, hanging_up], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientLeftError
        return working.result()
    finally:
        working.cancel()
        hanging_up.cancel()
