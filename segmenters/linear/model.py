"""A trained linear segmentation model, apart from its hyperparameters and rules."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from segmenters.base import Segmenter
from segmenters.errors import SegmenterError
from segmenters.kernels.code_points import CodePoints, Constraints, WordEnds
from segmenters.kernels.decoder import Decoder
from segmenters.kernels.forward_backward import compute_boundary_marginals
from segmenters.kernels.viterbi import Scores
from segmenters.linear.base_features import compute_base_bins
from segmenters.linear.decoder import (
    Tables,
    build_tables,
    compute_tag_scores,
    decode_word_ends,
    word_ends,
)
from segmenters.linear.engine.weights import QuantizedWeights
from segmenters.linear.lexicon import Lexicon
from segmenters.linear.stack import build_stack_decoder
from segmenters.linear.word_lists import WordLists, encode_word_lists
from segmenters.storage.model_directory import Arrays
from segmenters.text.vocabulary import Vocabulary


class TrainedModel(Protocol):
    """What a linear estimator delegates to. The methods are as in `Segmenter`."""

    @property
    def base(self) -> Segmenter | None: ...

    @property
    def word_lists(self) -> WordLists: ...

    def word_ends(self, code_points: CodePoints, constraints: Constraints) -> WordEnds: ...

    def end_probabilities(
        self, code_points: CodePoints, constraints: Constraints
    ) -> NDArray[np.floating]: ...

    def get_decoder(self) -> Decoder | None: ...

    def to_arrays(self) -> Arrays: ...


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Scores the tags B, M, E and S by a sum of feature weights, and decodes them by Viterbi.

    Attributes:
        weights: The feature weights and transitions.
        lexicon: The words behind the lexicon features.
        base: The model whose probabilities are features, if any.
    """

    weights: QuantizedWeights
    lexicon: Lexicon
    base: Segmenter | None

    @property
    def word_lists(self) -> WordLists:
        """The training words and the external word lists."""
        return self.lexicon.lists

    @cached_property
    def tables(self) -> Tables:
        """The decoder's tables."""
        # The tables contain the trie. If it is not built yet, only the temporary copy caches it.
        return build_tables(self.weights, copy(self.lexicon).trie, self.lexicon.normalize)

    def compute_scores(self, code_points: CodePoints, constraints: Constraints) -> Scores:
        """Compute the quantized tag scores (n, 4) of `code_points` with `constraints`."""
        base_bins = compute_base_bins(self.base, code_points, constraints)
        return compute_tag_scores(code_points, constraints, base_bins, self.tables)

    def word_ends(self, code_points: CodePoints, constraints: Constraints) -> WordEnds:
        """Decode `code_points` under `constraints`."""
        base_bins = compute_base_bins(self.base, code_points, constraints)
        return decode_word_ends(code_points, constraints, base_bins, self.tables)

    def end_probabilities(
        self, code_points: CodePoints, constraints: Constraints
    ) -> NDArray[np.floating]:
        """Compute the boundary marginals of `code_points` under `constraints`."""
        scale, scores = self._get_logit_scale(), self.compute_scores(code_points, constraints)
        return compute_boundary_marginals(scores, self.weights.transitions, constraints, scale)

    def get_decoder(self) -> Decoder | None:
        """Return the compiled decoder, unless a base is not a linear model with probabilities."""
        return Decoder(word_ends, self.tables) if self.base is None else self._stack_decoder

    @cached_property
    def _stack_decoder(self) -> Decoder | None:
        stack = [self]
        while base := stack[0].base:
            model = getattr(base, "model", None)
            has_own_method = type(base).get_decoder is Segmenter.get_decoder
            if has_own_method or not (isinstance(model, LinearModel) and model.weights.scale):
                return None
            stack.insert(0, model)
        scales = [model._get_logit_scale() for model in stack[:-1]]
        return build_stack_decoder([model.tables for model in stack], scales)

    def _get_logit_scale(self) -> float:
        if not self.weights.scale:
            raise SegmenterError(
                "this model gives no probabilities, because format 1 did not store the scale of "
                "its weights; train it again"
            )
        return 1 / (self.weights.scale * self.weights.temperature)

    def to_arrays(self) -> Arrays:
        """Return the arrays to save, without those of the base."""
        return self.weights.to_arrays() | encode_word_lists(self.word_lists)


def merge_vocabularies(model: TrainedModel) -> Vocabulary:
    """Concatenate the word lists of `model` and its base's vocabulary. Later frequencies win."""
    parts = [
        Vocabulary.from_text(words) if counts is None else Vocabulary(words, counts)
        for words, _, counts in reversed([*model.word_lists.values()])
    ]
    inherited = model.base and model.base.get_vocabulary()
    return Vocabulary.concatenate([*parts, inherited] if inherited else parts)
