"""The base class of the pipelines that score a system's output file."""

import logging
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pipelines.config.paths import expand_path
from pipelines.messages.errors import InputError
from pipelines.runs.evaluation import Dataset, Evaluation
from pipelines.runs.run_directory import DETAILS
from scorers.base import Score, Scorer

if TYPE_CHECKING:
    from pipelines.config.components import Component
    from pipelines.runs.workspace import Workspace

_SAMPLES = Path(__file__).parents[2] / "samples"
_log = logging.getLogger(__name__)


@dataclass(kw_only=True)
class FileScoring(ABC):
    """Scores `predicted` against a subclass's `gold`. With neither, it scores the sample.

    Attributes:
        predicted: The path of the system's output.
        encoding: The encoding of all files.
    """

    predicted: str | None = None
    encoding: str = "utf-8"

    task: ClassVar[str]
    sample_suffix: ClassVar[str]

    @abstractmethod
    def get_gold_settings(self) -> list[str]:
        """Return the gold paths that the settings specify."""

    @abstractmethod
    def score(self, scorer: Any) -> tuple[Score, list[str]]:
        """Return the score by `scorer`, and the lines of the prediction."""

    @property
    def system(self) -> str:
        return get_file_stem(self.get_predicted_path())

    @property
    def dataset(self) -> str:
        return (
            get_file_stem(self.get_gold_paths()[0])
            if self.get_gold_settings()
            else f"{self.task}-sample"
        )

    def get_gold_paths(self) -> list[Path]:
        """Return the gold files or directories, or the sample's."""
        return list(map(expand_path, self.get_gold_settings())) or [self._get_sample_path("gold")]

    def get_predicted_path(self) -> Path:
        """Return the system's file or directory, or the sample's."""
        if self.predicted is not None:
            return expand_path(self.predicted)
        if self.get_gold_settings():
            raise InputError("pipeline.gold is set, so set pipeline.predicted too")
        return self._get_sample_path("system-a")

    def inputs(self) -> list[Path]:
        return [*self.get_gold_paths(), self.get_predicted_path()]

    def outputs(self) -> list[str]:
        return [DETAILS]

    def evaluate(self, scorer: Component, workspace: Workspace) -> Evaluation:
        return self.score_files(scorer.build())

    def score_files(self, scorer: Scorer) -> Evaluation:
        """Read the files, score them with `scorer`, and log the warnings."""
        if scorer.task != self.task:
            raise InputError(f"the {self.task} pipeline cannot use a {scorer.task} scorer")
        score, lines = self.score(scorer)
        notes = tuple(score.details.get("notes", ()))
        for note in notes:
            _log.warning("%s: %s", self.system, note)
        source = ", ".join(map(str, self.get_gold_paths()))
        gold = Dataset("gold", self.dataset, source, str(score.identity.get("gold", "")))
        texts = {"predictions.txt": "\n".join([*lines, ""])}
        return Evaluation(scorer, score, (gold,), texts, notes=notes)

    def _get_sample_path(self, name: str) -> Path:
        return _SAMPLES / self.task / f"{name}{self.sample_suffix}"


def attach_segmenter[ScorerType: Scorer](scorer: ScorerType, directory: str | None) -> ScorerType:
    """Return `scorer`, using the saved segmenter in `directory` unless that is None."""
    if directory is None:
        return scorer
    from segmenters.loading import load

    settings: dict[str, Any] = {
        **scorer.settings(),
        "segment": load(expand_path(directory)).segment,
    }
    return type(scorer)(**settings)


def add_details(evaluation: Evaluation, **details: Any) -> Evaluation:
    """Return a copy of `evaluation` whose score has the additional `details`."""
    score = evaluation.score
    return replace(evaluation, score=replace(score, details={**score.details, **details}))


def get_file_stem(path: Path) -> str:
    """Return the name of `path` without its suffix and without `.gz`."""
    return Path(path.absolute().name.removesuffix(".gz")).stem
