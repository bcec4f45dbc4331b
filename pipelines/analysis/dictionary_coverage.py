"""A dictionary's coverage of the OOV words, and tests of its independence from the scored text."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from math import sqrt

_MAX_COVERAGE = 0.9
_PSEUDOCOUNT = 1
"""Added to the number of OOV words, so that a few matches are no evidence."""
_RARE_PSEUDOCOUNT = 4
_MAX_ENTRIES_PER_OOV_WORD = 10
"""A larger dictionary may cover all the common OOV words, so only rare ones are evidence."""
_MAX_SINGLETON_COVERAGE = 0.75
"""Of rare OOV words that occur once. The AS training words, the best list measured, cover 0.71."""
_MIN_Z_SCORE = 3
_SQRT_COUNT_MARGIN = 4 / 3
"""The square root of a Poisson count has a standard deviation of 1/2, so this is 2.7 of them."""


@dataclass(frozen=True)
class DictionaryCoverage:
    """The OOV word types of the scored text that one dictionary contains.

    Attributes:
        name: The dictionary's name in messages.
        covered_count: The number of OOV word types in the dictionary.
        oov_count: The number of OOV word types with two or more letters and no other characters.
        is_leak: Whether a dictionary that is independent of the scored text cannot explain this.
    """

    name: str
    covered_count: int
    oov_count: int
    is_leak: bool

    def format_message(self) -> str:
        """Return the note or leak message of a run."""
        message = (
            f"The {self.name} contains {self.covered_count:,} of the {self.oov_count:,} distinct "
            f"OOV words of the scored text ({self.covered_count / self.oov_count:.0%})"
        )
        inflation = ". Chance cannot explain that, and it inflates the scores"
        return f"{message}{inflation * self.is_leak}."


def measure_dictionary_coverage(
    dictionaries: Mapping[str, Collection[str]],
    scored_counts: Mapping[str, int],
    vocabulary: Collection[str],
    *,
    is_cross_validation: bool = False,
) -> list[DictionaryCoverage]:
    """Measure how many OOV words each dictionary contains, and test it for leakage.

    Args:
        dictionaries: The entries of each dictionary, by name.
        scored_counts: The frequency of each word of the scored text.
        vocabulary: The in-vocabulary words.
        is_cross_validation: Whether `vocabulary` was derived from the scored text itself.

    Returns:
        One result for each dictionary, and one for their union if only that is a leak. The list
        is empty if there is no OOV word.
    """
    known_words = set(_simplify_words(vocabulary))
    counts: Counter[str] = Counter()
    for word, count in zip(_simplify_words(scored_counts), scored_counts.values(), strict=True):
        counts[word] += count
    oov_words = _select_alphabetic(counts.keys() - known_words)
    if not oov_words:
        return []
    common_words = _read_common_words()
    rare_singletons = {word for word in oov_words - common_words if counts[word] == 1}

    def measure_coverage(name: str, entries: set[str]) -> DictionaryCoverage:
        # Selecting entries by a vocabulary that depends on the scored text would bias the counts.
        tested = _select_alphabetic(entries if is_cross_validation else entries - known_words)
        is_leak = (
            _covers_nearly_all(entries - known_words, oov_words)
            or _has_too_few_absent_entries(tested, counts)
            or _has_too_few_absent_entries(tested - common_words, counts)
            or _covers_too_many_singletons(entries, rare_singletons)
        )
        return DictionaryCoverage(name, len(entries & oov_words), len(oov_words), is_leak)

    entry_sets = {name: set(_simplify_words(words)) for name, words in dictionaries.items()}
    results = [measure_coverage(name, entries) for name, entries in entry_sets.items()]
    if len(results) > 1 and not any(result.is_leak for result in results):
        union = measure_coverage("union of the dictionaries", set().union(*entry_sets.values()))
        results += [union] * union.is_leak
    return results


def has_injected_vocabulary(training_counts: Mapping[str, int], scored: Collection[str]) -> bool:
    """Return whether a list of the scored words appears to have been added to the training text.

    Unseen text has about as many OOV words as words that occur exactly once in training.

    Args:
        training_counts: The frequency of each training word.
        scored: The distinct words of the scored text.
    """
    repeated = set(_simplify_words(word for word, count in training_counts.items() if count > 1))
    singletons = set(_simplify_words(training_counts)) - repeated
    oov_words = _select_alphabetic(set(_simplify_words(scored)) - repeated)
    return _covers_nearly_all(singletons, oov_words)


def _covers_nearly_all(entries: set[str], oov_words: set[str]) -> bool:
    def exceeds_max_coverage(words: set[str], pseudocount: int) -> bool:
        return len(entries & words) >= _MAX_COVERAGE * (len(words) + pseudocount)

    return exceeds_max_coverage(oov_words, _PSEUDOCOUNT) and (
        len(entries) <= _MAX_ENTRIES_PER_OOV_WORD * len(oov_words)
        or exceeds_max_coverage(oov_words - _read_common_words(), _RARE_PSEUDOCOUNT)
    )


def _covers_too_many_singletons(entries: set[str], singletons: set[str]) -> bool:
    """A one-sided binomial test, which unrelated entries in the dictionary cannot mask."""
    expected = _MAX_SINGLETON_COVERAGE * len(singletons)
    deviation = sqrt(expected * (1 - _MAX_SINGLETON_COVERAGE))
    return len(entries & singletons) > expected + _MIN_Z_SCORE * deviation


def _has_too_few_absent_entries(entries: set[str], counts: Mapping[str, int]) -> bool:
    """Test Chao's lower bound on the number of entries that do not occur in the text.

    Let n_k entries occur k times. If the entries were chosen independently of the text, their
    counts follow a Poisson mixture, for which n_0 >= n_1 ** 2 / (2 * n_2) in expectation, whatever
    the domain and the dictionary's size. Each n_k is moved by a margin in the dictionary's favor.
    """
    present = entries & counts.keys()
    spectrum = Counter(counts[word] for word in present)
    max_absent = sqrt(len(entries) - len(present)) + _SQRT_COUNT_MARGIN
    min_singletons = max(sqrt(spectrum[1]) - _SQRT_COUNT_MARGIN, 0)
    max_doubletons = sqrt(spectrum[2]) + _SQRT_COUNT_MARGIN
    return 2 * (max_absent * max_doubletons) ** 2 < min_singletons**4


def _select_alphabetic(words: Iterable[str]) -> set[str]:
    """Drop numbers, punctuation and single characters, which word lists often omit."""
    return {word for word in words if len(word) > 1 and word.isalpha()}


def _read_common_words() -> set[str]:
    """A word is common if jieba's dictionary contains it, and rare otherwise."""
    from segmenters.files.jieba_package import read_jieba_dictionary

    return set(read_jieba_dictionary()[0])


def _simplify_words(words: Iterable[str]) -> list[str]:
    from segmenters.kernels.code_points import normalize_text
    from segmenters.text.normalization import build_normalization_table

    table = build_normalization_table(simplify=True)
    return normalize_text("\n".join([*words, ""]), table).split("\n")[:-1]
