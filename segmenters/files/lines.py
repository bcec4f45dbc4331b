"""Reads text files and streams as lines. All text input is opened here."""

import gzip
import io
import itertools
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Literal, cast

from segmenters.errors import InputError
from segmenters.files import limits
from segmenters.files.decoding import NotTextError, decode_chunks

_OPTION = "--encoding"
_CHUNK_BYTES = 256 * 1024
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_ERRORS = (gzip.BadGzipFile, EOFError, zlib.error)

_BOM = "\ufeff"
# Files joined with `cat` keep their byte order marks, each at the start of a line.
_LEADING_BOMS = re.compile(f"^{_BOM}+", re.MULTILINE)


@dataclass
class InvalidLineHandler:
    """Handles and counts the lines that contain NUL or invalid bytes, over any number of inputs.

    Attributes:
        mode: `stop` raises InputError, `skip` empties the line, and `replace` substitutes U+FFFD
            for each NUL or invalid sequence. The number of lines never changes.
        line_count: The number of lines skipped or replaced so far.
        first_location: The first such line, as `NAME, line N`.
    """

    mode: Literal["stop", "skip", "replace"] = "stop"
    line_count: int = 0
    first_location: str | None = None

    def repair_block(self, block: str, name: str, line_number: int) -> str:
        """Return a block with its invalid lines skipped or replaced.

        Args:
            block: Complete lines, in which NUL marks invalid input.
            name: The input's name.
            line_number: The number of the block's first line.
        """
        if self.mode == "stop" or "\0" not in block:
            return block
        lines = block.split("\n")
        for index, line in enumerate(lines):
            if "\0" in line:
                lines[index] = "" if self.mode == "skip" else line.replace("\0", "\ufffd")
                self.line_count += 1
                self.first_location = self.first_location or f"{name}, line {line_number + index}"
        return "\n".join(lines)


def read_lines(path: Path | str, encoding: str = "utf-8") -> list[str]:
    """Return the lines of a file, without line terminators.

    Args:
        path: A text file, optionally compressed with gzip.
        encoding: Its encoding, unless it has a byte order mark.

    Raises:
        InputError: If the file is unreadable, is not valid text, or exceeds the limits.
    """
    return list(split_lines(read_limited_blocks(path, encoding, "pipeline.encoding")))


def split_lines(blocks: Iterable[str]) -> Iterator[str]:
    """Yield the lines of blocks, without line terminators.

    Args:
        blocks: Strings of complete lines, each ending in LF.
    """
    return itertools.chain.from_iterable(block.split("\n")[:-1] for block in blocks)


def read_blocks(path: Path | str, encoding: str = "utf-8", setting: str = _OPTION) -> Iterator[str]:
    """Yield a file of any size as blocks of complete lines, each line ending in one LF.

    Args:
        path: A text file, optionally compressed with gzip.
        encoding: Its encoding, unless it has a byte order mark.
        setting: The option that sets `encoding`, for error messages.

    Raises:
        InputError: If the file is unreadable or not valid text, or a line exceeds the limit.
    """
    with open_file(path) as file:
        yield from _decode_blocks(read_file_chunks(file), str(path), encoding, setting)


def stream_blocks(
    stream: IO[bytes],
    name: str,
    encoding: str = "utf-8",
    *,
    on_error: InvalidLineHandler | None = None,
    keep_inner_boms: bool = False,
) -> Iterator[str]:
    """Like `read_blocks` for a stream. Each line is yielded as soon as it is complete.

    Args:
        stream: A buffered binary stream.
        name: Its name in messages.
        encoding: Its encoding, unless it has a byte order mark.
        on_error: Handles lines with NUL or invalid bytes. By default they raise InputError.
        keep_inner_boms: If true, U+FEFF is removed only as the stream's first character, so that
            offsets match the input. By default it is removed from the start of every line.
    """
    chunks = _read_available_chunks(cast(io.BufferedIOBase, stream))
    return _decode_blocks(chunks, name, encoding, _OPTION, on_error, keep_inner_boms)


def read_limited_blocks(
    path: Path | str,
    encoding: str,
    run_setting: str,
    max_lines: int | None = None,
    option: str = _OPTION,
) -> Iterator[str]:
    """Like `read_blocks`, with size limits, for a caller that keeps the text in memory.

    Args:
        path: A text file, optionally compressed with gzip.
        encoding: Its encoding, unless it has a byte order mark.
        run_setting: The config key that sets `encoding` in a run, for error messages.
        max_lines: The line limit; None selects `limits.MAX_FILE_LINES`.
        option: The command-line option that sets `encoding`, for error messages.

    Raises:
        InputError: If the file is unreadable, is not valid text, or exceeds the limits.
    """
    setting = f"{option}, or {run_setting}= in a run"
    max_lines = max_lines or limits.MAX_FILE_LINES
    with open_file(path) as file:
        size = Path(path).stat().st_size
        _check_size(path, size)
        if file.seekable() and (size > max_lines or _is_gzip(file)):
            _check_limits(file, path, max_lines)
        line_count, chunks = 0, _limit_size(read_file_chunks(file), path)
        for block in _decode_blocks(chunks, str(path), encoding, setting):
            line_count += block.count("\n")
            _check_line_count(path, line_count, max_lines)
            yield block


def _check_limits(file: io.BufferedReader, path: Path | str, max_lines: int) -> None:
    """Reject an oversized file in a fast first pass, before any of it is parsed."""
    line_count = 0
    try:
        for chunk in _limit_size(read_file_chunks(file), path):
            line_count += chunk.count(b"\n")
            _check_line_count(path, line_count, max_lines)
    except NotTextError as error:
        raise InputError.at(path, line_count + 1, str(error)) from None
    file.seek(0)


def _limit_size(chunks: Iterator[bytes], path: Path | str) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        _check_size(path, size)
        yield chunk


def _check_size(path: Path | str, size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise InputError(
            f"{path} exceeds the limit of {limits.MAX_FILE_BYTES:,} bytes; use a part of it"
        )


def _check_line_count(path: Path | str, line_count: int, max_lines: int) -> None:
    if line_count > max_lines:
        raise InputError(f"{path} has more than the limit of {max_lines:,} lines; use a part of it")


def open_file(path: Path | str) -> io.BufferedReader:
    """Open the file at `path` in binary mode, or raise an InputError that names the cause."""
    try:
        return Path(path).open("rb")
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a directory; name a file in it") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _is_gzip(file: io.BufferedReader) -> bool:
    return file.peek(len(_GZIP_MAGIC)).startswith(_GZIP_MAGIC)


def _read_available_chunks(stream: io.BufferedIOBase) -> Iterator[bytes]:
    return iter(partial(stream.read1, _CHUNK_BYTES), b"")


def read_file_chunks(file: io.BufferedReader) -> Iterator[bytes]:
    """Yield the bytes of `file` as they arrive, decompressed if it is in gzip format."""
    if not _is_gzip(file):
        yield from _read_available_chunks(file)
        return
    try:
        with gzip.GzipFile(fileobj=file) as decompressed:
            yield from iter(partial(decompressed.read, _CHUNK_BYTES), b"")
    except _GZIP_ERRORS as error:
        raise NotTextError(f"the gzip data is corrupt or truncated ({error})") from None


def _decode_blocks(
    chunks: Iterator[bytes],
    name: str,
    encoding: str,
    setting: str,
    on_error: InvalidLineHandler | None = None,
    keep_inner_boms: bool = False,
) -> Iterator[str]:
    handler = on_error or InvalidLineHandler()
    line_number, pending_length = 1, 0
    pending: list[str] = []

    def flush_pending() -> str:
        block = "".join(pending)
        pending.clear()
        if keep_inner_boms:
            return block.removeprefix(_BOM) if line_number == 1 else block
        return _LEADING_BOMS.sub("", block) if _BOM in block else block

    texts = decode_chunks(chunks, encoding, setting, strict=handler.mode == "stop")
    try:
        for text in _normalize_line_breaks(texts):
            end = text.rfind("\n") + 1
            pending_length += text.find("\n") if end else len(text)
            if pending_length > limits.MAX_LINE_CHARACTERS:
                limit = f"{limits.MAX_LINE_CHARACTERS:,} characters"
                raise InputError.at(
                    name, line_number, f"longer than the limit of {limit}; split it"
                )
            if end:
                pending.append(text[:end])
                yield handler.repair_block(flush_pending(), name, line_number)
                line_number, pending_length = line_number + text.count("\n"), len(text) - end
            pending.append(text[end:])
    except NotTextError as error:
        raise InputError.at(name, line_number, str(error)) from None
    if last_line := flush_pending():
        yield handler.repair_block(last_line + "\n", name, line_number)


def _normalize_line_breaks(texts: Iterator[str]) -> Iterator[str]:
    """Convert CRLF and CR to LF, without waiting for the character after a CR."""
    after_return = False
    for text in filter(None, texts):
        if after_return:
            text = text.removeprefix("\n")
        after_return = text.endswith("\r")
        yield text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
