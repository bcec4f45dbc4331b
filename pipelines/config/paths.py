"""Converts settings that name files or directories to paths."""

import os
from pathlib import Path

from pipelines.messages.errors import InputError

type Paths = str | list[str] | None
"""A setting that names no path, one path or several."""


def expand_path(name: str) -> Path:
    """Convert a setting to a path, and expand a leading `~`.

    Args:
        name: A file or directory name.

    Raises:
        InputError: `name` is empty.
    """
    if not name:
        raise InputError("a file's name is empty")
    # Path.expanduser raises RuntimeError for a file name such as ~draft.txt.
    return Path(os.path.expanduser(name))  # noqa: PTH111


def expand_paths(setting: Paths) -> list[Path]:
    """Convert a setting to a list of paths.

    Args:
        setting: One name, a list of names or None. Empty names are skipped.
    """
    names = setting if isinstance(setting, list) else [setting]
    return [expand_path(name) for name in names if name]
