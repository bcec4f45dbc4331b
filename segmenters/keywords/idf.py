"""Inverse document frequencies: jieba's, a user's file, or those of a collection."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from segmenters.errors import InputError, SegmenterError, require
from segmenters.files.tables import SAMPLE_LINES, find_header, find_separator, split_cells
from segmenters.kernels.code_points import NormalizationTable, Spans, normalize_text, to_code_points
from segmenters.kernels.hash_table import HashTable
from segmenters.kernels.strings import build_word_lists
from segmenters.keywords.resources import read_entry_lines, read_jieba_fields
from segmenters.keywords.word_table import build_word_table
from segmenters.text.identifiers import find_identifiers

IDF_SCALE = 2.0**40
"""A table holds `round(idf * IDF_SCALE) + 1`, because its values are integers and 0 is absent."""
_MAX_IDF = 1e6
_EXPECTED = f"expected a word and a number from 0 to {_MAX_IDF:,.0f}"


class IdfTable(NamedTuple):
    """The IDF of any word.

    Attributes:
        table: The fixed-point IDF of each known word, by its hash.
        default: The IDF of an unknown word.
    """

    table: HashTable
    default: float

    @classmethod
    def from_values(cls, values: Mapping[str, float], normalize: bool) -> Self:
        """Build a table from the words' IDF `values`. Unknown words get the median."""
        idf = np.fromiter(values.values(), np.float64)
        median = np.partition(idf, len(idf) // 2)[len(idf) // 2]
        return cls(build_word_table(values, _to_fixed_point(idf), normalize), float(median))

    @classmethod
    def from_frequencies(
        cls, frequencies: Mapping[str, int], document_count: int, normalize: bool
    ) -> Self:
        """Build a table with BM25's IDF from the `frequencies` in `document_count` documents."""
        idf = np.log((document_count + 1) / (np.array([*frequencies.values(), 0]) + 0.5))
        table = build_word_table(frequencies, _to_fixed_point(idf[:-1]), normalize)
        return cls(table, float(idf[-1]))


def _to_fixed_point(idf: NDArray[np.float64]) -> NDArray[np.int64]:
    return np.rint(idf * IDF_SCALE).astype(np.int64) + 1


def read_default_idf() -> dict[str, float]:
    """Read the IDF of each word in jieba's table."""
    fields = read_jieba_fields("analyse/idf.txt")
    return dict(zip(fields[::2], map(float, fields[1::2]), strict=True))


@cache
def load_default_idf(normalize: bool) -> IdfTable:
    """Load jieba's IDF table, once. `normalize` is as for `KeywordExtractor`."""
    return IdfTable.from_values(read_default_idf(), normalize)


def list_document_words(
    text: str, spans: Spans, stops: NDArray[np.int64], folding: NormalizationTable
) -> list[str]:
    """List each document's distinct words under `folding`, except personal identifiers.

    `text` holds the documents, which end at the offsets `stops`; `spans` are its words.
    """
    code_points = to_code_points(text)
    identifier_counts = np.r_[0, np.cumsum(find_identifiers(code_points))]
    spans = spans[identifier_counts[spans[:, 0]] == identifier_counts[spans[:, 1]]]
    documents = build_word_lists(normalize_text(text, folding), spans, stops)
    return [word for words in documents for word in set(words)]


def validate_idf(idf: Mapping[str, float]) -> dict[str, float]:
    """Copy the mapping `idf`, and reject it unless it maps words to numbers in range."""
    require(isinstance(idf, Mapping), f"idf must be a mapping or a path, got {idf!r:.40}")
    require(idf, "idf has no words")
    for word, value in idf.items():
        if not (isinstance(word, str) and _is_idf(value)):
            raise SegmenterError(f"idf maps {word!r:.40} to {value!r:.40}; {_EXPECTED}")
    return {word: float(value) for word, value in idf.items()}


def read_idf(path: Path | str, encoding: str = "utf-8") -> dict[str, float]:
    """Read a file in jieba's format, with `word idf` on each line.

    Args:
        path: The file. Tabs, commas or semicolons may separate its columns, under a header.
        encoding: Its encoding, unless it has a byte order mark.

    Returns:
        The IDF of each word. As in jieba, the last line for a word wins.

    Raises:
        InputError: If the file is unreadable, has no words, or has a malformed line.
    """
    lines = read_entry_lines(path, encoding, "read_idf")
    head = lines[:SAMPLE_LINES]
    separator = find_separator(head, _is_row) or " "
    start = find_header(head, path, separator, _is_header, _is_row)
    idf = {}
    for line_number, line in enumerate(lines[start:], start + 1):
        if any(cells := split_cells(line, separator)):
            if not _is_row(cells):
                raise InputError.at(path, line_number, f"{_EXPECTED}, got {line[:40]!r}")
            idf[cells[0]] = float(cells[1])
    if not idf:
        raise InputError(f"{path} holds no words")
    return idf


def _is_header(cells: list[str]) -> bool:
    return len(cells) == 2 and cells[1].lower() == "idf"


def _is_row(cells: list[str]) -> bool:
    return len(cells) == 2 and bool(cells[0]) and _is_idf(cells[1])


def _is_idf(value: float | str) -> bool:
    try:
        return 0 <= float(value) <= _MAX_IDF
    except TypeError, ValueError:
        return False
