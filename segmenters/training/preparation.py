"""Turns the arguments of `Segmenter.fit` into validated, normalized training text."""

from dataclasses import replace
from typing import Any

from segmenters.kernels.code_points import NormalizationTable, normalize_code_points
from segmenters.text.validation import require_segmented, to_list, to_sentence
from segmenters.training.text import TrainingText


def prepare_texts(
    sentences: Any, name: str, table: NormalizationTable | None
) -> list[TrainingText]:
    """Validate and normalize one argument of `fit`.

    Args:
        sentences: Strings with spaces between words, lists of words, or `TrainingText` records.
        name: What to call the argument in errors.
        table: The model's normalization table, or None to keep the characters.

    Returns:
        The non-empty records, and then one for all the other sentences.
    """
    items = [sentences] if isinstance(sentences, TrainingText) else to_list(sentences, name)
    texts = [item for item in items if isinstance(item, TrainingText)]
    lines = [
        to_sentence(item, index, name)
        for index, item in enumerate(items)
        if not isinstance(item, TrainingText)
    ]
    require_segmented(lines, name)
    texts = [text for text in (*texts, TrainingText.of(lines)) if text]
    if table is None:
        return texts
    return [replace(t, code_points=normalize_code_points(t.code_points, table)) for t in texts]
