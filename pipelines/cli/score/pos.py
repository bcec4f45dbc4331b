"""`segbench score pos`: words and their part-of-speech tags against gold."""

import argparse

from pipelines.cli.score.common import Arguments, add_common_options, print_score
from pipelines.formats.words.tagged import TAG_COLUMNS, TAGGED_FORMATS, get_pairs, read_tagged
from pipelines.tasks.scoring.words import SENTENCE_HINT, score_sentences
from scorers.base import Score
from scorers.pos import PosScorer


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to `parser`."""
    parser.add_argument("gold", metavar="GOLD", help="word/TAG lines or CoNLL-U")
    parser.add_argument("predicted", metavar="PRED", help="the same text, in either format")
    parser.add_argument(
        "--tags", choices=TAG_COLUMNS, default="upos", help="the CoNLL-U column (default: upos)"
    )
    parser.add_argument("--format", choices=TAGGED_FORMATS, help="of both (default: detected)")
    parser.add_argument("--joiner", metavar="SIGN", help="for a space inside a word, such as _")
    parser.add_argument("--errors", action="store_true", help="add a confusion matrix and examples")
    add_common_options(parser, pairs=True)


def execute(arguments: Arguments) -> None:
    """Score the files that `arguments` name, and print the result."""

    def read_pairs(path: str, *, gold: bool) -> list[list[tuple[str, str]]]:
        options = {"gold": gold, "column": arguments.tags, "joiner": arguments.joiner}
        sentences = read_tagged(path, arguments.format, arguments.encoding, **options)
        return list(map(get_pairs, sentences))

    def score_file(path: str) -> Score:
        sentences = gold_sentences, read_pairs(path, gold=False)
        return score_sentences(scorer, sentences, (arguments.gold, path), lambda: SENTENCE_HINT)

    scorer, gold_sentences = PosScorer(), read_pairs(arguments.gold, gold=True)
    score = score_file(arguments.predicted)
    analysis = {name: score.details[name] for name in ("confusion", "examples")}
    print_score(arguments, scorer, score, score_file, analysis if arguments.errors else None)
