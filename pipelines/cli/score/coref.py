"""`segbench score coref`: a system's clusters against the key."""

import argparse

from pipelines.cli.score.common import (
    Arguments,
    add_common_options,
    add_key_options,
    add_setting,
    build_from_arguments,
    score_and_report,
)
from pipelines.tasks.scoring.coreference import CoreferencePipeline
from scorers.coreference.scorer import CoreferenceScorer


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to `parser`."""
    parser.add_argument("gold", metavar="KEY")
    parser.add_argument("predicted", metavar="RESPONSE")
    add_setting(parser, CoreferenceScorer, "--no-singletons", "drop one-mention clusters")
    add_setting(parser, CoreferenceScorer, "--match", "by all words, or by CorefUD's head word")
    add_key_options(parser, CoreferencePipeline)
    add_common_options(parser, pairs=True)


def execute(arguments: Arguments) -> None:
    """Run the command with the parsed `arguments`."""
    score_and_report(
        CoreferencePipeline, build_from_arguments(CoreferenceScorer, arguments), arguments
    )
