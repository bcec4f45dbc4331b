"""Each segment's counts for BLEU, chrF, TER and the error rates.

A row is a hypothesis followed by its references, each as a string or as a list of tokens.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count, islice, pairwise
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from scorers.alignment import to_code_points
from scorers.base import Floats, Totals, compute_ratio

type Rows = Sequence[Sequence[Sequence[str]]]

_CHRF_ORDER = 6
_CHRF_BETA = 2
_CHRF_STATISTICS = ("total", "reference", "matches")


def count_bleu(rows: Rows, max_order: int) -> dict[str, Floats]:
    """Count n-grams up to `max_order` in `rows`. Of two equally close lengths, use the shorter."""
    encoded = _encode_tokens(rows)
    lengths = np.array([len(row[0]) for row in rows])
    nearest = [min((abs(len(text) - len(row[0])), len(text)) for text in row[1:]) for row in rows]
    columns = {"hypothesis_length": lengths, "reference_length": np.array(nearest)[:, 1]}
    by_order = {
        "matches": _count_clipped_matches(encoded, max_order),
        "total": _count_ngrams(lengths, max_order),
    }
    for statistic, values in by_order.items():
        columns |= {f"{order}-gram/{statistic}": column for order, column in enumerate(values, 1)}
    return columns


def count_chrf(rows: Sequence[Sequence[str]]) -> dict[str, Floats]:
    """Count the character n-grams of `rows`, without whitespace, against the best reference."""
    texts = ["".join(text.split()) for row in rows for text in row]
    encoded = regroup_texts(_split_ids(to_code_points("".join(texts)).copy(), texts), rows)
    pairs = [(row[0], reference) for row in encoded for reference in row[1:]]
    total, reference = (
        _count_ngrams(np.array([len(pair[index]) for pair in pairs]), _CHRF_ORDER)
        for index in (0, 1)
    )
    statistics = total * (reference > 0), reference, _count_clipped_matches(pairs, _CHRF_ORDER)
    columns = {
        f"chrf_{statistic}_{order + 1}": values[order]
        for order in range(_CHRF_ORDER)
        for statistic, values in zip(_CHRF_STATISTICS, statistics, strict=True)
    }
    sizes = np.array([len(row) - 1 for row in rows])
    ranked = np.lexsort((-compute_chrf(columns), np.repeat(np.arange(len(rows)), sizes)))
    best = ranked[sizes.cumsum() - sizes]
    return {name: column[best] for name, column in columns.items()}


def compute_chrf(totals: Totals) -> Floats:
    """Compute the F-score of mean precision and recall over the non-empty orders of `totals`."""
    total, reference, matches = (
        np.array([totals[f"chrf_{statistic}_{order + 1}"] for order in range(_CHRF_ORDER)])
        for statistic in _CHRF_STATISTICS
    )
    is_used = (total > 0) & (reference > 0)
    precision, recall = (
        compute_ratio(
            np.where(is_used, compute_ratio(matches, denominator), 0).sum(axis=0),
            is_used.sum(axis=0),
        )
        for denominator in (total, reference)
    )
    weight = _CHRF_BETA**2
    return 100 * np.nan_to_num(
        compute_ratio((1 + weight) * precision * recall, weight * precision + recall)
    )


def count_ter(rows: Rows) -> dict[str, Floats]:
    """Count the minimum edits to any reference in `rows`, and the mean reference length."""
    from scorers.translation.kernels import count_ter_edits

    edits = [min(count_ter_edits(row[0], text) for text in row[1:]) for row in _encode_tokens(rows)]
    lengths = [sum(map(len, row[1:])) / (len(row) - 1) for row in rows]
    return {"ter_edits": np.array(edits), "ter_length": np.array(lengths)}


def count_edits(name: str, rows: Rows) -> dict[str, Floats]:
    """Count the edits to the closest reference, and its length. Ties go to the longer one.

    Args:
        name: The prefix of the column names.
        rows: The hypothesis and the references of each segment.
    """
    nearest = [min((edit_distance(row[0], text), -len(text)) for text in row[1:]) for row in rows]
    edits, lengths = np.abs(np.array(nearest)).T
    return {f"{name}_edits": edits, f"{name}_length": lengths}


def edit_distance(first: Sequence[Any], second: Sequence[Any]) -> int:
    """Return the Levenshtein distance between `first` and `second`, strings or token lists."""
    return Levenshtein.distance(first, second)


def regroup_texts[Text](
    texts: Iterable[Text], rows: Sequence[Sequence[object]]
) -> list[tuple[Text, ...]]:
    """Group `texts` into rows with the same sizes as `rows`."""
    remaining = iter(texts)
    return [tuple(islice(remaining, len(row))) for row in rows]


def _encode_tokens(rows: Rows) -> list[tuple[np.ndarray, ...]]:
    texts = list(chain.from_iterable(rows))
    id_by_token: dict[str, int] = defaultdict(count().__next__)
    token_ids = np.fromiter(map(id_by_token.__getitem__, chain.from_iterable(texts)), np.uint32)
    return regroup_texts(_split_ids(token_ids, texts), rows)


def _split_ids(token_ids: np.ndarray, texts: Sequence[Sequence[str]]) -> list[np.ndarray]:
    bounds = np.cumsum([0, *map(len, texts)]).tolist()
    return [token_ids[start:stop] for start, stop in pairwise(bounds)]


def _count_ngrams(lengths: np.ndarray, max_order: int) -> np.ndarray:
    """Return the n-gram counts of texts with these lengths, as (orders, texts)."""
    return np.maximum(lengths - np.arange(max_order)[:, None], 0)


def _count_clipped_matches(rows: Sequence[Sequence[np.ndarray]], max_order: int) -> np.ndarray:
    """Return the clipped n-gram matches of the hypotheses, as (orders, rows)."""
    from scorers.translation.kernels import count_matches

    matches = np.zeros((len(rows), max_order), np.int64)
    for counts, (hypothesis, *references) in zip(matches, rows, strict=True):
        matched = np.zeros((max_order, len(hypothesis)), bool)
        for reference in references:
            count_matches(hypothesis, reference, matched, counts)
    return matches.T
