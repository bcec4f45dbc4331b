"""Formats the errors that the command prints as one line, without a traceback."""

import errno

from scorers.errors import ScoreError
from segmenters.errors import InputError

__all__ = ["InputError", "format_user_error"]

_CONTEXT_LENGTH = 40


def format_user_error(error: BaseException) -> str | None:
    """Return the message for `error`, or None if it is a bug and needs its traceback."""
    if isinstance(error, InputError | ScoreError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; use a smaller input, or a machine with more"
    if isinstance(error, UnicodeEncodeError) and error.reason == "surrogates not allowed":
        # Python keeps the bytes of a name that the locale cannot decode as surrogates.
        text = error.object[max(error.start - _CONTEXT_LENGTH, 0) : error.end + _CONTEXT_LENGTH]
        return f"'{text}' is not valid text here: give it a UTF-8 name, and use a UTF-8 locale"
    if isinstance(error, OSError):
        location = f"{error.filename}: " if error.filename else ""
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return f"{location}the disk is full; free some space and repeat the command"
        return f"{location}{error.strerror or error}"
    return None
