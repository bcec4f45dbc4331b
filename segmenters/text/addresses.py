"""Finds URLs and e-mail addresses, in linear time and constant memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import CodePoints, to_code_points
from segmenters.kernels.compiler import inline_kernel, kernel
from segmenters.text.character_classes import get_narrow, is_one_of

_MAX_PACKED_LENGTH = 8


def _pack_names(names: str) -> NDArray[Any]:
    return np.array([int.from_bytes(name.encode()[-_MAX_PACKED_LENGTH:]) for name in names.split()])


_DOMAINS = _pack_names("""com org net edu gov io cn hk tw mo sg jp kr uk us de fr ru eu ca au tv me
    cc co ly be gl gd fm im to ai app dev info biz top xyz vip site club link tech shop""")
"""The top-level domains that mark a host without a scheme or www. None is a usual file type."""
_DOMAINS_BEFORE_PATH = _pack_names("""store online cloud live news blog wiki work wang fun pro ltd
    group space page watch video social design asia mobi name icu xin ink art one mil int""")
"""These are also common words, so only a path makes them domains."""
_FILE_TYPES = _pack_names("js ts py md sh rb go cs gz xz db so rs pl kt ps")
"""Any other two letters before a path are a country code, as in redd.it/a."""
_NET, _WWW, _LOCALHOST = _pack_names("net www. localhost").tolist()
_IPV4_POINT_COUNT = 3

_LOCAL_SYMBOLS = to_code_points("_%+-")
_HOST_SYMBOLS = to_code_points(".-")
_SCHEME_SYMBOLS = to_code_points("+")
_PATH_SYMBOLS = to_code_points("_-.~:/?#@$&*+=%")
_FINAL_SYMBOLS = to_code_points("_/=-)]")
_CLAUSE_MARKS = to_code_points("？（）～：")
"""These end an address, although their ASCII forms need not. A scheme may have a wide colon."""
_WIDE_COLON = ord("：")


@kernel
def find_address(text: CodePoints, position: int) -> tuple[int, int]:
    """Find the start and stop of the first address in `text` from `position` on.

    Both are `len(text)` if there is none.
    """
    while position < len(text):
        if _is_alphanumeric(_get(text, position)):
            run_stop = _find_run_stop(text, position)
            start, stop = _match_address(text, position, run_stop)
            if start < stop:
                return start, stop
            position = run_stop
        position += 1
    return len(text), len(text)


@inline_kernel
def _get(text: CodePoints, i: int) -> int:
    is_clause_mark = 0 <= i < len(text) and text[i] > 0xFF00 and is_one_of(text[i], _CLAUSE_MARKS)
    if is_clause_mark and not (text[i] == _WIDE_COLON and get_narrow(text, i + 1) == ord("/")):
        return 0
    return get_narrow(text, i)


@inline_kernel
def _is_digit(code_point: int) -> bool:
    return ord("0") <= code_point <= ord("9")


@inline_kernel
def _is_alphanumeric(code_point: int) -> bool:
    return _is_digit(code_point) or ord("a") <= code_point | 0x20 <= ord("z")


@inline_kernel
def _is_alphanumeric_or(code_point: int, symbols: CodePoints) -> bool:
    return _is_alphanumeric(code_point) or is_one_of(code_point, symbols)


@inline_kernel
def _skip(text: CodePoints, i: int, symbols: CodePoints) -> int:
    """Move from `i` past ASCII letters, digits and `symbols`."""
    while _is_alphanumeric_or(_get(text, i), symbols):
        i += 1
    return i


@inline_kernel
def _find_suffix_start(text: CodePoints, start: int, stop: int, symbols: CodePoints) -> int:
    """Find the longest suffix of `start:stop` that has only letters, digits and `symbols`."""
    while stop > start and _is_alphanumeric_or(_get(text, stop - 1), symbols):
        stop -= 1
    return stop


@inline_kernel
def _is_label_separator(text: CodePoints, i: int) -> bool:
    is_point = _get(text, i) == ord(".")
    return is_point and _is_alphanumeric(_get(text, i - 1)) and _is_alphanumeric(_get(text, i + 1))


@inline_kernel
def _find_run_stop(text: CodePoints, i: int) -> int:
    """Find the end of a possible scheme, local part or host. An ellipsis is in none of them."""
    while _is_alphanumeric_or(_get(text, i), _LOCAL_SYMBOLS) or _is_label_separator(text, i):
        i += 1
    return i


@inline_kernel
def _pack_lower(text: CodePoints, start: int, stop: int) -> int:
    """Pack the last characters of `start:stop`, in lower case, into an integer."""
    packed = 0
    for i in range(max(start, stop - _MAX_PACKED_LENGTH), stop):
        packed = packed << 8 | (_get(text, i) | 0x20) & 0xFF
    return packed


@inline_kernel
def _match_address(text: CodePoints, start: int, stop: int) -> tuple[int, int]:
    """Match an address whose scheme, local part or host ends the run `start:stop`."""
    has_authority = _get(text, stop + 1) == _get(text, stop + 2) == ord("/")
    if _get(text, stop) == ord(":") and (has_authority or _starts_query(text, stop + 1)):
        return _find_suffix_start(text, start, stop, _SCHEME_SYMBOLS), _find_path_stop(text, stop)
    if _get(text, stop) == ord("@"):
        host_stop, point_count, _ = _scan_host(text, stop + 1)
        if point_count:
            return start, host_stop
    start = _find_suffix_start(text, start, stop, _HOST_SYMBOLS)
    stop, point_count, domain_start = _scan_host(text, start)
    if not _is_host(text, start, stop, point_count, domain_start):
        return start, start
    if _get(text, stop) == ord(":") and _is_digit(_get(text, stop + 1)):
        stop += 1
        while _is_digit(_get(text, stop)):
            stop += 1
    if _get(text, stop) == ord("/") or _starts_query(text, stop):
        stop = _find_path_stop(text, stop)
    return start, stop


@inline_kernel
def _starts_query(text: CodePoints, i: int) -> bool:
    """Whether a query or a fragment with a parameter starts at `i`, and not a question or topic."""
    is_start = _get(text, i) in (ord("?"), ord("#"))
    return is_start and _get(text, _find_run_stop(text, i + 1)) == ord("=")


@inline_kernel
def _scan_host(text: CodePoints, start: int) -> tuple[int, int, int]:
    """Return the stop of the labels from `start`, their points, and the last label's start."""
    stop, point_count, label_start, i = start, 0, start, start
    while True:
        if _is_alphanumeric(_get(text, i)):
            stop = i + 1
        elif _is_label_separator(text, i):
            point_count, label_start = point_count + 1, i + 1
        elif _get(text, i) != ord("-"):
            return stop, point_count, label_start
        i += 1


@inline_kernel
def _is_host(text: CodePoints, start: int, stop: int, point_count: int, domain_start: int) -> bool:
    domain, following = _pack_lower(text, domain_start, stop), _get(text, stop)
    has_port = following == ord(":") and _is_digit(_get(text, stop + 1))
    if not point_count:
        return domain == _LOCALHOST and has_port
    if _pack_lower(text, start, start + 4) == _WWW or _starts_query(text, stop):
        return True
    if _is_digit(_get(text, domain_start)):
        is_ipv4 = _is_digit(_get(text, start)) and point_count == _IPV4_POINT_COUNT
        return is_ipv4 and (has_port or following == ord("/"))
    is_lower = _get(text, domain_start) >= ord("a")
    if is_one_of(domain, _DOMAINS):
        return is_lower or domain != _NET  # ASP.NET/Java is no address.
    is_country = stop - domain_start == 2 and _get(text, stop - 1) >= ord("a")
    is_country &= not is_one_of(domain, _FILE_TYPES)
    has_path = following == ord("/") and is_lower
    return has_path and (is_country or is_one_of(domain, _DOMAINS_BEFORE_PATH))


@inline_kernel
def _find_path_stop(text: CodePoints, start: int) -> int:
    """Find the end of a URL: brackets must be balanced, and trailing punctuation is left out."""
    stop = _skip(text, start, _PATH_SYMBOLS)
    while _get(text, stop) in (ord("("), ord("[")):
        closing = ord(")") if _get(text, stop) == ord("(") else ord("]")
        inner_stop = _skip(text, stop + 1, _PATH_SYMBOLS)
        if _get(text, inner_stop) != closing:
            break
        stop = _skip(text, inner_stop + 1, _PATH_SYMBOLS)
    while stop > start and not _is_alphanumeric_or(_get(text, stop - 1), _FINAL_SYMBOLS):
        stop -= 1
    return stop
