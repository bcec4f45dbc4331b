"""The data model that all coreference formats are parsed into."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scorers.coreference.clusters import MAX_MENTIONS

MENTION_LIMIT_MESSAGE = f"the document has more than the limit of {MAX_MENTIONS:,} mentions"


@dataclass(frozen=True)
class Document:
    """One annotated document.

    Attributes:
        name: The name by which documents are paired.
        clusters: The clusters. A mention is its first and last zero-based token index, or an id.
        token_count: The number of tokens, if the file has them.
        path: The file that contains the document.
        line: The line number of its start.
        read_words: Returns its tokens, or []. Only a run needs them, so they are parsed on demand.
    """

    name: str
    clusters: list[list[Any]]
    token_count: int | None
    path: Path
    line: int
    read_words: Callable[[], list[str]]
