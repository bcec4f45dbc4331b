import random

import pytest
from nervaluate import Evaluator

from benchmarks.scoring_inputs import load_wnut17
from scorers import EntityScorer

NAMES = {"strict": "", "partial": "partial/", "ent_type": "type_only/", "exact": "boundary_only/"}


def assert_equal_scores(gold, predicted):
    metrics = EntityScorer(mode="lenient").score(gold, predicted).metrics
    types = list({tag[2:] for tags in gold for tag in tags} - {""})
    expected = Evaluator(gold, predicted, types, loader="list").evaluate()["overall"]
    for name, prefix in NAMES.items():
        for metric in ("precision", "recall", "f1"):
            assert metrics[prefix + metric] == pytest.approx(getattr(expected[name], metric))


def generate_tags(rng):
    """Generate four tags with at most one entity."""
    start, stop = sorted(rng.choices(range(5), k=2))
    entity_type = rng.choice("XY")
    return [
        f"{'BI'[index > start]}-{entity_type}" if start <= index < stop else "O"
        for index in range(4)
    ]


@pytest.mark.parametrize("seed", range(5))
def test_relaxed_metrics_equal_nervaluate(seed):
    rng = random.Random(seed)
    gold, predicted = (
        [[tag for _ in range(3) for tag in generate_tags(rng)] for _ in range(60)] for _ in range(2)
    )
    assert_equal_scores(gold, predicted)


def test_wnut17_best_system_equals_nervaluate(data):
    assert_equal_scores(*load_wnut17(data))


def test_prediction_with_wrong_type_does_not_consume_gold_entity():
    """nervaluate gives it to the first prediction that overlaps, and so finds no right type."""
    gold, predicted = [["B-X", "I-X"]], [["B-Y", "B-X"]]
    assert EntityScorer().score(gold, predicted).metrics["type_only/recall"] == 1
