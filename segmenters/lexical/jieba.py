"""The jieba package itself, isolated from its shared cache file and its global state."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np

from segmenters.errors import require
from segmenters.files.jieba_package import import_jieba, read_jieba_dictionary
from segmenters.inference.external_words import compute_word_ends
from segmenters.kernels.code_points import CodePoints, Constraints, WordEnds
from segmenters.lexical.base import Lexical
from segmenters.parameters import PathParameter
from segmenters.storage.model_directory import Arrays, SavedModel
from segmenters.text.vocabulary import Dictionary, Vocabulary, normalize_entries
from segmenters.training.inputs import Training


@dataclass(kw_only=True, eq=False, repr=False)
class Jieba(Lexical):
    """Runs the jieba package.

    Args:
        dictionary: `"jieba"` for its own, `"train"` for the words of the training sentences, or a
            collection of words, a mapping to frequencies, or the path of a dictionary file.
        hmm: Whether jieba's HMM joins the characters that no known word covers.

    The other parameters are those of `Segmenter`.
    """

    dictionary: Literal["jieba", "train"] | Dictionary = "jieba"
    hmm: bool = True

    path_parameters: ClassVar = {"dictionary": PathParameter("dictionary", ("jieba", "train"))}

    def __post_init__(self) -> None:
        super().__post_init__()
        self._tokenizer: tuple[Mapping[str, int] | None, Any] = None, None
        if self.hmm:
            self.resources.append("jieba's HMM")

    def learn(self, training: Training) -> None:
        if self._is_named("jieba"):
            counts, total = read_jieba_dictionary()
            vocabulary = Vocabulary.from_counts(normalize_entries(counts, self.normalize_text))
            self._set_dictionary(vocabulary, total)
        else:
            vocabulary = self._load_vocabulary(training)
            self._set_dictionary(vocabulary, vocabulary.frequencies.sum() or 1)

    def state(self) -> Arrays:
        return super().state() | {"counts": np.append(self._vocabulary.frequencies, self._total)}

    def restore(self, saved: SavedModel) -> None:
        super().restore(saved)
        counts = saved.array("counts", np.float64, len(self._vocabulary) + 1)
        require(counts.min() > 0, f"the array counts must be positive, got {counts.min()}")
        self._set_dictionary(Vocabulary(self._vocabulary.text, counts[:-1]), counts[-1])

    def without_hmm(self) -> Self:
        self.require_fitted()
        clone = copy.copy(self)
        vars(clone)["hmm"] = False
        return clone

    def word_ends(self, code_points: CodePoints, constraints: Constraints) -> WordEnds:
        cut = partial(self.get_tokenizer().lcut, HMM=self.hmm)
        return compute_word_ends(cut, code_points, constraints, name="jieba")

    def get_tokenizer(self) -> Any:
        """Return the `jieba.Tokenizer`. It takes no constraints, so it gets the forced entries."""
        forced_entries = self._predictor.rules.forced_entries or None
        built_for, tokenizer = self._tokenizer
        if tokenizer is None or built_for is not forced_entries:
            tokenizer = self._build_tokenizer(forced_entries or {})
            self._tokenizer = forced_entries, tokenizer
        return tokenizer

    def _set_dictionary(self, vocabulary: Vocabulary, total: float) -> None:
        self._vocabulary, self._total = vocabulary, float(total)
        self._tokenizer = None, None
        self.get_tokenizer()

    def _build_tokenizer(self, forced_entries: Mapping[str, int]) -> Any:
        # Initialized directly, or jieba would trust a cache in the shared temporary directory.
        tokenizer, counts = import_jieba().Tokenizer(), self._vocabulary.to_counts()
        tokenizer.FREQ = {word[:stop]: 0 for word in counts for stop in range(1, len(word))}
        tokenizer.FREQ.update(counts)
        tokenizer.total, tokenizer.initialized = self._total, True
        # Never a frequency of 0, which jieba would record for the whole process.
        for word, count in normalize_entries(forced_entries, self.normalize_text).items():
            tokenizer.add_word(word, max(count, tokenizer.suggest_freq(word)))
        return tokenizer
