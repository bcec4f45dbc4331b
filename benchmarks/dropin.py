"""The jieba module beside jieba and rjieba, one call for each line."""

from collections.abc import Callable
from functools import partial
from typing import Any

import rjieba

from benchmarks.measure import Figures, get_data_directory, time_interleaved
from segmenters.adapters import jieba
from segmenters.adapters.jieba import analyse, posseg
from segmenters.files.jieba_package import import_jieba
from segmenters.files.lines import read_lines

_ENTRY_COUNT = 1000
type Function = Callable[[str], Any]


def build_tables(quick: bool) -> list[Figures]:
    """With `quick`, on a tenth of the text."""
    path = get_data_directory() / "icwb2-data" / "gold" / "msr_test_gold.utf8"
    sentences = [line.split() for line in read_lines(path)][:: 10 if quick else 1]
    lines = ["".join(words) for words in sentences]
    long_words = dict.fromkeys(word for words in sentences for word in words if len(word) > 3)
    entries = [f"{word} 100" for word in long_words][:_ENTRY_COUNT]
    rows = []
    for name, functions in _build_functions(entries).items():
        for function in functions:
            _call_on_lines(function, lines[:100])
        entrants = {str(i): partial(_call_on_lines, f, lines) for i, f in enumerate(functions)}
        seconds, *peer_seconds = time_interleaved(entrants, rounds=2).values()
        ratios = [f"{peer / seconds:.2f}" for peer in peer_seconds]
        rows.append([name, *ratios, *[""] * (2 - len(ratios))])
    method = (
        f"One call for each of {len(lines):,} lines of MSR's test set, with `general`. The user "
        f"dictionary has {len(entries):,} long words of that text, with frequencies."
    )
    header = ["Function", "Times jieba's speed", "Times rjieba's"]
    return [Figures("The jieba module", method, header, rows)]


def _build_functions(entries: list[str]) -> dict[str, list[Function]]:
    """Return each function of the drop-in, then jieba's and, if it has one, rjieba's."""
    stock = import_jieba()
    import jieba.analyse as stock_analyse
    import jieba.posseg as stock_posseg

    tokenizers = jieba.Tokenizer(), stock.Tokenizer()
    for tokenizer in tokenizers:
        tokenizer.load_userdict(entries)
    return {
        "`lcut`": [jieba.lcut, stock.lcut, rjieba.cut],
        "`lcut` with a user dictionary": [tokenizer.lcut for tokenizer in tokenizers],
        "`lcut(cut_all=True)`": [
            *(partial(module.lcut, cut_all=True) for module in (jieba, stock)),
            rjieba.cut_all,
        ],
        "`lcut_for_search`": [jieba.lcut_for_search, stock.lcut_for_search, rjieba.cut_for_search],
        "`posseg.lcut`": [posseg.lcut, stock_posseg.lcut, rjieba.tag],
        "`analyse.extract_tags`": [analyse.extract_tags, stock_analyse.extract_tags],
        "`analyse.textrank`": [analyse.textrank, stock_analyse.textrank],
    }


def _call_on_lines(function: Function, lines: list[str]) -> None:
    for line in lines:
        function(line)
