"""The data model that all translation formats are parsed into."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

MAX_TRANSLATIONS = 200
"""References, or systems, in one file."""


class SegmentId(NamedTuple):
    """The identity of a segment.

    Attributes:
        document: The document id, if the file has one.
        name: The segment id, if the file has one.
        repeat: The number of earlier segments with the same `document` and `name`.
    """

    document: str | None
    name: str | None
    repeat: int

    def __str__(self) -> str:
        if self.name is None:
            return f"segment {self.repeat + 1}{self._document_suffix}"
        return f"{'a further ' * bool(self.repeat)}segment {self.name[:40]}{self._document_suffix}"

    @property
    def _document_suffix(self) -> str:
        return "" if self.document is None else f" of document {self.document[:80]}"


@dataclass
class Translation:
    """The segments of one system or translator.

    Attributes:
        path: The file that they were read from.
        texts: The text of each segment, in file order.
        lines: The line number of each segment.
    """

    path: Path
    texts: dict[SegmentId, str] = field(default_factory=dict)
    lines: list[int] = field(default_factory=list)
    _occurrences: Counter = field(default_factory=Counter)

    def add(
        self, text: str, line: int, document: str | None = None, name: str | None = None
    ) -> None:
        """Append `text`, found on `line`, with its optional `document` id and segment `name`."""
        self.texts[SegmentId(document, name, self._occurrences[document, name])] = text
        self._occurrences[document, name] += 1
        self.lines.append(line)


@dataclass(frozen=True)
class TranslationFile:
    """The content of one file.

    Attributes:
        translations: The system's output, or the references.
        source: The source segments, if the file lists them.
        notes: Warnings for the user.
    """

    translations: list[Translation]
    source: Translation | None = None
    notes: list[str] = field(default_factory=list)
