"""Which words may be in a keyword. A dictionary lookup costs far less than a contextual tagger."""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import CodePoints, NormalizationTable, Spans
from segmenters.kernels.compiler import inline_kernel, kernel, prefetch
from segmenters.kernels.hash_table import HashTable, get_home_slot, look_up
from segmenters.keywords.idf import IDF_SCALE
from segmenters.keywords.resources import read_jieba_fields
from segmenters.keywords.stop_words import ACRONYM_HOMOGRAPHS, DEFAULT_STOP_WORDS
from segmenters.keywords.word_table import HASH_SEED, Hashes, build_word_table, extend_hash
from segmenters.text.addresses import find_address
from segmenters.text.character_classes import (
    DIGIT,
    NUMERAL,
    OTHER,
    UNSPACED_LETTER,
    get_class,
    get_narrow,
)

type WordClasses = NDArray[np.uint8]

NOUN, MODIFIER, VERB, GENERIC, EXCLUDED = range(5)
"""A MODIFIER seldom ends a keyword; a VERB or a GENERIC word seldom starts or ends one."""
_UNLESS_UPPER_CASE, _ANY_CASE = 1, 2
_MIN_ADDRESS_LENGTH = 6

_GENERIC_WORDS = """
    研究 分析 方法 结果 结论 目的 问题 影响 作用 应用 情况 过程 意义 特点 效果 基础 条件 内容 现状
    关系 水平 程度 方式 工作 比较 实验 试验 因素 变化 发展 提高 降低 增加 减少 实现 建立 提供 观察
    讨论 总结 解决 重要 有效 明显 显著 患者 差异 探索 思考 浅谈 初探 文章 结合 针对 选择 确定 获得
    形成 产生 达到 发生 出现 促进 加强 开展 记者 报道 消息 东西 事情
"""
# jieba's dictionary has one tag for each word, and for these it is that of a function word.
_MISTAGGED_NOUNS = """
    少年 五一 左手 首页 自我 本科 本位 因果 假说 所有者 总管 乒乓 首都 初中 自然 立法 两岸 更新 进步
    异常 整顿 无为 根 针 点
"""
_MISTAGGED_MODIFIERS = """
    高速 快速 即时 相对 绝对 日常 正常 共同 长期 真实 多样 内部 本地 东部 西部 南部 北部 中部 南方
    北方 沿海 暗 虚 元
"""
_MIN_FUNCTION_WORD_FREQUENCY = 2000
"""Rarer adverbs, numerals and localizers in jieba's dictionary are often terms, such as 三维."""


class Lexicon(NamedTuple):
    """What an extractor knows about words.

    Attributes:
        folding: Decides which spellings are one word, for counts and for `idf_table`.
        full_folding: The same for `stop_table` and `class_table`.
        stop_table: The stop words.
        has_stop_phrases: Whether a stop word may span several words of a text.
        class_table: The class of each word that is not a NOUN.
        idf_table: The fixed-point IDF of each known word.
        default_idf: The IDF of an unknown word.
    """

    folding: NormalizationTable
    full_folding: NormalizationTable
    stop_table: HashTable
    has_stop_phrases: bool
    class_table: HashTable
    idf_table: HashTable
    default_idf: float


@cache
def load_class_table(keeps_function_words: bool) -> HashTable:
    """Build the table of word classes from the tags in jieba's dictionary, once.

    Args:
        keeps_function_words: Whether function words are modifiers, for filtering by tag.
    """
    fields = read_jieba_fields("dict.txt")
    function_class = MODIFIER if keeps_function_words else EXCLUDED
    classes = {}
    for word, frequency, tag in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        if tag[0] == "n" or tag == "vn":
            continue
        if tag[0] == "v":
            classes[word] = VERB
        elif tag[0] in "abqstz":
            classes[word] = MODIFIER
        elif tag[0] in "ceopruy":
            classes[word] = function_class
        elif tag[0] in "dfm":
            is_rare = len(word) > 1 and int(frequency) < _MIN_FUNCTION_WORD_FREQUENCY
            classes[word] = MODIFIER if is_rare else function_class
    overrides = {NOUN: _MISTAGGED_NOUNS, MODIFIER: _MISTAGGED_MODIFIERS, GENERIC: _GENERIC_WORDS}
    for word_class, words in overrides.items():
        classes |= dict.fromkeys(words.split(), word_class)
    return build_word_table(classes, list(classes.values()), normalize=True)


def build_stop_table(stop_words: Collection[str] | None) -> HashTable:
    """Build the table of `stop_words`, or of the default ones for None."""
    words = list(DEFAULT_STOP_WORDS if stop_words is None else stop_words)
    homographs = ACRONYM_HOMOGRAPHS if stop_words is None else ()
    values = [_UNLESS_UPPER_CASE if word in homographs else _ANY_CASE for word in words]
    return build_word_table(words, values, normalize=True)


@inline_kernel
def _is_acronym(code_points: CodePoints, start: int, stop: int) -> bool:
    """A single capital counts only as a suffix, because `A` and `I` also start sentences."""
    is_suffix = start > 0 and get_class(code_points[start - 1]) == OTHER
    return ord("A") <= get_narrow(code_points, stop - 1) <= ord("Z") and (
        stop - start > 1 or is_suffix
    )


@inline_kernel
def _is_lexical(code_points: CodePoints, start: int, stop: int) -> bool:
    """Whether the word has a letter, and is not a quantity such as 2023年."""
    if get_class(code_points[start]) == DIGIT and get_class(code_points[stop - 1]) == OTHER:
        return get_class(code_points[stop - 2]) != DIGIT
    for i in range(start, stop):
        character_class = get_class(code_points[i])
        if DIGIT < character_class <= UNSPACED_LETTER or character_class == NUMERAL:
            return True
    return False


@kernel
def describe_words(
    lexicon: Lexicon, code_points: CodePoints, spans: Spans, is_allowed: NDArray[np.bool_]
) -> tuple[Hashes, WordClasses, NDArray[np.float64]]:
    """Look up the hash, class and IDF (words,) of the `spans` of `code_points` in `lexicon`.

    `is_allowed` (words,) is the caller's filter; if it is empty, symbols, quantities and addresses
    are excluded. An EXCLUDED word has no hash or IDF.
    """
    folding, full_folding, stop_table, _, class_table, idf_table, default_idf = lexicon
    hashes, keys = np.empty(len(spans), np.int64), np.empty(len(spans), np.int64)
    classes, idf = np.full(len(spans), EXCLUDED, np.uint8), np.empty(len(spans))
    is_same_folding = folding.ctypes.data == full_folding.ctypes.data
    for i in range(len(spans)):
        start, stop = spans[i, 0], spans[i, 1]
        if not (is_allowed[i] if len(is_allowed) else _is_lexical(code_points, start, stop)):
            continue
        may_be_address = not len(is_allowed) and stop - start >= _MIN_ADDRESS_LENGTH
        if may_be_address and find_address(code_points[start:stop], 0)[0] == 0:
            continue
        hashes[i] = keys[i] = extend_hash(HASH_SEED, code_points, start, stop, folding)
        if not is_same_folding:
            keys[i] = extend_hash(HASH_SEED, code_points, start, stop, full_folding)
        rule = look_up(stop_table, keys[i])
        if not rule or (rule == _UNLESS_UPPER_CASE and _is_acronym(code_points, start, stop)):
            classes[i] = NOUN
            prefetch(class_table, 2 * get_home_slot(class_table, keys[i]))
            prefetch(idf_table, 2 * get_home_slot(idf_table, hashes[i]))
    for i in range(len(spans)):
        if classes[i] != EXCLUDED:
            classes[i], value = look_up(class_table, keys[i]), look_up(idf_table, hashes[i])
            idf[i] = (value - 1) / IDF_SCALE if value else default_idf
    return hashes, classes, idf
