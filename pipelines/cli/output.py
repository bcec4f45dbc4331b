"""Where a streaming command writes: its output, and its progress bar."""

import gzip
import os
import signal
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

from pipelines.formats.tables.source import STANDARD_INPUT, Source
from pipelines.messages.errors import InputError
from segmenters.storage.atomic import stage_file

_MIN_PROGRESS_BYTES = 1 << 16
_GZIP_LEVEL = 6
_EXIT_SIGNALS = [item for item in signal.Signals if item.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def check_inputs(paths: Iterable[str], output_path: Path | None) -> None:
    """Check the inputs before any work.

    Args:
        paths: The files that the command reads, or `STANDARD_INPUT`.
        output_path: The file that it writes, or None for standard output.

    Raises:
        OSError: If an input does not exist.
        InputError: If an input is also the output.
    """
    output_status = None
    with suppress(FileNotFoundError):
        output_status = output_path.stat() if output_path else os.fstat(1)
    for path in paths:
        status = _get_status(path)
        is_output = output_status and os.path.samestat(status, output_status)
        if is_output and stat.S_ISREG(status.st_mode):
            name = Source(path).name
            raise InputError(f"{name} is both the input and the output; write to another file")


@contextmanager
def open_output(path: Path | None) -> Iterator[IO[bytes]]:
    """Yield the output stream, and make SIGINT, SIGTERM and SIGHUP end the process at once.

    KeyboardInterrupt would not reach a thread that waits for input.

    Args:
        path: The file to replace atomically if the block succeeds, or None for standard output.
            It is compressed if its name ends with `.gz`.
    """
    with ExitStack() as stack:
        temporary_path = stack.enter_context(stage_file(path.resolve())) if path else None

        def remove_and_exit(signal_number: int, frame: object) -> None:
            cast(Path, temporary_path).unlink(missing_ok=True)
            signal.signal(signal_number, signal.SIG_DFL)
            signal.raise_signal(signal_number)

        for number in _EXIT_SIGNALS:
            if signal.getsignal(number) in (signal.default_int_handler, signal.SIG_DFL):
                previous = signal.signal(number, remove_and_exit if path else signal.SIG_DFL)
                stack.callback(signal.signal, number, previous)
        stream: Any = sys.stdout.buffer
        if temporary_path:
            stream = stack.enter_context(temporary_path.open("wb"))
        if path and path.suffix.lower() == ".gz":
            stream = stack.enter_context(gzip.GzipFile("", "wb", _GZIP_LEVEL, stream, mtime=0))
        yield stream


class Progress:
    """A progress bar on a terminal, for the bytes that were read. Short inputs never import it.

    Args:
        paths: The input files, or `STANDARD_INPUT`.
        output_path: The output file, or None. The bar never shares a terminal with the output.
    """

    def __init__(self, paths: Iterable[str], output_path: Path | None) -> None:
        statuses = list(map(_get_status, paths))
        has_size = all(stat.S_ISREG(status.st_mode) for status in statuses)
        self._total = sum(status.st_size for status in statuses) if has_size else None
        self._has_terminal = sys.stderr.isatty() and bool(output_path or not sys.stdout.isatty())
        self._is_visible, self._byte_count = False, 0
        self._bar: Any = None

    def add_bytes(self, byte_count: int) -> None:
        """Advance by `byte_count`."""
        self._byte_count += byte_count
        if self._bar is not None:
            self._bar.update(byte_count)
        elif self._is_visible and self._byte_count >= _MIN_PROGRESS_BYTES:
            from tqdm import tqdm

            options = {"unit": "B", "unit_scale": True, "leave": False}
            self._bar = tqdm(total=self._total, initial=self._byte_count, **options)

    @contextmanager
    def show_bar(self) -> Iterator[None]:
        """Let the bar appear during the block, and erase it afterwards."""
        self._is_visible = self._has_terminal
        try:
            self.add_bytes(0)
            yield
        finally:
            if self._bar is not None:
                self._bar.close()


def _get_status(path: str) -> os.stat_result:
    return os.fstat(0) if path == STANDARD_INPUT else Path(path).stat()
