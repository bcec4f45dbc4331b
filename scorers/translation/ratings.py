"""Human ratings of translations: a ranking of the systems in each language pair."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from scorers.base import (
    Counts,
    Floats,
    Scorer,
    Setting,
    Tally,
    Totals,
    compute_digest,
    compute_ratio,
    format_signature,
)
from scorers.errors import ScoreError
from scorers.names import format_count, format_examples
from scorers.significance import DEFAULT_RESAMPLES, Interval, compare

MAX_SYSTEMS = 200
MAX_RATING = 1e12


class Rating(NamedTuple):
    """One human judgement of one system's translation of one segment.

    Attributes:
        system: The system name.
        segment: The segment id.
        score: The rating, where higher is better; None or NaN if it is missing.
        rater: The rater's id, if known.
        pair: The language pair, if known.
        control: Whether this is a quality-control item, which is not scored.
    """

    system: str
    segment: Hashable
    score: float | None
    rater: Hashable | None = None
    pair: str | None = None
    control: bool = False


class Standing(NamedTuple):
    """One system's row in a ranking.

    Attributes:
        system: The system name.
        score: Its mean rating.
        interval: The bootstrap interval of `score`.
        ranks: The best and the worst rank that the paired tests allow.
        segments: The number of rated segments.
    """

    system: str
    score: float
    interval: Interval | None
    ranks: tuple[int, int]
    segments: int


@dataclass(frozen=True)
class Ranking:
    """The ranking of one language pair.

    Attributes:
        standings: The systems, best first.
        segment_scores: Each system's mean rating of each segment.
        identity: The entries of the signature.
        left_out: The counts of `missing_scores` and `control_rows`.
        notes: Warnings for the user.
    """

    standings: list[Standing]
    segment_scores: dict[str, dict[Hashable, float]]
    identity: dict[str, Setting]
    left_out: dict[str, int]
    notes: list[str]

    @property
    def signature(self) -> str:
        """The identity on one line, to quote beside a figure."""
        return format_signature(RatingScorer.task, self.identity)


class RatingScorer(Scorer[Sequence[Hashable], Mapping[Hashable, float]]):
    """Scores a system by its mean rating over its rated segments."""

    task = "human"
    primary = "score"
    headline = ("score",)

    def count(self, gold: Sequence[Hashable], predicted: Mapping[Hashable, float]) -> Tally:
        columns: dict[str, list[float]] = {
            "sum": [predicted.get(segment, 0.0) for segment in gold],
            "segments": [segment in predicted for segment in gold],
        }
        return Tally(Counts.of(columns), {})

    def metrics(self, totals: Totals) -> dict[str, Floats]:
        return {
            "score": compute_ratio(totals["sum"], totals["segments"]),
            "segments": totals["segments"],
        }


def rank_language_pairs(ratings: Iterable[Sequence], **options: Any) -> dict[str | None, Ranking]:
    """Rank each language pair in `ratings` separately, passing `options` to `rank_systems`."""
    by_pair: dict[str | None, list[Rating]] = {}
    for rating in _validate_ratings(ratings):
        by_pair.setdefault(rating.pair, []).append(rating)
    return {pair: rank_systems(by_pair[pair], **options) for pair in sorted(by_pair, key=str)}


def rank_systems(
    ratings: Iterable[Sequence],
    *,
    level: float = 0.95,
    resamples: int = DEFAULT_RESAMPLES,
    seed: int = 0,
) -> Ranking:
    """Rank the systems of one language pair. If raters are named, use per-rater z-scores.

    Args:
        ratings: `Rating` records, or tuples of their fields.
        level: The confidence level.
        resamples: The number of resamples.
        seed: The random seed.

    Raises:
        ScoreError: If a rating is malformed, or the ratings mix language pairs.
    """
    rows, left_out, notes = _filter_ratings(_validate_ratings(ratings))
    scores = np.array([row.score for row in rows], np.float64)
    by_rater = rows[0].rater is not None
    if any((row.rater is not None) != by_rater for row in rows):
        raise ScoreError("name the rater of all ratings or of none")
    if by_rater:
        scores, constant_count = _standardize(scores, _encode_keys([row.rater for row in rows]))
        if constant_count:
            notes.append(
                f"{format_count(constant_count, 'rater')} gave one score only, which counts as 0"
            )
    cells = [(row.system, row.segment) for row in rows]
    means: dict[str, dict[Hashable, float]] = {}
    for (system, segment), mean in zip(
        dict.fromkeys(cells), _average_by_group(scores, _encode_keys(cells)).tolist(), strict=True
    ):
        means.setdefault(system, {})[segment] = mean
    if len(means) > MAX_SYSTEMS:
        raise ScoreError(f"the ratings name more than the limit of {MAX_SYSTEMS} systems")

    scorer, segments = RatingScorer(), sorted({row.segment for row in rows}, key=str)
    counts = {system: scorer.count(segments, means[system]).counts for system in sorted(means)}
    tests = compare(scorer, counts, level=level, resamples=resamples, seed=seed)
    wins = [
        pair
        for pair, test in tests.pairs.items()
        if (test.difference or 0) > 0 and (test.p_value or 1) < 1 - level
    ]
    standings = []
    for system in counts:
        above, below = (sum(pair[index] == system for pair in wins) for index in (1, 0))
        ranks, mean = (1 + above, len(counts) - below), tests.scores[system] or 0.0
        standings.append(Standing(system, mean, tests.intervals[system], ranks, len(means[system])))
    standings.sort(key=lambda standing: -standing.score)
    digest = compute_digest(sorted(f"{row.system}\t{row.segment}\t{row.score}" for row in rows))
    return Ranking(standings, means, {"by_rater": by_rater, "ratings": digest}, left_out, notes)


def _validate_ratings(ratings: Iterable[Sequence]) -> list[Rating]:
    rows: list[Rating] = []
    for item, fields in enumerate(ratings):
        try:
            rating = Rating(*fields)
            is_missing = rating.score is None or math.isnan(rating.score)
            is_valid = is_missing or math.fabs(rating.score or 0) <= MAX_RATING
        except TypeError, OverflowError:
            is_valid = False
        if not is_valid:
            message = f"needs a system, a segment and a number no larger than {MAX_RATING:g}"
            raise ScoreError(f"rating {item + 1} {message}", item=item)
        rows.append(rating._replace(score=None if is_missing else float(rating.score or 0)))
    if not rows:
        raise ScoreError("there are no ratings")
    return rows


def _filter_ratings(ratings: list[Rating]) -> tuple[list[Rating], dict[str, int], list[str]]:
    """Return the scored ratings, the counts of the excluded ones, and notes about those."""
    if len(pairs := dict.fromkeys(rating.pair for rating in ratings)) > 1:
        raise ScoreError(f"the ratings mix {format_examples(pairs)}; use rank_language_pairs")
    regular = [rating for rating in ratings if not rating.control]
    scored = [rating for rating in regular if rating.score is not None]
    if not scored:
        suffix = f" of {ratings[0].pair}" if ratings[0].pair else ""
        raise ScoreError(f"all ratings{suffix} lack a score or are for quality control")
    notes = []
    if missing := len(regular) - len(scored):
        notes.append(f"skipped {format_count(missing, 'missing score')}")
    if controls := len(ratings) - len(regular):
        notes.append(f"left out {format_count(controls, 'quality-control row')}")
    if unrated := {rating.system for rating in regular} - {rating.system for rating in scored}:
        notes.append(f"not ranked, with no score at all: {format_examples(sorted(unrated))}")
    return scored, {"missing_scores": missing, "control_rows": controls}, notes


def _encode_keys(keys: Sequence[Hashable]) -> np.ndarray:
    id_by_key: dict[Hashable, int] = {}
    return np.array([id_by_key.setdefault(key, len(id_by_key)) for key in keys])


def _average_by_group(values: Floats, groups: np.ndarray) -> Floats:
    return np.bincount(groups, values) / np.bincount(groups)


def _standardize(scores: Floats, raters: np.ndarray) -> tuple[Floats, int]:
    """Return per-rater z-scores, and the number of raters with zero variance."""
    # Measured from a rater's first score, equal scores are exactly 0 whatever the rounding.
    shifted = scores - scores[np.unique(raters, return_index=True)[1]][raters]
    centred = shifted - _average_by_group(shifted, raters)[raters]
    deviations = np.sqrt(np.bincount(raters, centred**2) / np.maximum(np.bincount(raters) - 1, 1))
    if not deviations.any():
        raise ScoreError("no rater gave two different scores; leave the raters out")
    return np.nan_to_num(compute_ratio(centred, deviations[raters])), int(
        np.count_nonzero(deviations == 0)
    )
