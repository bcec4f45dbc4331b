"""jieba's dictionary and HMM tables on the compiled engine."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from segmenters.files.jieba_package import import_jieba, read_jieba_dictionary
from segmenters.kernels.code_points import BMP_SIZE, to_code_points
from segmenters.kernels.viterbi import TAGS
from segmenters.lexical.dag import WordGraph
from segmenters.lexical.hmm import HmmParameters
from segmenters.lexical.word_graph import ALPHANUMERIC, BARRIER, DIGITS, LETTERS, SYMBOL, TAGGED
from segmenters.text.vocabulary import Vocabulary, normalize_entries
from segmenters.training.inputs import Training

_HAN = slice(0x4E00, 0x9FD5 + 1)
_SYMBOLS = "+#&._%-"


@dataclass(kw_only=True, eq=False, repr=False)
class FastJieba(WordGraph):
    """jieba's dictionary and HMM, compiled. With `normalize=False` it gives jieba's words.

    Args:
        hmm: Whether the HMM joins the characters that no known word covers.

    The other parameters are those of `Segmenter`.
    """

    hmm: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.resources += ["jieba's words", "jieba's HMM"] if self.hmm else ["jieba's words"]

    @property
    def needs_training(self) -> bool:
        return False

    def read_dictionary(self) -> tuple[Mapping[str, int], int]:
        """Return the word frequencies and their total. A subclass may supply others."""
        return read_jieba_dictionary()

    def learn(self, training: Training) -> None:
        classes = np.full(BMP_SIZE + 1, BARRIER, np.uint8)
        classes[_HAN] = TAGGED
        classes[to_code_points(LETTERS + DIGITS)] = ALPHANUMERIC
        classes[to_code_points(_SYMBOLS)] = SYMBOL
        counts, total = self.read_dictionary()
        # jieba splits at barriers first, so its few words that hold one never match.
        is_block = import_jieba().re_han_default.fullmatch
        reachable = {word: count for word, count in counts.items() if count and is_block(word)}
        vocabulary = Vocabulary.from_counts(normalize_entries(reachable, self.normalize_text))
        self._build_graph(vocabulary, total, _read_jieba_hmm(), classes)


def _read_jieba_hmm() -> HmmParameters:
    hmm = import_jieba().finalseg
    characters = sorted(set().union(*hmm.emit_P.values()))
    emissions = [
        [hmm.emit_P[tag].get(character, hmm.MIN_FLOAT) for tag in TAGS]
        for character in ["", *characters]
    ]
    sources = [*(hmm.trans_P[tag] for tag in TAGS), hmm.start_P]
    transitions = [[source.get(tag, hmm.MIN_FLOAT) for tag in TAGS] for source in sources]
    return HmmParameters(
        to_code_points("".join(characters)), np.array(emissions), np.array(transitions)
    )
