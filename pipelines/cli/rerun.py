"""`segbench rerun`: repeats a run or a sweep from its record, and compares the predictions."""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments.

    Args:
        parser: The command's parser.
    """
    parser.add_argument(
        "source", metavar="RUN", help="a run directory, a sweep directory or an MLflow run id"
    )
    parser.add_argument(
        "--output", type=Path, metavar="DIR", help="default: a new directory in outputs/reruns"
    )
    parser.add_argument(
        "--trust", action="store_true", help="import external code that the record names"
    )
    parser.add_argument(
        "--tracking-uri", metavar="URI", help="default: MLFLOW_TRACKING_URI, or ./mlflow.db"
    )


def execute(arguments: argparse.Namespace) -> int:
    """Run the command, and return 0 if the predictions are identical.

    Args:
        arguments: The parsed command line.
    """
    from pipelines.sweep.rerun import rerun_record

    return rerun_record(
        arguments.source,
        arguments.output,
        trust=arguments.trust,
        tracking_uri=arguments.tracking_uri,
    )
