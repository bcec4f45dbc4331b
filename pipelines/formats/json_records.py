"""Parses JSON and JSON Lines into records with line numbers."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from pipelines.messages.errors import InputError

_JSON_START = re.compile(
    r'\s*(?:\{\s*"\w|\[\s*(?:\[\s*"|"[^"]+"\s*,|"\w|\{)|[\[{]\s*$'
    r"|\[\[(?:\d+,|[\[\]{])|\[(?:\d+,[\d, ]*)?\]\s*$)"  # Bare lists, which may be empty
)
_SURROGATE_ESCAPE = re.compile(r"\\u[dD]")
_ARRAY_OF_RECORDS = re.compile(r"\[\s*(?=[\[{\]])")
_LIST_ON_EACH_LINE = re.compile(r"\[.*\][^\S\n]*\n\s*\[")
_WHITESPACE = re.compile(r"\s*")


def is_json(lines: Sequence[str]) -> bool:
    """Return whether one of the first two non-blank `lines` opens a JSON object or list."""
    return any(map(_JSON_START.match, islice(filter(str.strip, lines), 2)))


def iterate_json_lines(lines: Iterable[str], path: Path) -> Iterator[tuple[int, Any]]:
    """Yield the line number and JSON value of each of the non-blank `lines` of `path`.

    Raises:
        InputError: If a line is not one JSON value.
    """
    for line_number, line in enumerate(lines, 1):
        if line := line.strip():
            with _translate_errors(path, line_number, "; each line must hold one whole record"):
                value = json.loads(line)
                _reject_lone_surrogates(value, line)
            yield line_number, value


def iterate_json_records(lines: Sequence[str], path: Path) -> Iterator[tuple[int, Any]]:
    """Parse JSON Lines or one JSON array, with any indentation.

    Args:
        lines: The file's lines.
        path: The file's path.

    Yields:
        The first line number and the value of each record.

    Raises:
        InputError: If the JSON is invalid.
    """
    text, decode = "\n".join(lines), json.JSONDecoder().raw_decode
    offset, previous_offset, line_number = _skip_whitespace(text, 0), 0, 1
    array = (
        None if _LIST_ON_EACH_LINE.match(text, offset) else _ARRAY_OF_RECORDS.match(text, offset)
    )
    offset = array.end() if array else offset
    while offset < len(text) and not (array and text[offset] == "]"):
        line_number += text.count("\n", previous_offset, offset)
        with _translate_errors(path, line_number):
            value, stop = decode(text, offset)
            _reject_lone_surrogates(value, text[offset:stop])
        yield line_number, value
        previous_offset, offset = offset, _skip_whitespace(text, stop)
        offset = _skip_whitespace(text, offset + text.startswith(",", offset))
    if array and text[offset:].strip() != "]":
        message = "not JSON; expected one array that ends the file, or an object on each line"
        raise InputError.at(path, line_number + text.count("\n", previous_offset, offset), message)


def iterate_json_objects(lines: Sequence[str], path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the line number and object, with lower-case keys, of each record in `lines` of `path`.

    Raises:
        InputError: If the JSON is invalid, or a record is not an object.
    """
    for line_number, record in iterate_json_records(lines, path):
        if not isinstance(record, dict):
            raise InputError.at(path, line_number, "each record must be one JSON object, in braces")
        yield line_number, lowercase_keys(record)


def lowercase_keys(record: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy of `record` with stripped, lower-case keys."""
    return {key.strip().lower(): value for key, value in record.items()}


def get_first_value(record: Mapping[str, Any], keys: Sequence[str]) -> Any:
    """Return the first value in `record` under any of `keys` that is not None, or None."""
    for key in keys:
        if (value := record.get(key)) is not None:
            return value
    return None


def _skip_whitespace(text: str, offset: int) -> int:
    return match.end() if (match := _WHITESPACE.match(text, offset)) else offset


def _reject_lone_surrogates(value: Any, source: str) -> None:
    if _SURROGATE_ESCAPE.search(source):
        json.dumps(value, ensure_ascii=False).encode()


@contextmanager
def _translate_errors(path: Path, line_number: int, hint: str = "") -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError:
        raise InputError.at(path, line_number, "an escape stands for half a surrogate") from None
    except json.JSONDecodeError as error:
        location = f" on line {error.lineno}" * (error.lineno > line_number)
        raise InputError.at(path, line_number, f"not JSON ({error.msg}{location}){hint}") from None
    except ValueError, RecursionError:
        raise InputError.at(path, line_number, f"not JSON (an unreadable value){hint}") from None
