"""Ranks systems by a file of human ratings, and correlates automatic metrics with them."""

import dataclasses
import logging
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipelines.config.paths import expand_path
from pipelines.formats.ratings import Better, normalize_pair, parse_ratings
from pipelines.messages.errors import InputError
from pipelines.tasks.scoring.translation import TranslationPipeline
from scorers.base import Score, Scorer, compute_digest, format_signature
from scorers.errors import ScoreError
from scorers.names import format_examples, sanitize_metric_name
from scorers.translation.correlation import correlate_metrics
from scorers.translation.ratings import Ranking, RatingScorer, rank_language_pairs
from segmenters.files.lines import read_lines

_SUBMISSION_NUMBER = re.compile(r"\.\d+$")  # WMT's ratings call the system NiuTrans `NiuTrans.9`.
_log = logging.getLogger(__name__)


@dataclass(kw_only=True)
class HumanEvaluation:
    """Ranks systems by human ratings, and correlates automatic metrics with them.

    Attributes:
        ratings: The path of the ratings table.
        pipeline: The pipeline that reads the references and each output.
        scorer: The scorer of the automatic metrics.
        outputs: The systems' translations, as FILE or SYSTEM=FILE.
        by_line: Whether segment ids are line numbers, which adds segment-level correlations.
        pair: The only language pair to rank.
        better: Which scores are better.
        severity_weights: (severity, penalty) pairs for MQM error rows.
    """

    ratings: str
    pipeline: TranslationPipeline
    scorer: Scorer
    outputs: Sequence[str] = ()
    by_line: bool = False
    pair: str | None = None
    better: Better | None = None
    severity_weights: Sequence[tuple[str, float]] = ()

    def evaluate(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Return the rankings and correlations as JSON values. `options` go to `rank_systems`."""
        rankings = self._rank_pairs(options)
        if self.outputs and len(rankings) > 1:
            raise InputError(
                f"pass the outputs' language pair as --pair: {format_examples(rankings)}"
            )
        metrics: dict[str, Any] = {}
        standings = []
        for pair, ranking in rankings.items():
            scores = {
                system: dataclasses.replace(self.pipeline, predicted=file)
                .score_files(self.scorer)
                .score
                for system, file in _assign_outputs(self.outputs, ranking.segment_scores).items()
            }
            notes = list(ranking.notes)
            if scores and (
                unscored := [name for name in ranking.segment_scores if name not in scores]
            ):
                notes.append(
                    f"left out of the correlations, with no output: {format_examples(unscored)}"
                )
            for note in notes:
                _log.warning("%s: %s", ", ".join(filter(None, [self.ratings, pair])), note)
            prefix = f"pair/{sanitize_metric_name(str(pair))}/" if len(rankings) > 1 else ""
            metrics |= {
                prefix + name: value for name, value in self._iterate_metrics(ranking, scores)
            }
            for standing in ranking.standings:
                system_metrics = (
                    scores[standing.system].metrics if standing.system in scores else {}
                )
                automatic = {
                    name: system_metrics[name]
                    for name in self.scorer.headline
                    if name in system_metrics
                }
                standings.append({**standing._asdict(), "pair": pair, "automatic": automatic})
        identity = ranking.identity | dict(next(iter(scores.values())).identity if scores else {})
        if len(rankings) > 1:
            identity["ratings"] = compute_digest(item.signature for item in rankings.values())
        signature = format_signature(RatingScorer.task, identity)
        return {"metrics": metrics, "signature": signature, "ranking": standings}

    def _rank_pairs(self, options: Mapping[str, Any]) -> dict[str | None, Ranking]:
        path = expand_path(self.ratings)
        lines = read_lines(path, self.pipeline.encoding)
        ratings = parse_ratings(lines, path, self.better, dict(self.severity_weights))
        if self.pair is not None:
            pairs = dict.fromkeys(rating.pair or "no language pair" for rating in ratings)
            if (pair := normalize_pair(self.pair)) not in pairs:
                raise InputError(f"{path} has no pair {self.pair}; it has {format_examples(pairs)}")
            ratings = [rating for rating in ratings if rating.pair == pair]
        try:
            return rank_language_pairs(ratings, **options)
        except ScoreError as error:
            raise InputError(f"{path}: {error}") from None

    def _iterate_metrics(
        self, ranking: Ranking, scores: Mapping[str, Score]
    ) -> Iterator[tuple[str, Any]]:
        for standing in ranking.standings:
            yield f"system/{sanitize_metric_name(standing.system)}/score", standing.score
        yield from ranking.left_out.items()
        if scores:
            levels = correlate_metrics(ranking, self.scorer, scores, by_line=self.by_line)
            for level, correlations in levels.items():
                for name, correlation in correlations.items():
                    for part, value in correlation._asdict().items():
                        yield f"correlation/{level}/{name}/{part}", value


def _assign_outputs(outputs: Sequence[str], systems: Collection[str]) -> dict[str, str]:
    """Map systems to files, from SYSTEM=FILE or a dot-delimited part of the file name."""
    files: dict[str, str] = {}
    for output in outputs:
        system, _, file = output.partition("=")
        if not file or system not in systems:
            file, dotted = output, f".{Path(output).name}."
            matches = [name for name in systems if f".{name}." in dotted] or [
                name for name in systems if f".{_SUBMISSION_NUMBER.sub('', name)}." in dotted
            ]
            if len(matches) != 1:
                raise InputError(
                    f"cannot tell which rated system {output} is; "
                    f"write SYSTEM=FILE, with one of {format_examples(matches or systems)}"
                )
            system = matches[0]
        if files.setdefault(system, file) != file:
            raise InputError(f"both {files[system]} and {file} are the system {system}")
    return files
