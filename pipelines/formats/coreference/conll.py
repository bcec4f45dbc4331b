"""Coreference in CoNLL-2012: brackets in the last column.

Part 0 of the document `name` is called `name_0`, as the usual JSON Lines files call it.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pipelines.formats.coreference.document import MENTION_LIMIT_MESSAGE, Document
from pipelines.messages.errors import InputError
from scorers.coreference.clusters import MAX_MENTIONS
from scorers.errors import Role

_BEGIN = re.compile(r"#\s*begin\s+document(.*)", re.IGNORECASE)
_PART = re.compile(r"part\s+([0-9]{1,9})", re.IGNORECASE)
_END = re.compile(r"#\s*end\s+document", re.IGNORECASE)
_CELL = re.compile(r"(?:\|?(?:\(\d++\)?|\d++\)))++")
_BRACKET = re.compile(r"(\(?)(\d+)(\)?)")
_NO_MENTION = frozenset("-_*")
_CHECKED_LINES = 2000


def parse_conll_documents(
    lines: Sequence[str], path: Path, role: Role, key: str | None
) -> Iterator[Document]:
    """Yield the documents between `#begin document` and `#end document`.

    Args:
        lines: The lines of the file.
        path: The file's path, for error messages.
        role: The annotation's role, for error messages.
        key: The column of the clusters, -1 or -2. With None, only the last may contain clusters.
    """
    if key is None:
        _require_one_column(lines, path, role)
    elif key not in ("-1", "-2"):
        raise InputError(f"{path} is CoNLL, so --{role}-key must be its column, -1 or -2")
    column_offset = -int(key or -1)
    numbered = enumerate(map(str.strip, lines), 1)
    for line_number, line in numbered:
        if begin := _BEGIN.match(line):
            yield _parse_document(_parse_name(begin[1]), line_number, numbered, path, column_offset)
        elif line and not line.startswith("#"):
            message = "expected `#begin document` as in CoNLL-2012, a row of CoNLL-U, or JSON"
            raise InputError.at(path, line_number, message)


def _require_one_column(lines: Sequence[str], path: Path, role: Role) -> None:
    """Reject a file whose last two columns contain different clusters."""
    differing = []
    for line_number, line in enumerate(lines[:_CHECKED_LINES], 1):
        if len(cells := line.rsplit(None, 2)) == 3 and line[0] != "#":
            if _CELL.fullmatch(cells[1]):
                differing += [line_number] * (cells[1] != cells[2])
            elif cells[1] not in _NO_MENTION:
                return
    if differing:
        message = f"the last two columns both contain clusters; choose with --{role}-key -2 or -1"
        raise InputError.at(path, differing[0], message)


def _parse_name(title: str) -> str:
    name, _, rest = title.partition(";")
    name, part = name.strip().removeprefix("(").removesuffix(")"), _PART.search(rest)
    return f"{name}_{int(part[1]) if part else 0}"


def _parse_document(
    name: str, start: int, numbered: Iterator[tuple[int, str]], path: Path, column_offset: int
) -> Document:
    clusters: dict[str, list[Any]] = {}
    unclosed: dict[str, list[tuple[int, int]]] = {}
    rows: list[str] = []
    mention_count = 0
    for line_number, line in numbered:
        if not line:
            continue
        if line[0] == "#":
            if _END.match(line):
                if remaining := [
                    (index, cluster) for cluster, stack in unclosed.items() for _, index in stack
                ]:
                    index, cluster = min(remaining)
                    raise InputError.at(path, index, f"the mention ({cluster} is never closed")
                read_words = partial(_read_words, rows)
                return Document(name, list(clusters.values()), len(rows), path, start, read_words)
            if _BEGIN.match(line):
                break
            if not _is_token_row(line):
                continue
        cell = line.rsplit(None, column_offset)[-column_offset:][0]
        if cell not in _NO_MENTION:
            if not _CELL.fullmatch(cell):
                message = f"the last column must be like -, (1), (1 or 1)|(2, not {cell[:40]!r}"
                raise InputError.at(path, line_number, message)
            mention_count += cell.count("(")
            if max(mention_count, cell.count(")")) > MAX_MENTIONS:
                raise InputError.at(path, line_number, MENTION_LIMIT_MESSAGE)
            # The reference scorer reads a cell's openings first, so `1)|(1` is a one-word mention.
            for opens, cluster, closes in sorted(_BRACKET.findall(cell), key=lambda b: not b[0]):
                if opens:
                    clusters.setdefault(cluster, [])
                    unclosed.setdefault(cluster, []).append((len(rows), line_number))
                if closes:
                    if not unclosed.get(cluster):
                        raise InputError.at(path, line_number, f"{cluster[:40]}) closes no mention")
                    clusters[cluster].append((unclosed[cluster].pop()[0], len(rows)))
        rows.append(line)
    raise InputError.at(
        path, start, f"document {name} has no `#end document`; is the file truncated?"
    )


def _read_words(rows: list[str]) -> list[str]:
    """Read column 4 of CoNLL-2012, or the first non-numeric column of a reduced layout."""
    table = [row.split() for row in rows]
    if all(len(cells) > 4 and cells[1].isdecimal() and cells[2].isdecimal() for cells in table):
        return [cells[3] for cells in table]
    for column in range(min(map(len, table)) - 1):
        words = [cells[column] for cells in table]
        if len(set(words)) > 1 and not all(map(str.isdecimal, words)):
            return words
    return []


def _is_token_row(line: str) -> bool:
    """Whether a line that starts with # is a row for that token, and no comment."""
    *before, cell = line.split()
    return before == ["#"] and (cell in _NO_MENTION or bool(_CELL.fullmatch(cell)))
