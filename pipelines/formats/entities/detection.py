"""Detects the format of an entity file from its name and first lines."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from pipelines.formats.entities.brat import TEXT_BOUND_LINE
from pipelines.formats.entities.conll_layout import MAX_COLUMNS, sample_lines
from pipelines.formats.entities.inline import DELIMITERS, PADDLENLP_SEPARATOR
from pipelines.formats.entities.sentence import format_option, is_tag
from pipelines.formats.json_records import is_json
from pipelines.messages.errors import InputError
from scorers.errors import Role
from segmenters.files.tables import HEAD_LINES

FORMATS = ("conll", "slash", "bar", "sentence-tags", "json", "brat")
_MAX_TAG_COLUMNS = 8


def detect_format(lines: Sequence[str], path: Path, role: Role) -> str:
    """Detect the format of a file.

    Args:
        lines: The file's lines.
        path: The file's path.
        role: The file's role, to name the option that overrides detection.

    Returns:
        One of `FORMATS`.

    Raises:
        InputError: If the file has a sentence on each line, in no supported format.
    """
    if is_json(lines):
        return "json"
    if ".ann" in path.suffixes or (lines and TEXT_BOUND_LINE.fullmatch(lines[0].strip())):
        return "brat"
    rows = [line.split() for line in islice(filter(str.strip, lines), HEAD_LINES)]
    for name, delimiter in DELIMITERS.items():
        if _has_inline_tags(rows, delimiter):
            return name
    if _has_tags_after_text(lines[:HEAD_LINES]):
        return "sentence-tags"
    if _has_sentence_per_line([line.split()[-MAX_COLUMNS:] for line in sample_lines(lines)]):
        raise InputError(
            f"{path} seems to have a sentence on each line; write a token on each line or JSON "
            f"Lines, or set the format with {format_option('format', role)}"
        )
    return "conll"


def _has_inline_tags(rows: Sequence[Sequence[str]], delimiter: str) -> bool:
    words = [word for row in rows for word in row]
    tags = [word.rpartition(delimiter)[2] for word in words if delimiter in word[1:]]
    # In bar-separated columns, few lines contain a space.
    is_table = delimiter == "|" and 2 * sum(len(row) > 1 for row in rows) <= len(rows)
    return 2 * len(tags) > len(words) and any(map(is_tag, tags)) and not is_table


def _has_tags_after_text(lines: Sequence[str]) -> bool:
    rows = (line.replace(PADDLENLP_SEPARATOR, " ").strip().split("\t") for line in lines)
    last_cells = (row[-1].split() for row in rows if row[1:])
    tag_counts = {len(words) for words in last_cells if all(map(is_tag, words))}
    # Two tags on every line are two space-separated columns, as in conlleval's input.
    return bool(tag_counts - {1}) and tag_counts != {2}


def _has_sentence_per_line(rows: Sequence[Sequence[str]]) -> bool:
    """Token rows have few tags each, and mostly the same number."""
    tag_counts = Counter(sum(map(is_tag, row)) for row in rows if not row[0].startswith("#"))
    mode, frequency = max(tag_counts.items(), key=lambda item: item[1], default=(0, 0))
    is_ragged = 2 * frequency <= tag_counts.total() and max(tag_counts, default=0) > 2
    return is_ragged or mode > _MAX_TAG_COLUMNS
