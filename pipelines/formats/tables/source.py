"""An input file or standard input, with the options that say how to read it."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, cast

from pipelines.messages.errors import InputError
from segmenters.files import limits
from segmenters.files.decoding import NotTextError, decode_chunks
from segmenters.files.lines import InvalidLineHandler, open_file, read_file_chunks, stream_blocks

STANDARD_INPUT = "-"
BOM = "\ufeff"


@dataclass(frozen=True)
class Source:
    """An input that is read once, optionally compressed with gzip.

    Attributes:
        path: A file's path, or `STANDARD_INPUT`.
        encoding: Its encoding, unless it has a byte order mark.
        quoting: Whether a quotation mark can enclose a CSV or TSV cell.
        on_error: Decides what happens to invalid lines, and counts them.
        on_progress: Called with the number of the file's bytes that were read since the last call.
        format_option: The option that sets the format, for error messages.
    """

    path: str
    encoding: str = "utf-8"
    quoting: bool = True
    on_error: InvalidLineHandler = field(default_factory=InvalidLineHandler)
    on_progress: Callable[[int], object] = lambda byte_count: None
    format_option: str = "--format"

    @property
    def name(self) -> str:
        """The input's name in messages."""
        return "standard input" if self.path == STANDARD_INPUT else self.path

    def read1(self, size: int = -1) -> bytes:
        """Return the next chunk, as `stream_blocks` expects of a stream. `size` is ignored."""
        return next(self._chunks, b"")

    def read_blocks(self, keep_inner_boms: bool = False) -> Iterator[str]:
        """Yield blocks of complete lines. `keep_inner_boms` is as for `stream_blocks`."""
        return stream_blocks(
            cast(IO[bytes], self),
            self.name,
            self.encoding,
            on_error=self.on_error,
            keep_inner_boms=keep_inner_boms,
        )

    def read_verbatim_lines(self) -> Iterator[str]:
        """Yield each line with its own terminator, and its byte order mark if it has one.

        Unless `on_error` stops at it, an invalid byte sequence is yielded as NUL.

        Raises:
            InputError: If the input is not valid text, or a line exceeds the limit.
        """
        is_strict = self.on_error.mode == "stop"
        line_number, pending = 1, ""
        try:
            for text in decode_chunks(self._chunks, self.encoding, "--encoding", strict=is_strict):
                pending += text
                if "\n" in text or "\r" in text:
                    lines = io.StringIO(pending, newline="").readlines()
                    # The LF of a CRLF may be in the next chunk.
                    pending = "" if pending.endswith("\n") else lines.pop()
                    yield from lines
                    line_number += len(lines)
                if len(pending) > (limit := limits.MAX_LINE_CHARACTERS):
                    raise NotTextError(f"longer than the limit of {limit:,} characters; split it")
        except NotTextError as error:
            raise InputError.at(self.name, line_number + ("\r" in pending), str(error)) from None
        yield from io.StringIO(pending, newline="")

    def report_invalid_line(self, line_number: int, message: str = "") -> None:
        """Count line `line_number`, or raise an InputError with `message` if `on_error` stops."""
        handler = self.on_error
        if handler.mode == "stop":
            raise InputError.at(self.name, line_number, message)
        handler.line_count += 1
        handler.first_location = handler.first_location or f"{self.name}, line {line_number}"

    @cached_property
    def _chunks(self) -> Iterator[bytes]:
        stdin = cast(io.BufferedReader, self.path == STANDARD_INPUT and sys.stdin.buffer)
        with nullcontext(stdin) if stdin else open_file(self.path) as file:
            position = 0
            for chunk in read_file_chunks(file):
                previous = position
                position = file.tell() if file.seekable() else position + len(chunk)
                self.on_progress(position - previous)
                yield chunk
