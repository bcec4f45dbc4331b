from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from scorers import CoreferenceScorer, GapScorer, ScoreError
from scorers.coreference import clusters
from scorers.coreference.assignment import select_best_pairs


def partition(labels):
    return [
        {mention for mention, label in labels.items() if label == own}
        for own in sorted(set(labels.values()))
    ]


def partitions(least):
    return st.dictionaries(st.integers(0, 9), st.integers(0, 4), min_size=least).map(partition)


def links(entity):
    return set(combinations(sorted(entity), 2)) or {tuple(entity)}


def best_alignment(keys, responses, similarity):
    few, many = sorted((keys, responses), key=len)
    return max(
        sum(map(similarity, few, chosen, strict=False)) for chosen in permutations(many, len(few))
    )


def recalls(keys, responses):
    """Each metric's numerator and denominator, as its paper defines them."""
    found = set().union(*responses)
    mentions = sum(map(len, keys))
    parts = [sum(bool(k & r) for r in responses) + len(k - found) for k in keys]
    resolved = [sum(len(links(k) & links(r)) for r in responses) / len(links(k)) for k in keys]
    dice = best_alignment(keys, responses, lambda a, b: 2 * len(a & b) / (len(a) + len(b)))
    return {
        "muc": (mentions - sum(parts), mentions - len(keys)),
        "b_cubed": (sum(len(k & r) ** 2 / len(k) for k in keys for r in responses), mentions),
        "ceaf_m": (best_alignment(keys, responses, lambda a, b: len(a & b)), mentions),
        "ceaf_e": (dice, len(keys)),
        "lea": (sum(len(k) * share for k, share in zip(keys, resolved, strict=True)), mentions),
        "mentions": (sum(len(k & found) for k in keys), mentions),
    }


def relation(pair, entities):
    if not set(pair) <= set().union(*entities):
        return "absent"
    return "coreferent" if any(set(pair) <= entity for entity in entities) else "distinct"


@given(st.lists(st.tuples(partitions(1), partitions(0)), min_size=1, max_size=3), st.booleans())
def test_metrics_match_their_definitions(documents, singletons):
    metrics = CoreferenceScorer(singletons=singletons).score(*zip(*documents, strict=True)).metrics
    kept = [
        [[e for e in annotation if singletons or len(e) > 1] for annotation in pair]
        for pair in documents
    ]
    for measure, step in (("recall", 1), ("precision", -1)):
        fractions = [recalls(*pair[::step]) for pair in kept]
        for name in fractions[0]:
            part, whole = np.sum([fraction[name] for fraction in fractions], axis=0)
            assert metrics[f"{name}/{measure}"] == pytest.approx(part / whole if whole else 0)
    matrix = Counter(
        f"links/{relation(pair, keys)}/{relation(pair, responses)}"
        for keys, responses in kept
        for pair in combinations(range(10), 2)
    )
    del matrix["links/absent/absent"]
    assert {name: n for name, n in metrics.items() if name.startswith("links/") and n} == matrix
    four = [metrics[f"{name}/f1"] for name in ("muc", "b_cubed", "ceaf_e", "blanc")]
    assert metrics["conll_blanc_f1"] == pytest.approx(np.mean(four))


@pytest.mark.parametrize("pairs", [30, 900, 2_500, 6_000])
@pytest.mark.parametrize("levels", [1, 3, 1_000])
def test_sparse_matching_equals_dense_optimum(pairs, levels):
    random = np.random.default_rng(pairs + levels)
    rows, columns = np.divmod(random.choice(800 * 700, pairs, replace=False), 700)
    weights = random.integers(1, levels + 1, pairs) / 7
    chosen = select_best_pairs(rows, columns, weights)
    table = np.zeros((800, 700))
    table[rows, columns] = weights
    assert len(set(rows[chosen])) == len(set(columns[chosen])) == chosen.sum()
    best = table[linear_sum_assignment(table, maximize=True)].sum()
    assert weights[chosen].sum() == pytest.approx(best)


def test_score_handles_fifty_thousand_mentions():
    gold = [[n, n + 1] for n in range(0, 50_000, 2)]
    shifted = [[n + 1, (n + 2) % 50_000] for n in range(0, 50_000, 2)]
    metrics = CoreferenceScorer().score([gold], [shifted]).metrics
    assert (metrics["muc/f1"], metrics["ceaf_m/f1"], metrics["ceaf_e/f1"]) == (0, 0.5, 0.5)


def test_mentions_may_be_lists_tuples_or_arrays():
    gold = [[[(0, 1), (4, 4)]]]
    for predicted in ([[[[0, 1], [4, 4]]]], np.array(gold)):
        assert CoreferenceScorer().score(gold, predicted).metrics["conll_f1"] == 1


def test_note_names_missing_document():
    result = CoreferenceScorer().score({"a": [[1, 2]], "b": [[1, 2]]}, {"a": [[1, 2]]})
    assert (result.details["missing_documents"], result.metrics["muc/recall"]) == (["b"], 0.5)


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [
        ({"a": [[1]]}, {"b": [[1]]}, "no document b; it has a"),
        ([[[1]], [[2]]], [[[1]]], "2 gold documents but 1"),
        ([["a1", "b1"]], [["a1", "b1"]], "list of clusters"),
        ([[1, 2]], [[1, 2]], "list of clusters"),
        ({"a": []}, {"a": []}, "no mentions"),
        ([[range(clusters.MAX_MENTIONS + 1)]], [[]], "limit of 250,000 mentions"),
    ],
)
def test_score_rejects_invalid_documents(gold, predicted, message):
    with pytest.raises(ScoreError, match=message):
        CoreferenceScorer().score(gold, predicted)


GAP = {"a": ("He", True, False), "b": ("her", False, True)}


def test_gap_answers_pair_by_id():
    metrics = GapScorer().score(GAP, {"b": (True, True), "a": (True, False)}).metrics
    assert (metrics["masculine/f1"], metrics["bias"]) == (1, pytest.approx(2 / 3))


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [
        (GAP, {"a": (True, False)}, "no prediction for 1 example: b"),
        (GAP, {"c": (True, False)}, "no example c"),
        (GAP, {"a": ("FALSE", "TRUE"), "b": (0, 1)}, "example a must be two booleans"),
        ([("they", True, False)], [(True, False)], "pronoun 'they'"),
    ],
)
def test_gap_rejects_invalid_examples(gold, predicted, message):
    with pytest.raises(ScoreError, match=message):
        GapScorer().score(gold, predicted)
