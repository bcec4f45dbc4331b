"""Rewrites label ids, stacked tags and MSRA-style bare tags as ordinary tag layers."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise, zip_longest

from pipelines.formats.entities.json_entities import LayoutError, resolve_label
from pipelines.formats.entities.sentence import EntitySentence, ReadOptions, format_option
from pipelines.messages.errors import InputError
from scorers.entities.tags import parse_tag
from scorers.spans.text import HAN_CHARACTER

BARE_TAG_MODES = ("io", "token")
"""With `io`, adjacent tokens of one type are one entity. With `token`, each is an entity."""
_LABEL_ID = re.compile(r"(?:LABEL_)?(\d{1,9})")
_LAYER_DELIMITER = re.compile(r"[|+](?=[BIMELSU]-|O(?:$|[|+]))")
_OUTSIDE_TAGS = frozenset("Oo")
_MSRA_TYPES = {"nr", "ns", "nt"}
_MAX_ADJACENT_OUTSIDE_RATE = 0.05
"""MSRA's layout joins the text between two entities into one token, so O seldom follows O."""


def normalize_tags(sentences: Sequence[EntitySentence], options: ReadOptions) -> None:
    """Rewrite the tag layers of one file in place.

    Args:
        sentences: The file's sentences.
        options: Supplies `labels`, `bare_tags` and `role`.

    Raises:
        InputError: If a label id has no name, or the meaning of bare tags is ambiguous.
    """
    tags = _collect_tags(sentences)
    if any(_LABEL_ID.fullmatch(tag) or _LAYER_DELIMITER.search(tag) for tag in tags):
        for sentence in sentences:
            sentence.layers = _expand_layers(sentence, options.labels)
        tags = _collect_tags(sentences)
    types = tags - _OUTSIDE_TAGS
    if not types or not all((parsed := parse_tag(tag)) and parsed.is_bare for tag in types):
        return
    if (options.bare_tags or _detect_bare_tag_mode(sentences, tags, options)) == "token":
        prefixed = {tag: f"B-{tag}" for tag in types}
        for sentence in sentences:
            sentence.layers = [[prefixed.get(tag, tag) for tag in row] for row in sentence.layers]


def _collect_tags(sentences: Sequence[EntitySentence]) -> set[str]:
    return set().union(*(tags for sentence in sentences for tags in sentence.layers))


def _expand_layers(sentence: EntitySentence, labels: Sequence[str]) -> list[list[str]]:
    """Resolve label ids, and give each part of a tag such as `B-ORG|B-LOC` its own layer."""
    layers: list[list[str]] = []
    for tags in sentence.layers:
        stacks = []
        for index, tag in enumerate(tags):
            try:
                name = resolve_label(int(m[1]), labels) if (m := _LABEL_ID.fullmatch(tag)) else tag
            except LayoutError as error:
                line_number = sentence.get_line_number(index)
                raise InputError.at(sentence.path, line_number, str(error)) from None
            stacks.append(_LAYER_DELIMITER.split(name))
        layers += list(map(list, zip_longest(*stacks, fillvalue="O"))) or [[]]
    return layers


def _detect_bare_tag_mode(
    sentences: Sequence[EntitySentence], tags: Collection[str], options: ReadOptions
) -> str:
    """Return the only mode that fits, or `io` if both give the same entities."""
    if options.role == "gold" and _OUTSIDE_TAGS.isdisjoint(tags):
        return "io"  # These may be parts of speech, which the scorer rejects.
    rows = [row for sentence in sentences for row in sentence.layers]
    outside_count = sum(tag in _OUTSIDE_TAGS for row in rows for tag in row)
    adjacent_count = sum(_OUTSIDE_TAGS.issuperset(pair) for row in rows for pair in pairwise(row))
    is_chunked = adjacent_count <= _MAX_ADJACENT_OUTSIDE_RATE * outside_count
    has_msra_types = {tag.lower() for tag in tags} - _OUTSIDE_TAGS <= _MSRA_TYPES
    tokens = (token for sentence in sentences for token in sentence.tokens or ())
    has_han_words = any(len(token) > 1 and HAN_CHARACTER.search(token) for token in tokens)
    resembles_msra = has_msra_types and is_chunked
    if resembles_msra and has_han_words:
        return "token"
    # A single character, or a word of a language that uses spaces, cannot hold a longer entity.
    for sentence in sentences if resembles_msra or has_han_words else ():
        for row in sentence.layers:
            for index, (tag, following) in enumerate(pairwise(row)):
                if tag.lower() == following.lower() != "o":
                    raise InputError.at(
                        sentence.path,
                        sentence.get_line_number(index),
                        f"two adjacent tokens have the bare tag {tag[:40]}: they are one entity in "
                        "the IO scheme, and two in MSRA's layout; choose io or token with "
                        + format_option("bare_tags", options.role),
                    )
    return "io"
