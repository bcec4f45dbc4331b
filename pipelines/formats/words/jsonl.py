"""A reader for segmented sentences in JSON Lines."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rapidfuzz.fuzz import ratio

from pipelines.formats.annotation_keys import PREDICTED_KEY
from pipelines.formats.json_records import get_first_value, iterate_json_lines, lowercase_keys
from pipelines.formats.words.position_tags import POSITION_TAG, TagDecoder, parse_position_tag
from pipelines.formats.words.spaced import SpacedSentence, join_sentence
from pipelines.messages.errors import InputError

_TEXT_KEYS = ("chars", "text", "sentence")
_SENTENCE_KEYS = ("words", "tokens", "segmented", *_TEXT_KEYS)
_WORD_KEYS = ("word", "form", "text")
_TAG_KEYS = ("tags", "labels", "label")
_GOLD_KEY = re.compile(r"(?:gold|true|truth|ref|reference)(?:_?(?:words|tokens|tags|seg\w*))?")
_OUTPUT_KEY = re.compile(
    r"(?:\w+_)?(?:pred(?:icted|iction)?|output|response|completion|hyp(?:othesis)?|generated|answer"
    r"|result)s?(?:_?(?:words|tokens|text|seg\w*))?"
)
_SOURCE_KEY = re.compile(
    r"(?:raw|input|source|src|orig(?:inal)?|unsegmented)(?:_?(?:text|sentence))?"
    r"|content|prompt|query|line|sent|title"
)
_MIN_SIMILARITY = 60
"""An unsegmented string this similar to the sentence, in percent, is a version of it."""
_MAX_SINGLE_WORD_LENGTH = 4
_FORMAT_MESSAGE = (
    "expected a list of words, or an object with such a list or with space-separated words "
    f"under one of the keys {', '.join(_SENTENCE_KEYS)}"
)


def parse_json_lines(
    lines: Iterable[str], path: Path, *, gold: bool, key: str | None = None
) -> list[str]:
    """Parse one sentence from each record.

    Args:
        lines: The lines of the file.
        path: The file's path, for error messages.
        gold: Whether this is gold, which must be segmented and have valid tag sequences.
        key: The key of the words, or of the characters' position tags.

    Raises:
        InputError: If a record is malformed, or `key` is None and two keys are candidates.
    """
    decoder = TagDecoder(path, strict=gold)
    explicit_keys = [key.lower()] if key else []
    sentences = []
    is_segmented = False
    for line_number, record in iterate_json_lines(lines, path):
        fields = _get_fields(record)
        if explicit_keys and fields.get(explicit_keys[0]) is None:
            raise InputError.at(path, line_number, f"this record has nothing under the key {key}")
        tokens = get_first_value(fields, _SENTENCE_KEYS) if fields else record
        tags = get_first_value(fields, explicit_keys or _TAG_KEYS)
        if _are_position_tags(tags, tokens):
            characters = map(parse_position_tag, tokens, tags, strict=True)
            sentence = decoder.join(characters, [line_number] * len(tags))
        else:
            tags, tokens = None, fields[explicit_keys[0]] if explicit_keys else tokens
            words = _extract_words(tokens)
            if words is None:
                raise InputError.at(path, line_number, _FORMAT_MESSAGE)
            sentence = join_sentence(words)
            if not fields and isinstance(sentence, SpacedSentence) and isinstance(tokens[0], dict):
                message = "this is a JSON array of sentences; put each record on a line of its own"
                raise InputError.at(path, line_number, message)
        if "\0" in sentence:
            raise InputError.at(path, line_number, "a JSON escape encodes NUL")
        if not explicit_keys and (
            other_key := _find_conflicting_key(fields, tokens, sentence, path, gold)
        ):
            default_key = next(key for key in _SENTENCE_KEYS if fields.get(key) is not None)
            role, group = ("gold", "corpus") if gold else ("predicted", "segmenter")
            message = (
                f"the keys {default_key} and {other_key} differ, and either may be the {role} "
                f"words; choose one with --{role}-key, or {group}.key= in a run"
            )
            raise InputError.at(path, line_number, message)
        is_segmented |= bool(tags) or not isinstance(tokens, str) or " " in sentence
        sentences.append(sentence)
    if gold and not is_segmented and max(map(len, sentences), default=0) > _MAX_SINGLE_WORD_LENGTH:
        raise InputError(f"{path} is not segmented: no record has spaces or a list of words")
    return sentences


def _get_fields(value: Any) -> dict[str, Any]:
    return lowercase_keys(value) if isinstance(value, dict) else {}


def _extract_words(tokens: Any) -> list[str] | None:
    if not isinstance(tokens, list):
        return tokens.split() if isinstance(tokens, str) else None
    words: list[Any] = (
        list(map(_extract_word, tokens)) if set(map(type, tokens)) - {str} else tokens
    )
    return None if None in words else words


def _extract_word(token: Any) -> str | None:
    is_word_and_tag = isinstance(token, list) and len(token) == 2 and str(token[1]).isascii()
    word = token[0] if is_word_and_tag else get_first_value(_get_fields(token), _WORD_KEYS) or token
    return word if isinstance(word, str) else None


def _are_position_tags(tags: Any, tokens: Any) -> bool:
    """Return whether `tags` are character position tags, and not parts of speech such as m."""
    return (
        isinstance(tags, list)
        and isinstance(tokens, str | list)
        and 0 < len(tags) == len(tokens)
        and all(isinstance(tag, str) and POSITION_TAG.fullmatch(tag) for tag in tags)
        and all(isinstance(token, str) and len(token) == 1 for token in tokens)
        and tags[0][0] in "BbSs"
    )


def _find_conflicting_key(
    fields: Mapping[str, Any], tokens: Any, sentence: str, path: Path, gold: bool
) -> str | None:
    """Return another key that may contain the annotation, if its value differs from `sentence`."""
    for key, value in fields.items():
        if value is tokens or key in (*_TEXT_KEYS, "lemmas"):
            continue
        has_role_name = (_GOLD_KEY if gold else _OUTPUT_KEY).fullmatch(key)
        if isinstance(value, int | float) or (gold and not has_role_name):
            continue
        text = sentence.replace(" ", "")
        if isinstance(value, dict):
            value = get_first_value(lowercase_keys(value), _SENTENCE_KEYS)
        if _are_position_tags(value, text):
            characters = map(parse_position_tag, text, value, strict=True)
            other = TagDecoder(path, strict=False).join(characters, [0] * len(text))
        else:
            other = join_sentence(_extract_words(value) or [])
        if other == sentence:
            continue
        if has_role_name:  # An empty or unrelated output is a wrong prediction too.
            return key
        if not isinstance(value, str) or " " in other or PREDICTED_KEY.search(key):
            if 2 * len(set(other).intersection(text)) > len(set(text)):
                return key
        elif not _SOURCE_KEY.fullmatch(key) and ratio(other, text, score_cutoff=_MIN_SIMILARITY):
            return key
    return None
