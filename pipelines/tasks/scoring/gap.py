"""Scores a system's answers to GAP."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pipelines.formats.gap import parse_gap, parse_gap_texts
from pipelines.messages.errors import InputError
from pipelines.runs.evaluation import Evaluation
from pipelines.tasks.scoring.base import FileScoring, add_details
from scorers.base import Score, Scorer
from scorers.errors import ScoreError
from segmenters.files.lines import read_lines

if TYPE_CHECKING:
    from pipelines.config.components import Component
    from pipelines.runs.workspace import Workspace


@dataclass(kw_only=True)
class GapPipeline(FileScoring):
    """Scores the answers in `predicted` against `gold`, the path of a GAP table."""

    gold: str | None = None

    task = "gap"
    sample_suffix = ".tsv"

    def get_gold_settings(self) -> list[str]:
        return [] if self.gold is None else [self.gold]

    def evaluate(self, scorer: Component, workspace: Workspace) -> Evaluation:
        """Score the files, and store each example's text and answers for the report."""
        evaluation = super().evaluate(scorer, workspace)
        gold, predicted = self.inputs()
        lines = read_lines(gold, self.encoding)
        if (texts := parse_gap_texts(lines, gold)) is None:
            return evaluation
        examples = parse_gap(lines, gold, gold=True).examples
        actual = parse_gap(read_lines(predicted, self.encoding), predicted, gold=False).examples
        answers = [
            {"id": name, **text, "gold": list(example[1:]), "predicted": list(actual[name])}
            for (name, example), text in zip(examples.items(), texts, strict=True)
        ]
        return add_details(evaluation, answers=answers)

    def score(self, scorer: Scorer) -> tuple[Score, list[str]]:
        gold, predicted = self.inputs()
        gold_file = parse_gap(read_lines(gold, self.encoding), gold, gold=True)
        lines = read_lines(predicted, self.encoding)
        predicted_file = parse_gap(lines, predicted, gold=False)
        try:
            return scorer.score(gold_file.examples, predicted_file.examples), lines
        except ScoreError as error:
            path, file = (gold, gold_file) if error.role == "gold" else (predicted, predicted_file)
            if error.item is None:
                raise InputError(f"{path}: {error}") from None
            raise InputError.at(path, file.lines[error.item], str(error)) from None
