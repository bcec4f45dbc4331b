"""`segbench compare`: a leaderboard and a report from existing runs."""

import argparse
import logging
import re
import secrets
import tempfile
import time
from pathlib import Path

from pipelines.messages.errors import InputError

log = logging.getLogger(__name__)

_MAX_DIGITS = 10


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    parser.add_argument(
        "directories", nargs="*", type=Path, metavar="DIR", help="run or sweep directories"
    )
    parser.add_argument("--experiment", metavar="NAME", help="an MLflow experiment's runs")
    parser.add_argument(
        "--tracking-uri", metavar="URI", help="default: MLFLOW_TRACKING_URI, or mlflow.db here"
    )
    parser.add_argument(
        "--output", type=Path, metavar="DIR", help="default: a new directory in outputs/comparisons"
    )
    parser.add_argument(
        "--metrics",
        action="extend",
        type=_split_names,
        default=[],
        metavar="NAME,...",
        help="the metrics to show and test, such as f1,crossing_rate; default: the task's",
    )
    parser.add_argument("--percent", action="store_true", help="show ratios as percentages")
    parser.add_argument(
        "--digits",
        type=int,
        choices=range(_MAX_DIGITS + 1),
        metavar="N",
        help="decimal places; default: 4 for a ratio and 2 for a percentage",
    )
    parser.add_argument(
        "--label",
        action="append",
        nargs=2,
        default=[],
        metavar=("ROW", "LABEL"),
        help="show the row named ROW as LABEL; repeatable",
    )


def execute(arguments: argparse.Namespace) -> None:
    """Compare the runs that `arguments` names, and print the leaderboard."""
    from pipelines.report import REPORT, TableOptions, write_comparison
    from pipelines.report.terminal import print_leaderboard
    from pipelines.runs.run_directory import find_run_directories, find_runs

    if not arguments.directories and not arguments.experiment:
        raise InputError("expected run or sweep directories, or --experiment NAME")
    if arguments.tracking_uri and not arguments.experiment:
        raise InputError("--tracking-uri requires --experiment NAME")
    for directory in arguments.directories:
        if not find_run_directories(directory):
            raise InputError(f"{directory} contains no runs; `segbench run` creates them")
    labels = tuple(map(tuple, arguments.label))
    options = TableOptions(tuple(arguments.metrics), arguments.percent, arguments.digits, labels)
    with tempfile.TemporaryDirectory(prefix="segbench-") as download_directory:
        if arguments.experiment:
            from pipelines.tracking import download_runs

            download_runs(arguments.experiment, arguments.tracking_uri, Path(download_directory))
        runs = find_runs([Path(download_directory), *arguments.directories])
        if not runs:
            raise InputError(f"the experiment {arguments.experiment} contains no segbench runs")
        unique_name = time.strftime("%Y-%m-%d_%H-%M-%S_") + secrets.token_hex(2)
        output_directory = arguments.output or Path("outputs", "comparisons", unique_name)
        leaderboard = write_comparison(runs, output_directory, options)
    print_leaderboard(leaderboard)
    log.info("Report: %s", output_directory / REPORT)
    if not leaderboard.sections:
        raise InputError("none of the runs has a result")


def _split_names(text: str) -> list[str]:
    names = [name.strip() for name in re.split("[,，]", text) if name.strip()]
    if not names:
        raise argparse.ArgumentTypeError(f"expected metric names separated by commas, got {text!r}")
    return names
