"""Writes the files of a run."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from time import time
from typing import Any

import numpy as np

from pipelines.runs.evaluation import Evaluation
from pipelines.runs.run_directory import (
    COUNTS,
    CURVE,
    DETAILS,
    FAILURE,
    FORMAT_VERSION,
    JOB,
    RESULT,
    Failure,
    Job,
)
from segmenters.storage.atomic import write_atomically


def write_job(directory: Path, job: Job, texts: Mapping[str, str]) -> None:
    """Create a run's directory and its first record.

    Args:
        directory: The directory that the job writes to.
        job: The job's record.
        texts: The files that are known before the job starts, by relative name.
    """
    directory.mkdir(parents=True, exist_ok=True)
    _write_texts(directory, texts)
    write_record(directory / JOB, {"job": asdict(job)})


def append_curve_point(directory: Path, point: Mapping[str, float]) -> None:
    """Append a point to the learning curve.

    Args:
        directory: The directory that the job writes to.
        point: Metric values by name.
    """
    with (directory / CURVE).open("a", encoding="utf-8") as file:
        file.write(json.dumps({name: float(value) for name, value in point.items()}) + "\n")


def write_result(directory: Path, job: Job, evaluation: Evaluation) -> None:
    """Write a finished job's files, with `result.json` last.

    Args:
        directory: The directory that the job writes to.
        job: The job's final record.
        evaluation: The pipeline's result.
    """
    score, scorer = evaluation.score, type(evaluation.scorer)
    details = {DETAILS: score.details} if score.details else {}
    documents = {**details, **evaluation.documents}
    texts = {name: json.dumps(data, ensure_ascii=False) + "\n" for name, data in documents.items()}
    _write_texts(directory, {**evaluation.texts, **texts})
    columns = np.array(score.counts.columns, np.str_)
    np.savez_compressed(directory / COUNTS, columns=columns, values=score.counts.values)
    # Built-in scorers are stored under their public names, which survive moving their modules.
    module_name = "scorers" if scorer.__module__.startswith("scorers.") else scorer.__module__
    provenance = {
        "job": asdict(job),
        "ended": time(),
        "facts": evaluation.metadata,
        "files": [*evaluation.texts, *documents],
        "datasets": [asdict(dataset) for dataset in evaluation.datasets],
        "scorer": {
            "class": f"{module_name}.{scorer.__name__}",
            "settings": evaluation.scorer.settings(),
        },
    }
    result = {
        "metrics": {**score.metrics, **evaluation.costs},
        "signature": score.signature,
        "identity": score.identity,
        "notes": evaluation.notes,
        "leaks": evaluation.leaks,
        "provenance": provenance,
    }
    write_record(directory / RESULT, result)


def write_failure(directory: Path, status: Failure, message: str) -> None:
    """Record why a job has no result.

    Args:
        directory: The directory that the job writes to.
        status: How the job ended.
        message: The error message.
    """
    failure = {"status": status, "problem": message, "ended": time()}
    write_record(directory / FAILURE, {"failure": failure})


def write_record(path: Path, record: Mapping[str, Any]) -> None:
    """Write a JSON record atomically.

    Args:
        path: The destination.
        record: JSON values. `format_version` is added.
    """
    text = json.dumps({"format_version": FORMAT_VERSION, **record}, ensure_ascii=False, indent=1)
    write_atomically(path, _encode_text(text + "\n"))


def _write_texts(directory: Path, texts: Mapping[str, str]) -> None:
    for name, text in texts.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_bytes(_encode_text(text))


def _encode_text(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")
