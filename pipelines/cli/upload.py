"""`segbench upload`: logs run directories to MLflow. Runs already logged are skipped."""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments.

    Args:
        parser: The subcommand's parser.
    """
    parser.add_argument("directories", nargs="+", type=Path, metavar="DIR", help="runs or sweeps")
    parser.add_argument("--tracking-uri", help="default: MLFLOW_TRACKING_URI, or ./mlflow.db")
    parser.add_argument("--experiment", help="default: the one in each run's config")


def execute(arguments: argparse.Namespace) -> None:
    """Log the runs, and print their count.

    Args:
        arguments: The parsed arguments.
    """
    from pipelines.report import write_comparison
    from pipelines.tracking.upload import upload_runs

    count = upload_runs(
        arguments.directories,
        arguments.tracking_uri,
        arguments.experiment,
        lambda runs, directory: write_comparison(runs, directory).get_best_scores(),
    )
    print(f"{count} {'run is' if count == 1 else 'runs are'} in MLflow")
