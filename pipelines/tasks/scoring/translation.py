"""Scores a system's translations."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from pipelines.config.paths import expand_path
from pipelines.formats.translations.reader import ParallelText, TranslationFormat, read_parallel
from pipelines.messages.errors import InputError
from pipelines.runs.evaluation import Evaluation
from pipelines.tasks.scoring.base import FileScoring, attach_segmenter
from scorers.base import Score, Scorer
from scorers.errors import ScoreError
from scorers.translation.scorer import is_placeholder

if TYPE_CHECKING:
    from pipelines.config.components import Component
    from pipelines.runs.workspace import Workspace


@dataclass(kw_only=True)
class TranslationPipeline(FileScoring):
    """Scores a file of translations.

    Attributes:
        gold: One reference file or several.
        format: The format of all files; `auto` detects each file's.
        key: The key of the text in JSON Lines.
        predicted_key: `key` for the output alone. In XML, the system.
        gold_key: `key` for the references alone. In XML, the translator or the language.
        model: The directory of a saved segmenter to tokenize with.
    """

    gold: str | list[str] | None = None
    format: TranslationFormat = "auto"
    key: str | None = None
    predicted_key: str | None = None
    gold_key: str | None = None
    model: str | None = None

    task = "mt"
    sample_suffix = ".txt"

    def get_gold_settings(self) -> list[str]:
        return [self.gold] if isinstance(self.gold, str) else list(self.gold or ())

    def inputs(self) -> list[Path]:
        return super().inputs() + ([] if self.model is None else [expand_path(self.model)])

    def read(self) -> ParallelText:
        """Read the hypotheses, each paired with its references."""
        return read_parallel(
            self.get_predicted_path(),
            self.get_gold_paths(),
            self.encoding,
            self.format,
            self.key,
            {"predicted": self.predicted_key, "gold": self.gold_key},
        )

    def evaluate(self, scorer: Component, workspace: Workspace) -> Evaluation:
        """Score the files, and store each segment's first reference for the report."""
        evaluation = super().evaluate(scorer, workspace)
        references = _select_scored(self.read().references, evaluation.score)
        first = (next(filter(_is_reference, texts), "") for texts in references)
        gold = "".join(f"{_join_lines(text)}\n" for text in first)
        return replace(evaluation, texts={**evaluation.texts, "gold.txt": gold})

    def score(self, scorer: Scorer) -> tuple[Score, list[str]]:
        parallel = self.read()
        try:
            scorer = attach_segmenter(scorer, self.model)
            score = scorer.score(parallel.references, parallel.hypotheses)
        except ScoreError as error:
            if error.item is None:
                raise
            location = f"{self.get_predicted_path()} or a reference"
            raise InputError.at(location, parallel.lines[error.item], str(error)) from None
        details = {**score.details, "notes": [*parallel.notes, *score.details.get("notes", ())]}
        hypotheses = _select_scored(parallel.hypotheses, score)
        return replace(score, details=details), list(map(_join_lines, hypotheses))


def _select_scored[Segment](segments: list[Segment], score: Score) -> list[Segment]:
    skipped = set(score.details.get("skipped_segments", ()))
    return [segment for number, segment in enumerate(segments, 1) if number not in skipped]


def _is_reference(text: str) -> bool:
    return bool(text.strip()) and not is_placeholder(text)


def _join_lines(text: str) -> str:
    return " ".join(text.splitlines())
