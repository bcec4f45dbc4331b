"""Runs one job, and records its result or failure in its run directory."""

import logging
import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import time

from pipelines.config.plan import Plan
from pipelines.messages.errors import InputError, format_user_error
from pipelines.runs import attempt, cache, external_code, recording
from pipelines.runs.naming import JobNames
from pipelines.runs.provenance import compute_fingerprint, get_versions, hash_files
from pipelines.runs.run_directory import ATTEMPT, CONFIG, Job, Run, is_run_directory
from pipelines.runs.workspace import Workspace
from pipelines.tasks.protocol import Pipeline

log = logging.getLogger(__name__)


def run_job(
    plan: Plan,
    workspace: Workspace,
    *,
    names: JobNames | None = None,
    overrides: Sequence[str] = (),
    files: Mapping[str, str] | None = None,
) -> Run:
    """Run a job, unless it is resumed and its earlier result is still valid.

    An error is recorded in the returned run and not raised. KeyboardInterrupt is raised again.

    Args:
        plan: The validated config.
        workspace: The run directory and the execution options.
        names: Names the job within its sweep.
        overrides: The command-line overrides to record.
        files: Further text files for the run directory, by relative name.
    """
    directory = workspace.directory
    pipeline: Pipeline = plan.pipeline
    with attempt.create_job_lock(directory):
        job = Job(
            id=_choose_job_id(workspace),
            name=(names or JobNames())(plan),
            pipeline=plan.pipeline_name,
            system=pipeline.system,
            dataset=pipeline.dataset,
            started=time(),
            settings=plan.settings,
            overrides=overrides,
            versions=get_versions(),
            sweep=workspace.sweep,
            working_directory=str(Path.cwd()),
        )
        attempt.prepare_attempt(directory)
        if plan.resume and (earlier := _find_resumable_run(plan, workspace)):
            log.info("%s: already finished", earlier.job.name)
            return earlier
        texts = {CONFIG: plan.config, **(files or {})}
        recording.write_job(directory / ATTEMPT, job, texts)
        try:
            workspace.on_run_update(directory)
            _evaluate_and_commit(plan, job, workspace, texts)
        except KeyboardInterrupt:
            with suppress(OSError):
                attempt.fail_attempt(directory, "killed", "interrupted")
            raise
        except (Exception, SystemExit) as error:
            message = format_user_error(error)
            if message is None:
                log.exception("%s raised an unexpected error", job.name)
            attempt.fail_attempt(directory, "failed", message or repr(error))
    workspace.on_run_update(directory)
    return Run.open_latest(directory)


def _evaluate_and_commit(
    plan: Plan, job: Job, workspace: Workspace, file_names: Iterable[str]
) -> None:
    directory, inputs = workspace.directory, plan.pipeline.inputs()
    earlier = attempt.find_finished_run(directory) if workspace.sweep and not plan.resume else None
    if earlier and earlier.job.sweep == workspace.sweep:
        raise InputError(f"hydra.sweep.subdir gives this job the directory of {earlier.job.name}")
    attempt.check_run_directory(directory, inputs, [*file_names, *plan.pipeline.outputs()])
    fingerprint = _compute_job_fingerprint(plan, inputs)
    input_hashes = {str(path): hash_files([path]) for path in inputs}
    use_cache = plan.cache and cache.is_writable()
    # A corpus affects a model only through its text, which is in the cache key.
    model_nodes = "pipeline", "segmenter", "tagger"
    reuses_models = use_cache and not _list_external_code(plan, inputs, model_nodes)
    attempt_workspace = replace(
        workspace, directory=directory / ATTEMPT, cache=use_cache, reuses_models=reuses_models
    )
    evaluation = plan.pipeline.evaluate(plan.scorer, attempt_workspace)
    tool_versions = external_code.get_tool_versions(_list_external_code(plan, inputs, plan.code))
    versions = tool_versions | get_versions()
    job = replace(job, fingerprint=fingerprint, versions=versions, input_hashes=input_hashes)
    recording.write_result(attempt_workspace.directory, job, evaluation)
    attempt.commit_attempt(directory)


def _choose_job_id(workspace: Workspace) -> str:
    """A requeued job keeps its id. The driver has closed every other unfinished run."""
    if workspace.sweep and is_run_directory(workspace.directory / ATTEMPT):
        last = Run.open_latest(workspace.directory)
        if (last.status, last.job.sweep) == ("unfinished", workspace.sweep):
            return last.job.id
    return uuid.uuid4().hex


def _find_resumable_run(plan: Plan, workspace: Workspace) -> Run | None:
    earlier = attempt.find_finished_run(workspace.directory)
    if earlier is None or earlier.job.sweep != workspace.sweep:
        return None
    with suppress(Exception):  # The job itself reports an input that cannot be read.
        earlier.read_counts()  # Raises if they are corrupt.
        inputs = plan.pipeline.inputs()
        if code := _list_external_code(plan, inputs, plan.code):
            log.info("%s: runs again, since %s may have changed", earlier.job.name, code[0])
        elif earlier.job.fingerprint == _compute_job_fingerprint(plan, inputs):
            return earlier
    return None


def _list_external_code(plan: Plan, inputs: list[Path], config_nodes: Iterable[str]) -> list[str]:
    names = [name for node in config_nodes for name in plan.code.get(node, ())]
    names += external_code.find_model_code_names(inputs)
    return external_code.filter_external_names(names)


def _compute_job_fingerprint(plan: Plan, inputs: list[Path]) -> str:
    return compute_fingerprint(plan.settings, plan.code, hash_files(inputs), get_versions())
