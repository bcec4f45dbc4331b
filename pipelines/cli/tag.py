"""`segbench tag`: tags the words of lines of text, or of a column of a table."""

import argparse
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

import segmenters
from pipelines.cli.annotate import add_stream_options, annotate_inputs
from pipelines.cli.cut import DICTIONARY_ENCODING_OPTION, add_model_options, get_overrides
from pipelines.formats.tables.annotator import Annotator

if TYPE_CHECKING:
    import pyarrow as pa

    from segmenters.tagging.tagger import PosTagger


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the options of the command to `parser`."""
    add_stream_options(parser, "tags")
    add_model_options(parser, "a tagger's directory, or a segmenter's for the default tagger")


def execute(arguments: argparse.Namespace) -> None:
    """Tag the inputs, as the parsed `arguments` specify."""

    def build_annotator(separator: str, offset_unit: str) -> Annotator:
        return _TagAnnotator(separator, offset_unit, load_tagger(arguments))

    annotate_inputs(arguments, build_annotator, [arguments.user_dictionary])


def load_tagger(arguments: argparse.Namespace) -> PosTagger:
    """Load the tagger that the options of `add_model_options` in `arguments` describe."""
    entries: dict[str, Any] | None = None
    if arguments.user_dictionary:
        from segmenters.files.dictionary import read_tagged_dictionary

        frequencies, tags = read_tagged_dictionary(
            arguments.user_dictionary, arguments.dictionary_encoding, DICTIONARY_ENCODING_OPTION
        )
        entries = {**frequencies, **tags}
    overrides = get_overrides(arguments)
    if arguments.model in (None, "general"):
        tagger = segmenters.load_default_tagger(**overrides)
    else:
        tagger = segmenters.load(arguments.model, trust=arguments.trust, **overrides)
    if not isinstance(tagger, segmenters.PosTagger):
        tagger = segmenters.load_default_tagger(segmenter=tagger)
    if entries is not None:
        tagger.user_dictionary = entries
        tagger.segmenter.user_dictionary = frequencies  # `entries` lacks those of tagged words.
    return tagger


@dataclass(frozen=True)
class _TagAnnotator(Annotator):
    tagger: PosTagger

    def annotate_texts(self, texts: list[str]) -> list[list[dict[str, str]]]:
        rows = self.tagger.tag_texts(texts)
        return [[{"word": word, "tag": tag} for word, tag in pairs] for pairs in rows]

    def build_records(self, texts: list[str]) -> list[dict[str, Any]]:
        from segmenters.inference.offsets import split_spans, split_tokens

        spans, tag_ids = self.tagger.tag_spans("\n".join(texts))
        tags = map(self.tagger.tags.__getitem__, tag_ids.tolist())
        rows = split_tokens(texts, spans), split_spans(texts, spans, self.offset_unit)
        return [
            {"words": words, "tags": list(islice(tags, len(words))), "offsets": offsets}
            for words, offsets in zip(*rows, strict=True)
        ]

    def annotate_column(self, column: pa.Array) -> pa.Array | pa.ChunkedArray:
        return self.tagger.tag_arrow(column)

    def join_items(self, texts: list[str]) -> list[str]:
        return [self.separator.join(map("/".join, pairs)) for pairs in self.tagger.tag_texts(texts)]
