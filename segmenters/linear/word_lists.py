"""The parameter `lexicons`: external word lists, binned by frequency, and their saved arrays."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TypeGuard

import numpy as np
from numpy.typing import NDArray

from segmenters.errors import require
from segmenters.linear.lexicon import BIN_BITS, BinnedLexicon, Bins
from segmenters.storage.model_directory import Arrays, SavedModel, encode_text
from segmenters.text.vocabulary import Dictionary, join_lines, load_entries

type WordLists = Mapping[str, BinnedLexicon]
"""Word lists by name: `training`, `jieba` or `terms`."""
type WordList = Dictionary | BinnedLexicon
"""An entry of `lexicons`. A `BinnedLexicon` is a general dictionary that replaces jieba's."""
_JIEBA = "jieba"
_MIN_FREQUENCIES = (2, 4, 10, 40, 200, 1000, 10000)
"""The lowest frequency of each bin, from 1 to 7. Rarer words are in bin 1 too."""
_DEFAULT_FREQUENCY = 200
"""The frequency of each word in a list that gives none."""
_ARRAY_PREFIXES = {"training": "", _JIEBA: "jieba_", "terms": "terms_"}


def is_name_or_path(value: object) -> TypeGuard[str | Path]:
    """Test whether `value` refers to a word list or model, and is not the object itself."""
    return isinstance(value, str | os.PathLike)


def describe_lexicon(lexicon: WordList) -> str:
    """Return the entry for `lexicon` in a model's `resources`."""
    if not is_name_or_path(lexicon):
        return "a word list"
    return "jieba's words" if lexicon == _JIEBA else f"the word list {Path(lexicon).name}"


def load_word_lists(
    lexicons: Sequence[WordList], normalize_text: Callable[[str], str]
) -> dict[str, BinnedLexicon]:
    """Read and bin word lists.

    Args:
        lexicons: The name `jieba`, paths of dictionary files, collections of words, or a binned
            general dictionary.
        normalize_text: The model's normalization.

    Returns:
        The general dictionary as `jieba`, and all other lists concatenated as `terms`.
    """
    lists = {_JIEBA: _load_jieba_lexicon()} if _JIEBA in lexicons else {}
    others = []
    for lexicon in lexicons:
        if isinstance(lexicon, BinnedLexicon):
            lists[_JIEBA] = lexicon
        elif lexicon != _JIEBA:
            others.append(load_entries(lexicon, "lexicon"))
    if others:
        words, bins, _ = zip(*map(_bin_entries, others), strict=True)
        lists["terms"] = BinnedLexicon("".join(words), np.concatenate(bins))
    return {
        name: BinnedLexicon(normalize_text(words), bins) for name, (words, bins, _) in lists.items()
    }


def compute_frequency_bins(frequencies: NDArray[np.float64]) -> Bins:
    """Map `frequencies`, on the scale of jieba's dictionary, to bins from 1 to 7."""
    return (np.searchsorted(_MIN_FREQUENCIES[1:], frequencies, "right") + 1).astype(np.uint8)


def convert_to_entries(word_list: BinnedLexicon) -> dict[str, int | None]:
    """Return words with frequencies that reproduce the bins of `word_list`."""
    pairs = sorted(zip(word_list.bins.tolist(), word_list.words.split(), strict=True))
    return {word: _MIN_FREQUENCIES[frequency_bin - 1] for frequency_bin, word in pairs}


def encode_word_lists(word_lists: WordLists) -> Arrays:
    """Return the arrays that store `word_lists`."""
    arrays: Arrays = {}
    for name, (words, bins, counts) in word_lists.items():
        arrays[f"{_ARRAY_PREFIXES[name]}words"] = encode_text(words)
        # Every format has one bin more than there are words.
        arrays[f"{_ARRAY_PREFIXES[name]}grades"] = np.pad(bins, (0, 1))
        if counts is not None:
            arrays[f"{_ARRAY_PREFIXES[name]}counts"] = counts.astype(np.uint32)
    return arrays


def decode_word_lists(saved: SavedModel) -> dict[str, BinnedLexicon]:
    """Read and validate the word lists that `saved` holds."""
    lists = {}
    for name, prefix in _ARRAY_PREFIXES.items():
        if f"{prefix}words" in saved.arrays:
            words = saved.text(f"{prefix}words")
            bins = saved.array(f"{prefix}grades", np.uint8, words.count("\n") + 1)
            require(bins.max() >> BIN_BITS == 0, f"the array {prefix}grades is out of range")
            is_valid = "\n\n" not in f"\n{words}" and words[-1:] in "\n"
            require(is_valid, f"the array {prefix}words must hold words that each end in LF")
            counts = None
            if f"{prefix}counts" in saved.arrays:
                counts = saved.array(f"{prefix}counts", np.uint32, len(bins) - 1).astype(float)
            lists[name] = BinnedLexicon(words, bins[:-1], counts)
    return lists


def _bin_entries(entries: Mapping[str, int]) -> BinnedLexicon:
    frequencies = np.fromiter(entries.values(), float)
    if (frequencies == 1).all():
        frequencies[:] = _DEFAULT_FREQUENCY
    return BinnedLexicon(join_lines(entries), compute_frequency_bins(frequencies))


@cache
def _load_jieba_lexicon() -> BinnedLexicon:
    from segmenters.files.jieba_package import read_jieba_dictionary

    return _bin_entries(read_jieba_dictionary()[0])
