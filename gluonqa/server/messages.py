"""The API's requests and responses, with their limits. Docstrings appear in the OpenAPI schema."""

from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from gluonqa.data.tokens import has_tokens
from gluonqa.reader import Explanation, Token

MAX_BODY_BYTES = 2**20
MAX_BATCH_ITEMS = 1000


def _require_text(text: str) -> str:
    if not has_tokens(text):
        raise ValueError("it is blank")
    return text


_Line = Annotated[str, Field(max_length=500), AfterValidator(_require_text)]
_Context = Annotated[str, Field(max_length=100_000), AfterValidator(_require_text)]
_Count = Annotated[int, Field(ge=1, le=20)]
_STRICT = ConfigDict(extra="forbid", strict=True, frozen=True)


class Asked(BaseModel):
    """A question, and perhaps the text that holds its answer."""

    model_config = _STRICT

    question: _Line
    context: _Context | None = Field(None, description="The default is the server's documents.")
    max_answer_tokens: int | None = Field(None, ge=1, description="The default is the server's.")


class Question(Asked):
    """A question and its text, with the place in that whose attention to give."""

    context: _Context
    at: int | None = Field(None, ge=0, description="An answer's start. The default is the best's.")

    @model_validator(mode="after")
    def _require_place_in_context(self) -> Self:
        if self.at is not None and self.at >= len(self.context):
            raise ValueError(f"at must be less than the context's length, {len(self.context):,}")
        return self


class OpenQuery(Asked):
    """A question about a text or the documents, with how many answers to give and how likely."""

    top_k: _Count = 1
    min_score: float | None = Field(None, ge=0, le=1, description="The default is the server's.")


class Query(OpenQuery):
    """A question and its text, with how many answers to give and the least score to accept."""

    context: _Context


class Search(BaseModel):
    """A question or some keywords, with how many passages to give."""

    model_config = _STRICT

    query: _Line
    top_k: _Count = 3


class Found(BaseModel):
    """`answer` is the context from `start` to before `end`, counted in Unicode code points."""

    answer: str
    start: int
    end: int
    score: float = Field(description="The probability that the answer is right.")


class FoundPassage(BaseModel):
    """A passage of the documents. A place that its file's format lacks is null."""

    text: str
    source: str = Field(description="The file.")
    heading: str | None
    page: int | None
    line: int | None = Field(description="Or the row of a sheet.")
    sheet: str | None
    place: str = Field(description="The place in the file, in words.")
    stale: bool = Field(description="Whether the file has changed since it was indexed.")
    score: float = Field(description="How well the passage suits the query.")


class FoundInPassage(FoundPassage):
    """`answer` is `text` from `text_start` to before `text_end`, in Unicode code points."""

    answer: str
    text_start: int
    text_end: int
    start: int | None = Field(description="In the file, if that holds the answer as plain text.")
    end: int | None
    score: float = Field(description="The probability that the answer is right.")


class Weights(BaseModel):
    """`weights[i][j]` is how much `rows[i]`, of the text `source`, attends to `columns[j]`."""

    name: str
    source: str
    target: str
    rows: list[str]
    columns: list[str]
    weights: list[list[float]]


class Explained(BaseModel):
    """The tokens of both texts, and the attention weights behind an answer."""

    question: list[Token]
    context: list[Token]
    windowed: bool = Field(description="Whether `context` is only a window, or a shortlist.")
    maps: list[Weights]


class Health(BaseModel):
    """The state of the server."""

    status: str = "ok"
    waiting: int = Field(description="Requests in the queues.")


class Refusal(BaseModel):
    """Why a request was refused."""

    detail: str


def convert_explanation(found: Explanation) -> Explained:
    """Convert a reader's explanation to the API's response, with weights rounded to 5 places."""
    maps = [
        Weights(
            name=each.name,
            source=each.source,
            target=each.target,
            rows=each.rows,
            columns=each.columns,
            weights=each.weights.astype(float).round(5).tolist(),
        )
        for each in found.maps.values()
    ]
    return Explained(
        question=found.question, context=found.context, windowed=found.windowed, maps=maps
    )
