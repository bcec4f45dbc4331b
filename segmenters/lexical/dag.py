"""jieba's method, with a dictionary and an HMM from any source."""

import copy
import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from segmenters.base import Segmenter
from segmenters.errors import require
from segmenters.kernels.code_points import (
    BMP_SIZE,
    CodePoints,
    Constraints,
    WordEnds,
    to_code_points,
)
from segmenters.kernels.decoder import Decoder, pack_tables
from segmenters.kernels.trie import build_trie
from segmenters.lexical.base import Lexical
from segmenters.lexical.hmm import HmmParameters
from segmenters.lexical.word_graph import ALPHANUMERIC, LETTERS, TAGGED, Classes, decode_graph
from segmenters.storage.model_directory import Arrays, SavedModel, encode_text
from segmenters.text.vocabulary import CorpusWords, Vocabulary, count_words
from segmenters.training.inputs import Training


@dataclass(kw_only=True, eq=False, repr=False)
class WordGraph(Segmenter):
    """Takes the most probable path through the known words. A subclass calls `_build_graph`.

    Args:
        hmm: Whether an HMM joins the characters that no known word covers.
    """

    hmm: bool | None = True

    def state(self) -> Arrays:
        return {
            "words": encode_text(self._vocabulary.text),
            "frequencies": self._vocabulary.frequencies,
            "logs": self._log_probabilities,
            "kinds": self._classes,
            **self._hmm_parameters._asdict(),
        }

    def restore(self, saved: SavedModel) -> None:
        vocabulary = Vocabulary.from_saved(saved, "words", "frequencies")
        log_probabilities = saved.array("logs", np.float64, len(vocabulary) + 1)
        classes = saved.array("kinds", np.uint8, BMP_SIZE + 1)
        self._set_graph(vocabulary, log_probabilities, HmmParameters.from_saved(saved), classes)

    def build_vocabulary(self) -> Vocabulary:
        return self._vocabulary

    def without_hmm(self) -> Self:
        self.require_fitted()
        clone = copy.copy(self)
        vars(clone)["hmm"] = False
        return clone

    def word_ends(self, code_points: CodePoints, constraints: Constraints) -> WordEnds:
        return self.get_decoder()(code_points, constraints)

    def get_decoder(self) -> Decoder:
        # The copy that `without_hmm` returns shares this cache.
        if (uses_hmm := self._uses_hmm) not in self._decoders:
            graph = build_trie(self._vocabulary.text), self._log_probabilities, self._classes
            tables = pack_tables(*graph, self._hmm_parameters.pack(), np.array([uses_hmm]))
            self._decoders[uses_hmm] = Decoder(decode_graph, tables)
        return self._decoders[uses_hmm]

    @property
    def _uses_hmm(self) -> bool:
        return self.hmm is None or bool(self.hmm)

    def _build_graph(
        self, vocabulary: Vocabulary, total: float, hmm: HmmParameters, classes: Classes
    ) -> None:
        """An unknown character is as probable as a word with a frequency of 1."""
        # math.log, as in jieba: NumPy's may differ in the last bit, which decides ties.
        logs = np.array([*map(math.log, vocabulary.frequencies.tolist()), 0.0])
        self._set_graph(vocabulary, logs - math.log(total), hmm, classes)

    def _set_graph(
        self,
        vocabulary: Vocabulary,
        log_probabilities: NDArray[np.float64],
        hmm: HmmParameters,
        classes: Classes,
    ) -> None:
        self._vocabulary, self._log_probabilities = vocabulary, log_probabilities
        self._hmm_parameters, self._classes = hmm, classes
        self._decoders: dict[bool, Decoder] = {}
        self.get_decoder()


@dataclass(kw_only=True, eq=False, repr=False)
class DAG(Lexical, WordGraph):
    """jieba's method, with word frequencies and an HMM that are learnt from the corpus.

    Args:
        dictionary: `"train"` for the words of the training sentences, or a collection of words, a
            mapping to frequencies, or the path of a dictionary file.
        hmm: Whether an HMM joins the characters that no known word covers. None turns it on,
            except for a corpus's bare word list, from which it would learn to join too much.
        smoothing: The count that is added to each possible event of the HMM.
        rare_count: Words of at most this frequency stand in for unknown ones. The HMM learns from
            the runs of those and of single characters, which is the text that it will decode.

    The other parameters are those of `Segmenter`.
    """

    hmm: bool | None = None
    smoothing: float = 1.0
    rare_count: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            self.hmm in (True, False, None), f"hmm must be True, False or None, not {self.hmm!r}"
        )
        require(self.smoothing > 0, f"smoothing must be above 0, got {self.smoothing}")

    @property
    def needs_training(self) -> bool:
        is_word_list = isinstance(self.dictionary, CorpusWords)
        return (self._uses_hmm and not is_word_list) or super().needs_training

    def restore(self, saved: SavedModel) -> None:
        super().restore(saved)
        WordGraph.restore(self, saved)

    def learn(self, training: Training) -> None:
        vocabulary = self._load_vocabulary(training)
        classes = np.full(BMP_SIZE + 1, TAGGED, np.uint8)
        if self.normalize:
            classes[to_code_points(LETTERS)] = ALPHANUMERIC
        runs = self._find_rare_runs(training.sentences or list(vocabulary))
        hmm = HmmParameters.estimate(runs, self.smoothing)
        self._build_graph(vocabulary, vocabulary.frequencies.sum() or 1, hmm, classes)

    @property
    def _uses_hmm(self) -> bool:
        return not isinstance(self.dictionary, CorpusWords) if self.hmm is None else bool(self.hmm)

    def _find_rare_runs(self, sentences: list[str]) -> list[str]:
        counts = count_words(sentences).items()
        breaks = {word: "\n" for word, count in counts if len(word) > 1 and count > self.rare_count}
        runs = []
        for sentence in sentences:
            words = sentence.split()
            parts = map(str.strip, " ".join(map(breaks.get, words, words, strict=True)).split("\n"))
            runs += [part for part in parts if len(part) > 1]
        return runs
