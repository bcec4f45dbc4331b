"""Results of external code are never reused, because any of its imports may have changed."""

import csv
import sys
from importlib import metadata
from pathlib import Path

import pytest

from pipelines.runs.run_directory import Run

EXTERNAL_MODULE = """
from dataclasses import dataclass
from functools import partial
import numpy as np
import helper, rjieba
from pipelines.corpora.sample import Sample
from pipelines.tasks.segmentation import SegmentationPipeline
from scorers import WordScorer
from segmenters import HMM, Segmenter

@dataclass(kw_only=True)
class Every(Segmenter):
    def learn(self, training):
        self.size = np.array(helper.SIZE)

    def state(self):
        return {"size": self.size}

    def restore(self, saved):
        self.size = saved.arrays["size"]

    def word_ends(self, codes, marks):
        return np.arange(len(codes)) % (self.size * helper.SIZE) == 0

def pieces(line, size):
    return [line[i : i + size] for i in range(0, len(line), size)]

cut = partial(pieces, size=helper.SIZE)

def hmm(**settings):
    return HMM(**settings)

class Corpus(Sample): ...
class Scorer(WordScorer): ...
class Pipeline(SegmentationPipeline): ...
"""
EVERY = "segmenter=hmm", "segmenter._target_=mine.Every", "~segmenter.smoothing"


@pytest.fixture
def set_helper_size(tmp_path, monkeypatch):
    """Changes a module that the external code imports."""
    (tmp_path / "mine.py").write_text(EXTERNAL_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def set_size(size):
        (tmp_path / "helper.py").write_text(f"SIZE = {size}")
        for name in ("mine", "helper"):
            sys.modules.pop(name, None)

    set_size(1)
    yield set_size
    set_size(1)


def run_resumed(run_here, *overrides):
    run_here("resume=true", "hydra.run.dir=out", *overrides)
    return Run.open(Path("out"))


@pytest.mark.parametrize(
    "overrides",
    [
        EVERY,
        ("segmenter=callable", "segmenter.function=mine.cut"),
        ("segmenter=saved", "segmenter.path=saved"),
    ],
)
def test_resume_detects_change_in_imported_module(overrides, set_helper_size, run_here):
    if "segmenter=saved" in overrides:
        run_here(*EVERY, "hydra.run.dir=saved")
    first = run_resumed(run_here, *overrides)
    set_helper_size(2)
    second = run_resumed(run_here, *overrides)
    assert first.metrics["f1"] != second.metrics["f1"] and not second.metadata["reused_model"]
    assert second.job.versions["rjieba"] == metadata.version("rjieba")
    assert first.job.versions["helper"] != second.job.versions["helper"]


@pytest.mark.parametrize(
    ("overrides", "is_model_reused"),
    [
        (("corpus._target_=mine.Corpus",), True),
        (("scorer._target_=mine.Scorer",), True),
        (("pipeline._target_=mine.Pipeline",), False),
        (("segmenter=hmm", "segmenter._target_=mine.hmm"), False),
    ],
)
def test_resume_repeats_job_with_external_component(
    overrides, is_model_reused, set_helper_size, run_here
):
    first, second = (run_resumed(run_here, *overrides) for _ in range(2))
    assert first.job.id != second.job.id and second.metadata["reused_model"] == is_model_reused


def test_stale_result_is_not_ranked_after_failure(set_helper_size, run_here):
    overrides = "-m", "resume=true", "segmenter=callable", "segmenter.function=mine.cut"
    run_here(*overrides)
    set_helper_size("'broken'")
    with pytest.raises(ValueError, match="gave no words"):
        run_here(*overrides)
    [table] = Path().glob("multirun/*/*/leaderboard.csv")
    [row] = csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines())
    assert row["status"] == "failed"


def test_resume_keeps_job_without_external_code(run_here):
    assert run_resumed(run_here).job.id == run_resumed(run_here).job.id
