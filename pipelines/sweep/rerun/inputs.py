"""Locates the input files of a recorded run, and verifies that they have not changed."""

import logging
import tempfile
from contextlib import chdir, suppress
from pathlib import Path

import yaml

from pipelines.config.components import find_code_names
from pipelines.config.paths import expand_paths
from pipelines.messages.errors import InputError
from pipelines.runs.provenance import compute_fingerprint, hash_files
from pipelines.runs.run_directory import JOB, Run, read_record
from pipelines.runs.workspace import Workspace
from pipelines.sweep.rerun.record import RecordedJob

log = logging.getLogger(__name__)

# In the order in which the fingerprint of format 2 hashed the files.
_SYSTEM_PATH_KEYS = (
    "segmenter.path",
    "segmenter.encoder",
    "segmenter.dictionary",
    "segmenter.user_dictionary",
    "segmenter.lexicons",
    "segmenter.base",
    "segmenter.teacher",
    "pipeline.predicted",
    "pipeline.model",
)


def find_working_directory(job: RecordedJob) -> Path:
    """Return the directory against which the job's relative paths are resolved.

    The candidates are the current directory, the recorded one, and the ancestors of the run
    directory, for a project that has moved. The first with the most input files is selected.

    Args:
        job: The recorded job.
    """
    run_directory, current_directory = job.run.directory, Path.cwd()
    named = [current_directory, *filter(None, [_read_working_directory(job.run)])]
    named.sort(key=lambda directory: not run_directory.is_relative_to(directory))

    def count_inputs(directory: Path) -> int:
        with suppress(InputError, OSError), chdir(directory):
            return sum(path.exists() for path in job.plan.pipeline.inputs())
        return 0 if directory.is_dir() else -1

    best = max([*named, *run_directory.parents], key=count_inputs)
    with suppress(InputError, OSError), chdir(best):
        if all(path.is_absolute() for path in job.plan.pipeline.inputs()):
            return current_directory
    return best


def verify_inputs(job: RecordedJob) -> None:
    """Compare the job's input files with the recorded hashes.

    Args:
        job: The recorded job. Relative paths are resolved against the current directory.

    Raises:
        InputError: A file is missing or has changed. The message names it.
    """
    inputs: list[Path] = job.plan.pipeline.inputs()
    if job.run.job.input_hashes:
        changed = _find_changed_files(job.run, inputs)
    else:
        changed = _find_changes_without_hashes(job, inputs)
    if changed:
        names = ", ".join(dict.fromkeys(changed))
        raise InputError(f"the input of {job.run.job.name} has changed since that run: {names}")


def _read_working_directory(run: Run) -> Path | None:
    if run.job.working_directory:
        return Path(run.job.working_directory)
    with suppress(OSError, yaml.YAMLError, LookupError, TypeError):
        dump = yaml.load((run.directory / ".hydra" / "hydra.yaml").read_bytes(), yaml.CSafeLoader)
        return Path(dump["hydra"]["runtime"]["cwd"])
    return None


def _find_changed_files(run: Run, inputs: list[Path]) -> list[str]:
    recorded = run.job.input_hashes
    current = {str(path): hash_files([path]) for path in inputs}
    # A shipped or downloaded file has another path on another machine, so its hash identifies it.
    changed = [
        name + " (missing)" * (not Path(name).exists())
        for name, digest in current.items()
        if (digest != recorded[name] if name in recorded else digest not in recorded.values())
    ]
    return changed or [
        f"{name} (missing)" for name, digest in recorded.items() if digest not in current.values()
    ]


def _find_changes_without_hashes(job: RecordedJob, inputs: list[Path]) -> list[str]:
    """Formats 1 and 2 have a digest of each corpus split, but no hash of each file."""
    record = read_record(job.run.directory / JOB)
    system_files = [path for path in _list_system_paths(job) if path in inputs]
    # The fingerprint of format 1 covers files of that Python installation, so it is unusable.
    has_fingerprint = record["format_version"] > 1
    if has_fingerprint:
        code = {key: find_code_names(node) for key, node in job.config.items()}
        recorded_order = inputs[: len(inputs) - len(system_files)] + system_files
        for paths in (inputs, recorded_order):
            values = job.run.job.settings, code, hash_files(paths), record["job"]["versions"]
            if compute_fingerprint(*values) == job.run.job.fingerprint:
                return []
    if changed := _find_changed_datasets(job):
        return changed
    names = list(map(str, system_files))
    if names and not has_fingerprint:
        log.warning("%s: the record has no hash of %s", job.run.job.name, ", ".join(names))
    return [" or ".join(names)] if names and has_fingerprint else []


def _find_changed_datasets(job: RecordedJob) -> list[str]:
    pipeline = job.plan.pipeline
    if hasattr(pipeline, "compute_digests"):
        digests = pipeline.compute_digests()
    else:
        with tempfile.TemporaryDirectory() as directory:
            evaluation = pipeline.evaluate(job.plan.scorer, Workspace(directory=Path(directory)))
        digests = {dataset.digest for dataset in evaluation.datasets}
    return [dataset.source for dataset in job.run.datasets if dataset.digest not in digests]


def _list_system_paths(job: RecordedJob) -> list[Path]:
    """Return the settings that may name a dictionary, a model or a prediction file, as paths."""
    values = [job.plan.settings.get(key) for key in _SYSTEM_PATH_KEYS]
    return [
        path for value in values if isinstance(value, str | list) for path in expand_paths(value)
    ]
