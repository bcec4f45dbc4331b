"""A reader for GAP's gold table, and for a system's answers: an id and two booleans per line."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipelines.messages.errors import InputError
from segmenters.files.tables import DelimitedFile, find_separator

_ANSWER = {"ID": ["id"], "A-coref": ["acoref"], "B-coref": ["bcoref"]}
_GOLD = {**_ANSWER, "Pronoun": ["pronoun"]}
_TEXT_COLUMNS = {
    **{name: [name.lower()] for name in ("Text", "A", "B")},
    **{f"{name}-offset": [f"{name.lower()}offset"] for name in ("Pronoun", "A", "B")},
}
_BOOLEANS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False),
}


@dataclass(frozen=True)
class GapFile:
    """The content of a GAP file.

    Attributes:
        examples: The examples by id, as `GapScorer` accepts them.
        lines: The line number of each example.
    """

    examples: dict[str, tuple[Any, ...]]
    lines: list[int]


def parse_gap(lines: Sequence[str], path: Path, *, gold: bool) -> GapFile:
    """Parse the gold table or a system's answers.

    Args:
        lines: The lines of the file.
        path: The file's path, for error messages.
        gold: Whether this is the gold table, which requires a header and a Pronoun column.

    Raises:
        InputError: If a column is missing, an id repeats, or an answer is not a boolean.
    """
    expected = _GOLD if gold else _ANSWER
    table = DelimitedFile.find(lines, path, expected, expected, _is_answer)
    if table is None and gold:
        raise InputError.at(path, 1, f"expected a header with the columns {', '.join(expected)}")
    parsed = GapFile({}, [])
    for line_number, row in table or _read_headerless_table(lines, path):
        if not row["ID"]:
            raise InputError.at(path, line_number, "the id is empty")
        for column in ("A-coref", "B-coref"):
            if row[column].lower() not in _BOOLEANS:
                message = f"{column} must be TRUE or FALSE, not {row[column][:40]!r}"
                raise InputError.at(path, line_number, message)
        if row["ID"] in parsed.examples:
            raise InputError.at(
                path, line_number, f"the id {row['ID'][:40]!r} is used a second time"
            )
        answers = _BOOLEANS[row["A-coref"].lower()], _BOOLEANS[row["B-coref"].lower()]
        parsed.examples[row["ID"]] = (row["Pronoun"], *answers) if gold else answers
        parsed.lines.append(line_number)
    return parsed


def parse_gap_texts(lines: Sequence[str], path: Path) -> list[dict[str, Any]] | None:
    """Parse each example's `text`, and the character spans of its `pronoun` and `names`.

    Args:
        lines: The lines of the gold table.
        path: The file's path.

    Returns:
        One record for each example, or None if the table has no texts or no valid offsets.
    """
    columns = _GOLD | _TEXT_COLUMNS
    records = []
    try:
        for _, row in DelimitedFile.find(lines, path, columns, columns) or ():
            starts = {name: int(row[f"{name}-offset"]) for name in ("Pronoun", "A", "B")}
            pronoun, *names = ([start, start + len(row[name])] for name, start in starts.items())
            records.append({"text": row["Text"], "pronoun": pronoun, "names": names})
    except InputError, ValueError:
        return None
    return records or None


def _is_answer(cells: list[str]) -> bool:
    return len(cells) > 2 and cells[2].lower() in _BOOLEANS


def _read_headerless_table(lines: Sequence[str], path: Path) -> DelimitedFile:
    columns = {name: index for index, name in enumerate(_ANSWER)}
    return DelimitedFile(lines, path, find_separator(lines, _is_answer) or " ", 0, columns)
