"""The character classes that the pretokenizer distinguishes."""

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import CodePoints
from segmenters.kernels.compiler import inline_kernel, int64
from segmenters.text.unicode_ranges import RANGES

DIGIT = 0
LETTER, HANGUL, FOREIGN_LETTER = range(1, 4)
"""Latin and Greek letters; Korean; other alphabets that are written with spaces."""
OTHER = 4
"""Chinese, and whatever else the model decides about."""
UNSPACED_LETTER = 5
"""Kana, Thai and other letters that are written without spaces."""
SPACE, EMOJI = range(6, 8)
ISOLATED = 8
"""Always a word of its own: a bracket, a quotation mark or an invisible character."""
PUNCTUATION = 9
"""Never part of another word, though a repetition such as …… may be one word."""
SIGN = 10
"""# or @, which may join letters and digits but never Chinese."""
SYMBOL, POINT, COMMA, COLON, APOSTROPHE, DASH = range(11, 17)
"""Characters whose role depends on their neighbours."""
NUMERAL = 17
"""A character that may belong to a year with 〇, or to an amount in financial numerals."""
EXTENDER, VIRAMA, PREPEND, JOINER, SKIN_TONE, REGIONAL_INDICATOR = range(18, 24)
"""Components of grapheme clusters."""
CONNECTOR = 24
"""No character's own class, but the role of one that joins both its neighbours."""
CLASS_COUNT = 25

_TABLE_SIZE = 0x20000
_FIRST_SELECTOR, _LAST_SELECTOR = 0xE0020, 0xE01EF
"""Beyond the table, only these tags and variation selectors are not OTHER."""


def _build_table() -> NDArray[np.uint8]:
    table = np.full(_TABLE_SIZE, OTHER, np.uint8)
    for name, ranges in RANGES.items():
        for first, _, last in (item.partition("-") for item in ranges.split()):
            table[int(first, 16) : int(last or first, 16) + 1] = globals()[name]
    return table


_TABLE = _build_table()


@inline_kernel
def get_class(code_point: int) -> int:
    """Get the class of `code_point`."""
    if code_point < _TABLE_SIZE:
        return int64(_TABLE[code_point])
    return EXTENDER if _FIRST_SELECTOR <= code_point <= _LAST_SELECTOR else OTHER


@inline_kernel
def get_class_at(text: CodePoints, i: int) -> int:
    """Get the class of `text[i]`, or SPACE if `i` is out of range."""
    return get_class(text[i]) if 0 <= i < len(text) else SPACE


@inline_kernel
def is_alphanumeric(character_class: int) -> bool:
    """Whether `character_class` is a digit, or a letter of an alphabet that uses spaces."""
    return character_class <= FOREIGN_LETTER


@inline_kernel
def get_narrow(text: CodePoints, i: int) -> int:
    """Get `text[i]` with full-width ASCII mapped to ASCII, or 0 if `i` is out of range."""
    code_point = int64(text[i]) if 0 <= i < len(text) else 0
    return code_point - 0xFEE0 if 0xFF01 <= code_point <= 0xFF5E else code_point


@inline_kernel
def is_one_of(code_point: int, characters: CodePoints) -> bool:
    """Whether `code_point` is in the short array `characters`."""
    is_found = False
    for index in range(len(characters)):
        is_found |= characters[index] == code_point
    return is_found
