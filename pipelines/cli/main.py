"""The entry point: dispatches to a command, and prints a user error as one line."""

import argparse
import errno
import importlib
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence

from pipelines.messages.terminal import escape_control_characters

# Each command is a module of this package with `configure(parser)` and `execute(arguments)`.
COMMANDS = {
    "run": "train and score from Hydra configs; -m sweeps",
    "cut": "segment text files, standard input or a column of a table",
    "tag": "tag the words of the same inputs with parts of speech",
    "keywords": "extract the keywords of each line or cell",
    "serve": "segment, tag and extract keywords over HTTP",
    "adapt": "make a model for your own text, from raw text and a few labels",
    "suggest": "what to label next, likely new words, and likely labelling errors",
    "score": "score any tool's output: words, ner, coref, gap, mt",
    "rerun": "repeat a run or a sweep from its record, and compare the predictions",
    "compare": "leaderboard and report from run directories or an MLflow experiment",
    "ui": "open MLflow's UI on this directory's runs",
    "upload": "log run directories to MLflow, without duplicates",
    "cache": "list or clear the fitted models kept for reuse",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command.

    Args:
        argv: The command's name and its arguments. By default, those of the process.

    Returns:
        The exit status.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    _log_to_standard_error()
    try:
        status = _run_command(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception as error:
        if _is_closed_pipe(error):
            # The reader closed the pipe. The flush at exit would raise the error again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        from pipelines.messages.errors import format_user_error

        message = format_user_error(error)
        if isinstance(error, ModuleNotFoundError) and error.name:
            message = (
                f"this needs the package {error.name.partition('.')[0]}, which is not installed; "
                "`pip install .` in a clone of segbench installs all that its commands need"
            )
        if message is None:
            raise
        print(
            f"segbench: error: {escape_control_characters(message, keep_lines=True)}",
            file=sys.stderr,
        )
        return 1
    return status or 0


def _is_closed_pipe(error: Exception) -> bool:
    """Windows reports a closed pipe as EINVAL without a file name."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.filename is None:
        return error.errno in (errno.EINVAL, errno.EPIPE)
    return isinstance(error, BrokenPipeError)


def _run_command(arguments: list[str]) -> int | None:
    if not arguments or arguments[0] not in COMMANDS:
        overview = _build_overview_parser()
        if overview.parse_args(arguments).version:
            from importlib.metadata import version

            print(f"segbench {version('segbench')}")
        else:
            overview.print_help()
        return 0
    name, *options = arguments
    command = importlib.import_module(f"pipelines.cli.{name}")
    if name == "run":  # Hydra parses its own flags.
        return command.execute(options)
    parser = argparse.ArgumentParser(prog=f"segbench {name}", description=COMMANDS[name])
    command.configure(parser)
    return command.execute(parser.parse_args(options))


def _build_overview_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="segbench",
        description="Train, compare and run Chinese word segmenters.",
        epilog="`segbench COMMAND --help` describes a command.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


class _EscapingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return escape_control_characters(super().format(record), keep_lines=True)


def _log_to_standard_error() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_EscapingFormatter())
    for package in ("pipelines", "scorers", "segmenters"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.INFO)
