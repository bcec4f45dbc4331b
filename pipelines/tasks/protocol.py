"""The interface between a job and its pipeline."""

from pathlib import Path
from typing import Protocol

from pipelines.config.components import Component
from pipelines.runs.evaluation import Evaluation
from pipelines.runs.workspace import Workspace


class Pipeline(Protocol):
    """A pipeline. Its constructor takes the `pipeline.*` settings, and accesses no file."""

    @property
    def system(self) -> str:
        """A short name for what is scored, such as the prediction file's stem."""

    @property
    def dataset(self) -> str:
        """A short name for the gold data."""

    def inputs(self) -> list[Path]:
        """Return every file or directory that the result depends on."""

    def outputs(self) -> list[str]:
        """Return the names of the files that it is known to add to the run directory."""

    def evaluate(self, scorer: Component, workspace: Workspace) -> Evaluation:
        """Produce or read the predictions, and score them.

        Args:
            scorer: The configured scorer, not yet instantiated.
            workspace: The job's directory and execution options.
        """
