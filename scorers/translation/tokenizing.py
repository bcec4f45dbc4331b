"""Selection of a sacrebleu tokenizer, and memoized tokenization."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain, count

import numpy as np

from scorers.alignment import to_code_points

type Tokenize = Callable[[str], str]
type Tokens = tuple[str, ...]
"""The garbage collector untracks tuples of strings, unlike lists."""

# Scripts that put no spaces between words, by the start of their characters' Unicode names.
_CHINESE = ("CJK",)
_KANA = ("HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA")
_ALPHABETS = (
    *("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"),
    *("TAI ", "NEW TAI LUE", "JAVANESE", "BALINESE", "YI "),
)
_LETTERS_PER_WORD = 4


def select_tokenizer(references: Sequence[str]) -> str:
    """Choose `13a`, unless unspaced words in `references` outnumber half of the spaced words."""
    text = " ".join(references)
    frequencies = np.bincount(to_code_points(text))
    script_counts: Counter[tuple[str, ...]] = Counter()
    for code_point in np.flatnonzero(frequencies).tolist():
        name = unicodedata.name(chr(code_point), "")
        for script in (_CHINESE, _KANA, _ALPHABETS):
            if name.startswith(script):
                script_counts[script] += int(frequencies[code_point])
    other_count = script_counts[_KANA] + script_counts[_ALPHABETS] / _LETTERS_PER_WORD
    if 2 * (script_counts[_CHINESE] + other_count) <= text.count(" ") + 1:
        return "13a"
    return "char" if other_count > script_counts[_CHINESE] / 4 else "zh"


def tokenize_texts(texts: Sequence[str], name: str) -> list[Tokens]:
    """Tokenize texts exactly as sacrebleu does.

    A tokenizer's rules never look past a space, so each distinct whitespace-delimited chunk is
    tokenized once. The rules do distinguish the ends of a line from a space, and 13a joins lines at
    a hyphen, so those chunks are tokenized separately.

    Args:
        texts: Texts without leading or trailing whitespace.
        name: The name of a sacrebleu tokenizer.
    """
    from sacrebleu import BLEU

    tokenize = BLEU(tokenize=name).tokenizer
    characters = set("".join(texts))
    sentinel = next(
        chr(code_point) for code_point in count(0xE000) if chr(code_point) not in characters
    )
    if spacing := _build_spacing_table(characters, tokenize, sentinel):
        texts = [text.translate(spacing) for text in texts]
    lines = [(text,) if "\n" in text else tuple(text.split()) for text in texts]
    inner = list(set(chain.from_iterable(chunks[1:-1] for chunks in lines)))
    tokens_by_chunk = dict(zip(inner, _tokenize_batch(inner, tokenize, sentinel), strict=True))

    @cache
    def tokenize_single(text: str) -> Tokens:
        return tuple(tokenize(text).split())

    def tokenize_line(chunks: Tokens) -> Tokens:
        if len(chunks) < 2:
            return tokenize_single("".join(chunks))
        first, last = (
            tokenize_single(f"{chunks[0]}\t{sentinel}")[:-1],
            tokenize_single(f"{sentinel}\t{chunks[-1]}")[1:],
        )
        return (*first, *chain.from_iterable(map(tokens_by_chunk.__getitem__, chunks[1:-1])), *last)

    return list(map(tokenize_line, lines))


def _build_spacing_table(characters: set[str], tokenize: Tokenize, sentinel: str) -> dict[int, str]:
    """Build a table that pads the non-ASCII characters that are always single tokens."""
    letters = [letter for letter in characters if not letter.isascii() and not letter.isspace()]
    # The rules split least between digits.
    results = _tokenize_batch([f"1{letter}1" for letter in letters], tokenize, sentinel)
    return {ord(tokens[1]): f" {tokens[1]} " for tokens in results if len(tokens) == 3}


def _tokenize_batch(chunks: list[str], tokenize: Tokenize, sentinel: str) -> list[Tokens]:
    joined = f"\t{sentinel}\t".join(["", *chunks, ""])  # Tabs match fewer rules than spaces.
    return [tuple(tokens.split()) for tokens in tokenize(joined).split(sentinel)[1:-1]]
