"""The shipped experiments, and hyperparameter search."""

from pathlib import Path

import optuna
import pytest

from pipelines.runs.run_directory import find_runs
from pipelines.sweep import resolvers, task

SEARCH = "experiment=tune", "segmenter.epochs=2", "hydra.sweep.dir=out"
STORAGE = "hydra.sweeper.storage=sqlite:///study.db", "hydra.sweeper.study_name=search"

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize(
    ("overrides", "job_count"),
    [
        (["experiment=bakeoff", "segmenter=fmm,hmm"], 2),
        (["experiment=cross_corpus", "corpus@train_corpus=sample", "segmenter.epochs=1"], 1),
        (["experiment=learning_curve", "segmenter=hmm"], 5),
        (["experiment=ablation", "segmenter.epochs=1"], 6),
    ],
)
def test_experiment_runs_a_sweep_without_multirun_flag(overrides, job_count, run_here):
    assert run_here(*overrides, "corpus=sample", "hydra.sweep.dir=out") == 0
    assert [run.status for run in find_runs([Path("out")])] == ["finished"] * job_count


def test_pretrained_experiment_skips_missing_packages(
    general_cached, run_here, monkeypatch, caplog
):
    monkeypatch.setattr(resolvers, "find_spec", {"jieba", "rjieba"}.__contains__)
    caplog.set_level("INFO")
    run_here("experiment=pretrained", "corpus=sample")
    assert [run.job.system for run in find_runs([Path("multirun")])] == [
        "general",
        "jieba",
        "rjieba",
    ]
    assert caplog.text.count("not in the sweep: wapic, thulac") == 1


def test_search_scores_trials_on_dev_and_best_trial_on_test(run_here):
    run_here(*SEARCH, "hydra.sweeper.n_trials=3")
    *trials, test_run = runs = find_runs([Path("out")])
    assert [run.metadata["split"] for run in runs] == ["dev"] * 3 + ["test"]
    best_trial = max(trials, key=lambda run: run.metrics["f1"])
    assert test_run.job.settings == {**best_trial.job.settings, "corpus.split": "test"}
    assert len({run.job.settings["segmenter.margin"] for run in trials}) == 3


@pytest.mark.parametrize("storage", [(), STORAGE], ids=["memory", "sqlite"])
def test_interrupted_search_resumes_with_remaining_trials(storage, run_here, monkeypatch):
    command = *SEARCH, *storage, "hydra.sweeper.n_trials=3"
    run_job = task.run_job

    def interrupt_third_trial(plan, workspace, **options):
        if workspace.directory.name == "2":
            raise KeyboardInterrupt
        return run_job(plan, workspace, **options)

    with monkeypatch.context() as patch:
        patch.setattr(task, "run_job", interrupt_third_trial)
        assert run_here(*command) == 130
    finished = find_runs([Path("out")])
    assert [run.directory.name for run in finished] == ["0", "1"]

    assert run_here(*command, "resume=true") == 0
    runs = find_runs([Path("out")])
    assert runs[:2] == finished and [run.directory.name for run in runs[2:]] == ["2", "winner"]
    assert len({run.job.settings["segmenter.margin"] for run in runs}) == 3
    run_here(*command, "resume=true")
    assert find_runs([Path("out")]) == runs
    if storage:
        study = optuna.load_study(study_name="search", storage="sqlite:///study.db")
        values = [trial.value for trial in study.trials if trial.value is not None]
        assert values == [run.metrics["f1"] for run in runs[:3]]
