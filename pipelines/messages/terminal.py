"""Escapes users' text for a terminal."""

import os
import re

# Control characters can move the cursor or retitle a window; the others reorder a line.
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escape_control_characters(text: str, *, keep_lines: bool = False) -> str:
    """Escape each character of `text` that a terminal would interpret, but LF if `keep_lines`."""
    lines = text.split("\n") if keep_lines else [text]
    return "\n".join(
        _CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], line) for line in lines
    )


def format_relative_path(path: os.PathLike[str] | str) -> str:
    """Format `path` relative to the working directory."""
    try:
        return os.path.relpath(path)
    except ValueError:  # On Windows, no relative path leads to another drive.
        return os.fspath(path)
