"""Words that contain spaces, such as those of Vietnamese."""

import re
from collections.abc import Iterable, Sequence
from typing import Self

from pipelines.messages.errors import InputError

_LATIN_LETTER = re.compile("[A-Za-z]")


class SpacedSentence(str):
    """A sentence in which some word contains spaces.

    The string value omits those spaces, so that a space always marks a word boundary.

    Args:
        words: The words as written, with their spaces.
    """

    words: Sequence[str]

    def __new__(cls, words: Sequence[str]) -> Self:
        sentence = super().__new__(cls, " ".join(word.replace(" ", "") for word in words))
        sentence.words = words
        return sentence

    def __reduce__(self) -> tuple[type[Self], tuple[Sequence[str]]]:
        return type(self), (self.words,)


def join_sentence(words: Sequence[str], joiner: str | None = None) -> str:
    """Join the non-blank `words` into a sentence. `joiner` represents a space inside a word."""
    if joiner:
        words = [replace_joiner(word, joiner) for word in words]
    sentence = " ".join(words)
    if sentence.split() == words:
        return sentence
    words = [" ".join(parts) for parts in map(str.split, words) if parts]
    return SpacedSentence(words) if any(" " in word for word in words) else " ".join(words)


def get_words(sentence: str) -> Sequence[str]:
    """Return the words of `sentence`, including the spaces inside them."""
    return sentence.words if isinstance(sentence, SpacedSentence) else sentence.split()


def replace_joiner(word: str, joiner: str) -> str:
    """Replace `joiner` with a space in `word`, if it occurs only between syllables."""
    syllables = word.split(joiner)
    return " ".join(syllables) if all(syllables) else word


def find_word_with_space(sentences: Iterable[str]) -> str | None:
    """Return the first word of `sentences` that contains a space, or None."""
    spaced = (sentence for sentence in sentences if isinstance(sentence, SpacedSentence))
    return next((word for sentence in spaced for word in sentence.words if " " in word), None)


def remove_segmentation(sentences: Sequence[str]) -> list[str]:
    """Reconstruct the unsegmented text of `sentences`.

    Vietnamese keeps a space after every syllable. In a script without spaces, a space between words
    would leak the gold boundary.
    """
    if not find_word_with_space(sentences):
        return [sentence.replace(" ", "") for sentence in sentences]
    text = "".join(sentences).replace(" ", "")
    separator = " " if len(_LATIN_LETTER.findall(text)) > len(text) / 2 else ""
    return [separator.join(get_words(sentence)) for sentence in sentences]


def require_trainable(sentences: Iterable[str], source: str) -> None:
    """Reject training text with words that contain spaces, which no segmenter can predict.

    Args:
        sentences: The training sentences.
        source: Their name in the error message.

    Raises:
        InputError: If a word contains a space.
    """
    if word := find_word_with_space(sentences):
        raise InputError(
            f"cannot train on {source}: it has words that contain spaces, such as {word[:40]!r}, "
            "and the segmenters always end a word at a space. Split such words or remove their "
            "spaces, or score another tool with segmenter=precomputed or segmenter=callable"
        )
