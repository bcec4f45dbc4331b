"""Reads a dictionary with tags, from the sources that jieba's `load_userdict` accepts."""

import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

from segmenters.errors import InputError
from segmenters.files import limits
from segmenters.files.characters import strip_invisible
from segmenters.files.dictionary import read_tagged_dictionary
from segmenters.files.lines import read_limited_blocks, split_lines
from segmenters.text.validation import build_not_text_error, to_list

type Source = Path | str | IO[Any] | Iterable[str | bytes]
type Entries = dict[str, tuple[int | None, str | None]]
"""The frequency and the tag of each word."""

_ENTRY = re.compile(r'([^\s,;|/"，；、]+)(?:[\s,]+(\d{1,15}))?(?:[\s,]+([a-z]+))?')
_ENCODING_OPTION = "open(path, encoding=...)"


class MissingFileError(InputError, FileNotFoundError):
    """Programs that were written for jieba catch FileNotFoundError."""


def read_entries(source: Source) -> Entries:
    """Read lines of `word [frequency] [tag]`. Of a repeated word, the last frequency counts.

    Args:
        source: A path, an open file, or lines. Bytes are UTF-8.

    Raises:
        InputError: If the file is missing or unreadable, or has a malformed line.
    """
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source).expanduser())
    lines = [source.read()] if hasattr(source, "read") else to_list(source, "the dictionary")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "dictionary")
        path.write_bytes(b"\n".join(map(_encode_line, lines)))
        try:
            return _read_file(path)
        except InputError as error:
            name = str(getattr(source, "name", "the dictionary"))
            raise InputError(str(error).replace(str(path), name)) from None


def _encode_line(line: str | bytes) -> bytes:
    if not isinstance(line, str | bytes):
        raise build_not_text_error(line, "a line of the dictionary")
    return (line.encode() if isinstance(line, str) else line).removesuffix(b"\n")


def _read_file(path: Path) -> Entries:
    if not path.exists():
        raise MissingFileError(f"{path}: no such file")
    blocks = read_limited_blocks(
        path, "utf-8", "pipeline.dictionary_encoding", limits.MAX_DICTIONARY_LINES, _ENCODING_OPTION
    )
    entries: Entries = {}
    has_other_layout = False
    for line in filter(None, map(str.strip, split_lines(map(strip_invisible, blocks)))):
        if match := _ENTRY.fullmatch(line):
            word, frequency, tag = match.groups()
            previous_tag = entries[word][1] if word in entries else None
            entries[word] = int(frequency) if frequency else None, tag or previous_tag
        else:
            has_other_layout = True
    if not has_other_layout:
        return entries
    # The general reader knows headers, comments and tables, but may take a tag for part of a word.
    tagged_words = {f"{word} {tag}": word for word, (_, tag) in entries.items() if tag}
    frequencies, tags = read_tagged_dictionary(path, option=_ENCODING_OPTION)
    words = (tagged_words.get(word, word) for word in frequencies)
    return {word: entries.get(word) or (frequencies[word], tags.get(word)) for word in words}
