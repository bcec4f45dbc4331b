"""Character classes that dictionary files and in-memory vocabularies share."""

import re

HAN = "[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
"""A regular expression for one Chinese character."""

# The soft hyphen, zero-width spaces, direction controls, invisible operators and the BOM.
_FORMAT_CONTROLS = "\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff"
_JOINERS = "\u200c\u200d"
_INVISIBLE = re.compile(f"[{_FORMAT_CONTROLS}{_JOINERS}]")
_FORMAT_CONTROL = re.compile(f"[{_FORMAT_CONTROLS}]")
_JOINER_RUN = re.compile(f"[{_JOINERS}]+")
_UNJOINABLE = re.compile(rf"[\s,;]?|{HAN}")


def strip_invisible(text: str) -> str:
    """Remove the invisible characters that copying from the web leaves in a word list.

    A zero-width joiner or non-joiner stays between two other characters, as in an emoji or a
    Persian word, unless one of them is Chinese, whitespace, a comma or a semicolon.

    Args:
        text: A word, or any number of lines. It is returned as is if nothing is removed.
    """
    if not _INVISIBLE.search(text):
        return text
    return _JOINER_RUN.sub(_filter_joiners, _FORMAT_CONTROL.sub("", text))


def _filter_joiners(match: re.Match[str]) -> str:
    start, end = match.span()
    neighbors = match.string[max(start - 1, 0) : start], match.string[end : end + 1]
    return "" if any(map(_UNJOINABLE.fullmatch, neighbors)) else match[0]
