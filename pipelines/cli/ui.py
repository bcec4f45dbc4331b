"""`segbench ui`: MLflow's UI on this directory's runs."""

import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments.

    Args:
        parser: The subcommand's parser.
    """
    parser.add_argument("--port", type=int, help="default: 5000, or a free one if that is taken")
    parser.add_argument("--experiment", help="the one to link to; default: that of the last run")
    parser.add_argument("--tracking-uri", help="default: MLFLOW_TRACKING_URI, or ./mlflow.db")


def execute(arguments: argparse.Namespace) -> int:
    """Serve the UI until interrupted.

    Args:
        arguments: The parsed arguments.
    """
    from pipelines.tracking.ui import serve_ui

    return serve_ui(arguments.tracking_uri, arguments.experiment, arguments.port)
