"""What the leaderboard and MLflow need of every scorer."""

import json
import subprocess
import sys

import numpy as np
import pytest

import scorers
from scorers import Tagging

ODD = ["a/../b", "a/..//b", "..", "x(y)", "x[y]", "Ti\u00ea\u0301ng", "人名，", "long" * 99]
TASKS = {
    "words": (scorers.WordScorer(), ["a b", "cd"], ["ab", "cd"], ["a b", "c d"]),
    "ner": (
        scorers.EntityScorer(mode="lenient"),
        Tagging([[f"B-{name}", "O"] for name in ODD], languages=ODD),
        [[f"B-{name}", "O"] for name in ODD],
        Tagging([["B-..", "S-NEW"]] * len(ODD), word_ids=[[0, 0, 1]] * len(ODD)),
    ),
    "pos": (
        scorers.PosScorer(list_sentences=True),
        [[("a", name), ("b", "n")] for name in ODD],
        [[("a", name), ("b", "v")] for name in ODD],
        [[("ab", "new")]] * len(ODD),
    ),
    "coref": (
        scorers.CoreferenceScorer(singletons=False),
        {"a": [[1, 2]], "b": [[1, 2, 3]]},
        {"a": [[1, 2]]},
        {"b": [[1, 2], [3, 4]], "a": []},
    ),
    "gap": (scorers.GapScorer(), [("he", 1, 0), ("she", 0, 1)], [(1, 0)] * 2, [(0, 1)] * 2),
    "mt": (
        scorers.TranslationScorer(ter=False, smoothing="none"),
        ["今天天气很冷", "火车晚点了"],
        ["今天天气很好", "火车晚了"],
        ["", "the train"],
    ),
}


@pytest.fixture(params=TASKS)
def scored(request):
    scorer, gold, *systems = TASKS[request.param]
    return scorer, *(scorer.score(gold, system) for system in systems)


def test_systems_on_one_gold_share_a_signature(scored):
    _, first, second = scored
    assert first.signature == second.signature
    assert json.dumps([second.metrics, second.details], allow_nan=False)


def test_rebuilt_scorer_accepts_zero_filled_counts(scored):
    scorer, first, second = scored
    rebuilt = type(scorer)(**json.loads(json.dumps(scorer.settings())))
    totals = dict.fromkeys(second.counts.columns, np.float64(0)) | first.counts.totals()
    metrics = rebuilt.summarize(totals)
    assert {name: metrics[name] for name in first.metrics} == pytest.approx(first.metrics)
    assert metrics.get("oov_rate") is None


def test_every_metric_can_be_resampled_and_tested(scored):
    scorer, first, second = scored
    ends = scorers.intervals(scorer, second.counts, resamples=200)
    assert ends.keys() == second.metrics.keys()
    test = scorers.paired_test(scorer, first.counts, second.counts, resamples=200)
    expected = first.metrics[scorer.primary] - second.metrics[scorer.primary]
    assert test.difference == pytest.approx(expected)


def test_mlflow_accepts_the_metric_names(scored):
    from mlflow.utils.validation import _validate_metric_name

    scorer, first, _ = scored
    for name in first.metrics:
        _validate_metric_name(name)
    types = {name for name in first.metrics if name.startswith("type/") and name.endswith("/f1")}
    assert len(types) == (len(ODD) if scorer.task == "ner" else 0)


def test_exports_import_no_heavy_dependency():
    code = "import sys; from scorers import *; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "sacrebleu", "transformers", "segmenters", "pipelines"} & set(loaded)
