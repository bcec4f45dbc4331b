"""Validates what Python callers pass as text, so that no mistake gives a wrong result."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from segmenters.errors import SegmenterError, require
from segmenters.files.characters import HAN

_SAMPLE_LINE_COUNT, _SAMPLE_LINE_LENGTH = 200, 1000
_HAN = re.compile(HAN)
# No standard has many words like these: as long as a clause, or with sentence punctuation, a
# separator or a tag attached.
_UNSEGMENTED = re.compile(f"{HAN}{{25}}|{HAN}{{2}}[，。！？；]|{HAN}[/|_]")
_MIN_WORD_COUNT = 50


def build_not_text_error(value: Any, name: str) -> SegmenterError:
    """Build the error for the argument `name`, whose `value` should be a string."""
    hint = "; decode it first" if isinstance(value, bytes | bytearray) else ""
    return SegmenterError(f"{name} is {value!r:.40}, not text{hint}")


def to_list(value: Any, name: str) -> list[Any]:
    """List the items of the argument `name`, unless its `value` is a string, table or mapping."""
    type_name = type(value).__name__
    require(not hasattr(value, "columns"), f"{name} cannot be a whole {type_name}; give one column")
    require(
        not isinstance(value, Mapping), f"{name} cannot be a {type_name}; give its keys or values"
    )
    is_collection = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    require(is_collection, f"{name} must be several texts, such as a list, not one {type_name}")
    return list(value)


def to_strings(value: Any, name: str) -> list[str]:
    """List the items of the argument `name`, whose `value` must be a collection of strings."""
    items = to_list(value, name)
    if not all(issubclass(item_type, str) for item_type in set(map(type, items))):
        index = next(i for i, item in enumerate(items) if not isinstance(item, str))
        raise build_not_text_error(items[index], f"item {index} of {name}")
    return items


def to_sentence(value: Any, index: int, name: str) -> str:
    """Convert `value`, the item `index` of the argument `name`, to space-separated words."""
    if isinstance(value, str):
        return value
    name = f"item {index} of {name}"
    if isinstance(value, bytes) or not isinstance(value, Iterable):
        raise build_not_text_error(value, name)
    words = to_strings(value, name)
    sentence = " ".join(words)
    if sentence.split() != words and (spaced := [w for w in words if len(w.split()) > 1]):
        raise SegmenterError(
            f"{name} has the word {spaced[0]!r}, but whitespace is always a boundary for a "
            "segmenter, so none can learn words that contain spaces"
        )
    return sentence


def find_unsegmented_word(sentences: Sequence[str], max_mean_length: float = 4) -> str | None:
    """Detect Chinese text that has no word boundaries, or has tags.

    Args:
        sentences: Sentences with whitespace between their words. A sample is inspected.
        max_mean_length: The greatest mean word length of segmented text.

    Returns:
        The sample's longest word if the text is unsegmented, and otherwise None.
    """
    step = len(sentences) // _SAMPLE_LINE_COUNT + 1
    sample = [line[:_SAMPLE_LINE_LENGTH].split() for line in sentences[::step]]
    words = [word for line in sample for word in line if _HAN.search(word)]
    character_count = len(_HAN.findall("".join(words)))
    unsegmented_count = len(_HAN.findall("".join(filter(_UNSEGMENTED.search, words))))
    is_length_reliable = len(words) >= _MIN_WORD_COUNT or all(len(s) <= 1 for s in sample)
    has_long_words = is_length_reliable and character_count > max_mean_length * len(words)
    is_unsegmented = has_long_words or 2 * unsegmented_count > character_count
    return max(words, key=len) if is_unsegmented else None


def require_segmented(sentences: Sequence[str], name: str) -> None:
    """Reject `sentences` if they are unsegmented. `name`, a plural, is for the message."""
    if word := find_unsegmented_word(sentences):
        raise SegmenterError(
            f"{name} are not segmented: they need spaces between their words, and no tags, "
            f"but have runs such as {word[:30]!r}"
        )
