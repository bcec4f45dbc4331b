import itertools
import tracemalloc

import numpy as np
import pytest
from scipy import stats

from scorers.base import Counts, Scorer, Tally, compute_ratio
from scorers.errors import ScoreError
from scorers.significance import adjust_holm, breakdown, compare, intervals, paired_test


class Share(Scorer):
    task = "share"
    primary = "share"

    def count(self, gold, predicted):
        return Tally(Counts.of({"hits": predicted, "items": gold}), {})

    def metrics(self, totals):
        return {"share": compute_ratio(totals["hits"], totals["items"]), "hits": totals["hits"]}


def counts(hits, items=10):
    return Counts.of({"hits": hits, "items": np.full(len(hits), items)})


def draw(rate, rows=300, seed=0):
    return counts(np.random.default_rng(seed).binomial(10, rate, rows))


def test_interval_agrees_with_scipy():
    system = draw(0.7)
    peer = stats.bootstrap((system.values[:, 0] / 10,), np.mean, method="percentile", rng=1)
    assert intervals(Share(), system)["share"] == pytest.approx(peer.confidence_interval, abs=1e-3)


def test_interval_depends_only_on_seed_and_counts():
    alone = intervals(Share(), draw(0.7), ["share"], resamples=99)
    among = compare(Share(), {"b": draw(0.5), "a": draw(0.7)}, resamples=99)
    assert alone == {"share": among.intervals["a"]}
    assert alone != intervals(Share(), draw(0.7), ["share"], resamples=99, seed=1)


def test_p_value_matches_exact_permutation_test():
    a, b = np.array([9, 7, 8, 5, 9, 6, 7, 8]), np.array([7, 7, 5, 6, 8, 3, 8, 6])
    gaps = [abs(np.dot(signs, a - b)) for signs in itertools.product([1, -1], repeat=len(a))]
    exact = np.mean(np.array(gaps) >= abs((a - b).sum()))
    assert paired_test(Share(), counts(a), counts(b)).p_value == pytest.approx(exact, abs=0.015)


def test_equal_systems_and_single_rows_are_never_significant():
    assert paired_test(Share(), draw(0.7), draw(0.7)).p_value == 1
    single = paired_test(Share(), counts([10]), counts([0]))
    assert (single.difference, single.p_value, single.interval) == (1, 1, None)
    assert intervals(Share(), counts([3])) == {"share": None, "hits": None}


def test_compare_returns_both_orders_with_holm_correction():
    as_good = counts(draw(0.8).values[::-1, 0])
    result = compare(Share(), {"a": draw(0.8), "b": as_good, "c": draw(0.6, seed=2)})
    ahead, behind = result.pairs["a", "c"], result.pairs["c", "a"]
    assert ahead.difference == -behind.difference == result.scores["a"] - result.scores["c"]
    assert ahead.interval.low == -behind.interval.high > 0
    assert ahead.adjusted_p_value == pytest.approx(3 / 10_001)
    assert result.pairs["a", "b"].adjusted_p_value > 0.05


def test_holm():
    assert adjust_holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx(
        [0.04, 0.09, 0.09, 0.025, 0.9]
    )


def test_columns_are_matched_by_name():
    other = Counts.of({"extra": [5, 5], "items": [10, 10], "hits": [1, 2]})
    assert paired_test(Share(), counts([3, 4]), other).difference == pytest.approx(0.2)


def test_undefined_metrics_get_no_interval_or_test():
    empty = counts([0, 0], items=0)
    assert intervals(Share(), empty)["share"] is None
    assert paired_test(Share(), empty, counts([1, 2])).p_value is None


def test_breakdown():
    assert breakdown(Share(), counts([1, 2, 5]), ["x", "y", "x"]) == {
        "x": {"share": 0.3, "hits": 6},
        "y": {"share": 0.2, "hits": 2},
    }


def test_memory_does_not_grow_with_rows_times_resamples():
    system = draw(0.5, rows=100_000)
    tracemalloc.start()
    intervals(Share(), system, resamples=200)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: paired_test(Share(), counts([1]), counts([1, 2])), "first has 1, second has 2"),
        (lambda: intervals(Share(), counts([1]), ["f1"]), "choose from share, hits"),
        (lambda: intervals(Share(), counts([1]), level=95), "between 0 and 1"),
        (lambda: intervals(Share(), counts([1]), resamples=0), "resamples must be"),
        (lambda: breakdown(Share(), counts([1]), "ab"), "2 group labels"),
    ],
)
def test_invalid_arguments_raise_score_error(call, message):
    with pytest.raises(ScoreError, match=message):
        call()
