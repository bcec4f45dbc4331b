"""`segbench score human`: a ranking from human ratings."""

import argparse
import re
from typing import get_args

from pipelines.cli.score.common import (
    Arguments,
    add_common_options,
    add_setting,
    build_from_arguments,
    get_resampling_options,
    print_json,
)
from pipelines.cli.score.display import show_ranking
from pipelines.cli.score.mt import add_translation_options
from pipelines.formats.ratings import Better
from pipelines.messages.errors import InputError
from pipelines.tasks.scoring.ratings import HumanEvaluation
from pipelines.tasks.scoring.translation import TranslationPipeline
from scorers.translation.scorer import TranslationScorer


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to `parser`."""
    parser.add_argument("ratings", metavar="RATINGS", help="a table: system, segment, score, rater")
    parser.add_argument(
        "--outputs",
        nargs="+",
        action="extend",
        default=[],
        metavar="[SYSTEM=]FILE",
        help="the systems' translations, to score and correlate",
    )
    add_setting(
        parser, HumanEvaluation, "--by-line", "segments are line numbers: correlate them too"
    )
    add_setting(parser, HumanEvaluation, "--pair", "rank this language pair alone")
    direction = "which scores are better (default: higher)"
    add_setting(parser, HumanEvaluation, "--better", direction, choices=get_args(Better))
    parser.add_argument(
        "--severity-weight",
        dest="severity_weights",
        action="append",
        default=[],
        type=_parse_severity_weight,
        metavar="SEVERITY=PENALTY",
        help="for MQM error rows (default: major=5, minor=1, neutral=0)",
    )
    add_translation_options(parser, required=False)
    add_common_options(parser, pairs=False)


def execute(arguments: Arguments) -> None:
    """Run the command with the parsed `arguments`."""
    is_requested = arguments.outputs or arguments.gold or arguments.by_line
    if is_requested and not (arguments.outputs and arguments.gold):
        raise InputError("to correlate metrics with the ratings, pass --outputs and --reference")
    pipeline, scorer = (
        build_from_arguments(TranslationPipeline, arguments),
        build_from_arguments(TranslationScorer, arguments),
    )
    evaluation = build_from_arguments(HumanEvaluation, arguments, pipeline=pipeline, scorer=scorer)
    (print_json if arguments.json else show_ranking)(
        evaluation.evaluate(get_resampling_options(arguments))
    )


def _parse_severity_weight(text: str) -> tuple[str, float]:
    if not (match := re.fullmatch(r"(.+)=([0-9]{1,6}(?:\.[0-9]+)?)", text)):
        raise argparse.ArgumentTypeError(f"expected a value such as critical=10, got {text!r}")
    return match[1], float(match[2])
