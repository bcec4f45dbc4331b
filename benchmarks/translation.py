"""Translation scores against sacrebleu's, and at three sizes through each interface."""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from sacrebleu import BLEU, CHRF

from benchmarks.measure import (
    SEGBENCH,
    Figures,
    format_command_time,
    get_data_directory,
    time_command,
    time_interleaved,
)
from scorers.translation.scorer import TranslationScorer
from segmenters.files.lines import read_lines

_TOKENIZERS = {"zh-en": "13a", "en-zh": "zh"}
_BY_CHARACTER = ["--ter-normalized", "--ter-asian-support"]
_SCORE = [SEGBENCH, "score", "mt", "output", "--reference", "reference"]
_RUN = [SEGBENCH, "run", "pipeline=mt", "pipeline.gold=reference", "pipeline.predicted=output"]


def build_tables(quick: bool) -> list[Figures]:
    """With `quick`, every 50th segment and no tenfold input."""
    annotations = {
        pair: [annotation[:: 50 if quick else 1] for annotation in _load_wmt22(pair)]
        for pair in _TOKENIZERS
    }
    TranslationScorer().score(["a b"], ["b a"])  # Compiles the kernels, or loads them.
    with TemporaryDirectory() as name:
        return [
            _time_commands(annotations, Path(name)),
            _time_in_memory(annotations),
            _time_by_size(annotations["zh-en"], (0, 1) if quick else (0, 1, 10), Path(name)),
        ]


def _load_wmt22(pair: str) -> list[list[str]]:
    names = f"references/*.{pair}.ref.A.*", f"system-outputs/*.{pair}.hyp.Online-B.*"
    return [read_lines(next((get_data_directory() / "mt/wmt22").glob(name))) for name in names]


def _write_files(annotations: list[list[str]], directory: Path) -> None:
    for name, lines in zip(("reference", "output"), annotations, strict=True):
        (directory / name).write_text("\n".join([*lines, ""]), "utf-8")


def _time_commands(annotations: dict[str, list[list[str]]], directory: Path) -> Figures:
    peer = [sys.executable, "-m", "sacrebleu", "reference", "-i", "output"]
    rows = []
    for pair, options, unit in [
        ("zh-en", [], "words"),
        ("en-zh", _BY_CHARACTER, "characters"),
        ("en-zh", [], "whole sentences"),
    ]:
        _write_files(annotations[pair], directory)
        candidate = min(time_command(_SCORE, directory)[0] for _ in range(2))
        baseline = time_command(
            [*peer, "-l", pair, "-m", "bleu", "chrf", "ter", *options], directory
        )[0]
        rows.append(
            [pair, unit, f"{candidate:.2f}", f"{baseline:.2f}", f"{baseline / candidate:.1f}×"]
        )
    return Figures(
        "The whole command against sacrebleu",
        "Each command scores the WMT22 system Online-B against reference A. `segbench score mt` "
        "runs with its defaults and its kernels already compiled, and the better of two runs "
        "counts. `sacrebleu -m bleu chrf ter` runs once. For Chinese, segbench's TER counts "
        f"characters, as sacrebleu's does with `{' '.join(_BY_CHARACTER)}`. Without those options "
        "sacrebleu takes each unspaced sentence for one word, which leaves it no shifts to search.",
        ["Pair", "sacrebleu's TER counts", "segbench (s)", "sacrebleu (s)", "Speed-up"],
        rows,
    )


def _time_in_memory(annotations: dict[str, list[list[str]]]) -> Figures:
    def run_sacrebleu(pair: str) -> None:
        references, output = annotations[pair]
        for metric in BLEU(tokenize=_TOKENIZERS[pair]), CHRF():
            metric.corpus_score(output, [references])

    scorer, rows = TranslationScorer(ter=False, error_rates=False), []
    for pair in annotations:
        candidate, baseline = (
            partial(scorer.score, *annotations[pair]),
            partial(run_sacrebleu, pair),
        )
        best = time_interleaved({"ours": candidate, "theirs": baseline}, rounds=3)
        times = [f"{1000 * seconds:.0f}" for seconds in best.values()]
        rows.append([pair, *times, f"{best['theirs'] / best['ours']:.1f}×"])
    return Figures(
        "BLEU and chrF from Python",
        "Both libraries score the same system from lists in memory, and the best of three rounds "
        "counts. Each round tokenizes the text afresh.",
        ["Pair", "segbench (ms)", "sacrebleu (ms)", "Speed-up"],
        rows,
    )


def _time_by_size(
    annotations: list[list[str]], scales: tuple[int, ...], directory: Path
) -> Figures:
    rows: list[list[str]] = []
    for scale in scales:
        scaled = [annotation * scale or annotation[:1] for annotation in annotations]
        _write_files(scaled, directory)
        seconds = time_interleaved({"ours": partial(TranslationScorer().score, *scaled)}, rounds=1)[
            "ours"
        ]
        if not rows:
            time_command(_RUN, directory)  # Creates the MLflow store.
        commands = format_command_time(_SCORE, directory), format_command_time(_RUN, directory)
        rows.append([f"{len(scaled[0]):,}", f"{1000 * seconds:.0f}", *commands])
    return Figures(
        "Translation by size of input",
        "All five metrics are computed for one segment, for the zh-en test set, and for ten copies "
        "of it. `segbench score` also starts up and reads the files, and `segbench run` adds "
        "intervals, a run directory and MLflow. Both are in seconds, with peak MB in brackets.",
        ["Segments", "Python (ms)", "`segbench score`", "`segbench run`"],
        rows,
    )
