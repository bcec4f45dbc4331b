"""Reads segmented text in any supported format, as sentences with single spaces between words."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args

from pipelines.formats.words.format_check import TabCheck, check_plain
from pipelines.formats.words.jsonl import parse_json_lines
from pipelines.formats.words.parts_of_speech import parse_pos, parse_treebank
from pipelines.formats.words.position_tags import parse_character_tags
from pipelines.formats.words.spaced import find_word_with_space, get_words, join_sentence
from pipelines.formats.words.word_per_line import parse_conllu, parse_word_column
from pipelines.messages.errors import InputError
from segmenters.files import limits
from segmenters.files.lines import read_limited_blocks, split_lines

Format = Literal["plain", "pos", "bmes", "columns", "conllu", "jsonl", "ctb"]
FORMATS: tuple[Format, ...] = get_args(Format)

# Whitespace other than the space and line terminators.
_OTHER_SPACES = [c for c in map(chr, range(0x3001)) if c.isspace() and c not in " \n\r"]
_SUFFIX_BY_FORMAT: dict[Format | None, str] = {
    "conllu": ".conllu",
    "jsonl": ".jsonl",
    "ctb": ".seg",
}
_IGNORED_FILE = re.compile(
    r"\..*|.*~|~\$.*|__MACOSX|(?:readme|licen[cs]e)(?:\..*)?|thumbs\.db|desktop\.ini", re.IGNORECASE
)


def read_segmented(
    path: Path | str,
    format: Format | None = None,
    encoding: str = "utf-8",
    gold: bool = True,
    *,
    separator: str | None = None,
    joiner: str | None = None,
    key: str | None = None,
) -> list[str]:
    """Read the sentences of a file or directory.

    Args:
        path: A file, a gzip file or a directory.
        format: The format. With None, the text is read as plain, after a check that rejects other
            formats and unsegmented gold.
        encoding: The text encoding.
        gold: Whether the text is gold. A prediction may be unsegmented or have invalid tags.
        separator: The string between the words of plain text; whitespace by default.
        joiner: The string that represents a space inside a word.
        key: The key of the words in JSON records.

    Returns:
        The sentences. Plain text keeps its blank lines, as empty strings.

    Raises:
        InputError: If the input is missing, malformed, ambiguous or larger than the limits.
    """
    require_format(format, separator, joiner)
    if key and format != "jsonl":
        raise InputError(f"the key {key} needs the format jsonl")
    setting = "corpus.encoding" if gold else "segmenter.encoding"
    sentences: list[str] = []
    character_count = 0
    for file in list_files(path, format):
        blocks = read_limited_blocks(file, encoding, setting)
        if not (format or separator):
            tab_check = TabCheck()
            blocks = map(tab_check.record_block, blocks)
        if separator and separator != " ":
            parsed = _parse_separated(list(split_lines(blocks)), file, separator, gold)
        else:
            parsed = _parse_format(blocks, file, format or "plain", gold, key)
        if joiner:
            parsed = [join_sentence(get_words(sentence), joiner) for sentence in parsed]
        if not (format or separator):
            check_plain(parsed, file, gold=gold)
            tab_check.validate(file, gold=gold)
        sentences += parsed
        character_count += sum(map(len, parsed))
        require_size_limit(path, character_count, len(sentences))
    return sentences


def require_size_limit(path: Path | str, character_count: int, sentence_count: int) -> None:
    """Raise InputError if the counts of all files below `path` exceed the limits of one file."""
    if character_count > limits.MAX_FILE_BYTES or sentence_count > limits.MAX_FILE_LINES:
        raise InputError(f"{path} exceeds the size limit of one file; use a part of it")


def require_format(
    format: str | None, separator: str | None = None, joiner: str | None = None
) -> None:
    """Raise InputError for an unknown `format`, or a conflicting `separator` or `joiner`."""
    if format is not None and format not in FORMATS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    if separator and separator != " " and format not in (None, "plain"):
        raise InputError(f"separator applies only to plain text, got format={format}")
    if joiner and joiner == (separator or " "):
        raise InputError(f"separator and joiner must differ, but both are {joiner!r}")


def list_files(path: Path | str, format: Format | None = None) -> list[Path]:
    """List the file `path`, or the data files below the directory `path` in sorted order.

    Args:
        path: A file or a directory.
        format: If some files have this format's suffix, only those are listed.

    Raises:
        InputError: If there is no data file, or the total size exceeds the limit.
    """
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path}: no such file or directory")
    if not path.is_dir():
        return [path]
    files = sorted(
        file
        for file in path.rglob("*")
        if file.is_file() and not any(map(_IGNORED_FILE.fullmatch, file.relative_to(path).parts))
    )
    files = [file for file in files if _SUFFIX_BY_FORMAT.get(format) in file.suffixes] or files
    if not files:
        raise InputError(f"{path}: the directory contains no data files")
    if sum(file.stat().st_size for file in files) > limits.MAX_FILE_BYTES:
        limit = f"{limits.MAX_FILE_BYTES:,} bytes"
        raise InputError(f"{path} is larger than the limit of {limit}; use a part of it")
    return files


def _parse_format(
    blocks: Iterator[str], path: Path, format: Format, gold: bool, key: str | None
) -> list[str]:
    """Parse one file. Token-per-line formats are streamed, which saves memory."""
    if format == "conllu":
        return parse_conllu(split_lines(blocks), path)
    if format == "jsonl":
        return parse_json_lines(split_lines(blocks), path, gold=gold, key=key)
    if format == "bmes":
        return parse_character_tags(split_lines(blocks), path, strict=gold)
    if format == "columns":
        return parse_word_column(split_lines(blocks), path)
    lines = list(map(str.strip, split_lines(map(_collapse_whitespace, blocks))))
    if format == "pos":
        return parse_pos(lines, path)
    return parse_treebank(lines, path) if format == "ctb" else lines


def _parse_separated(lines: list[str], path: Path, separator: str, gold: bool) -> list[str]:
    separator = "\t" if separator in ("tab", "\\t") else separator
    sentences = [join_sentence(line.split(separator)) for line in lines]
    is_absent = any(sentences) and not any(separator in line for line in lines)
    if is_absent and (gold or find_word_with_space(sentences)):
        option = (
            "corpus.separator or --separator"
            if gold
            else "segmenter.separator or --predicted-separator"
        )
        raise InputError(
            f"{path} never has the separator {separator!r}; set {option} to the one that it has, "
            "or to ' ' for spaces"
        )
    return sentences


def _collapse_whitespace(block: str) -> str:
    """Collapse whitespace in a whole block, which is faster than splitting each line."""
    for space in _OTHER_SPACES:
        if space in block:
            block = block.replace(space, " ")
    while len(shorter := block.replace("  ", " ")) < len(block):
        block = shorter
    return block
