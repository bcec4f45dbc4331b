"""The rows of files with a token on each line and blank lines between sentences."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from segmenters.files.tables import SAMPLE_LINES, RowPredicate, find_header, find_separator

ROW_CACHE_SIZE = 2**17
"""Rows repeat, so the readers memoize their parsing."""
LABEL = re.compile(r"[A-Z][A-Z\d$]*(?:[-_.][\w.-]+)?|[a-z]{1,2}|[\d_-]", re.ASCII)
"""A part of speech or an entity's tag, as opposed to a word such as `Pro`."""
_HEADER = re.compile(
    r"(?:char(?:acter)?|token|word|form|字符?|[词詞][语語]?)s? "
    r"(?:tag|label|pos|[标標][签籤注]|[词詞]性)s?\b",
    re.IGNORECASE,
)
# The character # may be a token too, but its row has no `key = value` or `key: value`.
_COMMENT = re.compile(r"# ?\w[\w .-]{0,40}[=:](?: |$)|-DOCSTART-|sep=.$")

# The first line number, and the rows.
type Paragraph = tuple[int, list[str]]


def find_paragraphs(
    lines: Iterable[str], path: Path, is_row: RowPredicate
) -> tuple[str | None, Iterator[Paragraph]]:
    """Detect the cell separator, skip the header, and stream the rows of each sentence.

    Args:
        lines: The lines of the file.
        path: The file's path, for messages.
        is_row: Whether a list of cells is a valid row.

    Returns:
        The separator, or None if most lines are not rows, and the paragraphs.
    """
    lines = map(str.rstrip, lines)
    head = list(itertools.islice(lines, SAMPLE_LINES))
    sample = ["" if _COMMENT.match(line) else line for line in head]
    separator = find_separator(sample, is_row, 0.5)
    if separator == " " and 2 * sum("\t" in line for line in sample) > sum(map(bool, sample)):
        separator = "\t"  # A title or a word with spaces must not override tabs.
    start = find_header(
        sample,
        path,
        separator or " ",
        is_header=lambda cells: _HEADER.match(" ".join(cells)),
        is_row=lambda cells: LABEL.fullmatch(cells[-1]),
    )
    rows: Iterable[str] = itertools.chain(head[start:], lines)
    if start or separator not in (None, " ", "\t"):
        # A spreadsheet's empty row keeps its separators, and joined files repeat their header.
        header = head[start - 1] if start else None
        padding = f'{separator}" '
        rows = (row if row.strip(padding) and row != header else "" for row in rows)
    return separator, _group_paragraphs(rows, start + 1)


def _group_paragraphs(lines: Iterable[str], line_number: int) -> Iterator[Paragraph]:
    for has_text, group in itertools.groupby(lines, key=bool):
        rows = list(group)
        start = next(
            (index for index, row in enumerate(rows) if not _COMMENT.match(row)), len(rows)
        )
        if has_text and start < len(rows):
            yield line_number + start, rows[start:]
        line_number += len(rows)
