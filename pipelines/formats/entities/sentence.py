"""The records that every entity format is parsed into, and the options of the reader."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from scorers.entities.inputs import Entity
from scorers.entities.tags import parse_tag
from scorers.errors import Role

GOLD_NAMES = (
    *("gold", "true", "tags", "tag", "labels", "label", "ner", "ner_tags", "ner_tag", "ner_labels"),
    *("entities", "entity", "ents", "spans", "annotations"),
)
PREDICTED_NAMES = ("predicted", "predicted_tags", "prediction", "predictions", "pred", "pred_tags")
TOKEN_NAMES = ("tokens", "words", "chars", "token", "word", "char")


@dataclass(slots=True)
class EntitySentence:
    """One annotated sentence or document. It has either `layers` or `entities`.

    Attributes:
        path: The source file.
        line_numbers: Line of each token or entity, or one line for the whole record.
        layers: Tag sequences, one for each nesting level.
        tokens: The tagged tokens.
        entities: The listed entities.
        text: The text that the offsets of `entities` refer to.
        language: The language name.
        word_ids: Token index of each subword.
        id: The record's identifier.
        is_skipped: Whether the annotation tool marks the record as skipped or rejected.
        may_use_utf16: Whether the record has the layout of a tool that counts UTF-16 code units.
        fragments: For each discontinuous entity, the spans of its fragments and its mention.
    """

    path: Path
    line_numbers: list[int]
    layers: list[list[str]] = field(default_factory=list)
    tokens: list[str] | None = None
    entities: list[Entity] | None = None
    text: str | None = None
    language: str | None = None
    word_ids: list[int | None] | None = None
    id: str | None = None
    is_skipped: bool = False
    may_use_utf16: bool = False
    fragments: Sequence[tuple[Sequence[tuple[int, int]], str]] = ()

    def get_line_number(self, index: int | None = None) -> int:
        """Return the line of the token or entity at `index`, by default the first."""
        return self.line_numbers[min(index or 0, len(self.line_numbers) - 1)]


@dataclass(frozen=True)
class EntityFile:
    """One annotation of a file.

    Attributes:
        sentences: The sentences, in file order.
        notes: Warnings for the user.
        keys: The JSON keys that were read.
    """

    sentences: list[EntitySentence]
    notes: Sequence[str] = ()
    keys: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Which annotation to read from a file, and how. None or an empty sequence means detection.

    Attributes:
        role: Whether to read the gold or the prediction.
        format: One of `FORMATS`.
        bare_tags: One of `BARE_TAG_MODES`.
        encoding: The encoding of a separate text file, as brat has.
        is_combined: Whether the file contains both the gold and the prediction.
        columns: Tag columns, counted from 1 or back from -1.
        key: The JSON key of the annotation.
        labels: Name of each label id.
        gold: The parsed gold, to recognize a copy of it in the prediction's file.
        excluded_columns: Columns that belong to the other role.
        excluded_keys: JSON keys that belong to the other role.
    """

    role: Role = "gold"
    format: str | None = None
    bare_tags: str | None = None
    encoding: str = "utf-8"
    is_combined: bool = False
    columns: Sequence[int] = ()
    key: str | None = None
    labels: Sequence[str] = ()
    gold: EntityFile | None = None
    excluded_columns: Sequence[int] = ()
    excluded_keys: Sequence[str] = ()


def format_option(name: str, role: Role) -> str:
    """Return the flag and the pipeline setting, for a message, that set option `name` of `role`."""
    name = name if role == "gold" else f"predicted_{name}"
    return f"--{name.replace('_', '-')}, or pipeline.{name}= in a run"


@lru_cache(maxsize=1 << 14)
def is_tag(cell: str) -> bool:
    """Return whether `cell` is O or a tag with a prefix. Any word could be a bare type."""
    tag = parse_tag(cell)
    return tag is not None and not tag.is_bare
