"""Tagged dictionaries: the lexicons whose tags are features, and the user dictionary."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenters.errors import require
from segmenters.files.characters import strip_invisible
from segmenters.files.jieba_package import import_jieba
from segmenters.kernels.code_points import NormalizationTable
from segmenters.tagging.features import (
    BUCKET_BITS,
    MAX_TAG_COUNT,
    VALUE_BITS,
    TagLexicon,
    hash_words,
    locate_words,
)
from segmenters.text.validation import to_strings
from segmenters.text.vocabulary import Dictionary, load_entries

type TaggedDictionary = Dictionary | Mapping[str, str | int | None]
"""The path of a dictionary file, or words, each of which may map to a tag or a frequency."""

JIEBA = "jieba"
_DIRECTORY_SIZE = (1 << BUCKET_BITS) + 1
_MIN_FREQUENCIES = (4, 20, 500)
"""The lowest frequency of the bins 1 to 3. The tags of jieba's rarest words are unreliable."""


def load_lexicons(lexicons: Sequence[TaggedDictionary], table: NormalizationTable) -> TagLexicon:
    """Merge tagged word lists. Of a repeated word, the last entry counts.

    Args:
        lexicons: The name `jieba`, or dictionaries with tags.
        table: Normalizes the words.

    Raises:
        SegmenterError: If a lexicon has no tags.
    """
    words: list[str] = []
    tags: list[str] = []
    frequencies: list[int] = []
    for lexicon in lexicons:
        if lexicon == JIEBA:
            with import_jieba().Tokenizer().get_dict_file() as file:
                fields = file.read().decode().split()
            words += fields[::3]
            frequencies += map(int, fields[1::3])
            tags += fields[2::3]
        else:
            tag_of = load_tagged_entries(lexicon, "lexicon")[1]
            require(tag_of, f"the tagger's lexicon {lexicon!s:.60} has no tags")
            words += tag_of
            frequencies += [_MIN_FREQUENCIES[1]] * len(tag_of)
            tags += tag_of.values()
    number_of = {tag: number for number, tag in enumerate(dict.fromkeys(tags), 1)}
    require(len(number_of) <= MAX_TAG_COUNT, f"the lexicons have over {MAX_TAG_COUNT:,} tags")
    numbers = np.fromiter(map(number_of.__getitem__, tags), np.int64)
    values = 4 * numbers + np.searchsorted(_MIN_FREQUENCIES, frequencies, "right")
    prefixes = hash_words(table, *locate_words(words)) >> VALUE_BITS
    prefixes, indices = np.unique(prefixes[::-1], return_index=True)
    return index_entries(prefixes << VALUE_BITS | values[::-1][indices])


def index_entries(entries: NDArray[np.int64]) -> TagLexicon:
    """Put the bucket directory before the sorted `entries` of a `TagLexicon`."""
    starts = np.searchsorted(entries >> 63 - BUCKET_BITS, np.arange(_DIRECTORY_SIZE))
    return np.concatenate([starts + _DIRECTORY_SIZE, entries])


def get_entries(lexicon: TagLexicon) -> NDArray[np.int64]:
    """Return `lexicon` without its bucket directory."""
    return lexicon[_DIRECTORY_SIZE:]


def describe_lexicon(lexicon: TaggedDictionary) -> str:
    """Return the entry for `lexicon` in a tagger's `resources`."""
    if not isinstance(lexicon, str | os.PathLike):
        return "a tagged word list"
    return "jieba's tags" if lexicon == JIEBA else f"the tags of {Path(lexicon).name}"


def load_tagged_entries(
    dictionary: TaggedDictionary, name: str
) -> tuple[dict[str, int], dict[str, str]]:
    """Read and clean a dictionary.

    Args:
        dictionary: A file of `word [frequency] [tag]` lines, a mapping, or a collection of words.
        name: What to call the dictionary in messages.

    Returns:
        The frequency of each word, and the tag of each word that has one.
    """
    frequencies: Any = dictionary
    tags: dict[str, str] = {}
    if isinstance(dictionary, str | os.PathLike):
        from segmenters.files.dictionary import read_tagged_dictionary

        frequencies, tags = read_tagged_dictionary(Path(dictionary).expanduser())
    elif isinstance(dictionary, Mapping):
        to_strings(dictionary.keys(), f"the {name}")
        tags = {word: tag for word, tag in dictionary.items() if isinstance(tag, str)}
        frequencies = {**dictionary, **dict.fromkeys(tags)}
        for word, tag in tags.items():
            is_tag = tag.split() == [tag] and not tag.isdecimal()
            require(is_tag, f"in the {name}, {word!r} has {tag!r}, which is not a tag")
        tags = {strip_invisible(word).strip(): tag for word, tag in tags.items()}
    entries = load_entries(frequencies, name)
    return entries, {word: tag for word, tag in tags.items() if word in entries}
