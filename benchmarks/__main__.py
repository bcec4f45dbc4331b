"""Runs the benchmarks, each in a process of its own, and writes docs/figures.md.

`python -m benchmarks` runs all. With names, it replaces only those parts of the page.
"""

import argparse
import importlib
import multiprocessing
import os
import platform
import re
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path

from benchmarks.measure import Figures

PAGE = Path(__file__).parents[1] / "docs" / "figures.md"
PARTS = {
    "accuracy": "Accuracy",
    "pretrained": "The pretrained model",
    "linear": "Linear models",
    "segmenting": "Segmentation speed",
    "search": "Search and threads",
    "tagging": "Part-of-speech tagging",
    "keywords": "Keywords",
    "dropin": "The jieba module",
    "tables": "Tables and dataframes",
    "server": "The HTTP server",
    "commands": "Commands and pipelines",
    "training": "Training",
    "adapting": "Domain adaptation",
    "neural": "Neural segmenters",
    "sweeps": "Sweeps",
    "scoring": "Scoring",
    "translation": "Translation",
    "reading": "Reading files",
    "comparing": "Comparing",
}
_INTRODUCTION = """# Benchmarks

`SEGBENCH_DATA=DIRECTORY make figures` writes this page; [Contributing](../CONTRIBUTING.md) lists \
the data that it needs. Each ratio comes from one process, in which the systems alternate. The \
machine has Linux and no GPU. The peers are jieba 0.42.1, rjieba 0.2.2, sklearn-crfsuite 0.5.0, \
ltp-extension 0.1.13, seqeval 1.2.2 and sacrebleu 2.6.0.
"""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--quick", action="store_true", help="small inputs; print, do not write")
    arguments = parser.parse_args()
    if set(arguments.parts) - set(PARTS) or "SEGBENCH_DATA" not in os.environ:
        parser.error(f"set SEGBENCH_DATA, and choose parts from {', '.join(PARTS)}")
    os.environ.update(SEGBENCH_DATA=str(Path(os.environ["SEGBENCH_DATA"]).resolve()))
    os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_MODEL_CATALOG_URI="")
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    for part in arguments.parts or PARTS:
        spawn = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(1, spawn) as process:
            measure = importlib.import_module(f"benchmarks.{part}").build_tables
            text = "\n".join(map(_format_table, process.submit(measure, arguments.quick).result()))
        print(text, flush=True)
        if not arguments.quick:
            _replace_section(PARTS[part], text)


def _format_table(table: Figures) -> str:
    rows = [table.header, ["---"] * len(table.header), *table.rows]
    lines = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"### {table.title}\n\n{table.method}\n\n{lines}"


def _replace_section(title: str, text: str) -> None:
    pieces = re.split(r"\n## (.*)\n\n", PAGE.read_text(encoding="utf-8"))
    sections = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    sections[title] = f"{_describe_environment()}\n\n{text}"
    body = "".join(
        f"\n## {name}\n\n{sections[name]}" for name in PARTS.values() if name in sections
    )
    PAGE.write_text(_INTRODUCTION + body, encoding="utf-8")


def _describe_environment() -> str:
    cores = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    python = platform.python_version()
    return f"segbench {version('segbench')}, Python {python}, {len(cores)} cores of an {cores[0]}."


if __name__ == "__main__":
    main()
