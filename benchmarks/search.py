"""What a search index finds, and what a second thread gains."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import segmenters
from benchmarks.measure import Figures, get_data_directory, time_interleaved
from benchmarks.models import build_jieba, fit_on_pku
from segmenters.files.characters import HAN
from segmenters.files.lines import read_lines

type Cut = Callable[[str], list[str]]
_DOMAINS = ("novel", "dermatology", "forum")


def build_tables(quick: bool) -> list[Figures]:
    """Measure recall, and threads, on a tenth of the text if `quick`."""
    lines = read_lines(get_data_directory() / "domains" / "dermatology" / "raw.txt")
    return [_measure_recall(), _measure_threads(lines[:: 10 if quick else 1])]


def _evaluate_search(
    gold: list[str], cut_document: Cut, cut_query: Cut
) -> tuple[float, float, int]:
    """Return the miss rate, the fraction of results that lack the query, and the token count."""
    texts = ["".join(sentence.split()) for sentence in gold]
    documents = list(map(cut_document, texts))
    index, relevant = defaultdict(set), defaultdict(set)
    for line_index, (sentence, tokens) in enumerate(zip(gold, documents, strict=True)):
        for token in tokens:
            index[token].add(line_index)
        for word in filter(re.compile(f"{HAN}{{2,}}").fullmatch, sentence.split()):
            relevant[word].add(line_index)
    results = {q: set.intersection(*(index[token] for token in cut_query(q))) for q in relevant}
    missed_count = sum(len(relevant[query] - results[query]) for query in relevant)
    false_count = sum(query not in texts[i] for query in results for i in results[query])
    return (
        missed_count / sum(map(len, relevant.values())),
        false_count / sum(map(len, results.values())),
        sum(map(len, documents)),
    )


def _measure_recall() -> Figures:
    model, jieba, rows = segmenters.general(), build_jieba(), []
    for domain in _DOMAINS:
        gold = read_lines(get_data_directory() / "domains" / domain / "test.txt")
        misses, false_rates, token_counts = zip(
            _evaluate_search(gold, model.cut_for_search, model.cut_query),
            _evaluate_search(gold, jieba.lcut_for_search, jieba.lcut),
            strict=True,
        )
        rates = [f"{first:.1%} ({second:.1%})" for first, second in (misses, false_rates)]
        rows.append([domain, *rates, f"{token_counts[0] / token_counts[1]:.2f}"])
    return Figures(
        "Search recall",
        "`general` indexes a test set. Each gold word of two or more Chinese characters is a query "
        "that requires all its tokens, and should find the lines that have it as a gold word. "
        "jieba's figures are in brackets.",
        ["Domain", "Lines missed", "Results that lack the query", "Tokens, against jieba's"],
        rows,
    )


def _measure_threads(lines: list[str]) -> Figures:
    def measure_gain(method: Callable[..., object], argument: object) -> str:
        seconds = time_interleaved(
            {str(jobs): partial(method, argument, jobs=jobs) for jobs in (1, 2)}
        )
        return f"{seconds['1'] / seconds['2']:.2f}"

    text = "\n".join(lines * 10)
    return Figures(
        "Two threads from Python",
        "The speed with `jobs=2`, as a multiple of that with `jobs=1`. `segment` gains less, "
        "because creating Python's strings needs the GIL.",
        ["System", f"`delimit`, {len(text):,} characters", f"`segment`, {len(lines):,} lines"],
        [
            [name, measure_gain(model.delimit, text), measure_gain(model.segment, lines)]
            for name, model in {"fmm": fit_on_pku("fmm"), "general": segmenters.general()}.items()
        ],
    )
