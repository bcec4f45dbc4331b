"""Parses the entity lists inside JSON records."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from pipelines.formats.json_records import get_first_value, lowercase_keys
from scorers.entities.inputs import Entity

# Where spaCy writes start_char and end_char, its start and end count tokens.
_START_KEYS = ("start_char", "start", "start_offset", "begin", "start_idx")
_STOP_KEYS = ("end_char", "end", "end_offset", "stop")
_TYPE_KEYS = (
    *("label_", "label", "labels", "type", "entity_type"),
    *("entity_group", "tag", "category", "entity"),
)
_MENTION_KEYS = ("text", "word", "mention", "entity", "name", "span", "value")
_INTEGER = re.compile(r"(\d{1,10})(?:\.0)?")


class LayoutError(ValueError):
    """A JSON value in no supported layout. The caller adds the file and line."""


def parse_entity_list(value: Any, labels: Sequence[str]) -> list[Entity]:
    """Parse the entities under one key of a record.

    Args:
        value: A list of entities, a mapping from types to mentions, or a string of such JSON.
        labels: Name of each label id.

    Raises:
        LayoutError: If `value` has no supported layout, or is itself a deferred `LayoutError`.
    """
    match value:
        case LayoutError():
            raise value
        case str():  # A language model's raw response, possibly in a code fence.
            try:
                parsed = json.loads(value.strip().strip("`").removeprefix("json"))
            except ValueError, RecursionError:
                raise LayoutError(f"{value[:40]!r} is neither tags nor JSON") from None
            return parse_entity_list(parsed if isinstance(parsed, list | dict) else None, labels)
        case list():
            return [entity for item in value for entity in _parse_entity(item, labels)]
        case {"entities": list(items)}:
            return parse_entity_list(items, labels)
        case dict():
            return [entity for item in value.items() for entity in _parse_mentions(*item)]
    raise LayoutError("expected a list of tags or of entities")


def resolve_label(label: Any, labels: Sequence[str]) -> str:
    """Return `label` if it is a string, or its name in `labels` if it is an id.

    Raises:
        LayoutError: If it is neither, or `labels` is too short.
    """
    if isinstance(label, str):
        return label
    if type(label) is not int:
        raise LayoutError(f"{_format_json(label)} is neither a label nor a label id")
    if not 0 <= label < len(labels):
        option = "--labels O,B-PER,..., or pipeline.labels= in a run"
        raise LayoutError(f"{label} has no name; name all label ids, from 0, with {option}")
    return labels[label]


def _parse_entity(item: Any, labels: Sequence[str]) -> Iterator[Entity]:
    match item:
        case [int(start), int(stop), label]:  # Doccano and spaCy
            yield start, stop, resolve_label(label, labels)
        case [int(start), int(stop), str(label), str(mention)]:
            yield start, stop, label, mention
        case [str(mention), str(label)]:
            yield mention, label
        case dict():
            yield from _parse_object(lowercase_keys(item), labels)
        case _:
            raise LayoutError(f"{_format_json(item)} is neither [start, end, type] nor an object")


def _parse_object(fields: dict[str, Any], labels: Sequence[str]) -> Iterator[Entity]:
    """Parse an object that has a type, and offsets or a mention or both."""
    types = fields.pop(next((key for key in _TYPE_KEYS if key in fields), ""), None)
    start, stop = (_parse_offset(get_first_value(fields, k)) for k in (_START_KEYS, _STOP_KEYS))
    mention = get_first_value(fields, _MENTION_KEYS)
    if type(end := fields.get("end_idx")) is type(start) is int and isinstance(mention, str):
        stop = end + (end - start < len(mention))  # CMeEE's first release has inclusive ends.
    if types in (None, []):
        raise LayoutError(f"{_format_json(fields)} has no type, under label or type")
    for label in types if isinstance(types, list) else [types]:
        name = resolve_label(label, labels)
        if name.startswith(("B-", "I-")) and start is not None:
            hint = "merge the tokens into entities first, as aggregation_strategy does"
            raise LayoutError(f"{name[:40]} is the tag of a token, not a type; {hint}")
        match start, stop, mention:
            case int(), int(), str():
                yield start, stop, name, mention
            case int(), int(), None:
                yield start, stop, name
            case None, None, str():
                yield mention, name
            case _:
                raise LayoutError(f"{_format_json(fields)} needs integer start and end, or a text")


def _parse_offset(value: Any) -> Any:
    """Data frames and language models also write an integer as `3.0` or `"3"`."""
    match = isinstance(value, float | str) and _INTEGER.fullmatch(str(value))
    return int(match[1]) if match else value


def _parse_mentions(entity_type: str, mentions: Any) -> Iterator[Entity]:
    """Parse CLUENER's `{mention: [[start, inclusive end]]}`, UIE's objects, or plain mentions."""
    for mention in mentions if isinstance(mentions, dict | list) else [mentions]:
        if isinstance(mentions, list) and isinstance(mention, str):
            yield mention, entity_type
        elif isinstance(mention, dict):
            yield from _parse_object(lowercase_keys(mention) | {"label": entity_type}, ())
        else:
            spans = mentions[mention] if isinstance(mentions, dict) else None
            for span in spans if isinstance(spans, list) and spans else [None]:
                match span:
                    case [int(start), int(end)]:
                        yield start, end + 1, entity_type, mention
                    case _:
                        key = repr(entity_type[:40])
                        raise LayoutError(f"expected texts, or texts with offsets, under {key}")


def _format_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)[:60]
