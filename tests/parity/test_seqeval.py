import random

import pytest
from seqeval import scheme as schemes
from seqeval.metrics import accuracy_score, classification_report

from scorers import EntityScorer

TYPES = ["PER", "WORK-OF-ART", "地名"]
# The prefixes of an entity of one token, and of a longer one's first, middle and last.
SHAPES = {"IOB2": "BBII", "IOE2": "EIIE", "IOBES": "SBIE", "BILOU": "UBIL", "IOB1": "IIII"}


def generate_tags(scheme, length, rng):
    single, first, middle, last = SHAPES[scheme]
    tags = []
    while len(tags) < length:
        size, entity_type = rng.randint(0, min(4, length - len(tags))), rng.choice(TYPES)
        prefixes = [first, *middle * (size - 2), last] if size > 1 else [single] * size
        if scheme == "IOB1" and prefixes and tags and tags[-1][2:] == entity_type:
            prefixes[0] = "B"
        tags += [f"{prefix}-{entity_type}" for prefix in prefixes] or ["O"]
    return tags


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    ("scheme", "mode"),
    [(scheme, "strict") for scheme in SHAPES] + [(s, "lenient") for s in ("IOB1", "IOB2", "IOBES")],
)
def test_report_equals_seqeval(scheme, mode, seed):
    rng = random.Random(seed)
    gold = [generate_tags(scheme, rng.randint(0, 12), rng) for _ in range(25)]
    noise = [
        "O",
        *(f"{prefix}-{entity_type}" for prefix in SHAPES[scheme] for entity_type in TYPES),
    ]
    predicted = [[rng.choice(noise) if rng.random() < 0.2 else t for t in s] for s in gold]
    if (scheme, mode) == ("IOB1", "strict"):  # seqeval keeps the tail of an ill-formed entity.
        predicted = [generate_tags(scheme, len(sentence), rng) for sentence in gold]
    options = {"mode": mode, "scheme": getattr(schemes, scheme)} if mode == "strict" else {}
    report = classification_report(gold, predicted, output_dict=True, zero_division=0, **options)

    result = EntityScorer(mode=mode).score(gold, predicted)
    assert result.details["scheme"] == scheme
    prefixes = {"micro avg": "", "macro avg": "macro_", "weighted avg": "weighted_"}
    for row, expected in report.items():
        prefix = prefixes.get(row, f"type/{row}/")
        actual = [result.metrics[prefix + name] or 0 for name in ("precision", "recall", "f1")]
        assert actual == pytest.approx([expected[n] for n in ("precision", "recall", "f1-score")])
    assert result.metrics["accuracy"] == pytest.approx(accuracy_score(gold, predicted))
