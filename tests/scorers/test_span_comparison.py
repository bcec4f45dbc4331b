"""Labelled spans that are not entities: words with parts of speech."""

from itertools import chain

import numpy as np

from scorers.spans.alignment import TextAlignment
from scorers.spans.comparison import SpanComparison
from scorers.spans.labelled import LabelledSpans
from scorers.spans.metrics import compute_group_metrics, compute_relaxed_metrics, list_groups
from scorers.spans.text import IndexedText


def test_tagged_words_are_scored_as_labelled_spans():
    words = [["南京市", "长"], ["去", "北京"]], [["南京", "市长"], ["去", "北京"]]
    tags = [["ns", "a"], ["v", "ns"]], [["ns", "n"], ["p", "ns"]]
    names = ["a", "n", "ns", "p", "v"]
    texts = list(map(IndexedText.from_tokens, words))
    alignment = TextAlignment(*texts)
    gold, predicted = (
        LabelledSpans(*alignment.project_tokens(text), np.array([*map(names.index, chain(*rows))]))
        for text, rows in zip(texts, tags, strict=True)
    )
    comparison = SpanComparison(alignment.gold, gold, predicted, names)
    totals = comparison.build_counts([comparison.group_by_label("tag")], {}).totals()

    metrics = compute_group_metrics(totals, ["", *list_groups(totals, "tag/")])
    assert (metrics["f1"], metrics["tag/ns/f1"], metrics["tag/v/recall"]) == (0.25, 0.5, 0)
    assert compute_relaxed_metrics(totals)["boundary_only/f1"] == 0.5
    assert comparison.build_confusion_matrix(exact_boundaries=True) == {
        "a": {"(none)": 1},
        "ns": {"ns": 1, "(none)": 1},
        "v": {"p": 1},
        "(none)": {"n": 1, "ns": 1},
    }
