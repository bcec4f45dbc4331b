"""Unsegmented text, which may be larger than memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.formats.tables.reader import detect_format
from pipelines.formats.words.reader import list_files
from pipelines.messages.errors import InputError
from segmenters.files.lines import read_blocks, split_lines

_ENCODING_OPTION = "--encoding, or corpus.encoding= in a run"


@dataclass(frozen=True)
class RawText:
    """An iterable of lines that reads its files again on each iteration.

    Attributes:
        paths: Files or directories.
        encoding: The text encoding. A byte order mark overrides it.
    """

    paths: Sequence[Path]
    encoding: str = "utf-8"

    def __iter__(self) -> Iterator[str]:
        for file in self.list_files():
            yield from split_lines(read_blocks(file, self.encoding, _ENCODING_OPTION))

    def __str__(self) -> str:
        return ", ".join(map(str, self.paths))

    def list_files(self) -> list[Path]:
        """Return the files of `paths`, with directories expanded.

        Raises:
            InputError: If a file has the suffix of a table, whose syntax would be learnt as text.
        """
        files = [file for path in self.paths for file in list_files(path)]
        for file in files:
            if (format_name := detect_format(file.name)) != "text":
                raise InputError(
                    f"{file} is a table ({format_name}), but corpus.raw takes plain text; export "
                    "its text column to a .txt file, or use segbench adapt with --column"
                )
        return files
