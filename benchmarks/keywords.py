"""The accuracy and speed of keyword extraction, beside jieba's."""

import importlib
import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import segmenters
from benchmarks.measure import Figures, get_data_directory, time_interleaved
from segmenters.files.jieba_package import import_jieba
from segmenters.files.lines import read_lines
from segmenters.keywords.extractor import METHODS
from segmenters.keywords.ranker import Keywords

_BASELINE = "`jieba.analyse.extract_tags`"


def build_tables(quick: bool) -> list[Figures]:
    """With `quick`, on a tenth of the abstracts."""
    import_jieba().setLogLevel(logging.ERROR)
    analyse = importlib.import_module("jieba.analyse")
    texts, gold = read_abstracts(get_data_directory())
    if quick:
        texts, gold = texts[:100], gold[:100]
    general = segmenters.general()
    extractors = {
        f"`{method}`": segmenters.KeywordExtractor(method=method, segmenter=general)
        for method in METHODS
    }
    functions: dict[str, Callable[[str], Keywords]] = {
        name: extractor.extract_keywords for name, extractor in extractors.items()
    }
    functions[_BASELINE] = partial(analyse.extract_tags, topK=5, withWeight=True)
    functions["`jieba.analyse.textrank`"] = partial(analyse.textrank, topK=5, withWeight=True)
    entrants: dict[str, Callable[[], object]] = {
        name: partial(_extract_each, function, texts) for name, function in functions.items()
    }
    for name, extractor in extractors.items():
        entrants[f"{name} batch"] = partial(extractor.extract_keywords_batch, texts)
    seconds = time_interleaved(entrants, rounds=2 if quick else 5)
    rows = []
    for name, function in functions.items():
        keywords = _extract_each(function, texts)
        scores = [compute_f1(gold[start::2], keywords[start::2]) for start in (1, 0)]
        times = seconds[name], seconds.get(f"{name} batch")
        speeds = [f"{seconds[_BASELINE] / time:.1f}" if time else "" for time in times]
        rows.append([name, *(f"{score:.3f}" for score in scores), *speeds])
    method = (
        f"{len(texts):,} abstracts of CSL's dev split. F1@5 counts exact matches with the authors' "
        "keywords, case aside, summed over all texts. The design and the constants of `phrases` "
        "were chosen on the odd-numbered lines, and the even-numbered ones are held out. Speeds "
        f"include segmentation, and are multiples of that of {_BASELINE} on all lines."
    )
    header = ["Method", "F1@5, held out", "F1@5, tuning half", "One call per text", "Batch"]
    return [Figures("Keyword extraction", method, header, rows)]


def read_abstracts(directory: Path) -> tuple[list[str], list[set[str]]]:
    """Read CSL's dev split from the data `directory`: the texts and their lower-case keywords."""
    rows = [line.split("\t") for line in read_lines(directory / "keywords" / "csl-dev.tsv")]
    return [row[1] for row in rows], [set(row[2].lower().split("_")) for row in rows]


def compute_f1(gold: Sequence[set[str]], predicted: Sequence[Keywords]) -> float:
    """Compute the micro-averaged F1 of the `predicted` keywords of each text against `gold`."""
    match_count = sum(
        len(expected & {phrase.lower() for phrase, _ in keywords})
        for expected, keywords in zip(gold, predicted, strict=True)
    )
    return 2 * match_count / (sum(map(len, gold)) + sum(map(len, predicted)))


def _extract_each(function: Callable[[str], Keywords], texts: Sequence[str]) -> list[Keywords]:
    return list(map(function, texts))
