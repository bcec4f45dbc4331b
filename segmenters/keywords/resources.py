"""Reads the word lists that keyword extraction uses."""

import importlib.util
from pathlib import Path

from segmenters.errors import SegmenterError
from segmenters.files.characters import strip_invisible
from segmenters.files.lines import read_blocks, split_lines


def read_entry_lines(path: Path | str, encoding: str, reader: str) -> list[str]:
    """Read the lines of `path` in `encoding`, without invisible characters or outer whitespace.

    `reader` names the public function that takes `encoding`, for error messages.
    """
    blocks = read_blocks(Path(path).expanduser(), encoding, f"{reader}(path, encoding)")
    return list(map(str.strip, split_lines(map(strip_invisible, blocks))))


def read_jieba_fields(name: str) -> list[str]:
    """Read the fields of the data file `name` in the jieba package, without importing it."""
    package = importlib.util.find_spec("jieba")
    if package is None or package.origin is None:
        raise SegmenterError(f"keyword extraction needs jieba's {name}; run: pip install jieba")
    return (Path(package.origin).parent / name).read_bytes().decode().split()
