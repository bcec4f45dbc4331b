"""Segment scores from MQM error annotations, with the weights of Freitag et al. (2021)."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from pipelines.messages.errors import InputError
from scorers.translation.ratings import Rating
from segmenters.files.tables import normalize_column_name

type Rows = list[tuple[int, dict[str, str]]]
"""The line number and the cells, by column name, of each row."""

_SEVERITY_WEIGHTS = {"major": 5, "minor": 1, "neutral": 0, "noerror": 0, "none": 0}
_MINOR_PUNCTUATION_WEIGHT = 0.1
_NON_TRANSLATION_WEIGHT = 25
_UNPENALIZED_CATEGORIES = ("sourceerror", "sourceissue", "reinterpretation")


def is_attention_check(row: Mapping[str, str]) -> bool:
    """Return whether `row` records a planted error, which tests the rater."""
    return normalize_column_name(row.get("severity", "")) == "hotwtest"


def sum_error_penalties(
    rows: Rows, segments: Sequence[str], pair: str | None, path: Path, weights: Mapping[str, float]
) -> list[Rating]:
    """Sum the penalties that each rater gave to each system's segment.

    Args:
        rows: The error rows of one language pair.
        segments: The segment id of each row.
        pair: The language pair.
        path: The file's path, for error messages.
        weights: Penalties by severity, which extend or override the defaults.

    Returns:
        The negated sums. They name no rater, because MQM scores are not standardized.

    Raises:
        InputError: If a severity has no weight.
    """
    weights = _SEVERITY_WEIGHTS | {normalize_column_name(k): v for k, v in weights.items()}
    penalties = defaultdict(list)
    for (line_number, row), segment in zip(rows, segments, strict=True):
        if (penalty := _get_penalty(row, weights)) is None:
            severity = row["severity"][:40]
            hint = "set it with --severity-weight SEVERITY=PENALTY" if severity else "fill it in"
            message = f"the severity {severity!r} has no weight; {hint}"
            raise InputError.at(path, line_number, message)
        penalties[row["system"], segment, row.get("rater")].append(penalty)
    return [
        Rating(system, segment, 0.0 - math.fsum(values), pair=pair)
        for (system, segment, _), values in penalties.items()
    ]


def require_one_score_per_segment(rows: Rows, segments: Sequence[str], path: Path) -> None:
    """Reject error `rows` of `path` that have scores too, if one of their `segments` repeats."""
    first_lines: dict[tuple[str | None, ...], int] = {}
    for (line_number, row), segment in zip(rows, segments, strict=True):
        key = row["system"], segment, row.get("rater")
        if first_lines.setdefault(key, line_number) != line_number:
            message = (
                f"this segment is also rated on line {first_lines[key]}, so the score may belong "
                "to the error or to the segment; remove the score column or the severity column"
            )
            raise InputError.at(path, line_number, message)


def _get_penalty(row: Mapping[str, str], weights: Mapping[str, float]) -> float | None:
    category = normalize_column_name(row.get("category", "") + row.get("subcategory", ""))
    severity = normalize_column_name(row["severity"]) or category
    if "nontranslation" in category + severity:
        return _NON_TRANSLATION_WEIGHT
    if any(name in category for name in _UNPENALIZED_CATEGORIES):
        return 0
    if severity == "minor" and "punctuation" in category:
        return _MINOR_PUNCTUATION_WEIGHT
    return weights.get(severity)
