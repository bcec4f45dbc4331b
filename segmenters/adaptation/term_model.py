"""A base model with terms and no weights of its own, for when there is no text to train on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from segmenters.adaptation.soft_labels import ASSUMED_ERROR_RATE, SoftLabels, convert_to_logits
from segmenters.adaptation.word_discovery import TERM_SCORE, WordScores
from segmenters.base import Segmenter
from segmenters.kernels.code_points import (
    NEWLINE,
    NO_BOUNDARY,
    UNCONSTRAINED,
    CodePoints,
    Constraints,
    WordEnds,
)
from segmenters.kernels.decoder import Decoder
from segmenters.linear.base_features import compute_base_probabilities
from segmenters.linear.word_lists import WordLists, encode_word_lists
from segmenters.storage.model_directory import Arrays

_CONSTRAINT_LOGIT = 1e4


@dataclass(frozen=True, eq=False)
class TermModel:
    """Gives the words of `base`, except where a term outweighs the base's boundary logits.

    Attributes:
        base: A fitted segmenter.
        word_lists: Empty, or the list `terms`.
    """

    base: Segmenter
    word_lists: WordLists

    def word_ends(self, code_points: CodePoints, constraints: Constraints) -> WordEnds:
        """Decode `code_points` under `constraints`."""
        if not self.word_lists:
            return self.base.word_ends(code_points, constraints)
        return self._compute_logits(code_points, constraints) > 0

    def end_probabilities(
        self, code_points: CodePoints, constraints: Constraints
    ) -> NDArray[np.floating]:
        """Compute the boundary probabilities of `code_points` under `constraints`."""
        if not self.word_lists:
            return self.base.end_probabilities(code_points, constraints)
        return (1 + np.tanh(self._compute_logits(code_points, constraints) / 2)) / 2

    def get_decoder(self) -> Decoder | None:
        """Return the base's compiled decoder, unless there are terms."""
        return None if self.word_lists else self.base.get_decoder()

    def to_arrays(self) -> Arrays:
        """Return the arrays to save, without those of the base."""
        return encode_word_lists(self.word_lists)

    @cached_property
    def _scores(self) -> WordScores:
        return WordScores(dict.fromkeys(self.word_lists["terms"].words.split(), TERM_SCORE))

    def _compute_logits(
        self, code_points: CodePoints, constraints: Constraints
    ) -> NDArray[np.float32]:
        probabilities = compute_base_probabilities(self.base, code_points, constraints)
        if np.isin(probabilities, (0, 1)).all():
            probabilities = np.clip(probabilities, ASSUMED_ERROR_RATE, 1 - ASSUMED_ERROR_RATE)
        # The signs follow the base's best path, which its marginals may contradict.
        magnitudes = np.maximum(np.abs(convert_to_logits(probabilities)), 1e-6)
        logits = np.where(self.base.word_ends(code_points, constraints), magnitudes, -magnitudes)
        logits[constraints != UNCONSTRAINED] = _CONSTRAINT_LOGIT
        logits[constraints == NO_BOUNDARY] = -_CONSTRAINT_LOGIT
        labels = SoftLabels(
            np.append(code_points, np.uint32(NEWLINE)),
            np.append(logits, np.float32(_CONSTRAINT_LOGIT)),
        )
        return self._scores.revise_labels(labels).logits[:-1]
