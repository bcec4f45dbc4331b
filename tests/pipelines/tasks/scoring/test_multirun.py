import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import pipelines

SAMPLES = Path(pipelines.__file__).with_name("samples")


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """One working directory for all tasks, since creating MLflow's store is slow."""
    return shutil.copytree(SAMPLES, tmp_path_factory.mktemp("sweeps") / "samples")


@pytest.mark.parametrize(
    ("task", "suffix", "metric"),
    [
        ("ner", "conll", "f1"),
        ("coref", "conll", "conll_f1"),
        ("gap", "tsv", "f1"),
        ("mt", "txt", "bleu"),
    ],
)
def test_sweep_over_systems_is_ranked_and_logged(segbench, directory, task, suffix, metric):
    gold, first, second = (f"{task}/{name}.{suffix}" for name in ("gold", "system-a", "system-b"))
    files = f"pipeline.gold={gold}", f"pipeline.predicted={second},{first}"
    sweep = directory / f"{task}-sweep"
    segbench("run", "-m", f"pipeline={task}", *files, f"hydra.sweep.dir={sweep}", cwd=directory)

    paths = sorted(sweep.glob("*/result.json"))
    worse, better = (json.loads(path.read_bytes()) for path in paths)
    assert worse["signature"] == better["signature"]
    assert worse["metrics"][metric] < better["metrics"][metric]
    assert paths[1].with_name("predictions.txt").read_bytes() == (directory / first).read_bytes()
    leaderboard = (sweep / "leaderboard.csv").read_text("utf-8")
    assert leaderboard.index("system-a") < leaderboard.index("system-b")
    with closing(sqlite3.connect(directory / "mlflow.db")) as store:
        logged = {
            row[0] for row in store.execute("select value from metrics where key=?", [metric])
        }
    assert {worse["metrics"][metric], better["metrics"][metric]} <= logged
