import tempfile
from pathlib import Path

import pytest

from pipelines.corpora.sample import Sample
from pipelines.runs.workspace import Workspace
from tests.pipelines.sweep.test_configs import plan

TRAIN, TEST = list(Sample().load().whole_train), list(Sample().load().scored)


def write_lines(name, lines, encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes("\n".join(lines).encode(encoding))
    return name


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    """Evaluates some overrides in this process, beside the sample's train.txt and test.txt."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    write_lines("train.txt", TRAIN)
    write_lines("test.txt", TEST)

    def evaluate_overrides(overrides, directory=None, cache=False):
        job_plan = plan(*overrides.split())
        directory = Path(directory or tempfile.mkdtemp(dir=tmp_path))
        directory.mkdir(exist_ok=True)
        workspace = Workspace(directory=directory, cache=cache, reuses_models=cache)
        return job_plan.pipeline.evaluate(job_plan.scorer, workspace)

    return evaluate_overrides
