"""Fold assignment, for jackknifing and cross-validation."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from segmenters.training.text import TrainingText


def assign_folds(
    sentences: Sequence[Hashable], fold_count: int, strata: Iterable[Hashable] | None = None
) -> NDArray[np.int64]:
    """Assign sentences to contiguous folds, so that a name in one article is new to the others.

    Args:
        sentences: One key for each sentence, such as its text without spaces. Equal keys share
            a fold.
        fold_count: The number of folds. With fewer distinct sentences, the last folds stay empty.
        strata: One label for each sentence. Each stratum is spread over all folds. Those with
            fewer than `fold_count` distinct sentences are pooled.

    Returns:
        The fold index of each sentence.
    """
    stratum_of: dict[Hashable, Hashable] = {}
    for sentence, stratum in zip(sentences, strata or [None] * len(sentences), strict=True):
        stratum_of.setdefault(sentence, stratum)
    members: dict[Hashable, list[Hashable]] = {}
    for sentence, stratum in stratum_of.items():
        members.setdefault(stratum, []).append(sentence)
    pooled = [*chain.from_iterable(group for group in members.values() if len(group) < fold_count)]
    fold_of = {
        sentence: index * min(fold_count, len(group)) // len(group)
        for group in (pooled, *(group for group in members.values() if len(group) >= fold_count))
        for index, sentence in enumerate(group)
    }
    return np.array([fold_of[sentence] for sentence in sentences], np.int64)


def assign_line_folds(texts: Sequence[TrainingText], fold_count: int) -> NDArray[np.int64]:
    """Apply `assign_folds` to the lines of `texts`, stratified by source and completeness.

    Args:
        texts: Training texts. Lines with the same characters share a fold, whatever their labels.
        fold_count: The number of folds.

    Returns:
        The fold index of each line of the concatenated texts.
    """
    strata = [
        stratum for text in texts for stratum in [(text.source, text.is_complete)] * text.line_count
    ]
    return assign_folds(TrainingText.joined(texts).split_lines(), fold_count, strata)


def iterate_splits(
    texts: Sequence[TrainingText], fold_count: int, is_eligible: NDArray[np.bool_] | None = None
) -> Iterator[tuple[list[TrainingText], TrainingText]]:
    """Yield the splits of a cross-validation. Fewer than two distinct eligible lines give none.

    Args:
        texts: Training texts.
        fold_count: The maximum number of splits.
        is_eligible: For each line of the concatenated texts, whether it may be held out. Copies
            of a line must agree. Default: all lines.

    Yields:
        The training texts, with their weights, and the distinct held-out lines.
    """
    joined, stops = TrainingText.joined(texts), np.cumsum([text.line_count for text in texts])

    def select_texts(is_selected: NDArray[np.bool_]) -> list[TrainingText]:
        masks = zip(texts, np.split(is_selected, stops), strict=False)
        return [text.take_lines(np.flatnonzero(mask)) for text, mask in masks if mask.any()]

    if is_eligible is None:
        is_eligible = np.ones(joined.line_count, bool)
    folds = np.full(joined.line_count, -1)
    folds[is_eligible] = assign_line_folds(select_texts(is_eligible), fold_count)
    used_count = folds.max(initial=0) + 1
    for fold in range(used_count if used_count > 1 else 0):
        held_out = joined.take_lines(np.flatnonzero(folds == fold))
        distinct = {sentence: index for index, sentence in enumerate(held_out.sentences())}
        yield select_texts(folds != fold), held_out.take_lines(np.array([*distinct.values()]))
