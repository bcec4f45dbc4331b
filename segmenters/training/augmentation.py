"""Data augmentation: other words in the contexts of a tagged corpus.

A model that has seen many unknown words in a context learns to find their boundaries from it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

type Token = tuple[str, str]
"""A word and its tag."""
type TaggedSentence = Sequence[Token]
_CONTEXT_WORDS = 2


class Substitution(NamedTuple):
    """A source of words to put in place of a token.

    Attributes:
        generate_word: Draws one word with the given generator.
        replace_rate: The probability that the token itself is replaced.
        copy_rate: The probability that its context is repeated around another word.
    """

    generate_word: Callable[[Random], str]
    replace_rate: float = 0
    copy_rate: float = 0


def splice_words(words: Sequence[str], random: Random) -> str:
    """Join a prefix of one of `words`, which have two or more characters, to a suffix of another.

    Args:
        words: The words to draw both parts from.
        random: The random number generator.
    """
    first, second = random.choice(words), random.choice(words)
    return first[: random.randint(1, len(first) - 1)] + second[-random.randint(1, 2) :]


def augment_sentences(
    sentences: Iterable[TaggedSentence],
    substitutions: Mapping[Token, Sequence[Substitution]],
    random: Random,
) -> Iterator[str]:
    """Apply `substitutions` to `sentences`.

    Args:
        sentences: The corpus.
        substitutions: Those that apply to each token. A missing token stays as it is.
        random: The random number generator.

    Yields:
        Each sentence with spaces between its words, and then the copies of its contexts. Adjacent
        lines share a jackknife fold, so a copy does not make the words of its original known.
    """
    for sentence in sentences:
        words, copies = [word for word, _ in sentence], []
        for index, token in enumerate(sentence):
            for generate_word, replace_rate, copy_rate in substitutions.get(token, ()):
                if random.random() < replace_rate:
                    words[index] = generate_word(random)
                if copy_rate and random.random() < copy_rate:
                    copies.append((index, generate_word(random)))
        yield " ".join(words)
        for index, word in copies:
            before = words[max(index - _CONTEXT_WORDS, 0) : index]
            yield " ".join([*before, word, *words[index + 1 : index + 1 + _CONTEXT_WORDS]])
