"""`segbench keywords`: extracts the keywords of each line of text, or each cell of a column."""

import argparse
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import segmenters
from pipelines.cli.annotate import add_stream_options, annotate_inputs
from pipelines.cli.cut import DICTIONARY_ENCODING_OPTION, add_model_options, load_model
from pipelines.cli.tag import load_tagger
from pipelines.formats.tables.annotator import Annotator
from pipelines.messages.errors import InputError
from segmenters.files.characters import strip_invisible
from segmenters.files.lines import read_blocks, split_lines

if TYPE_CHECKING:
    import pyarrow as pa

    from segmenters.keywords.extractor import KeywordExtractor


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the options of the command to `parser`."""
    add_stream_options(parser, "keywords", separator=";", has_offsets=False)  # Some have spaces.
    add = parser.add_argument
    add("--top-k", type=int, default=5, metavar="N", help="the maximum for each text; default: 5")
    methods = ("phrases", "tfidf", "textrank")
    add("--method", choices=methods, default="phrases", help="default: phrases")
    add("--stop-words", metavar="FILE", help="one on each line; replaces the default list")
    add("--allowed-tags", metavar="TAGS", help="parts of speech of the words, such as n,vn")
    add_model_options(parser, "a segmenter's or a tagger's directory")


def execute(arguments: argparse.Namespace) -> None:
    """Extract the keywords of the inputs, as the parsed `arguments` specify."""
    if arguments.top_k < 1:
        raise InputError(f"--top-k must be at least 1, got {arguments.top_k}")
    word_lists = [arguments.user_dictionary, arguments.stop_words]
    annotate_inputs(arguments, partial(_build_annotator, arguments), word_lists)


@dataclass(frozen=True)
class _KeywordAnnotator(Annotator):
    extractor: KeywordExtractor
    top_k: int

    def annotate_texts(self, texts: list[str]) -> list[list[str]]:
        return [record["keywords"] for record in self.build_records(texts)]

    def build_records(self, texts: list[str]) -> list[dict[str, Any]]:
        return [
            {"keywords": [phrase for phrase, _ in pairs], "scores": [score for _, score in pairs]}
            for pairs in self.extractor.extract_keywords_batch(texts, self.top_k)
        ]

    def annotate_column(self, column: pa.Array) -> pa.Array:
        import pyarrow as pa

        from segmenters.inference.arrow import to_large_strings

        texts = to_large_strings(column).to_pylist()
        rows = zip(texts, self.annotate_texts([text or "" for text in texts]), strict=True)
        return pa.array(
            [None if text is None else row for text, row in rows], pa.list_(pa.string())
        )


def _build_annotator(arguments: argparse.Namespace, separator: str, offset_unit: str) -> Annotator:
    options: dict[str, Any] = {"method": arguments.method}
    if arguments.stop_words:
        encoding = arguments.dictionary_encoding
        blocks = read_blocks(arguments.stop_words, encoding, DICTIONARY_ENCODING_OPTION)
        options["stop_words"] = list(split_lines(map(strip_invisible, blocks)))
    if arguments.allowed_tags is None:
        options["segmenter"] = load_model(arguments)
    else:
        options["allowed_tags"] = (
            arguments.allowed_tags.replace("，", ",").replace(",", " ").split()
        )
        options["tagger"] = load_tagger(arguments)
    extractor = segmenters.KeywordExtractor(**options)
    extractor.extract_keywords("")  # Rejects an unknown tag before any output.
    return _KeywordAnnotator(separator, offset_unit, extractor, arguments.top_k)
