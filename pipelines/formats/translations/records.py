"""A reader for translations in JSON Lines, with one record or string per segment."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pipelines.formats.json_records import get_first_value, iterate_json_records, lowercase_keys
from pipelines.formats.translations.translation import (
    MAX_TRANSLATIONS,
    Translation,
    TranslationFile,
)
from pipelines.messages.errors import InputError
from scorers.errors import Role
from scorers.names import format_examples
from scorers.translation.scorer import MISSING_TRANSLATION
from segmenters.files.tables import normalize_column_name

_IDS = ("segid", "segmentid", "sentid", "sentenceid", "id", "idx", "index")
_DOCUMENTS = ("docid", "documentid")
_SOURCES = ("src", "source", "srctext", "sourcetext", "input", "prompt")
_NEUTRAL = ("translation", "text", "segment", "sentence")
_KEYS_BY_ROLE = {
    "predicted": ("hyp", "hypothesis", "mt", "pred", "predicted", "prediction", "output"),
    "gold": ("ref", "refs", "reference", "references", "gold", "target", "tgt"),
}
HEADINGS = {
    *_IDS,
    *_DOCUMENTS,
    *_SOURCES,
    *_NEUTRAL,
    *_KEYS_BY_ROLE["predicted"],
    *_KEYS_BY_ROLE["gold"],
}


def parse_records(lines: Sequence[str], path: Path, role: Role, key: str | None) -> TranslationFile:
    """Parse the translations of one role.

    Args:
        lines: The lines of the file.
        path: The file's path, for messages.
        role: Whether to read references, which may be a list or null, or a system's output.
        key: The key of the text, where `a.b` is nested. With None, it is inferred from the keys.

    Raises:
        InputError: If a record is malformed, or the key is absent or ambiguous.
    """
    records = list(_iterate_records(lines, path))
    if not records:
        raise InputError(f"{path} contains no text")
    keys = list({name: None for _, record in records for name in record if _to_texts(record[name])})
    hint = f"name one with --key or --{role}-key, or pipeline.{role}_key in a run"
    notes = []
    if key is None:
        candidates = [
            name
            for name in keys
            if normalize_column_name(name) not in (*_IDS, *_DOCUMENTS, *_SOURCES)
        ]
        if (key := _infer_key(candidates, role)) is None:
            raise InputError(f"{path} has text under {format_examples(keys) or 'no key'}; {hint}")
        if others := [name for name in candidates if name != key]:
            notes.append(f"read the key {key} of {path}, and not {format_examples(others)}")
    elif (key := key.strip().lower()) not in keys:
        raise InputError(
            f"{path} has no text under {key}, but under {format_examples(keys)}; {hint}"
        )

    rows = []
    for line, record in records:
        is_missing = role == "gold" and record.get(key, "") is None
        texts = [MISSING_TRANSLATION] if is_missing else _to_texts(record.get(key))
        if texts is None or not 1 <= len(texts) <= (MAX_TRANSLATIONS if role == "gold" else 1):
            expected = "one string" + f", or a list of up to {MAX_TRANSLATIONS}" * (role == "gold")
            raise InputError.at(path, line, f"{key} must be {expected}")
        labels = {normalize_column_name(name): value for name, value in record.items()}
        rows.append((line, texts, [_get_id(labels, names) for names in (_DOCUMENTS, _IDS)]))
    translations = [Translation(path) for _ in range(max(len(texts) for _, texts, _ in rows))]
    for index, translation in enumerate(translations):
        for line, texts, names in rows:
            translation.add("".join(texts[index : index + 1]), line, *names)
    return TranslationFile(translations, notes=notes)


def _infer_key(candidates: list[str], role: Role) -> str | None:
    """Return the only key named for the role, or else the only text key if its name is neutral."""
    named = [name for name in candidates if normalize_column_name(name) in _KEYS_BY_ROLE[role]]
    if len(named) == 1:
        return named[0]
    return (
        candidates[0]
        if len(candidates) == 1 and normalize_column_name(candidates[0]) in _NEUTRAL
        else None
    )


def _iterate_records(lines: Sequence[str], path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each segment's line number and record, with nested keys flattened."""
    try:
        items = list(iterate_json_records(lines, path))
    except InputError as error:
        raise InputError(f"{error}; if the file is plain text, pass --format text") from None
    if len(items) == 1 and _to_texts(items[0][1]):  # One array of all the segments.
        items = [(items[0][0], text) for text in _to_texts(items[0][1]) or ()]
    for line, item in items:
        record = item if isinstance(item, dict) else {"text": item}
        nested = {
            f"{name}.{inner}": value[inner]
            for name, value in record.items()
            if isinstance(value, dict)
            for inner in value
        }
        yield line, lowercase_keys(record | nested)


def _to_texts(value: Any) -> list[str] | None:
    values = value if isinstance(value, list) else [value]
    return values if all(isinstance(text, str) for text in values) else None


def _get_id(record: dict[str, Any], names: Sequence[str]) -> str | None:
    value = get_first_value(record, names)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if value is None else str(value).strip()
