"""What the dictionary-based segmenters share."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from segmenters.base import Segmenter
from segmenters.parameters import PathParameter
from segmenters.storage.model_directory import Arrays, SavedModel, encode_text
from segmenters.text.vocabulary import (
    CorpusWords,
    Dictionary,
    Vocabulary,
    load_entries,
    normalize_entries,
)
from segmenters.training.inputs import Training


@dataclass(kw_only=True, eq=False, repr=False)
class Lexical(Segmenter):
    """A segmenter with one main dictionary.

    Args:
        dictionary: `"train"` for the words of the training sentences, or a collection of words, a
            mapping to frequencies, or the path of a dictionary file.
    """

    dictionary: Literal["train"] | Dictionary = "train"

    path_parameters: ClassVar = {"dictionary": PathParameter("dictionary", ("train",))}

    def __post_init__(self) -> None:
        super().__post_init__()
        self._vocabulary = Vocabulary.from_text("")
        if not (self._is_named("train") or isinstance(self.dictionary, CorpusWords)):
            self.resources.append("an outside dictionary")

    @property
    def needs_training(self) -> bool:
        return self._is_named("train")

    def build_vocabulary(self) -> Vocabulary:
        return self._vocabulary

    def dictionaries(self) -> dict[str, Collection[str]]:
        given = {} if self._is_named() else {"dictionary": list(self._vocabulary)}
        return super().dictionaries() | given

    def get_stored_settings(self) -> dict[str, Any]:
        # A given dictionary is saved as arrays.
        return super().get_stored_settings() | ({} if self._is_named() else {"dictionary": []})

    def state(self) -> Arrays:
        vocabulary = self._vocabulary
        arrays: Arrays = {
            "words": encode_text(vocabulary.text),
            "frequencies": vocabulary.frequencies,
        }
        if not self._is_named():
            arrays["is_corpus_words"] = np.array(isinstance(self.dictionary, CorpusWords))
        return super().state() | arrays

    def restore(self, saved: SavedModel) -> None:
        self._vocabulary = vocabulary = Vocabulary.from_saved(saved, "words", "frequencies")
        if not self._is_named():
            is_corpus_words = saved.array("is_corpus_words", np.bool_)
            self.dictionary = CorpusWords(vocabulary) if is_corpus_words else vocabulary.to_counts()  # type: ignore[assignment]

    def _load_vocabulary(self, training: Training) -> Vocabulary:
        if self._is_named("train"):
            return Vocabulary.from_sentences(training.sentences, drop_identifiers=self.normalize)
        entries = load_entries(self.dictionary, "dictionary")
        return Vocabulary.from_counts(normalize_entries(entries, self.normalize_text))

    def _is_named(self, *names: str) -> bool:
        """Whether `dictionary` is one of `names`, or by default any reserved name."""
        names = names or self.get_path_parameters()["dictionary"].reserved
        return isinstance(self.dictionary, str) and self.dictionary in names
