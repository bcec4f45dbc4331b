"""A loaded corpus: its training, dev and scored splits."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from pipelines.formats.words.tagged import format_sentence


class Split(list[str]):
    """Sentences, or the entries of a word list, with their provenance.

    No sentence is blank, and single spaces separate the words.

    Attributes:
        name: The dataset name in run records, such as `pku-train`.
        source: The files that the items were read from.
        notes: Reported with every figure that depends on this split.
    """

    def __init__(
        self, items: Iterable[str], name: str, source: str, notes: Iterable[str | None] = ()
    ) -> None:
        super().__init__(items)
        self.name, self.source, self.notes = name, source, tuple(filter(None, notes))

    def select(
        self, indices: Iterable[int], name: str = "", source: str = "", notes: Iterable[str] = ()
    ) -> Split:
        """Return a subset of the sentences.

        Args:
            indices: The indices of the sentences, in output order.
            name: The subset's name; by default, this split's.
            source: The subset's source; by default, this split's.
            notes: Notes to append to this split's.
        """
        sentences = map(self.__getitem__, indices)
        return Split(sentences, name or self.name, source or self.source, (*self.notes, *notes))

    @cached_property
    def digest(self) -> str:
        """A hash of the sentences and any tags, independent of their file and format."""
        text = "\n".join(map(format_sentence, self))
        return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:32]

    @cached_property
    def word_counts(self) -> Counter[str]:
        """The frequency of each word."""
        from segmenters.text.vocabulary import count_words

        return count_words(self)


@dataclass(frozen=True, kw_only=True)
class Splits:
    """The text to train on and the text to score. A split that the corpus lacks is empty.

    Attributes:
        train: The training text for a model that uses `dev`.
        dev: The dev split.
        whole_train: The training text for a model that uses no dev split. It includes a held-out
            dev split, unless that split is scored.
        scored: The text to score. In cross-validation, it is all the training text.
        official_words: The official word list. It is empty where it would leak scored words.
        missing_train_message: The error message for a run that needs an empty `train`.
        unsplit_train: The training text as distributed, before anything was held out.
        is_scored_held_out: Whether `scored` was held out from `unsplit_train`.
        folds: The cross-validation folds, each of which scores its part of `scored`.
    """

    train: Split
    dev: Split
    whole_train: Split
    scored: Split
    official_words: Split
    missing_train_message: str
    unsplit_train: Split
    is_scored_held_out: bool
    folds: Sequence[Splits] = ()

    @cached_property
    def training_digests(self) -> list[str]:
        """Hashes that are equal for two corpora with the same training data."""
        splits = self.whole_train, self.official_words, *(fold.scored for fold in self.folds)
        return [split.digest for split in splits]

    @cached_property
    def vocabulary(self) -> set[str]:
        """The in-vocabulary words; empty if no single set is valid for all folds."""
        if not self.folds:
            return set(self.official_words or self.whole_train.word_counts)
        if len(self.whole_train) < len(self.scored):
            return set()  # With train_fraction below 1, the folds' vocabularies differ.
        fold_counts = Counter(word for fold in self.folds for word in fold.scored.word_counts)
        return {word for word, fold_count in fold_counts.items() if fold_count > 1}
