"""The request and response bodies. The response types only describe the OpenAPI schema."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

type TokenLists = list[list[str] | None]
type OffsetLists = list[list[tuple[int, int]] | None]


class TextsRequest(BaseModel):
    """A batch of texts. Each list in the response has one item per text."""

    model_config = ConfigDict(extra="forbid", strict=True)

    texts: list[str | None] = Field(fail_fast=True, description="A null gives a null.")


class TagRequest(TextsRequest):
    """A batch of texts to segment and tag."""

    offsets: bool = Field(False, description="Whether to return each token's start and stop.")
    offset_unit: Literal["codepoint", "utf16", "utf8"] = Field(
        "codepoint", description="utf16 suits JavaScript and Java; utf8 suits Rust and Go."
    )

    @field_validator("offset_unit")
    @classmethod
    def _require_offsets(cls, unit: str, info: ValidationInfo) -> str:
        if unit != "codepoint" and not info.data.get("offsets", True):
            raise ValueError("offset_unit needs offsets to be true")
        return unit


class SegmentRequest(TagRequest):
    """A batch of texts to segment."""

    search: bool = Field(False, description="Whether to return the tokens of a search index.")
    query: bool = Field(False, description="Whether to return the tokens of a search query.")

    @field_validator("query")
    @classmethod
    def _reject_search(cls, query: bool, info: ValidationInfo) -> bool:
        if query and info.data.get("search"):
            raise ValueError("search and query cannot both be true")
        return query


class KeywordsRequest(TextsRequest):
    """A batch of documents to extract keywords from."""

    top_k: int = Field(5, ge=1, description="The maximum number of keywords per text.")


class SegmentResponse(BaseModel):
    """The words of each text, and on request their starts and exclusive stops."""

    words: TokenLists
    offsets: OffsetLists = []


class TagResponse(SegmentResponse):
    """The words of each text, and their parts of speech."""

    tags: TokenLists


class KeywordsResponse(BaseModel):
    """The keywords of each text, best first, and their scores."""

    keywords: TokenLists
    scores: list[list[float] | None]


class ErrorDetail(BaseModel):
    """One error. `loc` is the path of the field, such as `["body", "texts", 3]`."""

    loc: list[str | int]
    msg: str
    type: str


class ErrorResponse(BaseModel):
    """Why a request failed."""

    detail: list[ErrorDetail]
