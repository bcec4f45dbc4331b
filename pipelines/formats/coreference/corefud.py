"""Coreference in CorefUD: CoNLL-U with brackets under `Entity` in its last column.

Empty nodes are not counted among the tokens, so that a response may have others than the key. Each
has a fractional position between its neighbours.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pipelines.formats.coreference.document import MENTION_LIMIT_MESSAGE, Document
from pipelines.messages.errors import InputError
from scorers.coreference.clusters import MAX_MENTIONS
from scorers.coreference.matching import Mention

_COLUMNS = 10
_NEW_DOCUMENT = re.compile(r"#\s*newdoc\b(?:\s*id\s*=)?\s*(.*)", re.IGNORECASE)
_FIELDS = re.compile(r"#\s*global\.Entity\s*=\s*(\S+)", re.IGNORECASE)
_DEFAULT_FIELDS = "eid-etype-head-other"
_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_ENTITY = re.compile(r"(?:^|\|)Entity=([^|]*)", re.IGNORECASE)
_BRACKETS = re.compile(r"(?:\([^()]++\)?|[^()]++\))++")
_BRACKET = re.compile(r"(\(?)([^()]+)(\)?)")
_PART = re.compile(r"(.+)\[([0-9]{1,4})/([0-9]{1,4})\]")


class _Node(NamedTuple):
    position: float
    parent: int | None
    """The position of a word's parent, or -1 for the root."""
    dependencies: list[tuple[tuple[int, str], str]]


@dataclass
class _OpenMention:
    line: int
    head: str
    parts: list[range] = field(default_factory=list)


def is_conllu(lines: Sequence[str]) -> bool:
    """Return whether the first row of `lines` starts with a word id, outside CoNLL-2012."""
    for line in filter(None, map(str.strip, lines)):
        if not line.startswith("#"):
            return bool(_ID.fullmatch(line.split()[0]))
        if line.lstrip("# ").lower().startswith("begin"):
            break
    return False


def parse_corefud_documents(lines: Sequence[str], path: Path) -> Iterator[Document]:
    """Yield the documents in the `lines` of `path`. One without an id gets its ordinal."""
    document: _DocumentReader | None = None
    fields, count = _DEFAULT_FIELDS.split("-"), 0
    for line_number, line in enumerate(map(str.strip, lines), 1):
        begin = _NEW_DOCUMENT.match(line)
        if begin or (document is None and line[:1] not in ("", "#")):
            if document:
                yield document.build_document()
            count += 1
            document = _DocumentReader((begin and begin[1]) or str(count), path, line_number)
        if declared := _FIELDS.match(line):
            fields = declared[1].split("-")
        elif document and line[:1] not in ("", "#"):
            document.add_row(line, line_number, fields)
    if document:
        yield document.build_document()


class _DocumentReader:
    def __init__(self, name: str, path: Path, line: int) -> None:
        self._name, self._path, self._line = name, path, line
        self._sentence_start = self._mention_count = 0
        self._nodes: list[_Node] = []
        self._words: list[str] = []
        self._clusters: dict[str, list[Mention]] = defaultdict(list)
        self._unclosed: dict[str, list[tuple[int, _OpenMention]]] = defaultdict(list)
        self._discontinuous: dict[str, list[_OpenMention]] = defaultdict(list)
        """Discontinuous mentions, under the name of their next part."""

    def add_row(self, line: str, line_number: int, fields: Sequence[str]) -> None:
        cells = line.split("\t") if "\t" in line else line.split()
        if len(cells) != _COLUMNS or not (word := _ID.fullmatch(cells[0].strip())):
            message = f"expected the {_COLUMNS} columns of CoNLL-U, starting with a word's number"
            raise InputError.at(self._path, line_number, message)
        brackets = _ENTITY.search(cells[-1].strip())
        if word[2] == "-":
            if brackets:
                raise InputError.at(
                    self._path, line_number, "mentions belong on words, not on a range"
                )
            return
        if int(word[1]) == (0 if word[2] else 1):
            self._sentence_start = len(self._words)
        self._nodes.append(
            self._parse_empty_node(word, cells) if word[2] else self._parse_word(cells)
        )
        if brackets and not _BRACKETS.fullmatch(brackets[1]):
            message = (
                f"Entity must be like (e1-person-1), (e1-person-2 or e1), not {brackets[1][:40]!r}"
            )
            raise InputError.at(self._path, line_number, message)
        for opens, content, closes in _BRACKET.findall(brackets[1]) if brackets else ():
            name = self._open_mention(content, line_number, fields) if opens else content
            if closes:
                self._close_mention(name, line_number)

    def build_document(self) -> Document:
        unclosed = [(m.line, name) for name, stack in self._unclosed.items() for _, m in stack]
        for line, name in sorted(unclosed):
            raise InputError.at(self._path, line, f"the mention ({name[:40]} is never closed")
        for name, stack in self._discontinuous.items():
            for mention in stack:
                raise InputError.at(self._path, mention.line, f"its part {name[:40]} is missing")
        clusters = list(self._clusters.values())
        return Document(
            self._name, clusters, len(self._words), self._path, self._line, self._words.copy
        )

    def _parse_word(self, cells: Sequence[str]) -> _Node:
        head = _parse_index(cells[6])
        self._words.append(cells[1])
        parent = None if head is None else self._sentence_start + head - 1 if head else -1
        return _Node(len(self._words) - 1, parent, [])

    def _parse_empty_node(self, word: re.Match[str], cells: Sequence[str]) -> _Node:
        """Node 0.k opens a sentence, so it comes after the nodes that close the one before."""
        order = int(word[3]) / (int(word[3]) + 1) + (int(word[1]) == 0)
        arcs = (arc.partition(":") for arc in cells[8].split("|") if ":" in arc)
        dependencies = [((self._sentence_start, parent), relation) for parent, _, relation in arcs]
        return _Node(len(self._words) - 1 + order / 2, None, dependencies)

    def _open_mention(self, content: str, line_number: int, fields: Sequence[str]) -> str:
        values = dict(zip(fields, content.split("-"), strict=False))
        name = values.get("eid") or content.partition("-")[0]
        mention = _OpenMention(line_number, values.get("head", ""))
        if (part := _PART.fullmatch(name)) and int(part[2]) > 1:
            if not self._discontinuous[name]:
                raise InputError.at(self._path, line_number, f"{name[:40]} follows no earlier part")
            mention = self._discontinuous[name].pop()
        self._unclosed[name].append((len(self._nodes) - 1, mention))
        self._mention_count += 1
        if self._mention_count > MAX_MENTIONS:
            raise InputError.at(self._path, line_number, MENTION_LIMIT_MESSAGE)
        return name

    def _close_mention(self, name: str, line_number: int) -> None:
        if not self._unclosed[name]:
            raise InputError.at(self._path, line_number, f"{name[:40]}) closes no mention")
        first, mention = self._unclosed[name].pop()
        if mention.parts and mention.parts[-1].stop == first:
            first = mention.parts.pop().start
        mention.parts.append(range(first, len(self._nodes)))
        if (part := _PART.fullmatch(name)) and int(part[2]) < int(part[3]):
            self._discontinuous[f"{part[1]}[{int(part[2]) + 1}/{part[3]}]"].append(mention)
            return
        span = [self._nodes[nodes[end]].position for nodes in mention.parts for end in (0, -1)]
        head = self._find_head(mention, span)
        parsed = Mention(span, head.position, head.dependencies) if head else Mention(span)
        self._clusters[part[1] if part else name].append(parsed)

    def _find_head(self, mention: _OpenMention, span: Sequence[float]) -> _Node | None:
        """Return the declared head, or else the first word whose parent is outside the mention."""
        if mention.head not in ("", "_"):
            index = (_parse_index(mention.head) or 0) - 1
            for part in mention.parts:
                if 0 <= index < len(part):
                    return self._nodes[part[index]]
                index -= len(part)
            message = f"the head {mention.head[:40]!r} is not a word of the mention, counted from 1"
            raise InputError.at(self._path, mention.line, message)
        parts = list(zip(span[::2], span[1::2], strict=True))
        for node in (self._nodes[index] for part in mention.parts for index in part):
            if span[0] == span[-1]:
                return node
            if node.parent is not None and not any(a <= node.parent <= b for a, b in parts):
                return node
        return None


def _parse_index(cell: str) -> int | None:
    return int(cell) if cell.isdecimal() and len(cell) < 10 else None
