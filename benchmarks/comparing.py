"""`segbench compare` on runs of segmenters, entity taggers and translation systems."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.measure import SEGBENCH, Figures, get_data_directory, time_command

_TEN_SYSTEMS = ["segmenter=fmm,bmm,bimm,hmm,dag", "segmenter.normalize=true,false"]


def build_tables(quick: bool) -> list[Figures]:
    """Time the comparisons; with `quick`, only the one on the sample corpus."""
    data = get_data_directory()
    wnut, wmt = data / "ner" / "wnut17", data / "mt" / "wmt22"
    taggers = sorted((wnut / "submissions").iterdir())
    translators = sorted((wmt / "system-outputs").glob("*.zh-en.*"))
    reference = wmt / "references" / "generaltest2022.zh-en.ref.A.en"
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        sweeps = {"3 segmenters on the sample corpus": ["segmenter=fmm,hmm,dag"]}
        if not quick:
            sweeps |= {
                "10 segmenters on PKU": _build_pku_overrides(1, directory),
                "10 segmenters on ten copies of PKU's test set": _build_pku_overrides(
                    10, directory
                ),
                f"{len(taggers)} entity taggers on WNUT17": _build_file_overrides(
                    "ner", wnut / "emerging.test.annotated", taggers
                ),
                f"{len(translators)} translation systems on WMT22": _build_file_overrides(
                    "mt", reference, translators
                ),
            }
        rows = [
            [name, *_time_comparison(overrides, directory, f"sweep{index}")]
            for index, (name, overrides) in enumerate(sweeps.items())
        ]
    return [
        Figures(
            "Comparing runs",
            "Each row times `segbench compare` once, from its start to the finished report, on "
            "runs that already exist. That includes the intervals, the tests of all pairs and the "
            "error analysis.",
            ["Runs", "Seconds", "Peak MB", "report.html MB"],
            rows,
        )
    ]


def _build_pku_overrides(copy_count: int, directory: Path) -> list[str]:
    corpus, test = get_data_directory() / "icwb2-data", directory / f"pku{copy_count}.txt"
    test.write_bytes((corpus / "gold/pku_test_gold.utf8").read_bytes() * copy_count)
    train = corpus / "training/pku_training.utf8"
    return [*_TEN_SYSTEMS, "corpus=files", f"corpus.train={train}", f"corpus.test={test}"]


def _build_file_overrides(pipeline: str, gold: Path, systems: Iterable[Path]) -> list[str]:
    predicted = ",".join(map(os.fspath, systems))
    return [f"pipeline={pipeline}", f"pipeline.gold={gold}", f"pipeline.predicted={predicted}"]


def _time_comparison(overrides: Sequence[str], directory: Path, sweep: str) -> list[str]:
    run = [SEGBENCH, "run", "-m", *overrides, "tracking=none", f"hydra.sweep.dir={sweep}"]
    time_command(["env", f"SEGBENCH_CACHE={directory / 'cache'}", *run], directory)
    seconds, peak = time_command([SEGBENCH, "compare", sweep, "--output", "report"], directory)
    size = (directory / "report" / "report.html").stat().st_size / 1e6
    return [f"{seconds:.1f}", f"{peak:.0f}", f"{size:.1f}"]
