"""The directory and the execution options of one job."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pipelines.runs import recording


@dataclass(frozen=True, kw_only=True)
class Workspace:
    """What a pipeline receives from the job that runs it.

    Attributes:
        directory: Where the job writes its files.
        sweep: The id of the job's sweep, if any.
        parallel: Whether other jobs run at the same time.
        cache: Whether the job may use the cache.
        reuses_models: Whether it may use the cache for fitted models too.
        on_run_update: Callback that receives the directory after each change to its records.
    """

    directory: Path
    sweep: str | None = None
    parallel: bool = False
    cache: bool = False
    reuses_models: bool = False
    on_run_update: Callable[[Path], None] = lambda directory: None

    def record_curve_point(self, point: Mapping[str, float]) -> None:
        """Append a point to the learning curve.

        Args:
            point: Metric values by name, such as `loss`.
        """
        recording.append_curve_point(self.directory, point)
        self.on_run_update(self.directory)
