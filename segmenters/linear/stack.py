"""Decodes a stack of linear models, each the base of the next, in one kernel."""

from collections.abc import Sequence

import numpy as np

from segmenters.kernels.code_points import CodePoints, Constraints, WordEnds
from segmenters.kernels.compiler import kernel
from segmenters.kernels.decoder import Decoder, Tables, get_vector, pack_tables
from segmenters.kernels.forward_backward import compute_boundary_marginals
from segmenters.linear.base_features import bin_probabilities
from segmenters.linear.decoder import compute_tag_scores, decode_word_ends, get_transitions


def build_stack_decoder(tables: Sequence[Tables], logit_scales: Sequence[float]) -> Decoder:
    """Join the `tables` of the models, from the bottom up, and the `logit_scales` of the bases."""
    return Decoder(_decode_stack, pack_tables(np.array(logit_scales, np.float64), *tables))


@kernel
def _decode_stack(code_points: CodePoints, constraints: Constraints, tables: Tables) -> WordEnds:
    logit_scales, bins = get_vector(tables, 0, np.float64), constraints[:0]
    for level in range(len(logit_scales)):
        base = get_vector(tables, level + 1, np.int64)
        scores = compute_tag_scores(code_points, constraints, bins, base)
        transitions, scale = get_transitions(base), logit_scales[level]
        bins = bin_probabilities(
            compute_boundary_marginals(scores, transitions, constraints, scale)
        )
    top = get_vector(tables, len(logit_scales) + 1, np.int64)
    return decode_word_ends(code_points, constraints, bins, top)
