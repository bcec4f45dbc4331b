"""The normalization table: each character's canonical form, one code point for one.

A model stores its table, so its words do not depend on the installed OpenCC or Python.
"""

import re
import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

from segmenters.errors import require
from segmenters.files.characters import HAN
from segmenters.kernels.code_points import (
    BMP_SIZE,
    WIDTH_NORMALIZATION,
    NormalizationTable,
    normalize_code_points,
    to_code_points,
    to_text,
)

_COMPATIBILITY_BLOCKS = range(0x2E80, 0x2FE0), range(0xF900, 0xFB00)
"""Radicals and compatibility ideographs, which text copied from a PDF has in place of hanzi."""
_VARIANTS = """
    ⺠民 ⻁虎 ⻄西 ⻅见 ⻆角 ⻉贝 ⻋车 ⻑長 ⻓长 ⻔门 ⻘青 ⻙韦 ⻚页 ⻛风 ⻜飞 ⻝食 ⻢马 ⻣骨 ⻤鬼
    ⻥鱼 ⻦鸟 ⻧卤 ⻨麦 ⻩黄 ⻪黾 ⻬齐 ⻮齿 ⻰龙 ⻳龟 ⾭青 〇○ ◯○
    壹一 贰二 叁三 柒七 捌八 玖九 佰百 仟千
"""
"""Supplementary radicals, zeros, and the financial numerals that have no other meaning."""
_TRADITIONAL_VARIANTS = "妳你 牠它 祂他 著着 戶户 靑青"
"""OpenCC keeps these. 著 and 着 merge in every word, so that the table needs no context."""
_MIN_MAPPED_CODE_POINT = 0x2500


@cache
def build_normalization_table(*, simplify: bool) -> NormalizationTable:
    """Build the table for a new model.

    Args:
        simplify: Whether traditional characters map to simplified ones.
    """
    table = WIDTH_NORMALIZATION.copy()
    for code_point in (code_point for block in _COMPATIBILITY_BLOCKS for code_point in block):
        table[code_point] = ord(unicodedata.normalize("NFKC", chr(code_point)))
    pairs = _VARIANTS.split()
    if simplify:
        import opencc

        traditional = "".join(re.findall(HAN, to_text(WIDTH_NORMALIZATION)))
        # Spaces keep OpenCC's phrase rules from deciding a character.
        simplified = opencc.OpenCC("t2s").convert(" ".join(traditional)).split()
        pairs += [a + b for a, b in zip(traditional, simplified, strict=True) if a != b]
        pairs += _TRADITIONAL_VARIANTS.split()
    sources, targets = to_code_points("".join(pairs)).reshape(-1, 2).T
    table[sources] = targets
    for _ in range(2):  # A radical may map to a traditional character, and that to a variant.
        table = normalize_code_points(table, table)
    return table


def encode_table(table: NormalizationTable) -> NDArray[np.uint32]:
    """List the (source, target) pairs in which `table` differs from width normalization."""
    sources = np.flatnonzero(table != WIDTH_NORMALIZATION).astype(np.uint32)
    return np.stack([sources, table[sources]], axis=1)


def decode_table(pairs: NDArray[np.uint32]) -> NormalizationTable:
    """Rebuild a table from the `pairs` (n, 2) of `encode_table`."""
    sources, targets = pairs.T
    is_valid = (pairs >= _MIN_MAPPED_CODE_POINT).all() and (sources < BMP_SIZE).all()
    require(is_valid and not re.search(r"\s", to_text(pairs.ravel())), "_simplified is corrupt")
    table = WIDTH_NORMALIZATION.copy()
    table[sources] = targets
    return table
