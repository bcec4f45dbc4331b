"""Coreference in JSON: a record for each document, with its name and its clusters."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from pipelines.formats.annotation_keys import AnnotationKeys
from pipelines.formats.coreference.document import MENTION_LIMIT_MESSAGE, Document
from pipelines.formats.json_records import get_first_value, iterate_json_objects
from pipelines.messages.errors import InputError
from scorers.coreference.clusters import MAX_MENTIONS
from scorers.errors import Role

_NAME_KEYS = ("doc_key", "doc_id", "document_id", "document", "id", "name")
_TOKEN_KEYS = ("sentences", "tokens", "words", "cased_words", "text")
_UNRELATED = (
    *("speakers", "constituents", "ner", "pos", "lemmas", "subtoken_map", "sentence_map"),
    *("pronouns", "top_spans", "head_scores", "mentions", "gold_mentions", "predicted_mentions"),
    *("meta", "metadata"),
)


def _is_cluster_list(value: Any) -> bool:
    if isinstance(value, dict):
        return not value or any(isinstance(item, list) for item in value.values())
    return isinstance(value, list) and all(isinstance(item, list | dict) for item in value)


_KEYS = AnnotationKeys(
    "clusters",
    ("clusters", "mention_clusters", "coref_chains"),
    ("predicted_clusters", "pred_clusters", "predictions"),
    {*_TOKEN_KEYS, *_UNRELATED},
    _is_cluster_list,
)


def parse_json_documents(
    lines: Sequence[str], path: Path, role: Role, key: str | None
) -> Iterator[Document]:
    """Yield one document for each record.

    Args:
        lines: The lines of the file.
        path: The file's path, for error messages.
        role: The annotation to read, if the records contain both.
        key: The key of the clusters. With None, it is inferred from the keys.
    """
    records = list(iterate_json_objects(lines, path))
    keys = _KEYS.select_keys([record for _, record in records], path, role, key)
    for line_number, record in records:
        name, clusters = get_first_value(record, _NAME_KEYS), get_first_value(record, keys)
        if not isinstance(name, str | int):
            message = f"the document needs a name under one of {', '.join(_NAME_KEYS)}"
            raise InputError.at(path, line_number, message)
        if not isinstance(clusters, list) or not all(isinstance(c, list) for c in clusters):
            message = f"expected a list of lists of mentions under {keys[0]}"
            raise InputError.at(path, line_number, message)
        if sum(map(len, clusters)) > MAX_MENTIONS:
            raise InputError.at(path, line_number, MENTION_LIMIT_MESSAGE)
        try:
            clusters = [list(map(_parse_mention, cluster)) for cluster in clusters]
        except ValueError as error:
            raise InputError.at(path, line_number, str(error)) from None
        tokens = _get_tokens(record)
        token_count = None if tokens is None else len(tokens)
        yield Document(str(name), clusters, token_count, path, line_number, (tokens or []).copy)


def _get_tokens(record: Mapping[str, Any]) -> list[Any] | None:
    for key in _TOKEN_KEYS:
        types = set(map(type, tokens)) if isinstance(tokens := record.get(key), list) else None
        if types == {list}:
            return list(chain.from_iterable(record[key]))
        if types == {str} and key in ("tokens", "words", "cased_words"):
            return record[key]
    return None


def _parse_mention(value: Any) -> Any:
    if type(value) in (str, int):
        return value
    if type(value) is list and set(map(type, value)) == {int}:
        if len(value) == 2 and not 0 <= value[0] <= value[1]:
            raise ValueError(f"the mention {value} is not a span from a first to a last token")
        return tuple(value)
    raise ValueError("a mention must be a list of integers such as [first, last], or an id")
