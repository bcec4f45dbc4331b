"""Parses an entity file in any supported format, and builds the scorer's input."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pipelines.formats.entities.brat import parse_brat
from pipelines.formats.entities.conll import parse_conll
from pipelines.formats.entities.conll_layout import detect_layout
from pipelines.formats.entities.detection import detect_format
from pipelines.formats.entities.inline import DELIMITERS, parse_inline, parse_sentence_tags
from pipelines.formats.entities.json_sentences import parse_json
from pipelines.formats.entities.sentence import EntityFile, EntitySentence, ReadOptions
from pipelines.formats.entities.tag_normalization import normalize_tags
from pipelines.messages.errors import InputError
from scorers.entities.inputs import Annotation, Entities, Tagging


def parse_entities(
    lines: Sequence[str], path: Path, options: ReadOptions | None = None
) -> EntityFile:
    """Parse one annotation of a file.

    Args:
        lines: The file's lines.
        path: The file's path.
        options: The requested annotation; by default the gold, in the detected format.

    Returns:
        The sentences. Their offsets are as written, until `convert_offsets` converts them.

    Raises:
        InputError: If the file is malformed or ambiguous, or an option does not apply to it.
    """
    options = options or ReadOptions()
    name = options.format or detect_format(lines, path, options.role)
    for option, value, required in (
        ("column", options.columns, "conll"),
        ("key", options.key, "json"),
    ):
        if value and name != required:
            raise InputError(
                f"{path} is read as {name}, so --{options.role}-{option} does not apply"
            )
    if options.is_combined and name not in ("conll", "json"):
        raise InputError(f"{path} has only one annotation; name a file for the prediction")
    match name:
        case "conll":
            file = parse_conll(lines, path, detect_layout(lines, path), options)
        case "json":
            file = parse_json(lines, path, options)
        case "brat":
            file = parse_brat(lines, path, options.encoding)
        case "sentence-tags":
            file = parse_sentence_tags(lines, path)
        case _:
            file = parse_inline(lines, path, DELIMITERS[name])
    if not file.sentences:
        raise InputError(f"{path} has no sentences")
    normalize_tags(file.sentences, options)
    return file


def build_annotation(sentences: Sequence[EntitySentence]) -> Annotation:
    """Build the scorer's input from the `sentences` of one or more files.

    Raises:
        InputError: If only some sentences have a language, a text, entities or word ids.
    """
    languages = _collect_field(sentences, "language")
    if entities := _collect_field(sentences, "entities"):
        # A space keeps the offsets valid, and text alignment ignores it.
        texts = [text.replace("\ufeff", " ") for text in _collect_field(sentences, "text") or ()]
        return Entities(entities, texts or None, languages)
    tags, *layers = (
        [s.layers[depth] if depth < len(s.layers) else ["O"] * len(s.layers[0]) for s in sentences]
        for depth in range(max(len(sentence.layers) for sentence in sentences))
    )
    tokens = [sentence.tokens for sentence in sentences if sentence.tokens is not None]
    word_ids = _collect_field(sentences, "word_ids")
    return Tagging(tags, tokens if len(tokens) == len(tags) else None, languages, word_ids, layers)


def _collect_field(sentences: Sequence[EntitySentence], name: str) -> list[Any] | None:
    values = [getattr(sentence, name) for sentence in sentences]
    if values.count(None) == len(values):
        return None
    if None in values:
        sentence = sentences[values.index(None)]
        message = f"no {name}, which other sentences have"
        raise InputError.at(sentence.path, sentence.get_line_number(), message)
    return values
