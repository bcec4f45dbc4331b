"""`segbench score ner`: scores predicted entities against gold."""

import argparse

from pipelines.cli.score.common import (
    Arguments,
    add_common_options,
    add_key_options,
    add_setting,
    build_from_arguments,
    print_score,
)
from pipelines.tasks.scoring.entities import CHOICES, EntityPipeline
from scorers.base import Score
from scorers.entities.scorer import EntityScorer
from scorers.entities.tags import SCHEMES

_READER_OPTIONS = {
    "format": "of both files (default: detected for each)",
    "predicted_format": "of PRED, if it differs",
    "offset_unit": "of GOLD's offsets; PRED's are in this unit or in code points",
    "predicted_offset_unit": "of PRED's offsets",
    "bare_tags": "adjacent tokens with one bare tag are one entity (io), or one each (token)",
    "predicted_bare_tags": "of PRED, if it differs",
}


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    parser.add_argument("gold", metavar="GOLD", help="a file, or a directory with one per language")
    parser.add_argument("predicted", metavar="PRED", nargs="?", help="omit if GOLD contains both")
    add_setting(parser, EntityScorer, "--mode", "lenient decodes tags as conlleval does")
    add_setting(parser, EntityScorer, "--scheme", ", ".join(SCHEMES))
    for name, description in _READER_OPTIONS.items():
        flag = "--" + name.replace("_", "-")
        add_setting(parser, EntityPipeline, flag, description, choices=CHOICES[name])
    for flag in ("--gold-column", "--predicted-column"):
        description = "from 1, or back from -1; several, as in 2,3, are layers"
        add_setting(parser, EntityPipeline, flag, description, type=_parse_columns, metavar="N")
    add_key_options(parser, EntityPipeline)
    description = "the names of label ids, from 0"
    add_setting(parser, EntityPipeline, "--labels", description, metavar="O,B-PER,...")
    description = "score the entities that this saved segmenter splits separately"
    add_setting(parser, EntityPipeline, "--segmenter", description, dest="model", metavar="DIR")
    parser.add_argument("--errors", action="store_true", help="add a confusion matrix and examples")
    add_common_options(parser, pairs=True)


def _parse_columns(text: str) -> list[int]:
    try:
        return list(map(int, text.split(",")))
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected integers such as 2,3, got {text!r}") from None


def execute(arguments: Arguments) -> None:
    """Score the files that `arguments` name, and print the result."""
    scorer = build_from_arguments(EntityScorer, arguments)

    def score_file(path: str) -> Score:
        setting = {"predicted" if arguments.predicted else "gold": path}
        return build_from_arguments(EntityPipeline, arguments, **setting).score_files(scorer).score

    score = score_file(arguments.predicted or arguments.gold)
    analysis = {name: score.details[name] for name in ("confusion", "examples")}
    print_score(arguments, scorer, score, score_file, analysis if arguments.errors else None)
