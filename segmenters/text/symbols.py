"""The role of a symbol or a punctuation mark among letters and digits.

Between two of those, a symbol either joins both or is split from both. A model trained on news
would attach it to one side, and turn the range 40-77 into 40 and a negative number.
"""

from segmenters.kernels.code_points import (
    BOUNDARY,
    NO_BOUNDARY,
    UNCONSTRAINED,
    CodePoints,
    to_code_points,
)
from segmenters.kernels.compiler import inline_kernel, kernel
from segmenters.text.character_classes import (
    APOSTROPHE,
    COLON,
    COMMA,
    CONNECTOR,
    DASH,
    DIGIT,
    LETTER,
    OTHER,
    POINT,
    PUNCTUATION,
    SIGN,
    SPACE,
    SYMBOL,
    get_class,
    get_class_at,
    get_narrow,
    is_alphanumeric,
    is_one_of,
)

BY_ROLE = -1
"""In place of a constraint: it follows from the roles of the two characters."""

_HYPHENS = to_code_points("-\u2010\u2011\u2013\u2212")
_UNITS = to_code_points("%‰°℃℉")
_MIDDLE_DOTS = to_code_points("·•‧・")
_OPERATOR_WORDS = to_code_points("到至和与與或为為是比加减減乘除")
"""Between two numbers, these are no unit, so a hyphen after them is a minus sign."""
_UNIT_ENDINGS = to_code_points("钟鐘时時月期年周岁歲元米里克斤吨噸升")
"""The last characters of common units that have several, such as 分钟 and 平方米."""
_NET = to_code_points("net")
_MAX_SCAN = 4
"""How far a rule looks along a run of digits or symbols, which keeps the scan linear."""
_MAX_EXTENSION_LENGTH = _MAX_NUMBER_LENGTH = 12
_WIDE_POINT, _WIDE_COLON = ord("．"), ord("：")


@kernel
def classify_symbol(text: CodePoints, i: int, left: int) -> tuple[int, int]:
    """Decide what the character `text[i]` does, where the previous one has the role `left`.

    Returns the constraint before it, or BY_ROLE, and its role: the class that it acts as.
    """
    character_class, right = get_class(text[i]), get_class_at(text, i + 1)
    if _is_language_suffix(text, i):
        return NO_BOUNDARY, PUNCTUATION
    if is_alphanumeric(left) and is_alphanumeric(right) and _is_connector(text, i, left, right):
        return BY_ROLE, CONNECTOR
    if character_class == POINT:
        if not (is_alphanumeric(left) or left == POINT) and _starts_extension(text, i):
            return BY_ROLE if left == SPACE else BOUNDARY, CONNECTOR
        if text[i] == _WIDE_POINT and left == OTHER and right == OTHER:  # As in a foreign name.
            return BY_ROLE, OTHER
        return UNCONSTRAINED if _follows_list_number(text, i) else BY_ROLE, POINT
    if character_class == DASH and DASH in (right, get_class_at(text, i - 1)):
        return BY_ROLE, PUNCTUATION
    if character_class not in (SYMBOL, SIGN, DASH):
        return BY_ROLE, character_class
    if _separates_words(text, i, left, right):
        is_unit = left == DIGIT and is_one_of(get_narrow(text, i), _UNITS)
        return UNCONSTRAINED if is_unit else BY_ROLE, PUNCTUATION
    return BY_ROLE, SIGN if character_class == SIGN else OTHER


@inline_kernel
def _count_digits(text: CodePoints, start: int, direction: int) -> int:
    count = 0
    while count < _MAX_SCAN and get_class_at(text, start + count * direction) == DIGIT:
        count += 1
    return count


@inline_kernel
def _is_upper(text: CodePoints, i: int) -> bool:
    return ord("A") <= get_narrow(text, i) <= ord("Z")


@inline_kernel
def _is_connector(text: CodePoints, i: int, left: int, right: int) -> bool:
    """Whether `text[i]`, between two letters or digits, makes them one word."""
    symbol, character_class = get_narrow(text, i), get_class(text[i])
    if left == DIGIT and right == DIGIT:
        before, after = _count_digits(text, i - 1, -1), _count_digits(text, i + 1, 1)
        if character_class == COMMA:
            is_thousands = before <= 3 and after == 3
            # A full-width comma between ASCII digits often ends a clause.
            has_same_width = (text[i] < 0x80) == (text[i + 1] < 0x80)
            return is_thousands and has_same_width and get_class_at(text, i - before - 1) != POINT
        if character_class == COLON:
            return text[i] != _WIDE_COLON or (before <= 2 and after == 2)
        if symbol in (ord("/"), ord("·")):
            return True
    if character_class == POINT:
        return right == DIGIT or not _follows_list_number(text, i) or not _is_upper(text, i + 1)
    if character_class == APOSTROPHE:
        return left != DIGIT and right != DIGIT
    if character_class == DASH:
        return _is_upper(text, i - 1) and (right == DIGIT or _is_upper(text, i + 1))
    if symbol == ord("&"):
        return _is_upper(text, i - 1) and _is_upper(text, i + 1)
    return symbol == ord("_") or symbol == ord("°") or is_one_of(symbol, _HYPHENS)


@inline_kernel
def _is_language_suffix(text: CodePoints, i: int) -> bool:
    """Whether `text[i]` is a sign of C++ or C#."""
    symbol = get_narrow(text, i)
    if symbol == ord("+"):
        first = i - (get_narrow(text, i - 1) == symbol)
        return get_class_at(text, first - 1) == LETTER and get_narrow(text, first + 1) == symbol
    if symbol != ord("#") or get_class_at(text, i - 1) != LETTER:
        return False
    return not is_alphanumeric(get_class_at(text, i - 2)) and get_narrow(text, i - 2) != symbol


@inline_kernel
def _starts_extension(text: CodePoints, i: int) -> bool:
    """Whether the point at `i` starts .NET, or a file extension in lower case."""
    length, is_lower, is_net = 0, True, True
    while length < _MAX_EXTENSION_LENGTH and get_class_at(text, i + 1 + length) == LETTER:
        letter = get_narrow(text, i + 1 + length)
        is_lower &= ord("a") <= letter <= ord("z")
        is_net &= length < len(_NET) and letter | 0x20 == _NET[length]
        length += 1
    return (is_net and length == len(_NET)) or (is_lower and length > 0 and text[i] < 0x80)


@inline_kernel
def _follows_list_number(text: CodePoints, i: int) -> bool:
    """Whether the point at `i` follows the number of a list item."""
    count = _count_digits(text, i - 1, -1)
    return 0 < count <= 2 and get_class_at(text, i - count - 1) in (SPACE, PUNCTUATION, COLON)


@inline_kernel
def _reaches_alphanumeric(text: CodePoints, i: int, direction: int) -> bool:
    """Whether a letter or digit comes next in `direction`, after any further symbols."""
    for distance in range(1, _MAX_SCAN + 1):
        character_class = get_class_at(text, i + distance * direction)
        if character_class not in (SYMBOL, SIGN):
            return is_alphanumeric(character_class)
    return False


@inline_kernel
def _is_range_with_units(text: CodePoints, i: int) -> bool:
    """Whether the hyphen at `i`, between Chinese and a digit, is as in 3月-5月 or 30分钟-1小时."""
    unit_start, unit_ending, stop = i - 1, get_narrow(text, i - 1), i + 1
    while i - unit_start < _MAX_SCAN - 1 and get_class_at(text, unit_start - 1) == OTHER:
        unit_start -= 1
    if get_class_at(text, unit_start - 1) != DIGIT or is_one_of(unit_ending, _OPERATOR_WORDS):
        return False
    while stop - i < _MAX_NUMBER_LENGTH and get_class_at(text, stop) in (DIGIT, POINT):
        stop += 1
    if get_narrow(text, stop + i - 1 - unit_start) == unit_ending:
        return True
    is_unit = unit_start == i - 1 or is_one_of(unit_ending, _UNIT_ENDINGS)
    return is_unit and not is_one_of(get_narrow(text, stop), _UNITS)  # As in 2023年-3.5%.


@inline_kernel
def _separates_words(text: CodePoints, i: int, left: int, right: int) -> bool:
    """Whether the symbol at `i`, which is no connector, must be split from both neighbours."""
    symbol = get_narrow(text, i)
    if symbol == ord("_") or symbol == ord("/"):
        return True
    if LETTER in (left, right) and not is_one_of(symbol, _MIDDLE_DOTS):
        return True
    if is_one_of(symbol, _HYPHENS):
        if right != DIGIT:
            return True
        if get_narrow(text, i - 1) == ord("/"):
            return False  # A minus sign, as in 3℃/-5℃.
        if left == OTHER and _is_range_with_units(text, i):
            return True
    return _reaches_alphanumeric(text, i, -1) and _reaches_alphanumeric(text, i, 1)
