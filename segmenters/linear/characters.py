"""The character classes of the linear model. Stored models depend on this exact table."""

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import BMP_SIZE, NEWLINE, CodePoints, to_code_points
from segmenters.kernels.compiler import inline_kernel, kernel

CLASS_BITS = 3
OTHER, EDGE, _DIGIT, _LETTER, _NUMERAL, _DATE, _PUNCTUATION = range(7)
_PUNCTUATION_RANGES = (
    (0x2010, 0x2027),
    (0x2030, 0x2043),
    (0x2045, 0x2051),
    (0x2053, 0x205E),
    (0x3001, 0x3003),
    (0x3008, 0x3011),
    (0x3014, 0x301F),
)


def _build_class_table() -> NDArray[np.uint8]:
    classes = np.full(BMP_SIZE + 1, OTHER, np.uint8)
    classes[to_code_points("!\"#%&'()*,-./:;?@[\\]_{}¡§«¶·»¿")] = _PUNCTUATION
    for first, last in _PUNCTUATION_RANGES:
        classes[first : last + 1] = _PUNCTUATION
    classes[ord("0") : ord("9") + 1] = _DIGIT
    classes[ord("a") : ord("z") + 1] = classes[ord("A") : ord("Z") + 1] = _LETTER
    classes[0xC0:0xD7] = classes[0xD8:0xF7] = classes[0xF8:0x250] = _LETTER
    classes[to_code_points("〇○零一二两兩三四五六七八九十百千万萬亿億")] = _NUMERAL
    classes[to_code_points("年月日时時分秒")] = _DATE
    classes[NEWLINE] = EDGE
    return classes


_CLASSES = _build_class_table()


@inline_kernel
def classify_character(code_point: int) -> int:
    """Classify `code_point` as digit, letter, numeral, date unit, punctuation or other."""
    return _CLASSES[min(code_point, BMP_SIZE)]


@inline_kernel
def generalize_code_point(code_point: int, character_class: int) -> int:
    """Map `code_point` to 0 or a if its `character_class` is digit or Latin letter."""
    return (
        ord("0")
        if character_class == _DIGIT
        else ord("a")
        if character_class == _LETTER
        else code_point
    )


@kernel
def generalize_code_points(code_points: CodePoints, normalize: bool) -> CodePoints:
    """Apply `generalize_code_point` to `code_points`. Without `normalize`, nothing changes."""
    generalized = np.empty_like(code_points)
    for i in range(len(code_points)):
        generalized[i] = generalize_code_point(
            code_points[i], classify_character(code_points[i]) if normalize else OTHER
        )
    return generalized
