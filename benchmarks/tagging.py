"""The tagger's accuracy, and its speed beside rjieba's."""

import json
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyarrow as pa
import rjieba

import segmenters
from benchmarks.measure import (
    SEGBENCH,
    Figures,
    format_command_time,
    get_data_directory,
    time_command,
    time_interleaved,
)
from segmenters.files.lines import read_lines

_METRICS = "f1", "word_f1"


def build_tables(quick: bool) -> list[Figures]:
    """With `quick`, without People's Daily's F1 and the first use."""
    return [_measure_accuracy(quick), _measure_speed(), *([] if quick else [_measure_first_use()])]


def _measure_accuracy(quick: bool) -> Figures:
    files = [
        f"corpus.{split}='{get_data_directory() / 'tagged' / f'ud2-{split}.txt'}'"
        for split in ("train", "dev", "test")
    ]
    corpora = {"UD Chinese GSD, an early release": ["corpus=files", *files]}
    corpora |= {} if quick else {"People's Daily, the last tenth": ["corpus=people_daily"]}
    rows = []
    for name, overrides in corpora.items():
        with tempfile.TemporaryDirectory() as directory:
            command = [SEGBENCH, "run", "pipeline=tagging", "segmenter=fastcrf_jieba", *overrides]
            seconds, _ = time_command(command, Path(directory))
            (path,) = Path(directory).glob("outputs/*/*/result.json")
            metrics = json.loads(path.read_bytes())["metrics"]
        rows.append([name, *(f"{metrics[key]:.4f}" for key in _METRICS), f"{seconds:.0f}"])
    method = "`segbench run pipeline=tagging segmenter=fastcrf_jieba`, with default settings."
    header = ["Corpus", "Joint F1", "Word F1", "Seconds"]
    return Figures("Tagging accuracy", method, header, rows)


def _measure_speed() -> Figures:
    lines = list(read_lines(get_data_directory() / "icwb2-data" / "testing" / "msr_test.utf8"))
    tagger = segmenters.load_default_tagger()
    entrants: dict[str, Callable[[], object]] = {
        "`rjieba.tag` for each line": lambda: list(map(rjieba.tag, lines)),
        "`tag_text` for each line": lambda: list(map(tagger.tag_text, lines)),
        "`tag_texts`": partial(tagger.tag_texts, lines),
        "`tag_texts(jobs=2)`": partial(tagger.tag_texts, lines, jobs=2),
        "`tag_arrow`": partial(tagger.tag_arrow, pa.array(lines)),
        "`tag_spans`": partial(tagger.tag_spans, "\n".join(lines)),
    }
    seconds = time_interleaved(entrants, rounds=9)
    baseline = next(iter(seconds.values()))
    rows = [[name, f"{baseline / value:.2f}"] for name, value in seconds.items()]
    method = f"The default tagger on {len(lines):,} lines of MSR's test set, with segmentation."
    return Figures("Tagging speed", method, ["Call", "Times rjieba's speed"], rows)


def _measure_first_use() -> Figures:
    program = "import segmenters; segmenters.load_default_tagger().tag_text('他来了')"
    with tempfile.TemporaryDirectory() as directory:
        caches = [f"{name}={directory}" for name in ("SEGBENCH_CACHE", "NUMBA_CACHE_DIR")]
        command = ["env", *caches, sys.executable, "-c", program]
        rows = [
            [name, format_command_time(command, Path(directory))] for name in ("First", "Second")
        ]
    method = "The first process compiles all kernels, and trains `general` and the tagger."
    return Figures("The default tagger's first use", method, ["Process", "Seconds (MB)"], rows)
