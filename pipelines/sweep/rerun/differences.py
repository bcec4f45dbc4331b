"""Reports how a rerun differs from its record: versions, predictions and metrics."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

from pipelines.messages.terminal import escape_control_characters
from pipelines.report.leaderboard import COSTS
from pipelines.runs.run_directory import MODEL, PREDICTIONS, Run, is_run_directory
from pipelines.sweep.monitor import format_job_label
from pipelines.sweep.rerun.record import RecordedJob

log = logging.getLogger(__name__)

_TOLERANCE = 1e-9


def list_version_changes(pairs: Iterable[tuple[Run, Mapping[str, str]]]) -> list[str]:
    """Return each changed version once, as `NAME RECORDED -> CURRENT`.

    Args:
        pairs: Recorded runs, each with the current versions by name.
    """
    changes = (
        f"{name} {version} -> {current[name]}"
        for run, current in pairs
        for name, version in run.job.versions.items()
        if current.get(name, version) != version
    )
    return list(dict.fromkeys(changes))


def print_comparison(jobs: Sequence[RecordedJob], output: Path, known_changes: list[str]) -> bool:
    """Print whether each new run has the recorded predictions, and which metrics changed.

    Args:
        jobs: The recorded jobs.
        output: The rerun's output directory.
        known_changes: The version changes that have been reported already.

    Returns:
        Whether every job finished with identical predictions.
    """
    pairs = [
        (job.run, run)
        for job in jobs
        if is_run_directory(directory := output / job.subdirectory)
        and (run := Run.open(directory)).status == "finished"
    ]
    # The version of an external tool is known only after it has been imported.
    changes = list_version_changes((recorded, run.job.versions) for recorded, run in pairs)
    if tool_changes := [change for change in changes if change not in known_changes]:
        log.info("external code that differs: %s", ", ".join(tool_changes))
    identical_count = 0
    for recorded, run in pairs:
        lines = list(zip_longest(recorded.read_lines(PREDICTIONS), run.read_lines(PREDICTIONS)))
        changed_count = sum(old != new for old, new in lines)
        identical_count += not changed_count
        verdict = (
            f"differ in {changed_count:,} of {len(lines):,} lines"
            if changed_count
            else "are identical"
        )
        label = format_job_label(run) if run.job.sweep else run.job.name
        details = list(_format_metric_changes(recorded, run))
        if changed_count and not details:
            details = ["  no metric changed"]
        if changed_count:
            details += _explain_release_change(recorded, run)
        for line in (f"{label}: the predictions {verdict}", *details):
            print(escape_control_characters(line))
    if len(jobs) > 1:
        print(f"{identical_count} of {len(jobs)} runs have identical predictions")
    return identical_count == len(jobs)


def _explain_release_change(recorded: Run, run: Run) -> Iterator[str]:
    old, new = (job.versions.get("segbench") for job in (recorded.job, run.job))
    if old != new and (run.directory / MODEL).is_dir():
        yield (
            f"  the default rules and training of segbench changed between {old} and {new} (see "
            "CHANGELOG.md); to score the recorded model, use segmenter=saved"
        )


def _format_metric_changes(recorded: Run, run: Run) -> Iterator[str]:
    for name, old in recorded.metrics.items():
        new = run.metrics.get(name)
        if name in COSTS or old == new:
            continue
        if old is None or new is None:
            yield f"  {name}: {_format_metric(old)} -> {_format_metric(new)}"
        elif abs(new - old) > _TOLERANCE:
            difference = format(new - old, "+" if isinstance(new - old, int) else "+.3g")
            yield f"  {name}: {_format_metric(old)} -> {_format_metric(new)} ({difference})"


def _format_metric(value: float | None) -> str:
    if value is None:
        return "undefined"
    return f"{value:.4f}" if isinstance(value, float) else str(value)
