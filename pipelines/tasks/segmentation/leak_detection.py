"""Detects scored text that reached a model through its training text or its dictionaries."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any

from pipelines.analysis.dictionary_coverage import (
    has_injected_vocabulary,
    measure_dictionary_coverage,
)
from pipelines.corpora.splits import Split, Splits

if TYPE_CHECKING:
    from segmenters.base import Segmenter

# Fractions of the scored text. Public corpora repeat a few percent of it in their training text.
LEAK_OVERLAP, NOTABLE_OVERLAP = 0.5, 0.1
_UNCHECKED_NOTE = (
    "The scored text could not be compared with all of the model's training text, because it is "
    "too short or a model has no training fingerprint. Any overlap inflates the scores."
)
_INJECTED_VOCABULARY = (
    "The training text has nearly all the rare words of the scored text, as if they had been added "
    "to it, which inflates the scores."
)


@dataclass
class LeakDetector:
    """Collects the results of a run's leak checks.

    Attributes:
        scored: The scored sentences.
        notes: Observations to report with the scores.
        leaks: Observations that exclude the run from rankings.
        dictionary_coverage: The fraction of the distinct OOV words in each dictionary, by name.
    """

    scored: Split
    notes: list[str] = field(default_factory=list)
    leaks: list[str] = field(default_factory=list)
    dictionary_coverage: dict[str, float] = field(default_factory=dict)

    def measure_overlap(
        self,
        model: Segmenter,
        sentences: Sequence[str],
        training_texts: Sequence[Split],
        *,
        use_fingerprint: bool,
    ) -> float:
        """Return the fraction of some scored sentences that a model was trained on.

        Args:
            model: The fitted model, whose normalization is applied to both texts.
            sentences: The sentences that this model segments.
            training_texts: The labelled text of this run, for which the result is exact.
            use_fingerprint: Whether to also estimate the overlap with the training text of a
                pretrained, base or teacher model.
        """
        from segmenters.training.fingerprint import compute_overlap

        overlap = 0.0
        if training_texts:
            overlap = compute_overlap(sentences, chain(*training_texts), model.normalize_text)
        if use_fingerprint:
            estimate = _estimate_overlap(model, sentences)
            if estimate is None or None in model.get_inherited_fingerprints():
                self.notes.append(_UNCHECKED_NOTE)
            overlap = max(overlap, estimate or 0.0)
        return overlap

    def check_overlap(self, overlap: float) -> None:
        """Report `overlap`, the fraction of the scored text in the training text, if it is high."""
        if overlap > NOTABLE_OVERLAP:
            (self.leaks if overlap > LEAK_OVERLAP else self.notes).append(
                f"{overlap:.0%} of the scored text is in the training text, "
                "which inflates the scores."
            )

    def check_dictionaries(
        self, model: Segmenter, dictionaries: dict[str, Any], training: Splits
    ) -> None:
        """Report each dictionary's coverage of the OOV words.

        Args:
            model: The fitted model.
            dictionaries: The word lists to check, by name.
            training: The corpus that defines the vocabulary.
        """
        if model.fingerprint is None:  # Format 1 does not record the origin of a model's words.
            dictionaries["model's vocabulary"] = list(model.get_vocabulary() or ())
        if not dictionaries:
            return
        for coverage in measure_dictionary_coverage(
            dictionaries,
            self.scored.word_counts,
            training.vocabulary,
            is_cross_validation=bool(training.folds),
        ):
            (self.leaks if coverage.is_leak else self.notes).append(coverage.format_message())
            self.dictionary_coverage[coverage.name] = coverage.covered_count / coverage.oov_count

    def check_training_vocabulary(self, train: Split) -> None:
        """Report a list of the scored words inside `train`, unless a leak is already known."""
        if not self.leaks and has_injected_vocabulary(train.word_counts, self.scored.word_counts):
            self.leaks.append(_INJECTED_VOCABULARY)


def _estimate_overlap(model: Segmenter, sentences: Sequence[str]) -> float | None:
    if model.fingerprint is None:
        return None
    # A base or teacher model may normalize differently from the model itself.
    texts = {text := "\n".join(sentences), model.normalize_text(text)}
    estimates = map(model.fingerprint.estimate_overlap, texts)
    return max((estimate for estimate in estimates if estimate is not None), default=None)
