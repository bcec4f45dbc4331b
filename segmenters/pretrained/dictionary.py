"""The dictionary behind the lexicon features of `general`: all its word lists, merged.

The bin of a longer word is its frequency. That of a single character is its class, because the
training words already tell how often it is a word, and the class generalizes to unknown names.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np

from segmenters.linear.lexicon import BinnedLexicon
from segmenters.linear.word_lists import compute_frequency_bins
from segmenters.pretrained.names import NameGenerator
from segmenters.pretrained.sources import Sources, is_chinese
from segmenters.text.vocabulary import join_lines

_CUTWORD_SCALE, _CEDICT_FREQUENCY, _TERM_FREQUENCY = 4, 10, 1000
"""These put the other lists on the scale of jieba's frequencies."""
_MIN_PHRASE_LENGTH, _MIN_PHRASE_FREQUENCY, _MAX_LENGTH = 4, 11, 8
"""Long, rare entries would double the trie, and change no score."""
_BOUND, _FREE, _GIVEN_NAME, _SUFFIX, _TRANSLITERATION, _SURNAME, _COMMON_WORD = range(1, 8)


def build_dictionary(sources: Sources, names: NameGenerator) -> BinnedLexicon:
    """Merge the word lists of `sources`, and classify the characters by their use in `names`."""
    frequencies = {word: frequency for word, frequency, _ in sources.jieba}
    cutword = *sources.cutword, *sources.cutword_extended
    for word, frequency in (
        *((word, _CUTWORD_SCALE * frequency + 1) for word, frequency, _ in cutword),
        *((word, _CEDICT_FREQUENCY) for word in sources.cedict),
        *((word, _TERM_FREQUENCY) for word in sources.terms),
    ):
        if frequency > frequencies.get(word, 0) and is_chinese(word):
            frequencies[word] = frequency
    frequencies = {
        word: frequency
        for word, frequency in frequencies.items()
        if len(word) <= _MAX_LENGTH
        if len(word) < _MIN_PHRASE_LENGTH or frequency >= _MIN_PHRASE_FREQUENCY
    }
    bins = compute_frequency_bins(np.fromiter(frequencies.values(), float))
    classify_character = _build_classifier(sources, names)
    for index, word in enumerate(frequencies):
        if len(word) == 1:
            bins[index] = classify_character(word)
    return BinnedLexicon(join_lines(frequencies), bins)


def _build_classifier(sources: Sources, names: NameGenerator) -> Callable[[str], int]:
    """Return a function from a character to the first class in which it is over-represented."""
    as_word: Counter[str] = Counter()
    in_news: Counter[str] = Counter()
    for (word, _), count in sources.token_counts.items():
        for character in word:
            in_news[character] += count
        as_word[word] += count
    words, as_surname = sources.news_words, Counter(names.surnames)
    as_suffix = Counter(word[2] for word in words if len(word) == 3 and word[:2] in words)
    in_jieba = Counter("".join(entry.word for entry in sources.jieba))
    in_given, in_foreign = (
        Counter("".join(names.given_names)),
        Counter("".join(names.foreign_names)),
    )
    # A class, its counts, their minimum, and their minimum fraction of the reference counts.
    criteria = (
        (_COMMON_WORD, as_word, 200, 0.3, in_news),
        (_SURNAME, as_surname, 3, 0.03, in_news),
        (_TRANSLITERATION, in_foreign, 15, 0.15, in_jieba),
        (_SUFFIX, as_suffix, 15, 0, in_news),
        (_GIVEN_NAME, in_given, 1, 0.1, in_jieba),
        (_FREE, as_word, 1, 0.1, in_news),
    )

    def classify_character(character: str) -> int:
        for character_class, counts, min_count, min_fraction, reference in criteria:
            if counts[character] >= max(min_count, min_fraction * reference[character]):
                return character_class
        return _BOUND

    return classify_character
