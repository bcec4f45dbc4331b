"""Directories of released versions still open. Never regenerate them; add a new version's."""

import shutil
from pathlib import Path

import pytest

import segmenters
from pipelines.report import write_comparison
from pipelines.runs.run_directory import find_runs

DIRECTORIES = sorted(Path(__file__).parent.glob("format_*"))
RUNS = find_runs(DIRECTORIES)
# Rounding to bfloat16 differs between CPUs, so that model has a test of its own.
MODELS = [
    run for run in RUNS if (run.directory / "model").exists() and "16" not in run.directory.name
]


@pytest.mark.parametrize("run", MODELS, ids=lambda run: run.directory.name)
def test_stored_model_reproduces_predictions(run):
    model = segmenters.load(run.directory)
    raw = [line.replace(" ", "") for line in run.read_lines("gold.txt")]
    words = list(map(" ".join, model.segment(raw)))
    if run.job.system in ("bert", "bilstm"):  # These tiny networks break the default rules.
        text = segmenters.TrainingText.of(
            map(model.normalize_text, run.read_lines("predictions.txt"))
        )
        assert text.f1(model.word_ends(text.code_points, text.constraints)) == 1
        assert "5.2" in words[0]
    else:
        assert words == run.read_lines("predictions.txt")


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.directory.name)
def test_stored_counts_reproduce_metrics(run):
    metrics = run.build_scorer().summarize(run.read_counts().totals())
    # A metric that is newer than the run has no counts, and is undefined.
    assert metrics == {name: run.metrics.get(name) for name in metrics}


def test_stored_runs_can_be_compared(tmp_path):
    leaderboard = write_comparison(RUNS, tmp_path)
    ranked = [run for section in leaderboard.sections for row in section.rows for run in row.runs]
    assert sorted(run.directory for run in ranked) == sorted(run.directory for run in RUNS)
    assert max(leaderboard.get_best_scores().values()) >= max(run.metrics["f1"] for run in MODELS)


def test_publish_archives_stored_comparison(tmp_path):
    output = shutil.copytree(Path(__file__).parent / "comparison_1", tmp_path / "both")
    old = {file.name: file.read_bytes() for file in output.iterdir()}
    write_comparison(RUNS[:1], output)
    assert {file.name: file.read_bytes() for file in output.glob("replaced/*/*")} == old
    assert (output / "report.html").read_bytes() != old["report.html"]
