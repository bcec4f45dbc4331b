"""Entity scores from a token classifier's logits or label ids."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scorers.entities.scorer import EntityScorer
from scorers.errors import ScoreError

IGNORE_INDEX = -100
type LabelNames = Mapping[int, str] | Mapping[str, str] | Sequence[str]


def tags_from_labels(
    predictions: Any, labels: Any, id2label: LabelNames
) -> tuple[list[list[str]], list[list[str]]]:
    """Convert a token classifier's output to tags, skipping the positions labelled -100.

    Args:
        predictions: For each sentence, label ids of shape (positions,) or logits of shape
            (positions, labels).
        labels: Gold label ids of each sentence.
        id2label: Tag of each label id.

    Returns:
        The gold tags and the predicted tags.

    Raises:
        ScoreError: If the shapes differ, a logit is NaN, or `id2label` lacks an id.
    """
    items = id2label.items() if isinstance(id2label, Mapping) else enumerate(id2label)
    names = {int(label_id): name for label_id, name in items}
    if len(predictions) != len(labels):
        raise ScoreError(f"{len(labels)} sentences have labels but {len(predictions)} predictions")
    gold, predicted = [], []
    for index, (outputs, ids) in enumerate(zip(predictions, labels, strict=True)):
        try:
            gold_ids, predicted_ids = _select_ids(np.asarray(outputs), np.asarray(ids), len(names))
            gold.append([names[label_id] for label_id in gold_ids])
            predicted.append([names[label_id] for label_id in predicted_ids])
        except KeyError as error:
            raise ScoreError(f"sentence {index + 1}: id2label lacks {error}", item=index) from None
        except ValueError as error:
            raise ScoreError(f"sentence {index + 1}: {error}", item=index) from None
    return gold, predicted


def _select_ids(
    outputs: np.ndarray, ids: np.ndarray, label_count: int
) -> tuple[list[int], list[int]]:
    if ids.ndim != 1 or outputs.ndim not in (1, 2) or len(outputs) != len(ids):
        raise ValueError(f"labels of shape {ids.shape} but predictions of shape {outputs.shape}")
    is_scored = ids != IGNORE_INDEX
    outputs = outputs[is_scored]
    if outputs.ndim == 2:
        if outputs.shape[1] != label_count:
            raise ValueError(f"{outputs.shape[1]} logits per position but {label_count} labels")
        if np.isnan(outputs).any():
            raise ValueError("the logits contain NaN")
        outputs = outputs.argmax(axis=1)
    return ids[is_scored].tolist(), outputs.tolist()


@dataclass(frozen=True)
class EntityMetrics:
    """A `compute_metrics` callback for Hugging Face's `Trainer`.

    Attributes:
        id2label: Tag of each label id.
        scorer: The scorer to apply.
    """

    id2label: LabelNames
    scorer: EntityScorer = field(default_factory=EntityScorer)

    def __call__(self, evaluation: Any) -> dict[str, float]:
        """Score one evaluation.

        Args:
            evaluation: An `EvalPrediction`, or a pair of predictions and labels.

        Returns:
            The metrics by name, with NaN for an undefined ratio.
        """
        if hasattr(evaluation, "label_ids"):
            predictions, labels = evaluation.predictions, evaluation.label_ids
        else:
            predictions, labels = evaluation
        # A model that also returns hidden states puts its logits first.
        if isinstance(predictions, tuple) and np.ndim(predictions[0]) == 3:
            predictions = predictions[0]
        score = self.scorer.score(*tags_from_labels(predictions, labels, self.id2label))
        return {name: math.nan if value is None else value for name, value in score.metrics.items()}
