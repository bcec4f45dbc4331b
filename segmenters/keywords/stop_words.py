"""Words that are never part of a keyword."""

from pathlib import Path

from segmenters.keywords.resources import read_entry_lines

_CHINESE = """
    的 了 着 过 是 有 为 在 和 与 及 等 对 将 中 上 下 进行 具有 基于 通过 采用 利用 使用 提出 表明
    认为 表示 可以 能够 可能 需要 应该 成为 作为 得到 没有 及其 本文 以及 包括 用于 存在 属于 其中
    各种 不同 主要 相关 一定 方面 发现 介绍 探讨 论述 阐述 给出 得出 导致 引起 加以 予以 显示 说 要
    会 能 可 使 让 觉得 知道 时候 目前 今天 昨天 明天 今年 去年 近日 日前 现在 近年来 不是 就是 还是
"""
_ENGLISH = """
    a about above after again against all also am among an and any are as at be because been before
    being below between both but by can cannot could did do does doing don't down during each few
    for from further had has have having he her here hers him his how however i if in into is it
    it's its itself just many may me might more most much must my no nor not now of off on once one
    only or other our out over own same shall she should so some such than that the their them then
    there these they this those through thus to too under until up us use used uses using very via
    was we were what when where whether which while who whom why will with within without would you
    your
"""
DEFAULT_STOP_WORDS = frozenset((_CHINESE + _ENGLISH).split())
ACRONYM_HOMOGRAPHS = frozenset({"a", "am", "as", "i", "it", "no", "or", "us", "who"})
"""Default stop words that count as content in upper case, as in IT, WHO and 维生素A."""


def read_stop_words(path: Path | str, encoding: str = "utf-8") -> frozenset[str]:
    """Read a file that has one stop word on each line.

    Args:
        path: The file, which may be empty.
        encoding: Its encoding, unless it has a byte order mark.

    Raises:
        InputError: If the file is unreadable.
    """
    return frozenset(filter(None, read_entry_lines(path, encoding, "read_stop_words")))
