"""`segbench score words`: a segmented file against gold."""

import argparse
from dataclasses import replace

from pipelines.cli.score.common import (
    Arguments,
    add_common_options,
    build_from_arguments,
    print_score,
)
from pipelines.formats.words.reader import FORMATS
from pipelines.formats.words.spaced import replace_joiner
from pipelines.tasks.scoring.words import SegmentedFile, score_words
from scorers.base import Score
from scorers.words import WordScorer
from segmenters.files.dictionary import read_dictionary


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to `parser`."""
    parser.add_argument("gold", metavar="GOLD")
    parser.add_argument("predicted", metavar="PRED")
    parser.add_argument("--vocabulary", metavar="FILE", help="training words, for OOV recall")
    parser.add_argument("--align", action="store_true", help="let PRED alter characters")
    parser.add_argument("--format", choices=FORMATS, help="of both files (default: plain, checked)")
    parser.add_argument("--predicted-format", choices=FORMATS, help="if PRED's is another")
    parser.add_argument("--separator", metavar="SIGN", help="between words, such as '|'")
    parser.add_argument("--predicted-separator", metavar="SIGN", help="if PRED's is another")
    parser.add_argument("--joiner", metavar="SIGN", help="for a space inside a word, such as _")
    parser.add_argument("--gold-key", metavar="KEY", help="of the words in GOLD's JSON records")
    parser.add_argument("--predicted-key", metavar="KEY", help="of the words in PRED's records")
    add_common_options(parser, pairs=True)


def execute(arguments: Arguments) -> None:
    """Run the command with the parsed `arguments`."""
    scorer = WordScorer(_read_vocabulary(arguments), arguments.align)
    gold = build_from_arguments(
        SegmentedFile, arguments, path=arguments.gold, key=arguments.gold_key
    )
    format = arguments.predicted_format or gold.format
    shared_separator = gold.separator if format in (None, "plain") else None
    separator = arguments.predicted_separator or shared_separator

    def score(path: str) -> Score:
        key = arguments.predicted_key
        return score_words(
            scorer, gold, replace(gold, path=path, format=format, separator=separator, key=key)
        )

    print_score(arguments, scorer, score(arguments.predicted), score)


def _read_vocabulary(arguments: Arguments) -> list[str] | None:
    if arguments.vocabulary is None:
        return None
    words = read_dictionary(arguments.vocabulary, arguments.encoding)
    return [replace_joiner(word, arguments.joiner or " ") for word in words]
