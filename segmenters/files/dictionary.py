"""Dictionaries and word lists: one entry on each line, as `word [frequency] [tag]`."""

import itertools
import logging
import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from segmenters.errors import InputError
from segmenters.files import limits
from segmenters.files.characters import HAN, strip_invisible
from segmenters.files.lines import read_limited_blocks, split_lines
from segmenters.files.tables import SAMPLE_LINES, find_header, find_separator, split_cells

log = logging.getLogger(__name__)

_NUMERAL = r"[-+]?(?:\d[\d,]*(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,3})?"
# Placeholders for a number count as numbers, so that they are not read as tags.
_NUMBER = re.compile(rf"{_NUMERAL}|NaN|-?inf|-?Infinity|N/A|n/a|#N/A|#[A-Z/0]{{3,6}}[!?]")
_THOUSANDS = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.0+)?")
# After a space, text that is not a known tag belongs to the word, as in `宝马 X5`. Two lowercase
# letters are a tag only after Chinese, so that `chúng ta` is one word.
_NOUN_TAG = re.compile(r"n[rstz]?|n[nrstz][a-z]{1,2}|eng|N[NRT]|NOUN|PROPN|PER|LOC|ORG")
_KNOWN_TAG = re.compile(rf"{_NOUN_TAG.pattern}|[a-z]{{1,2}}|nh[dm]|[A-Z]g|V[VA]|JJ|AD[JV]?|VERB")
_CHINESE = re.compile(HAN)
_SLASH_TAG = re.compile(rf"(?<={HAN})/[A-Za-z][A-Za-z_-]*\d?$|(?<=.)/(?:{_NOUN_TAG.pattern})$")
_UNIT = re.compile(r"[米里克吨升元次转]/(?:[shd]|min|[km]?[gm]|m?[lL])$")
_WORD_HEADING = re.compile(r"words?|terms?|tokens?|entry|[词詞][语語条條汇彙]?|单词", re.IGNORECASE)
_COUNT_HEADING = re.compile(r"freq\w*|counts?|weight|[词詞][频頻]|[频頻][率次数數]", re.IGNORECASE)
_TAG_HEADING = re.compile(r"tags?|pos|[词詞]性", re.IGNORECASE)
_TOTAL_ROW = re.compile(r"total|[合总總][计計]", re.IGNORECASE)
_COMMENT = re.compile(r"#+ (?!\d+(?: \w+)?$)|sep=.$|```")
_JSON = re.compile(r'[\[{]\s*(?:[\[{]\s*)?"[^"]+" ?[,:]')
# A proverb may contain one full-width comma, and a tab may come before a tag in Chinese.
_SEVERAL_WORDS = re.compile(rf'{HAN}[ \u3000",;|、]+{HAN}|{HAN}[，；\t]{HAN}+[，；\t]{HAN}')
_WORD_END = re.compile(r"[^\d\s,.]\d{0,9}$")

type Entry = tuple[str, int | None, str | None]
"""A word, its frequency and its tag."""


def read_dictionary(
    path: Path | str, encoding: str = "utf-8", option: str = "--encoding"
) -> dict[str, int | None]:
    """Return each word's frequency, or None if it has none. Repeated words are summed.

    Args:
        path: A word list or table with one `word [frequency] [tag]` entry on each line.
        encoding: Its encoding, unless it has a byte order mark.
        option: The command-line option that sets `encoding`, for error messages.

    Raises:
        InputError: If the file is unreadable, has no words, or has a malformed line.
    """
    return read_tagged_dictionary(path, encoding, option)[0]


def read_tagged_dictionary(
    path: Path | str, encoding: str = "utf-8", option: str = "--encoding"
) -> tuple[dict[str, int | None], dict[str, str]]:
    """Return the result of `read_dictionary` for the same arguments, and the words' tags.

    A repeated word has its last tag, as in jieba.
    """
    blocks = read_limited_blocks(
        path, encoding, "pipeline.dictionary_encoding", limits.MAX_DICTIONARY_LINES, option
    )
    lines = map(str.strip, split_lines(map(strip_invisible, blocks)))
    head = list(itertools.islice(lines, SAMPLE_LINES))
    start, separator, columns = _detect_layout([_strip_comment(line) for line in head], path)
    delimiter = "[ \t]" if separator == " " else re.escape(separator)
    simple_entry = re.compile(
        rf"({HAN}+)(?:{delimiter}(\d{{1,14}})(?:{delimiter}([a-z]{{1,2}}))?)?"
    )
    headings = split_cells(head[start - 1], separator) if columns else []
    tag_column = next((i for i, cell in enumerate(headings) if _TAG_HEADING.fullmatch(cell)), None)
    words: dict[str, int | None] = {}
    tags: dict[str, str] = {}
    for line_number, line in enumerate(itertools.chain(head[start:], lines), start + 1):
        if columns in ([], [0, 1]) and (match := simple_entry.fullmatch(line)):
            word, frequency = match[1], int(match[2]) if match[2] else None
            tag = match[3] if not columns or tag_column == 2 else None
        elif line and not _COMMENT.match(line):
            try:
                word, frequency, tag = _parse_entry(line, separator, columns, tag_column)
            except ValueError as error:
                raise InputError.at(path, line_number, str(error)) from None
            if not _UNIT.search(word) and (suffix := _SLASH_TAG.search(word)):
                word, tag = word[: suffix.start()].rstrip(), tag or suffix[0][1:]
        else:
            continue
        if word:
            previous = words.get(word)
            words[word] = frequency if previous is None else previous + (frequency or 0)
            if tag:
                tags[word] = tag
    if not words:
        raise InputError(f"{path} holds no words")
    _drop_total_row(words, path)
    return words, tags


def _strip_comment(line: str) -> str:
    return "" if _COMMENT.match(line) else line


def _detect_layout(head: Sequence[str], path: Path | str) -> tuple[int, str, list[int]]:
    """Return the header's line number or 0, the separator, and the header's column indices."""
    if separator := find_separator(head, _find_header_columns):
        # Among bare words, a line such as `word count` is one more entry.
        cell_rows = [split_cells(line, separator) for line in head if line]
        row_count = sum(
            len(cells) > 1 if separator != " " else _has_fields(cells) for cells in cell_rows
        )
        is_table = len(cell_rows) == 1 or row_count > len(cell_rows) / 3
        if is_table and (
            start := find_header(head, path, separator, _find_header_columns, _has_count)
        ):
            columns = _find_header_columns(split_cells(head[start - 1], separator))
            is_default = separator == " " and columns in ([0], [0, 1])
            return start, separator, [] if is_default else columns
    hint = "each line must be one entry, as `word [frequency] [tag]`"
    texts = {number: line[:200] for number, line in enumerate(head, 1) if line}
    if _JSON.match("".join(texts.values())):
        raise InputError.at(path, min(texts), f"this looks like JSON; {hint}")
    if separator := find_separator(head, _is_row, 0.2):
        return 0, " " if separator == "\t" else separator, []
    multiword_lines = [number for number, line in texts.items() if _SEVERAL_WORDS.search(line)]
    if len(multiword_lines) > len(texts) / 2:
        raise InputError.at(path, multiword_lines[0], f"most lines hold several words; {hint}")
    return 0, " ", []


def _find_header_columns(cells: list[str]) -> list[int]:
    """Return the indices of the word and optional frequency columns; empty for a non-header."""
    word = [index for index, cell in enumerate(cells) if _WORD_HEADING.fullmatch(cell)]
    count = [index for index, cell in enumerate(cells) if _COUNT_HEADING.fullmatch(cell)]
    is_header = word and (count or any(map(_TAG_HEADING.fullmatch, cells)))
    return word[:1] + count[:1] if is_header else []


def _has_fields(cells: list[str]) -> bool:
    return any(cell.isdecimal() or _KNOWN_TAG.fullmatch(cell) for cell in cells) and len(cells) > 1


def _has_count(cells: list[str]) -> bool:
    return len(cells) in (2, 3) and cells[1].isdecimal()


def _is_row(cells: list[str]) -> bool:
    """Whether a frequency, a tag or an empty cell follows a word, which `17,092` does not."""
    fields = (cell.isascii() or cell.isdecimal() for cell in cells[1:3])
    return any(fields) and bool(_WORD_END.search(cells[0]))


def _parse_entry(line: str, separator: str, columns: list[int], tag_column: int | None) -> Entry:
    if separator == " " and not columns:
        if "\t" not in line:
            return _parse_spaced_entry(line)
        separator = "\t"
    cells = split_cells(line, separator)
    if len(cells) == 1 and line[0] == '"' and line.count('"') == 1:
        raise ValueError("not a row of a table: a quotation mark is never closed")
    if len(cells) == 1 and len(columns) > 1 and columns[0] == 0:
        return _parse_spaced_entry(line)  # A typed row may have spaces where the others have tabs.
    tags = [] if tag_column is None else "".join(cells[tag_column : tag_column + 1]).split()
    if columns:
        cells = [cells[index] if index < len(cells) else "" for index in columns]
    word, rest = cells[0], " ".join(cells[1:]).split()
    if rest and not word:
        raise ValueError("the word's cell is empty")
    numbers = [cell for cell in rest if _NUMBER.fullmatch(cell)]
    if len(numbers) > 1 and rest[:2] == numbers[:2]:
        raise ValueError("two numbers follow the word; keep only the frequency")
    if not numbers and not all(map(str.isascii, rest[1:])):
        raise ValueError(f"expected `word [frequency] [tag]`, not {line[:40]!r}")
    tags = tags if columns else [cell for cell in rest if cell not in numbers]
    return word, sum(map(_parse_frequency, numbers)) if numbers else None, next(iter(tags), None)


def _parse_spaced_entry(line: str) -> Entry:
    """Remove a trailing frequency and tag, in either order. The remainder is the word."""
    word, *rest = split_cells(line, " ")
    if not rest:
        return word, None, None
    is_tag = (_KNOWN_TAG if _CHINESE.search(word) else _NOUN_TAG).fullmatch
    tags, numbers = rest[::2], rest[1::2]  # HanLP's form has a frequency for each tag.
    is_paired = len(tags) == len(numbers) and all(map(_NUMBER.fullmatch, numbers))
    if is_paired and all(map(is_tag, tags)):
        frequencies = list(map(_parse_frequency, numbers))
        return word, sum(frequencies), tags[frequencies.index(max(frequencies))]
    last = rest[-1]
    has_frequency = len(rest) > 1 and _NUMBER.fullmatch(rest[-2])
    if _NUMBER.fullmatch(last):
        if has_frequency and not word.isascii():
            raise ValueError("two numbers follow the word; put a tab before the frequency")
        return line.rsplit(maxsplit=1)[0], _parse_frequency(last), None
    # After a frequency almost anything is a tag, but `小米 14 Pro` has neither.
    if has_frequency and (_KNOWN_TAG.fullmatch(last) or not last.istitle()):
        return line.rsplit(maxsplit=2)[0], _parse_frequency(rest[-2]), last
    return (line.rsplit(maxsplit=1)[0], None, last) if is_tag(last) else (line, None, None)


def _parse_frequency(text: str) -> int:
    digits = text.replace(",", "") if _THOUSANDS.fullmatch(text) else text
    # 1.000 is one in some countries and a thousand in others.
    is_ambiguous = "," in digits or re.fullmatch(r"[1-9]\d{0,2}\.000", digits)
    if re.fullmatch(_NUMERAL, digits) and not is_ambiguous:
        value = Decimal(digits)
        if 0 <= value <= limits.MAX_FREQUENCY and value == int(value):
            return int(value)
    raise ValueError(
        f"the frequency {text[:40]!r} is not a plain integer from 0 to {limits.MAX_FREQUENCY:,}"
    )


def _drop_total_row(words: dict[str, int | None], path: Path | str) -> None:
    """A spreadsheet's sum, read as a word, would halve the probability of every other."""
    last, frequency = next(reversed(words.items()))
    is_total_label = len(words) > 2 and _TOTAL_ROW.fullmatch(last)
    if is_total_label and frequency and 2 * frequency == sum(filter(None, words.values())):
        log.warning("%s: skipped the last row, %r, which totals the frequencies", path, last)
        del words[last]
