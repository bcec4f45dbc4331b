"""Real test sets for the scoring benchmark, as lists and as files, at a chosen scale.

Scale 0 is a single item, and any other is that many copies of the set.
"""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import scorers
from pipelines.formats.coreference.reader import parse_documents
from pipelines.formats.entities.reader import parse_entities
from pipelines.formats.gap import parse_gap
from pipelines.formats.ratings import parse_ratings
from pipelines.formats.words.reader import read_segmented
from scorers.names import format_count
from segmenters.files.lines import read_lines

type Job = tuple[str, Callable[[], object], list[str]]
"""The input's size in words, the Python call, and the command's arguments."""

_WNUT17 = "ner/wnut17/emerging.test.annotated", "ner/wnut17/submissions/uh_ritual"
_LITBANK = "coref/litbank/key.conll", "coref/litbank/response.conll"


def load_pku(data: Path) -> tuple[list[str], list[str]]:
    """PKU's gold, and the same with each 的 joined to the word before it."""
    gold = read_segmented(data / "icwb2-data/gold/pku_test_gold.utf8")
    return gold, [line.replace(" 的", "的") for line in gold]


def load_wnut17(data: Path) -> list[list[list[str]]]:
    """The gold's tags and the winner's."""
    files = (parse_entities(read_lines(data / name), data / name) for name in _WNUT17)
    return [[sentence.layers[0] for sentence in file.sentences] for file in files]


def load_litbank(data: Path) -> list[dict[str, Any]]:
    """The key's clusters and the response's."""
    annotations = (parse_documents(read_lines(data / name), data / name) for name in _LITBANK)
    return [
        {document.name: document.clusters for document in annotation} for annotation in annotations
    ]


def _repeat_items[Item](items: Sequence[Item], scale: int) -> list[tuple[int, Item]]:
    return [(copy, item) for copy in range(scale) for item in items] or [(0, items[0])]


def _write_files(directory: Path, *annotations: Iterable[str]) -> list[str]:
    for index, lines in enumerate(annotations):
        (directory / str(index)).write_text("\n".join(lines) + "\n", "utf-8")
    return list(map(str, range(len(annotations))))


def _prepare_words(data: Path, scale: int, directory: Path) -> Job:
    gold, predicted = (
        [line for _, line in _repeat_items(annotation, scale)] for annotation in load_pku(data)
    )
    files = _write_files(directory, gold, predicted)
    return (
        format_count(len(gold), "line"),
        lambda: scorers.WordScorer().score(gold, predicted),
        files,
    )


def _prepare_entities(data: Path, scale: int, directory: Path) -> Job:
    annotations = [
        [tags for _, tags in _repeat_items(annotation, scale)] for annotation in load_wnut17(data)
    ]
    texts = (
        ("".join(f"token\t{tag}\n" for tag in tags) for tags in annotation)
        for annotation in annotations
    )
    size = format_count(len(annotations[0]), "sentence")
    return size, lambda: scorers.EntityScorer().score(*annotations), _write_files(directory, *texts)


def _prepare_coreference(data: Path, scale: int, directory: Path) -> Job:
    annotations = [
        {
            f"{copy}{name}": clusters
            for copy, (name, clusters) in _repeat_items([*annotation.items()], scale)
        }
        for annotation in load_litbank(data)
    ]
    texts = []
    for name in _LITBANK:
        documents = (data / name).read_text("utf-8").split("#begin document (")[1:]
        texts.append([f"#begin document ({n}{text}" for n, text in _repeat_items(documents, scale)])
    size = format_count(len(annotations[0]), "document")
    return (
        size,
        lambda: scorers.CoreferenceScorer().score(*annotations),
        _write_files(directory, *texts),
    )


def _prepare_gap(data: Path, scale: int, directory: Path) -> Job:
    path = data / "coref/gap/gap-test.tsv"
    header, *rows = read_lines(path)
    lines = [header, *(f"{copy}{row}" for copy, row in _repeat_items(rows, scale))]
    gold = parse_gap(lines, path, gold=True).examples
    answers = dict.fromkeys(gold, (True, False))
    files = _write_files(directory, lines, (f"{name}\tTRUE\tFALSE" for name in gold))
    return (
        format_count(len(gold), "example"),
        lambda: scorers.GapScorer().score(gold, answers),
        files,
    )


def _prepare_ratings(data: Path, scale: int, directory: Path) -> Job:
    path = data / "mt/wmt22/human/ad-seg-scores-zh-en.csv"
    ratings = [
        (rating.system, f"{copy}-{rating.segment}", rating.score)
        for copy, rating in _repeat_items(parse_ratings(read_lines(path), path), scale)
    ]
    files = _write_files(
        directory, ["system segment score", *("{} {} {}".format(*r) for r in ratings)]
    )
    return format_count(len(ratings), "rating"), lambda: scorers.rank_systems(ratings), files


TASKS: dict[str, Callable[[Path, int, Path], Job]] = {
    "words": _prepare_words,
    "ner": _prepare_entities,
    "coref": _prepare_coreference,
    "gap": _prepare_gap,
    "human": _prepare_ratings,
}
