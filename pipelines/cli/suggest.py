"""`segbench suggest`: active learning, new word discovery and label error detection."""

import argparse
import json
import logging
import re
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipelines.cli.adapt import (
    FILE_LIST,
    RAW_FORMAT_OPTION,
    add_format_options,
    describe_sample,
    read_labelled,
    read_raw_texts,
    read_sentences,
)
from pipelines.cli.annotate import add_table_options
from pipelines.cli.score.display import show_table
from pipelines.messages.errors import InputError
from segmenters.files.decoding import find_encoding

if TYPE_CHECKING:
    from segmenters.adaptation.sample import RawSample

log = logging.getLogger(__name__)
type Suggestions = Iterator[dict[str, Any]]
_CONTEXT_LENGTH = 8


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the subcommands and their options to `parser`."""
    subparsers = parser.add_subparsers(dest="subcommand", required=True, metavar="KIND")
    for name, (summary, _, _) in _SUBCOMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        add = subparser.add_argument
        if name == "fixes":
            add("corpus", metavar="CORPUS", help="segmented text")
        else:
            add("raw", type=Path, metavar="RAW", help="unsegmented text")
            add_table_options(subparser, RAW_FORMAT_OPTION)
            add("--model", default="general", metavar="DIR", help="default: general")
            add("--trust", action="store_true", help="let the model call an external function")
        if name == "sentences":
            add("--labelled", **FILE_LIST, help="sentences that are labelled already")
        if name != "words":
            add_format_options(subparser)
        add("--count", type=int, default=100, metavar="N", help="the maximum number; default: 100")
        add("--jsonl", action="store_true", help="print an object for each suggestion")
        add("--encoding", default="utf-8", help="of the input; the output is always UTF-8")


def execute(arguments: argparse.Namespace) -> None:
    """Print the suggestions that the parsed `arguments` request."""
    if arguments.count < 1:
        raise InputError(f"--count must be at least 1, not {arguments.count}")
    _, suggest, file_columns = _SUBCOMMANDS[arguments.subcommand]
    rows = list(islice(suggest(arguments), min(arguments.count, sys.maxsize)))
    if not rows:
        log.info("There is nothing to suggest.")
    elif arguments.jsonl:
        print(*(json.dumps(row, ensure_ascii=False) for row in rows), sep="\n")
    elif file_columns and not sys.stdout.isatty():
        # A BOM overrides --encoding, so `adapt` reads this file beside raw text in that encoding.
        if not find_encoding(arguments.encoding).codec_info.name.startswith("utf-8"):
            print(end="\ufeff")
        print(*("\t".join(str(row[key]) for key in file_columns) for row in rows), sep="\n")
    else:
        show_table([*rows[0]], [[*row.values()] for row in rows], text_columns=len(rows[0]))


def _suggest_sentences(arguments: argparse.Namespace) -> Suggestions:
    from segmenters.adaptation.active_learning import rank_by_uncertainty
    from segmenters.loading import load_by_name

    sample, labelled = _read_sample(arguments, keep_spaces=True), read_labelled(arguments)
    model = load_by_name(arguments.model, trust=arguments.trust)
    for passage in rank_by_uncertainty(model, list(sample.passages), labelled):
        yield {"line": sample.passages[passage], "sentence": model.delimit(passage)}


def _suggest_words(arguments: argparse.Namespace) -> Suggestions:
    from segmenters.adaptation.word_discovery import discover_words
    from segmenters.loading import load_by_name

    sample = _read_sample(arguments, keep_spaces=False)
    model = load_by_name(arguments.model, trust=arguments.trust)
    discovery = discover_words(model, list(sample.passages))
    passages = sorted(sample.passages, key=sample.passages.__getitem__)
    for word, count in discovery.new_words.items():
        passage = next(passage for passage in passages if word in passage)
        # Only letters, so that the cell is neither a spreadsheet formula nor a frequency.
        example = re.search(
            rf"[^\W\d_]{{0,{_CONTEXT_LENGTH}}}{word}[^\W\d_]{{0,{_CONTEXT_LENGTH}}}", passage
        )
        assert example
        yield {
            "word": word,
            "count": count,
            "line": sample.passages[passage],
            "example": example[0],
        }


def _suggest_fixes(arguments: argparse.Namespace) -> Suggestions:
    from segmenters.adaptation.label_errors import find_label_errors

    sentences = read_sentences(arguments.corpus, arguments)
    # Other formats, and directories, have no line for each sentence.
    has_lines = arguments.format in (None, "plain", "pos") and not Path(arguments.corpus).is_dir()
    line_numbers: dict[str, list[int]] = {}
    for line_number, sentence in enumerate(sentences, 1):
        line_numbers.setdefault(sentence, []).append(line_number)
    for error in find_label_errors(sentences):
        for line_number in line_numbers[error.sentence]:
            change = {"labelled": error.labelled, "proposed": error.proposed}
            yield {
                "line" if has_lines else "sentence": line_number,
                **change,
                "probability": round(error.probability, 4),
                "context": error.context,
            }


def _read_sample(arguments: argparse.Namespace, *, keep_spaces: bool) -> RawSample:
    from segmenters.adaptation.sample import RawSample

    sample = RawSample.from_lines(
        read_raw_texts([arguments.raw], arguments), keep_spaces=keep_spaces
    )
    if not sample.passages:
        raise InputError(f"{arguments.raw} holds no text")
    if not sample.is_complete:
        log.info("The suggestions come from %s.", describe_sample(sample))
    return sample


# The help text, the generator, and the columns that `adapt` reads back from a file.
_SUBCOMMANDS = {
    "sentences": ("what to label next, already segmented", _suggest_sentences, ["sentence"]),
    "words": ("likely new words, as a dictionary", _suggest_words, ["word", "count", "example"]),
    "fixes": ("likely errors in a labelled corpus", _suggest_fixes, []),
}
