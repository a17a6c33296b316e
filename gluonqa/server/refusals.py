"""Every error becomes a status and the JSON body {"detail": ...}."""

import asyncio
import json
from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError

from gluonqa.errors import InputError
from gluonqa.server.messages import MAX_BODY_BYTES, Refusal

REFUSALS: dict[int | str, dict[str, Any]] = {  # for the OpenAPI description
    status: {"model": Refusal, "description": description}
    for status, description in {
        400: "The body is empty, or not JSON.",
        408: "The client stopped sending.",
        413: f"A text or a batch is too long, or the body is over {MAX_BODY_BYTES:,} bytes.",
        415: "The Content-Type is not application/json.",
        422: "A field is missing, unknown, blank or out of range, or the model can't take it.",
        500: "The server failed, or can't read its index.",
        503: "The server is full, or is shutting down.",
    }.items()
}
_COUNTED = {"string_too_long": "characters", "too_long": "items"}  # by pydantic's type of error


class ClientLeftError(HTTPException):
    """The connection has closed. Only the metrics see the status, which is nginx's for this."""

    def __init__(self) -> None:
        super().__init__(499, "The client left.")


def make_refusal(status: int, detail: str) -> Response:
    """Make the response. A 503 says when to try again."""
    headers = {"Retry-After": "1"} if status == 503 else None
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")


def add_error_handlers(app: FastAPI) -> None:
    """Refuse invalid requests, and those for which there is no room. A bug gets JSON too."""
    app.exception_handler(RequestValidationError)(_handle_invalid_request)
    app.exception_handler(InputError)(_handle_input_error)
    app.exception_handler(asyncio.QueueFull)(_handle_full_queue)
    app.exception_handler(Exception)(_handle_bug)


async def _handle_invalid_request(request: Request, error: RequestValidationError) -> Response:
    """Report the first problem, without the input that FastAPI would send back."""
    problem = error.errors()[0]
    if not await request.body():
        return make_refusal(400, "The body is empty. Send JSON.")
    if problem["type"] == "json_invalid":
        return make_refusal(400, f"The body is not JSON: {problem['ctx']['error']}.")
    place = _name_place(problem["loc"][1:])
    if unit := _COUNTED.get(problem["type"]):
        size, limit = len(problem["input"]), problem["ctx"]["max_length"]
        return make_refusal(413, f"{place}: it has {size:,} {unit}, and the limit is {limit:,}.")
    return make_refusal(422, f"{place}: {problem['msg'].removeprefix('Value error, ')}.")


def _name_place(path: Sequence[int | str]) -> str:
    """Such as "context", or "Item 3's context" in a batch."""
    names = (f"Item {each}" if isinstance(each, int) else each[:60] for each in path)
    return "'s ".join(names) or "body"


async def _handle_input_error(_: Request, error: InputError) -> Response:
    return make_refusal(422, str(error))


async def _handle_full_queue(_: Request, __: asyncio.QueueFull) -> Response:
    return make_refusal(503, "The queue is full. Ask again in a moment.")


async def _handle_bug(_: Request, __: Exception) -> Response:
    return make_refusal(500, "The server failed on this request. Its log has the cause.")
