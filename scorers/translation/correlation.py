"""Correlation of automatic metrics with human ratings."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from scorers.base import Score, Scorer
from scorers.errors import ScoreError
from scorers.names import format_examples
from scorers.translation.ratings import Ranking

_MIN_POINTS = 3


class Correlation(NamedTuple):
    """Correlation coefficients; None for fewer than three points, or for constant input.

    Attributes:
        pearson: Pearson's r.
        kendall: Kendall's tau-b.
        points: The number of points.
    """

    pearson: float | None
    kendall: float | None
    points: int


def correlate(first: Sequence[float | None], second: Sequence[float | None]) -> Correlation:
    """Correlate the equally long `first` and `second`, over the indices where both are defined."""
    from scipy.stats import kendalltau, pearsonr

    if len(first) != len(second):
        raise ScoreError(f"{len(first)} scores cannot be correlated with {len(second)}")
    points = np.array([first, second], np.float64)
    points = points[:, np.isfinite(points).all(axis=0)]
    point_count = points.shape[1]
    if point_count < _MIN_POINTS or not np.ptp(points, axis=1).all():
        return Correlation(None, None, point_count)
    return Correlation(float(pearsonr(*points)[0]), float(kendalltau(*points)[0]), point_count)


def correlate_metrics(
    ranking: Ranking, scorer: Scorer, scores: Mapping[str, Score], *, by_line: bool = False
) -> dict[str, dict[str, Correlation]]:
    """Correlate each headline metric with the human ratings.

    Args:
        ranking: The ranking of one language pair.
        scorer: The scorer that produced `scores`.
        scores: The automatic scores of rated systems, by system name.
        by_line: Whether the rated segment ids are one-based line numbers, which cannot be detected.
            This adds the segment level.

    Returns:
        The correlation of each metric, under the level `system` and, with `by_line`, `segment`.
    """
    means = {standing.system: standing.score for standing in ranking.standings}
    if not scores or scores.keys() - means.keys():
        raise ScoreError(f"give scores for some of the rated systems: {format_examples(means)}")
    if len({score.signature for score in scores.values()}) > 1:
        raise ScoreError("only scores with one signature can be correlated")
    first = next(iter(scores.values()))
    names = [name for name in scorer.headline if name in first.metrics]
    human = [means[system] for system in scores]
    levels = {
        "system": {n: correlate([s.metrics[n] for s in scores.values()], human) for n in names}
    }
    if by_line:
        skipped = set(map(str, first.details.get("skipped_segments", ())))
        line_count = len(first.counts.values) + len(skipped)
        lines = (line for line in map(str, range(1, line_count + 1)) if line not in skipped)
        rows = {line: row for row, line in enumerate(lines)}
        values, human = [], []
        for system, score in scores.items():
            for segment, mean in ranking.segment_scores[system].items():
                if str(segment) in skipped:
                    continue
                if str(segment) not in rows:
                    raise ScoreError(
                        f"the rated segment {segment} is not a line number from 1 to {line_count}"
                    )
                values.append(score.counts.values[rows[str(segment)]])
                human.append(mean)
        automatic = scorer.metrics(dict(zip(first.counts.columns, np.array(values).T, strict=True)))
        levels["segment"] = {name: correlate(automatic[name].tolist(), human) for name in names}
    return levels
