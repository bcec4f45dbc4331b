"""Label error detection: confident disagreements of a cross-validated model with a corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from segmenters.adaptation.estimators import FastCRF
from segmenters.errors import require
from segmenters.kernels.code_points import UNCONSTRAINED, to_code_points, to_text
from segmenters.training.folds import iterate_splits
from segmenters.training.progress import show_progress
from segmenters.training.text import TrainingText

_FOLD_COUNT, _CONTEXT_WORDS = 5, 3


@dataclass(frozen=True)
class LabelError:
    """A probable error in a corpus.

    Attributes:
        sentence: The sentence, with one space between words.
        labelled: The words as they are labelled.
        proposed: The same characters as the model segments them.
        context: The labelled words in brackets, among their neighbours.
        probability: The model's highest probability for one of the changes.
    """

    sentence: str
    labelled: str
    proposed: str
    context: str
    probability: float


def find_label_errors(sentences: Sequence[str]) -> list[LabelError]:
    """Find the probable errors in the distinct segmented `sentences`, the most probable first."""
    text, errors = TrainingText.of(sentences), list[LabelError]()
    require(len(set(text.split_lines())) > 1, "one sentence is too few to check")
    splits = iterate_splits([text], _FOLD_COUNT)
    for texts, gold in show_progress(splits, "cross-validating", total=_FOLD_COUNT, unit="fold"):
        # Strong regularization keeps the model from memorizing the errors.
        model = FastCRF(lexicons=["jieba"], dropout=0.5, learning_rate=0.2, prune=0.05, epochs=5)
        errors += _find_disagreements(model.fit(texts), gold)
    return sorted(errors, key=lambda error: -error.probability)


def _find_disagreements(model: FastCRF, gold: TrainingText) -> Iterator[LabelError]:
    text, sentences, gold_ends = to_text(gold.code_points), gold.sentences(), gold.ends
    # The default rules are not applied, since a corpus may follow other conventions.
    code_points = to_code_points(model.normalize_text(text))
    probabilities = model.end_probabilities(code_points, gold.constraints)
    disagreement = np.where(gold.constraints == UNCONSTRAINED, np.abs(gold_ends - probabilities), 0)
    proposed_ends = gold_ends ^ (disagreement > 0.5)
    shared_stops = np.r_[0, np.flatnonzero(gold_ends & proposed_ends) + 1]
    for span in np.unique(
        np.searchsorted(shared_stops, np.flatnonzero(disagreement > 0.5), "right")
    ):
        start, stop = shared_stops[span - 1 : span + 1].tolist()
        line = np.searchsorted(gold.line_offsets, start, "right") - 1
        labelled, proposed = (
            " ".join(text[a:b] for a, b in pairwise([start, *start + 1 + np.flatnonzero(ends)]))
            for ends in (gold_ends[start:stop], proposed_ends[start:stop])
        )
        words, first = sentences[line].split(), gold_ends[gold.line_offsets[line] : start].sum()
        left, right = words[:first], words[first + len(labelled.split()) :]
        context = " ".join([*left[-_CONTEXT_WORDS:], f"[{labelled}]", *right[:_CONTEXT_WORDS]])
        probability = float(disagreement[start:stop].max())
        yield LabelError(sentences[line], labelled, proposed, context, probability)
