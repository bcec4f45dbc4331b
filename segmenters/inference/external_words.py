"""Converts the words of an external tool to word ends."""

import os
from collections.abc import Callable, Iterable

import numpy as np

from segmenters.errors import SegmenterError
from segmenters.kernels.code_points import WHITESPACE, CodePoints, Constraints, WordEnds, to_text

type Tool = Callable[[str], Iterable[str] | str]
"""Takes a line, and returns its words, or one string with whitespace between them."""

_CONTEXT_LENGTH, _PREFIX_LENGTH = 8, 16


def compute_word_ends(
    tool: Tool, code_points: CodePoints, constraints: Constraints, *, name: str
) -> WordEnds:
    """Run a tool on each line, and return whether each position ends a word.

    Args:
        tool: The function to call on each non-blank line.
        code_points: Lines separated by LF, shape (n,).
        constraints: The constraint at each position, shape (n,); only whitespace is used.
        name: The tool's name in error messages.

    Raises:
        SegmenterError: If the tool fails, or its output differs from the line's characters.
    """
    lengths: list[int] = []
    for line in to_text(code_points).split("\n"):
        if expected := "".join(line.split()):
            words = " ".join(call_tool(tool, line, name)).split()
            if (actual := "".join(words)) != expected:
                offset = len(os.path.commonprefix([actual, expected]))  # noqa: RUF071
                span = slice(offset, offset + _CONTEXT_LENGTH)
                raise SegmenterError(
                    f"{name} changed the text: at offset {offset} of the line that starts "
                    f"{line[:_PREFIX_LENGTH]!r}, it returned {actual[span]!r} "
                    f"for {expected[span]!r}. In a run, segmenter.align=true scores such a tool"
                )
            lengths += map(len, words)
    positions = np.flatnonzero(constraints != WHITESPACE)
    is_word_end = np.zeros(len(code_points), bool)
    is_word_end[positions[np.cumsum(lengths, dtype=np.int64) - 1]] = True
    return is_word_end


def call_tool(tool: Tool, line: str, name: str) -> list[str]:
    """Return the words of `line` from `tool`, or raise a SegmenterError that mentions `name`."""
    try:
        output = tool(line)
        return output.split() if isinstance(output, str) else list(map(str.strip, output))
    except (Exception, SystemExit) as error:
        message = f"{name} gave no words for the line that starts {line[:_PREFIX_LENGTH]!r}"
        raise SegmenterError(f"{message}: {error!r}") from error
