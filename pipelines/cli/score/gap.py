"""`segbench score gap`: a system's answers to GAP."""

import argparse

from pipelines.cli.score.common import Arguments, add_common_options, score_and_report
from pipelines.tasks.scoring.gap import GapPipeline
from scorers.gap import GapScorer


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to `parser`."""
    parser.add_argument("gold", metavar="GOLD")
    parser.add_argument("predicted", metavar="PRED")
    add_common_options(parser, pairs=True)


def execute(arguments: Arguments) -> None:
    """Run the command with the parsed `arguments`."""
    score_and_report(GapPipeline, GapScorer(), arguments)
