"""The parameter `keep_whole`: regular expressions whose matches are words."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenters.errors import SegmenterError, require, require_choice

PATTERN_NAMES = ("url", "email", "number", "latin")
"""The default rules cover these, except that `number` also keeps a per cent sign on its number."""

type Matches = NDArray[np.int64]
"""(matches, 3): start, stop, and whether the match is a whole word and not only unsplit."""

_PER_CENT = re.compile("[0-9０-９][%％]")
_FLAGS = {"i": re.IGNORECASE, "s": re.DOTALL, "x": re.VERBOSE, "a": re.ASCII}
_LINE_TIMEOUT_SECONDS = 30


class Patterns:
    """Compiled patterns.

    Args:
        patterns: Names from PATTERN_NAMES, and regular expressions, compiled or not.

    Attributes:
        sources: Each pattern as a string, for storage.
    """

    def __init__(self, patterns: Iterable[Any]) -> None:
        self.sources = list(map(_get_source, patterns))
        self._expressions = [_compile(s) for s in self.sources if s not in PATTERN_NAMES]

    def find_matches(self, text: str, normalize: Callable[[str], str]) -> Matches | None:
        """Match each pattern against each line, both as written and normalized.

        Args:
            text: Lines. A match never crosses LF, so a line's words do not depend on its batch.
            normalize: Maps a text to its normalized form.

        Returns:
            The matches, or None if there are none.

        Raises:
            SegmenterError: If a pattern exceeds the timeout on a line.
        """
        matches = []
        if "number" in self.sources:
            matches += [(*match.span(), False) for match in _PER_CENT.finditer(text)]
        if self._expressions:
            normalized = normalize(text)
            for expression in self._expressions:
                matches += _find_in_lines(expression, text)
                if normalized != text:
                    matches += _find_in_lines(expression, normalized)
        return np.array(matches, np.int64) if matches else None


def _get_source(pattern: Any) -> str:
    if isinstance(getattr(pattern, "pattern", None), str):
        flags = "".join(name for name, flag in _FLAGS.items() if pattern.flags & flag)
        return f"(?{flags or 'u'}){pattern.pattern}"
    require(isinstance(pattern, str), f"keep_whole contains {pattern!r}, which is not text")
    if re.fullmatch("[A-Za-z]*", pattern):  # More likely a mistyped name than an expression.
        name = "an entry of keep_whole that is not a regular expression"
        require_choice(name, pattern, PATTERN_NAMES)
    return pattern


def _compile(source: str) -> Any:
    import regex

    try:
        return regex.compile(source)
    except regex.error as error:
        message = f"keep_whole: {source!r} is not a valid regular expression ({error})"
        raise SegmenterError(message) from None


def _find_in_lines(expression: Any, text: str) -> list[tuple[int, int, bool]]:
    matches, offset = [], 0
    try:
        for line in text.split("\n"):
            for match in expression.finditer(line, timeout=_LINE_TIMEOUT_SECONDS):
                if match[0]:
                    matches.append((offset + match.start(), offset + match.end(), True))
            offset += len(line) + 1
    except TimeoutError:
        raise SegmenterError(
            f"keep_whole: {expression.pattern!r} takes too long, over {_LINE_TIMEOUT_SECONDS} "
            "seconds for one line; simplify it"
        ) from None
    return matches
