"""The default rules: the boundaries that no model decides under `normalize`.

Numbers, runs of letters and digits, addresses and grapheme clusters are never split. Emoji,
brackets, sentence punctuation and invisible characters never join a word.
"""

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import (
    BMP_SIZE,
    BOUNDARY,
    NO_BOUNDARY,
    UNCONSTRAINED,
    WHITESPACE,
    CodePoints,
    Constraints,
    NormalizationTable,
    join_span,
)
from segmenters.kernels.compiler import inline_kernel, int64, kernel
from segmenters.text.addresses import find_address
from segmenters.text.character_classes import (
    APOSTROPHE,
    CLASS_COUNT,
    COLON,
    COMMA,
    CONNECTOR,
    DASH,
    DIGIT,
    EMOJI,
    EXTENDER,
    FOREIGN_LETTER,
    HANGUL,
    ISOLATED,
    JOINER,
    LETTER,
    NUMERAL,
    OTHER,
    POINT,
    PREPEND,
    PUNCTUATION,
    REGIONAL_INDICATOR,
    SIGN,
    SKIN_TONE,
    SPACE,
    SYMBOL,
    UNSPACED_LETTER,
    VIRAMA,
    get_class,
    get_class_at,
    get_narrow,
    is_alphanumeric,
)
from segmenters.text.numerals import join_numerals
from segmenters.text.symbols import BY_ROLE, classify_symbol

_NEEDS_CONTEXT = WHITESPACE + 1
"""In place of a constraint: the two classes alone do not decide it."""
_KEYCAP = 0x20E3


def _build_constraint_tables() -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Build the constraint between two roles, and between a role and the next class."""
    by_role = np.full((CLASS_COUNT, CLASS_COUNT), BOUNDARY, np.uint8)
    letters, everything = [LETTER, HANGUL, FOREIGN_LETTER], range(CLASS_COUNT)
    alphanumeric, unspaced = [DIGIT, *letters], [OTHER, UNSPACED_LETTER, PREPEND]
    for lefts, rights, constraint in (
        ([*unspaced, *alphanumeric], [*unspaced, *alphanumeric], UNCONSTRAINED),
        ([SIGN, *alphanumeric], [SIGN, *alphanumeric], UNCONSTRAINED),
        (alphanumeric, alphanumeric, NO_BOUNDARY),
        ([UNSPACED_LETTER, *letters], [UNSPACED_LETTER, *letters], BOUNDARY),
        ([PREPEND], [*unspaced, *alphanumeric], NO_BOUNDARY),
        ([CONNECTOR], everything, NO_BOUNDARY),
        (everything, [CONNECTOR], NO_BOUNDARY),
        ([SPACE], everything, WHITESPACE),
    ):
        by_role[np.ix_(lefts, rights)] = constraint
    by_role[letters, letters] = NO_BOUNDARY
    by_role[UNSPACED_LETTER, UNSPACED_LETTER] = UNCONSTRAINED
    by_class, repeatable = by_role.copy(), [PUNCTUATION, COMMA, COLON]
    by_class[:, [SIGN, SYMBOL, POINT, DASH, NUMERAL]] = _NEEDS_CONTEXT
    by_class[:, [EXTENDER, VIRAMA, JOINER, SKIN_TONE, REGIONAL_INDICATOR]] = _NEEDS_CONTEXT
    by_class[np.ix_(alphanumeric, [COMMA, COLON, APOSTROPHE])] = _NEEDS_CONTEXT
    by_class[repeatable, repeatable] = _NEEDS_CONTEXT
    return by_role, by_class


_BY_ROLE, _BY_CLASS = _build_constraint_tables()


@kernel
def pretokenize(text: CodePoints, table: NormalizationTable) -> tuple[CodePoints, Constraints]:
    """Normalize `text` (n,) with `table`, and find the constraints (n,) of the default rules."""
    code_points, constraints = np.empty(len(text), np.uint32), np.empty(len(text), np.uint8)
    left, may_have_address, may_have_numeral = SPACE, False, False
    for i in range(len(text)):
        code_points[i] = table[text[i]] if text[i] < BMP_SIZE else text[i]
        role = get_class(text[i])
        constraint = int64(_BY_CLASS[np.uint64(left), np.uint64(role)])
        if constraint == _NEEDS_CONTEXT:
            may_have_numeral |= role == NUMERAL
            may_have_address |= role in (POINT, COLON) and _may_be_in_address(text, i)
            constraint, role = _classify_in_context(text, constraints, i, left)
        # At i = 0 this wraps round to the last element, which is overwritten below.
        constraints[i - 1], left = constraint, role
    if len(text):
        constraints[-1] = WHITESPACE if left == SPACE else BOUNDARY
    if may_have_numeral:
        join_numerals(text, constraints)
    stop = 0 if may_have_address else len(text)
    while stop < len(text):
        start, stop = find_address(text, stop)
        join_span(constraints, start, stop, True)
    return code_points, constraints


@inline_kernel
def _may_be_in_address(text: CodePoints, i: int) -> bool:
    """Every address has a letter before a colon or beside a point, a :/ or a third point."""
    if get_class(text[i]) == COLON:
        return get_narrow(text, i + 1) == ord("/") or get_class_at(text, i - 1) == LETTER
    has_next_point = False
    for distance in range(2, 5):
        has_next_point |= get_class_at(text, i + distance) == POINT
    return has_next_point or LETTER in (get_class_at(text, i - 1), get_class_at(text, i + 1))


@kernel
def _classify_in_context(
    text: CodePoints, constraints: Constraints, i: int, left: int
) -> tuple[int, int]:
    """Return the constraint before `text[i]`, and that character's role."""
    character_class = get_class(text[i])
    if character_class >= EXTENDER:
        constraint, role = _classify_cluster_component(text, constraints, i, left)
    elif character_class == NUMERAL:
        constraint, role = BY_ROLE, OTHER
    else:
        constraint, role = classify_symbol(text, i, left)
        if constraint == BY_ROLE and i > 0 and text[i] == text[i - 1]:
            constraint = UNCONSTRAINED
    return int64(_BY_ROLE[left, role]) if constraint == BY_ROLE else constraint, role


@inline_kernel
def _classify_cluster_component(
    text: CodePoints, constraints: Constraints, i: int, left: int
) -> tuple[int, int]:
    character_class, right = get_class(text[i]), get_class_at(text, i + 1)
    if character_class in (EXTENDER, VIRAMA):
        if left == SPACE:
            return WHITESPACE, ISOLATED
        key = i - 1 - (get_class_at(text, i - 1) == EXTENDER)
        is_key = get_class_at(text, key) in (DIGIT, SIGN) or get_narrow(text, key) == ord("*")
        if text[i] == _KEYCAP and is_key:  # The key turns out to be part of an emoji.
            if key > 0 and constraints[key - 1] != WHITESPACE:
                constraints[key - 1] = BOUNDARY
            return NO_BOUNDARY, EMOJI
        if character_class == VIRAMA and left in (OTHER, UNSPACED_LETTER):
            return NO_BOUNDARY, PREPEND
        return NO_BOUNDARY, EMOJI if left == REGIONAL_INDICATOR else left
    if character_class == JOINER:
        if left == EMOJI:
            return NO_BOUNDARY, CONNECTOR if right == EMOJI else EMOJI
        if is_alphanumeric(left) and left != DIGIT and right in (left, EXTENDER, VIRAMA):
            return NO_BOUNDARY, left
        return BY_ROLE, ISOLATED
    if character_class == SKIN_TONE:
        return NO_BOUNDARY if left == EMOJI else BY_ROLE, EMOJI
    return (NO_BOUNDARY, EMOJI) if left == REGIONAL_INDICATOR else (BY_ROLE, REGIONAL_INDICATOR)
