"""A hidden Markov model over the tags B, M, E and S."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenters.base import Segmenter
from segmenters.errors import require
from segmenters.kernels.code_points import WHITESPACE, CodePoints, Constraints, WordEnds
from segmenters.kernels.compiler import inline_kernel, int64, kernel, view_kernel
from segmenters.kernels.decoder import Decoder, get_matrix, pack_tables
from segmenters.kernels.decoder import Tables as PackedTables
from segmenters.kernels.hash_table import HashTable, build_table, look_up
from segmenters.kernels.viterbi import (
    START,
    TAGS,
    B,
    E,
    M,
    S,
    Scores,
    Transitions,
    build_neutral_transitions,
    decode,
    to_tags,
)
from segmenters.storage.model_directory import Arrays, SavedModel
from segmenters.training.inputs import Training
from segmenters.training.text import TrainingText

_LEGAL = np.zeros((START + 1, len(TAGS)), bool)
_LEGAL[np.ix_([B, M], [M, E])] = _LEGAL[np.ix_([E, S, START], [B, S])] = True


class HmmParameters(NamedTuple):
    """Log probabilities. Row 0 of `emissions` is for unseen characters, row k + 1 for the k-th."""

    characters: CodePoints
    emissions: NDArray[np.float64]
    transitions: Transitions

    @classmethod
    def estimate(cls, sentences: Sequence[str], smoothing: float) -> HmmParameters:
        """Count the events of `sentences`, and add `smoothing` to each possible one."""
        text = TrainingText.of(sentences)
        is_character, tags = text.constraints != WHITESPACE, to_tags(text.ends)
        previous = np.roll(np.where(is_character, tags, START), 1)[is_character].astype(np.int64)
        code_points, tags = text.code_points[is_character], tags[is_character]
        is_seen = np.bincount(code_points, minlength=1) > 0

        def compute_log_frequencies(
            rows: NDArray[np.int64], size: int, allowed: Any, axis: int
        ) -> Any:
            counts = np.bincount(rows * len(TAGS) + tags, minlength=size * len(TAGS))
            smoothed = (counts.reshape(size, -1) + smoothing) * allowed
            return np.log(np.where(allowed, smoothed / smoothed.sum(axis, keepdims=True), 1))

        return cls(
            np.flatnonzero(is_seen).astype(np.uint32),
            compute_log_frequencies(
                np.cumsum(is_seen)[code_points], int(is_seen.sum()) + 1, True, axis=0
            ),
            compute_log_frequencies(previous, START + 1, _LEGAL, axis=1)
            + build_neutral_transitions(),
        )

    @classmethod
    def from_saved(cls, saved: SavedModel) -> HmmParameters:
        """Read the parameters from `saved`."""
        characters = saved.array("characters", np.uint32, None)
        return cls(
            characters,
            saved.array("emissions", np.float64, len(characters) + 1, len(TAGS)),
            saved.array("transitions", np.float64, START + 1, len(TAGS)),
        )

    def pack(self) -> PackedTables:
        """Pack the parameters for `unpack_parameters`, with a map from character to row."""
        rows = build_table(self.characters, np.arange(len(self.characters)) + 1)
        return pack_tables(rows, self.emissions, self.transitions)


@dataclass(kw_only=True, eq=False, repr=False)
class HMM(Segmenter):
    """Tags characters with a first-order hidden Markov model.

    Args:
        smoothing: The count that is added to each possible emission and transition.

    The other parameters are those of `Segmenter`.
    """

    smoothing: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.smoothing > 0, f"smoothing must be above 0, got {self.smoothing}")

    def learn(self, training: Training) -> None:
        self._set_parameters(HmmParameters.estimate(training.sentences, self.smoothing))

    def state(self) -> Arrays:
        return self._parameters._asdict()

    def restore(self, saved: SavedModel) -> None:
        self._set_parameters(HmmParameters.from_saved(saved))

    def word_ends(self, code_points: CodePoints, constraints: Constraints) -> WordEnds:
        return self._decoder(code_points, constraints)

    def get_decoder(self) -> Decoder:
        return self._decoder

    def _set_parameters(self, parameters: HmmParameters) -> None:
        self._parameters, self._decoder = parameters, Decoder(_decode, parameters.pack())


@view_kernel
def unpack_parameters(tables: PackedTables) -> tuple[HashTable, Scores, Transitions]:
    """View `tables` as the map from character to row, the emissions and the transitions."""
    emissions = get_matrix(tables, 1, np.float64, len(TAGS))
    transitions = get_matrix(tables, 2, np.float64, len(TAGS))
    return get_matrix(tables, 0, np.int64, 2), emissions, transitions


@inline_kernel
def write_emission_scores(
    rows: HashTable,
    emissions: Scores,
    code_points: CodePoints,
    start: int,
    stop: int,
    scores: Scores,
) -> None:
    """Copy into `scores[start:stop]` the `emissions` at the `rows` of those `code_points`."""
    for i in range(start, stop):
        row = look_up(rows, int64(code_points[i]))
        for tag in range(len(TAGS)):
            scores[i, tag] = emissions[row, tag]


@kernel
def _decode(code_points: CodePoints, constraints: Constraints, tables: PackedTables) -> WordEnds:
    rows, emissions, transitions = unpack_parameters(tables)
    scores = np.empty((len(code_points), len(TAGS)))
    write_emission_scores(rows, emissions, code_points, 0, len(code_points), scores)
    return decode(scores, transitions, constraints)


Tables = HmmParameters  # Stored pickles name it.
