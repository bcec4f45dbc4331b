"""Flattens the JSON exports of annotation tools into one record for each sentence."""

from collections.abc import Iterator, Mapping
from typing import Any

from pipelines.formats.entities.json_entities import LayoutError, parse_entity_list
from pipelines.formats.entities.sentence import is_tag
from pipelines.formats.json_records import get_first_value, lowercase_keys

type Record = dict[str, Any]
_DOCCANO_KEYS = ("label", "labels", "comments", "relations", "annotation_approver")


def flatten_export(value: Any) -> Iterator[Record]:
    """Yield the sentences of one top-level JSON `value`, as records with lower-case keys.

    Raises:
        LayoutError: If `value` has no supported layout.
    """
    match lowercase_keys(value) if isinstance(value, dict) else value:
        case [str(text), dict(annotation)]:  # spaCy's training pairs
            yield {"text": text, **lowercase_keys(annotation)}
        case {"annotations": [[str(), dict()], *_] as pairs}:  # A list of such pairs
            for pair in pairs:
                yield from flatten_export(pair)
        case {"paragraphs": list(paragraphs)}:
            yield from _flatten_spacy_corpus(paragraphs)
        case {"data": dict()} as task:
            yield _flatten_label_studio_task(task)
        case {"spans": dict(groups)} as document:  # spaCy's Doc.to_json
            del document["spans"]
            yield document | lowercase_keys(groups)
        case {"ner_tags": _, "langs": _, "spans": _} as record:  # WikiANN's spans repeat its tags.
            del record["spans"]
            yield record
        case dict(record):
            yield record
        case [_, *_] if all(map(_is_tagged_token, value)):  # NLTK and CRFsuite
            yield {"tokens": [pair[0] for pair in value], "entities": [pair[1] for pair in value]}
        case list():
            yield {"entities": value}
        case _:
            raise LayoutError("each record must be a JSON object, or a list of tags or entities")


def is_rejected(value: Any) -> bool:
    """Return whether `value` is a Prodigy task or span that the annotator rejected or ignored."""
    return isinstance(value, dict) and value.get("answer") in ("reject", "ignore")


def is_skipped(record: Record) -> bool:
    """Return whether `record` is a Prodigy or Label Studio task with no accepted annotation."""
    is_unannotated = record.get("annotation_id", 0) in (None, "")
    return is_rejected(record) or is_unannotated or record.get("was_cancelled") is True


def has_doccano_layout(record: Record, value: Any) -> bool:
    """Return whether Doccano, which counts UTF-16, may have exported `record` with list `value`."""
    match value:
        case [{"start_offset": _}, *_]:
            return True
        case [list(), *_]:
            return not record.keys().isdisjoint(_DOCCANO_KEYS)
    return False


def _is_tagged_token(pair: Any) -> bool:
    return isinstance(pair, list) and list(map(type, pair)) == [str, str] and is_tag(pair[1])


def _flatten_label_studio_task(task: Mapping[str, Any]) -> Record:
    data = lowercase_keys(task["data"])
    record: Record = {key: data[key] for key in ("language", "lang") if key in data}
    record |= {"id": task["id"]} if "id" in task else {}
    text_keys = []
    for key, names in (("annotations", ("annotations", "completions")), ("predictions", ())):
        items = get_first_value(task, names or [key])
        submitted = [
            item
            for item in (items if isinstance(items, list) else [])
            if isinstance(item, dict) and not (item.get("was_cancelled") or item.get("skipped"))
        ]
        if submitted := [item for item in submitted if item.get("ground_truth")] or submitted:
            # An error is deferred, because only one of the two keys may be read.
            try:
                record[key] = _merge_annotations(submitted, key)
            except LayoutError as error:
                record[key] = error
            else:
                results = (result for result in submitted[0]["result"] if isinstance(result, dict))
                text_keys += [str(result.get("to_name")).lower() for result in results]
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    text = get_first_value(texts, ["text", *text_keys, *(texts if len(texts) == 1 else ())])
    return record | {"text": text, "was_cancelled": "annotations" not in record}


def _merge_annotations(annotations: list[Record], key: str) -> list[Record]:
    """Return the regions of a task's annotations, which must agree."""
    first, *others = (_extract_regions(annotation, key) for annotation in annotations)
    for regions in others:
        if _collect_spans(regions) != _collect_spans(first):
            hint = "export one for each task, or mark one as ground truth"
            raise LayoutError(f"the task has {len(annotations)} {key} that differ; {hint}")
    return first


def _collect_spans(regions: list[Record]) -> set[tuple[object, ...]]:
    return {entity[:3] for entity in parse_entity_list(regions, ())}


def _extract_regions(annotation: Record, key: str) -> list[Record]:
    """Return the labelled spans. Relations, choices and comments are no entities."""
    if not isinstance(results := annotation.get("result"), list):
        raise LayoutError(f"expected a result under {key}, as Label Studio writes it")
    results = [r for r in results if isinstance(r, dict) and isinstance(r.get("value"), dict)]
    labelled = [result for result in results if "labels" in result["value"]]
    labelled_ids = {str(result.get("id")) for result in labelled}
    for result in results:
        if "start" in result["value"] and str(result.get("id")) not in labelled_ids:
            control = repr(str(result.get("type"))[:40])
            raise LayoutError(f"a region of type {control} has no labels; only Labels are read")
    return [result["value"] for result in labelled]


def _flatten_spacy_corpus(paragraphs: list[Any]) -> Iterator[Record]:
    """Flatten the JSON of `spacy convert`."""
    try:
        for tokens in (s["tokens"] for paragraph in paragraphs for s in paragraph["sentences"]):
            yield {"tokens": [t["orth"] for t in tokens], "tags": [t["ner"] for t in tokens]}
    except KeyError, TypeError:
        raise LayoutError("expected sentences of tokens with orth and ner, as in spaCy") from None
