"""Parses JSON with one record for each sentence, which has either tags or a list of entities."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from pipelines.formats.annotation_keys import PREDICTED_KEY, AnnotationKeys
from pipelines.formats.entities.json_entities import LayoutError, parse_entity_list, resolve_label
from pipelines.formats.entities.json_exports import (
    Record,
    flatten_export,
    has_doccano_layout,
    is_rejected,
    is_skipped,
)
from pipelines.formats.entities.sentence import (
    GOLD_NAMES,
    PREDICTED_NAMES,
    TOKEN_NAMES,
    EntityFile,
    EntitySentence,
    ReadOptions,
    is_tag,
)
from pipelines.formats.json_records import get_first_value, iterate_json_records
from pipelines.messages.errors import InputError
from scorers.entities.inputs import split_into_tokens
from scorers.entities.tags import parse_tag
from scorers.names import format_count

_TEXT_NAMES = ("text", "sentence", "content", "data", "input")
_UNRELATED_NAMES = (
    *("word_ids", "input_ids", "attention_mask", "token_type_ids", "offset_mapping", "offsets"),
    *("pos", "pos_tags", "chunk_tags", "langs", "relations", "comments", "sents", "meta"),
    *("metadata", "cats", "options", "accept", "versions", "id", "language", "lang"),
)
_NESTED_TAGS_KEY = "nested_ner_tags"
"""The second layer of `ner_tags`, in GermEval."""
_JSON_START = re.compile(r'\s*(?:```|[\[{]\s*[\[\]{}"])')


def parse_json(lines: Sequence[str], path: Path, options: ReadOptions) -> EntityFile:
    """Parse the sentences from the key that contains the requested annotation.

    Args:
        lines: The file's lines.
        path: The file's path.
        options: The requested annotation.

    Raises:
        InputError: If a record is malformed, or the choice of key is ambiguous.
    """
    numbered = list(_iterate_records(lines, path))
    records = [record for _, record in numbered]
    keys = _KEYS.select_keys(records, path, options.role, options.key, options.excluded_keys)
    values = [get_first_value(record, keys) for record in records]
    if all(value is None for value in values):
        raise InputError(f"{path} has no value under {keys[0]}")
    has_tags = any(map(_is_tag_sequence, values))
    # An annotator's decision applies to the annotation, not to a model's output beside it.
    can_skip = not PREDICTED_KEY.search(keys[0]) and (options.role == "gold" or not has_tags)
    sentences, missing_lines, rejected_count = [], [], 0
    for (line_number, record), value in zip(numbered, values, strict=True):
        language = get_first_value(record, ("language", "lang"))
        if not isinstance(language, str | None):
            raise InputError.at(path, line_number, "the language must be a string")
        sentence = EntitySentence(path, [line_number], language=language)
        sentence.id = str(record["id"]) if "id" in record else None
        sentence.is_skipped = can_skip and is_skipped(record)
        if sentence.is_skipped:
            value = []
        elif value is None:
            missing_lines.append(line_number)
        elif not has_tags and isinstance(value, list):
            rejected_count += sum(map(is_rejected, value))
            value = [span for span in value if not is_rejected(span)]
        set_annotation = _set_tags if has_tags and not sentence.is_skipped else _set_entities
        try:
            set_annotation(sentence, record, value, options.labels)
        except LayoutError as error:
            raise InputError.at(path, line_number, f"{error} (reading {keys[0]})") from None
        sentences.append(sentence)
    notes = []
    if missing_lines:
        count = format_count(len(missing_lines), "record has", "records have")
        notes.append(f"in {path}, {count} no {keys[0]}, the first on line {missing_lines[0]}")
    if rejected_count:
        notes.append(f"in {path}, left out {format_count(rejected_count, 'rejected span')}")
    return EntityFile(_merge_task_rows(sentences, records), notes, keys)


def _iterate_records(lines: Sequence[str], path: Path) -> Iterator[tuple[int, Record]]:
    for line_number, value in iterate_json_records(lines, path):
        try:
            yield from ((line_number, record) for record in flatten_export(value))
        except LayoutError as error:
            raise InputError.at(path, line_number, str(error)) from None


def _merge_task_rows(
    sentences: Sequence[EntitySentence], records: Sequence[Record]
) -> list[EntitySentence]:
    """Label Studio's JSON-MIN export has one row for each annotation of a task."""
    tasks: dict[object, EntitySentence] = {}
    for index, (sentence, record) in enumerate(zip(sentences, records, strict=True)):
        key = sentence.id if sentence.id and "annotation_id" in record else index
        first = tasks.setdefault(key, sentence)
        if first is sentence or sentence.is_skipped:
            continue
        if first.is_skipped:
            tasks[key] = sentence
        elif (set(first.entities or ()), first.layers) != (
            set(sentence.entities or ()),
            sentence.layers,
        ):
            message = f"task {key} has several annotations that differ; export one for each task"
            raise InputError.at(sentence.path, sentence.get_line_number(), message)
    return list(tasks.values())


def _set_tags(sentence: EntitySentence, record: Record, value: Any, labels: Sequence[str]) -> None:
    tokens = get_first_value(record, (*TOKEN_NAMES, *_TEXT_NAMES))
    layers = _split_layers(value.split() if isinstance(value, str) else value, tokens)
    if _NESTED_TAGS_KEY in record and value is record.get("ner_tags"):
        layers = [*layers, record[_NESTED_TAGS_KEY]]
    if not all(isinstance(tags, list) and len(tags) == len(layers[0]) for tags in layers):
        raise LayoutError("expected a tag for each token, as other records have")
    tag_count = len(layers[0])
    if isinstance(tokens, str):  # Raw text is used only if it has a token for each tag.
        tokens = split_into_tokens(tokens, tag_count)
    if tokens is not None and (not isinstance(tokens, list) or len(tokens) != tag_count):
        raise LayoutError(f"expected {tag_count} tokens, one for each tag")
    if not isinstance(word_ids := record.get("word_ids"), list | None):
        raise LayoutError("word_ids must be a list")
    sentence.layers = [
        tags if set(map(type, tags)) <= {str} else [resolve_label(tag, labels) for tag in tags]
        for tags in layers
    ]
    sentence.tokens = list(map(str, tokens or ())) if tokens or not tag_count else None
    sentence.word_ids = word_ids


def _split_layers(tags: Any, tokens: Any) -> list[Any]:
    """Nested lists are either the layers, or each token's tags from the outermost inwards."""
    if not (isinstance(tags, list) and tags and all(isinstance(row, list) for row in tags)):
        return [tags]
    if not isinstance(tokens, list) or len(tags) == len(tokens) == min(map(len, tags)) > 1:
        raise LayoutError("the token count does not show whether the lists are layers or tokens")
    if len(tags) != len(tokens):
        return tags
    return list(map(list, zip_longest(*(row or ["O"] for row in tags), fillvalue="O")))


def _set_entities(
    sentence: EntitySentence, record: Record, value: Any, labels: Sequence[str]
) -> None:
    sentence.entities = [] if value is None else parse_entity_list(value, labels)
    text = get_first_value(record, (*_TEXT_NAMES, *TOKEN_NAMES))
    if isinstance(text, list):
        # If each token is one character, token indices and character offsets are equal.
        is_characters = all(isinstance(token, str) and len(token) == 1 for token in text)
        if not is_characters and any(len(entity) > 2 for entity in sentence.entities):
            raise LayoutError("offsets count characters, so the record needs a text, not tokens")
        text = ("" if is_characters else " ").join(map(str, text))
    if not isinstance(text, str | None):
        raise LayoutError("the text must be a string")
    sentence.text, sentence.may_use_utf16 = text, has_doccano_layout(record, value)


def _is_tag_sequence(value: Any) -> bool:
    match value:
        case str():
            return any(map(is_tag, words := value.split())) and all(map(parse_tag, words))
        case [list(), *_] if all(isinstance(row, list) for row in value):
            return any(value) and all(isinstance(tag, str) and is_tag(tag) for tag in chain(*value))
    return isinstance(value, list) and bool(value) and isinstance(value[0], str | int)


def _is_possible_annotation(value: Any) -> bool:
    match value:
        case str():
            # A single word, such as the id s-1, is a tag sequence only if it is O.
            is_sequence = value == "O" or (" " in value and _is_tag_sequence(value))
            return is_sequence or bool(_JSON_START.match(value))
        case [str(), *_]:
            return any(isinstance(tag, str) and is_tag(tag) for tag in value)
        case dict():
            return not value or any(isinstance(item, list | dict) for item in value.values())
    return isinstance(value, list | LayoutError)


_KEYS = AnnotationKeys(
    "entities",
    GOLD_NAMES,
    PREDICTED_NAMES,
    {*TOKEN_NAMES, *_TEXT_NAMES, *_UNRELATED_NAMES, _NESTED_TAGS_KEY},
    _is_possible_annotation,
)
