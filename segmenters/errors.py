"""The errors for files, parameters and model directories that cannot be used."""

from collections.abc import Collection
from pathlib import Path
from typing import Self


class InputError(ValueError):
    """An invalid file, parameter or server. The message says how to fix it."""

    @classmethod
    def at(cls, path: Path | str, line_number: int, message: str) -> Self:
        """Build an error with `message`, at the `line_number` of `path`, counted from 1."""
        return cls(f"{path}, line {line_number}: {message}")


class SegmenterError(InputError):
    """Parameters, training text or a model directory that a segmenter cannot use."""


def require(condition: object, message: str) -> None:
    """Raise a SegmenterError with `message` unless `condition` is true."""
    if not condition:
        raise SegmenterError(message)


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise a SegmenterError unless `value`, of the parameter `name`, is one of `choices`."""
    require(value in choices, f"{name} is {value!r}; choose from {', '.join(choices)}")
