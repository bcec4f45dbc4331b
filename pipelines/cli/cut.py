"""`segbench cut`: segments lines of text, or a column of a table."""

import argparse
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pipelines.cli.annotate import add_stream_options, annotate_inputs
from pipelines.formats.tables.annotator import Annotator

if TYPE_CHECKING:
    import pyarrow as pa

    from segmenters.base import Segmenter

DICTIONARY_ENCODING_OPTION = "--dictionary-encoding"
_PATTERN_NAMES = re.compile("[A-Za-z, ]*")


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the options of the command to `parser`."""
    add_stream_options(parser, "words")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--search", action="store_true", help="write the tokens of a search index")
    mode.add_argument("--query", action="store_true", help="write the tokens of a search query")
    add_model_options(parser)


def execute(arguments: argparse.Namespace) -> None:
    """Segment the inputs, as the parsed `arguments` specify."""

    def build_annotator(separator: str, offset_unit: str) -> Annotator:
        model = load_model(arguments)
        return _WordAnnotator(separator, offset_unit, model, arguments.search, arguments.query)

    annotate_inputs(arguments, build_annotator, [arguments.user_dictionary])


def add_model_options(
    parser: argparse.ArgumentParser, model_help: str = "a model or run directory"
) -> None:
    """Add the options that `load_model` reads to `parser`. `model_help` describes `--model`."""
    add = parser.add_argument
    add("--model", metavar="DIR", help=f"{model_help}; default: general")
    add("--user-dictionary", metavar="FILE", help="words to keep whole; replaces the model's")
    add(DICTIONARY_ENCODING_OPTION, default="utf-8", metavar="ENCODING", help="default: utf-8")
    add(
        "--force-user-dictionary",
        action=argparse.BooleanOptionalAction,
        help="let its words split words that the model knows",
    )
    add("--keep-whole", action="append", metavar="PATTERN", help="a regular expression; repeatable")
    add("--standard", help="for a model that learnt several")
    add("--trust", action="store_true", help="let a model call the external function that it names")


def load_model(arguments: argparse.Namespace) -> Segmenter:
    """Load the segmenter that the options of `add_model_options` in `arguments` describe."""
    from segmenters.loading import load_by_name

    overrides = get_overrides(arguments)
    if arguments.user_dictionary:
        from segmenters.files.dictionary import read_dictionary

        overrides["user_dictionary"] = read_dictionary(
            arguments.user_dictionary, arguments.dictionary_encoding, DICTIONARY_ENCODING_OPTION
        )
    return load_by_name(arguments.model, trust=arguments.trust, **overrides)


def get_overrides(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the overrides for `segmenters.load` in `arguments`, except the user dictionary."""
    patterns = [
        pattern for value in arguments.keep_whole or () for pattern in _split_patterns(value)
    ]
    return {
        "force_user_dictionary": arguments.force_user_dictionary,
        "keep_whole": arguments.keep_whole and patterns,
        "standard": arguments.standard,
    }


@dataclass(frozen=True)
class _WordAnnotator(Annotator):
    model: Segmenter
    search: bool
    query: bool

    def annotate_texts(self, texts: list[str]) -> list[list[str]]:
        return self.model.segment(texts, search=self.search, query=self.query)

    def build_records(self, texts: list[str]) -> list[dict[str, Any]]:
        from segmenters.inference.offsets import split_spans, split_tokens

        spans = self.model.get_predictor(self.search, self.query).find_spans("\n".join(texts))
        rows = split_tokens(texts, spans), split_spans(texts, spans, self.offset_unit)
        return [{"words": words, "offsets": offsets} for words, offsets in zip(*rows, strict=True)]

    def annotate_column(self, column: pa.Array) -> pa.Array | pa.ChunkedArray:
        return self.model.segment_arrow(column, search=self.search, query=self.query)

    def annotate_block(self, block: str) -> bytes:
        model = self.model
        return model.delimit_to_utf8(block, self.separator, search=self.search, query=self.query)


def _split_patterns(value: str) -> list[str]:
    """A comma separates names such as `url,number`, but is part of a regular expression."""
    return value.lower().replace(",", " ").split() if _PATTERN_NAMES.fullmatch(value) else [value]
