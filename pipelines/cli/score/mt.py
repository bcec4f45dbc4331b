"""`segbench score mt`: a system's translations against references."""

import argparse

from pipelines.cli.score.common import (
    Arguments,
    add_common_options,
    add_setting,
    build_from_arguments,
    score_and_report,
)
from pipelines.tasks.scoring.translation import TranslationPipeline
from scorers.translation.scorer import TranslationScorer


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to `parser`."""
    parser.add_argument("predicted", metavar="HYP")
    add_translation_options(parser, required=True)
    add_common_options(parser, pairs=True)


def execute(arguments: Arguments) -> None:
    """Run the command with the parsed `arguments`."""
    score_and_report(
        TranslationPipeline, build_from_arguments(TranslationScorer, arguments), arguments
    )


def add_translation_options(parser: argparse.ArgumentParser, *, required: bool) -> None:
    """Add the options of translation scoring to `parser`. `--reference` may be `required`."""
    parser.add_argument(
        "--reference",
        dest="gold",
        action="append",
        required=required,
        metavar="FILE",
        help="repeat for several",
    )
    for flag, help in {
        "--key": "the key of the text in JSON Lines",
        "--predicted-key": "the same for the output alone; in XML, the system",
        "--gold-key": "the same for the references alone; in XML, the translator or language",
    }.items():
        add_setting(parser, TranslationPipeline, flag, help, metavar="NAME")
    add_setting(parser, TranslationPipeline, "--format", "of all files; xml includes SGML")
    tokens = parser.add_mutually_exclusive_group()
    add_setting(tokens, TranslationScorer, "--tokenize", "one of sacrebleu's tokenizers")
    tokens.add_argument(
        "--segmenter", dest="model", metavar="DIR", help="tokenize with this saved model"
    )
    for flag, help in {
        "--smoothing": "for BLEU's n-gram orders without a match",
        "--max-order": "the length of BLEU's longest n-grams",
        "--lowercase": "ignore letter case in BLEU, WER and CER",
        "--no-chrf": "omit chrF",
        "--no-ter": "omit TER",
        "--no-error-rates": "omit WER and CER",
    }.items():
        add_setting(parser, TranslationScorer, flag, help)
