"""Numbers in Chinese characters that news corpora lack: years with 〇, and financial numerals."""

from segmenters.kernels.code_points import CodePoints, Constraints, join_span, to_code_points
from segmenters.kernels.compiler import inline_kernel, kernel
from segmenters.text.character_classes import NUMERAL, get_class, get_narrow, is_one_of

_ZEROS = to_code_points("〇○◯")
_TYPED_ZEROS = to_code_points("〇○◯零O0")
"""What stands for the zero of a year, since 〇 is hard to type."""
_DIGITS = to_code_points("〇○◯一二三四五六七八九")
_YEAR_LENGTH = 4
_FINANCIAL_DIGITS = to_code_points("壹贰貳叁叄參肆伍陆陸柒捌玖")
_SMALL_UNITS = to_code_points("拾佰仟")
_LARGE_UNITS = to_code_points("万萬亿億零")
_ONLY_NUMERALS = to_code_points("壹贰貳叁叄柒捌玖佰仟")
"""The others also occur in common words, such as 大陆, 队伍 and 收拾."""
_CURRENCY_UNITS = to_code_points("元圆圓")
_WORD_STARTS = to_code_points("大内內登队隊")
"""After these, 陆 or 伍 ends a common word, as in 大陆万亿市场."""


@kernel
def join_numerals(text: CodePoints, constraints: Constraints) -> None:
    """Forbid boundaries inside such numbers of `text` (n,), in `constraints` (n,)."""
    i = 0
    while i < len(text):
        if get_class(text[i]) != NUMERAL:
            i += 1
            continue
        start, stop = i, i + 1
        if is_one_of(text[i], _ZEROS):
            while is_one_of(get_narrow(text, start - 1), _DIGITS):
                start -= 1
            while is_one_of(get_narrow(text, stop), _DIGITS):
                stop += 1
            if stop - start == 2 and text[i] != ord("〇"):  # A circle is also a list bullet.
                start = stop
        elif text[i] == ord("二"):
            stop = i + _YEAR_LENGTH if _is_year(text, i) else stop
        else:
            stop = _find_amount_stop(text, start)
        join_span(constraints, start, stop, False)
        i = stop


@inline_kernel
def _is_year(text: CodePoints, start: int) -> bool:
    """Whether the 二 at `start` begins a year, such as 二〇一五, 二零二四 or 二O一O."""
    is_year = is_one_of(get_narrow(text, start + 1), _TYPED_ZEROS)
    for i in range(start + 2, start + _YEAR_LENGTH):
        digit = get_narrow(text, i)
        is_year &= is_one_of(digit, _DIGITS) or is_one_of(digit, _TYPED_ZEROS)
    return is_year


@inline_kernel
def _find_amount_stop(text: CodePoints, start: int) -> int:
    """Find the end of an amount in financial numerals; `start + 1` if none starts there."""
    stop, follows_digit, is_certain = start, False, False
    while stop < len(text):
        is_digit = is_one_of(text[stop], _FINANCIAL_DIGITS)
        is_unit = is_one_of(text[stop], _SMALL_UNITS) or is_one_of(text[stop], _LARGE_UNITS)
        if not (is_unit or (is_digit and (is_certain or not follows_digit))):
            break
        is_certain |= is_one_of(text[stop], _ONLY_NUMERALS)
        stop, follows_digit = stop + 1, is_digit
    is_likely = stop - start > 2 or is_one_of(get_narrow(text, stop), _CURRENCY_UNITS)
    is_likely &= not is_one_of(get_narrow(text, start - 1), _WORD_STARTS)
    return stop if is_certain or is_likely else start + 1
