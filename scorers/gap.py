"""GAP: whether a pronoun refers to each of two names, scored overall and by gender."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from scorers.base import (
    Counts,
    Floats,
    Scorer,
    Tally,
    Totals,
    compute_digest,
    compute_precision_recall_f1,
    compute_ratio,
)
from scorers.errors import Role, ScoreError
from scorers.names import format_count, format_examples

_GENDERS = {"masculine": ("he", "him", "his"), "feminine": ("she", "her", "hers")}
_GENDER_BY_PRONOUN = {
    pronoun: gender for gender, pronouns in _GENDERS.items() for pronoun in pronouns
}
_OUTCOMES = ("tp", "fp", "fn", "tn")

type Examples = Mapping[str, Sequence[Any]] | Sequence[Sequence[Any]]
"""By id or in order. Gold is (pronoun, refers to A, refers to B); a prediction is the last two."""


class GapScorer(Scorer[Examples, Examples]):
    """Scores each example as two binary decisions. `bias` is feminine F1 over masculine F1."""

    task = "gap"
    headline = ("f1", "masculine/f1", "feminine/f1", "bias")

    def count(self, gold: Examples, predicted: Examples) -> Tally:
        """Count the true and false positives and negatives of `predicted` against `gold`."""
        examples, answers = _index_by_id(gold), _index_by_id(predicted)
        _require_same_ids(examples, answers)
        expected = _to_decision_array(examples, "gold")
        rows = {name: row for row, name in enumerate(answers)}
        actual = _to_decision_array(answers, "predicted")[[rows[name] for name in examples]]
        genders = [_get_gender(name, item, examples[name][0]) for item, name in enumerate(examples)]
        outcomes = (expected & actual, ~expected & actual, expected & ~actual, ~expected & ~actual)
        columns = {name: mask.sum(axis=1) for name, mask in zip(_OUTCOMES, outcomes, strict=True)}
        for gender in _GENDERS:
            has_gender = np.array(genders) == gender
            columns |= {f"{gender}/{name}": columns[name] * has_gender for name in _OUTCOMES}
        identity = {"gold": compute_digest([*examples, *genders, expected.tobytes().hex()])}
        return Tally(Counts.of(columns), identity, equals_gold=np.array_equal(expected, actual))

    def metrics(self, totals: Totals) -> dict[str, Floats]:
        """Compute precision, recall and F1 from `totals`, overall and by gender."""
        metrics: dict[str, Floats] = {}
        for prefix in ("", *(f"{gender}/" for gender in _GENDERS)):
            counts = {name: totals[prefix + name] for name in _OUTCOMES}
            tp = counts["tp"]
            measures = compute_precision_recall_f1(tp, tp + counts["fn"], tp + counts["fp"])
            metrics |= {prefix + name: value for name, value in (measures | counts).items()}
        return metrics | {"bias": compute_ratio(metrics["feminine/f1"], metrics["masculine/f1"])}


def _index_by_id(examples: Examples) -> dict[str, Sequence[Any]]:
    pairs = examples.items() if isinstance(examples, Mapping) else enumerate(examples, 1)
    return {str(name): example for name, example in pairs}


def _require_same_ids(gold: Mapping[str, Any], predicted: Mapping[str, Any]) -> None:
    if not gold:
        raise ScoreError("the gold contains no examples", role="gold")
    for item, name in enumerate(predicted):
        if name not in gold:
            message = f"the gold has no example {name}; it has {format_examples(gold)}"
            raise ScoreError(message, role="predicted", item=item)
    if missing := [name for name in gold if name not in predicted]:
        message = (
            f"no prediction for {format_count(len(missing), 'example')}: {format_examples(missing)}"
        )
        raise ScoreError(message, role="predicted")


def _to_decision_array(examples: Mapping[str, Sequence[Any]], role: Role) -> np.ndarray:
    size = 3 if role == "gold" else 2
    for item, (name, example) in enumerate(examples.items()):
        has_size = hasattr(example, "__len__") and len(example) == size
        if not has_size or example[-2] not in (0, 1) or example[-1] not in (0, 1):
            shape = "a pronoun and two booleans" if role == "gold" else "two booleans"
            raise ScoreError(f"{role} example {name} must be {shape}", role=role, item=item)
    return np.array([example[-2:] for example in examples.values()], bool)


def _get_gender(name: str, item: int, pronoun: object) -> str:
    if gender := _GENDER_BY_PRONOUN.get(str(pronoun).lower()):
        return gender
    message = (
        f"example {name} has the pronoun {pronoun!r}, not one of {', '.join(_GENDER_BY_PRONOUN)}"
    )
    raise ScoreError(message, role="gold", item=item)
