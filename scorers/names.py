"""Formatting of user-supplied names, for metric names and error messages."""

import re
from collections.abc import Iterable
from itertools import islice

from scorers.base import compute_digest

_INVALID_CHARACTER = re.compile(r"[^\w.\- ]|^[. ]| $")
_MAX_NAME_LENGTH = 80
_MAX_EXAMPLES = 5


def sanitize_metric_name(name: str) -> str:
    """Make `name` valid in MLflow. A changed name gets a digest suffix, to avoid collisions."""
    sanitized = _INVALID_CHARACTER.sub("_", name[:_MAX_NAME_LENGTH])
    return name if name and sanitized == name else f"{sanitized}-{compute_digest([name])[:6]}"


def format_examples(names: Iterable[object]) -> str:
    """Join the first few of `names`, for a message."""
    examples = [str(name)[:_MAX_NAME_LENGTH] for name in islice(names, _MAX_EXAMPLES + 1)]
    return ", ".join(examples[:_MAX_EXAMPLES]) + (
        " and more" if len(examples) > _MAX_EXAMPLES else ""
    )


def format_count(count: int, singular: str, plural: str = "") -> str:
    """Format `count` with the noun `singular`, or with `plural` (by default, singular + "s")."""
    return f"{count} {singular if count == 1 else plural or singular + 's'}"
