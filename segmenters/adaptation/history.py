"""What an adapted model records about its inputs, and which sentences a model has seen."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from segmenters.adaptation.soft_labels import encode_bigrams
from segmenters.base import Segmenter
from segmenters.kernels.code_points import NEWLINE
from segmenters.storage.model_directory import Arrays, SavedModel, encode_text
from segmenters.text.identifiers import find_identifiers
from segmenters.text.vocabulary import join_lines
from segmenters.training.fingerprint import Fingerprint
from segmenters.training.privacy import redact_code_points
from segmenters.training.text import TrainingText

_MAX_CHANCE_OVERLAP = 0.2


@dataclass(frozen=True, eq=False)
class AdaptationHistory:
    """The record of an adaptation. It is empty for other models.

    Attributes:
        labelled_bigrams: The character bigrams of the labelled text, in this and earlier rounds.
        has_learned_labels: Whether any of those rounds chose a strategy that learns from labels.
        discovered_words: The lexicon entries that come from raw text alone.
        teacher_words: The entries of the teacher's dictionaries, for leak detection.
        fingerprints: Those of the base and the teacher. They are saved merged with the model's.
    """

    labelled_bigrams: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    has_learned_labels: bool = False
    discovered_words: Set[str] = frozenset()
    teacher_words: Set[str] = frozenset()
    fingerprints: Sequence[Fingerprint | None] = ()

    @classmethod
    def from_saved(cls, saved: SavedModel) -> AdaptationHistory:
        """Read the history in `saved`."""
        bigrams = np.empty(0, np.int64)
        if "labelled_pairs" in saved.arrays:
            bigrams = saved.array("labelled_pairs", np.int64, None)
        discovered, teacher_words = (
            set(saved.text(name).split() if name in saved.arrays else ())
            for name in ("mined", "teacher_words")
        )
        has_learned = bool(saved.arrays.get("has_learned_labels", "lanes" in saved.arrays))
        return cls(bigrams, has_learned and len(bigrams) > 0, discovered, teacher_words)

    def to_arrays(self) -> Arrays:
        """Return the arrays to save."""
        arrays: Arrays = {
            "mined": encode_text(join_lines(sorted(self.discovered_words))),
            "teacher_words": encode_text(join_lines(sorted(self.teacher_words))),
            "labelled_pairs": self.labelled_bigrams,
        }
        if len(self.labelled_bigrams):
            arrays["has_learned_labels"] = np.array([self.has_learned_labels])
        return {name: array for name, array in arrays.items() if len(array)}


def get_history(model: Segmenter | None) -> AdaptationHistory:
    """Return the history of `model`, which is empty unless it was adapted."""
    history = getattr(model, "history", None)
    return history if isinstance(history, AdaptationHistory) else AdaptationHistory()


def encode_redacted_bigrams(text: TrainingText) -> NDArray[np.int64]:
    """Encode the bigram at each position of `text`, after redacting its identifiers."""
    return encode_bigrams(redact_code_points(text.code_points, find_identifiers(text.code_points)))


def find_seen_lines(model: Segmenter, text: TrainingText) -> NDArray[np.bool_]:
    """Return for each line of the normalized `text` whether `model` has probably trained on it."""
    is_known = np.isin(encode_redacted_bigrams(text), get_history(model).labelled_bigrams)
    # The bigram at an LF depends on the next line.
    is_seen = np.logical_and.reduceat(
        is_known | (text.code_points == NEWLINE), text.line_offsets[:-1]
    )
    if model.fingerprint:
        lines = text.split_lines()
        results = [model.fingerprint.contains_sentence(lines[i]) for i in np.flatnonzero(~is_seen)]
        # A fingerprint is a sample. Lines that it cannot decide follow the ones that it can.
        decided = [result for result in results if result is not None]
        default = sum(decided) > _MAX_CHANCE_OVERLAP * len(decided)
        is_seen[~is_seen] = [default if result is None else result for result in results]
    return is_seen
