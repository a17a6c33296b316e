"""The routes."""

import asyncio
from collections.abc import Collection
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from gluonqa.errors import InputError
from gluonqa.server.answering import Answerer
from gluonqa.server.batching import RequestBatcher
from gluonqa.server.guard import RequestGuard, make_error_response
from gluonqa.server.messages import (
    MAX_BODY_BYTES,
    Explained,
    Found,
    Health,
    Query,
    Question,
    Refusal,
)

WAITING_ANSWERS, WAITING_EXPLANATIONS = 256, 8
_BATCH_CHARACTERS = 100_000
_PAGE = Path(__file__).with_name("page")
_OWN_FILES_ONLY = {"Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'"}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": description}
    for status, description in {
        400: "The body is not JSON.",
        413: f"A text is too long, or the body is over {MAX_BODY_BYTES:,} bytes.",
        415: "The Content-Type is not application/json.",
        422: "A field is missing, unknown, blank or out of range, or the model can't take it.",
        503: "The queue is full.",
    }.items()
}


def make_app(answerer: Answerer, hosts: Collection[str] | None = None) -> FastAPI:
    """Build the FastAPI app.

    Args:
        answerer: Answers the requests, a batch at a time.
        hosts: The names that a request's Host header may have. None allows any.
    """
    # FastAPI's own pages of documentation load their scripts from the network.
    app = FastAPI(title="gluonqa", version=version("gluonqa"), docs_url=None, redoc_url=None)
    answers = RequestBatcher(answerer.answer, _count_characters, _BATCH_CHARACTERS, WAITING_ANSWERS)
    explanations = RequestBatcher(
        answerer.explain, _count_characters, 1, WAITING_EXPLANATIONS
    )  # one by one

    @app.post("/answer", response_model=list[Found], responses=_REFUSALS)
    async def answer(query: Query) -> Response:
        """The best answers, which don't overlap, best first."""
        answerer.check(query)
        return Response(await answers(query), media_type="application/json")

    @app.post("/explain", response_model=Explained, responses=_REFUSALS)
    async def explain(question: Question) -> Response:
        """The attention behind the best answer."""
        answerer.check(question)
        return Response(await explanations(question), media_type="application/json")

    @app.get("/health")
    async def health() -> Health:
        """Never waits for the model."""
        return Health(waiting=answers.waiting + explanations.waiting)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html", headers=_OWN_FILES_ONLY)

    app.mount("/page", StaticFiles(directory=_PAGE))
    app.exception_handler(RequestValidationError)(_handle_invalid_request)
    app.exception_handler(InputError)(_handle_input_error)
    app.exception_handler(asyncio.QueueFull)(_handle_full_queue)
    app.add_middleware(RequestGuard, hosts=hosts)
    return app


def _count_characters(asked: Question) -> int:
    return len(asked.question) + len(asked.context)


async def _handle_invalid_request(_: Request, error: RequestValidationError) -> Response:
    """Report the first problem, without the input that FastAPI would send back."""
    problem = error.errors()[0]
    if problem["type"] == "json_invalid":
        return make_error_response(400, f"The body is not JSON: {problem['ctx']['error']}.")
    status = 413 if problem["type"] == "string_too_long" else 422
    message = problem["msg"].removeprefix("Value error, ")
    return make_error_response(status, f"{problem['loc'][-1]!s:.60}: {message}.")


async def _handle_input_error(_: Request, error: InputError) -> Response:
    return make_error_response(422, str(error))


async def _handle_full_queue(_: Request, __: asyncio.QueueFull) -> Response:
    return make_error_response(
        503, "The queue is full. Ask again in a moment.", {"Retry-After": "1"}
    )
