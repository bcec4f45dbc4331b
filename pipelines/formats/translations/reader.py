"""Reads a system's output and its references, and pairs their segments."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Literal

from pipelines.formats.json_records import is_json
from pipelines.formats.translations.markup import is_markup, parse_markup
from pipelines.formats.translations.records import HEADINGS, parse_records
from pipelines.formats.translations.translation import SegmentId, Translation, TranslationFile
from pipelines.messages.errors import InputError
from scorers.errors import Role
from scorers.names import format_count, format_examples
from segmenters.files.lines import read_lines
from segmenters.files.tables import HEAD_LINES, find_separator, normalize_column_name

TranslationFormat = Literal["auto", "text", "xml", "jsonl"]
_ELEMENT = re.compile(r"<(\w+)[^<>]*>.*</\1>")
_SUBTITLE_TIMES = re.compile(r"[\d:.,]{9,12} --> [\d:.,]{9,12}")


@dataclass(frozen=True)
class ParallelText:
    """Hypotheses paired with their references.

    Attributes:
        hypotheses: The hypothesis of each segment.
        lines: The line number of each hypothesis.
        references: The references of each segment; "" where a translator has none.
        notes: Warnings for the user.
    """

    hypotheses: list[str]
    lines: list[int]
    references: list[tuple[str, ...]]
    notes: list[str]


def read_parallel(
    output: Path,
    references: Sequence[Path],
    encoding: str,
    format: TranslationFormat,
    key: str | None,
    role_keys: Mapping[Role, str | None],
) -> ParallelText:
    """Read and pair segments, by document and id or else by position, in the references' order.

    Args:
        output: The system's file.
        references: The reference files.
        encoding: The encoding of all files.
        format: The format of all files; `auto` detects each file's.
        key: The key of the text in JSON records.
        role_keys: Each role's override of `key`. In XML it selects a system, translator or
            language.

    Raises:
        InputError: If a file is malformed or ambiguous, or the segments cannot be paired.
    """

    def read_file(path: Path, role: Role) -> TranslationFile:
        lines = read_lines(path, encoding)
        match _detect_format(lines, path) if format == "auto" else format:
            case "xml":
                return parse_markup(lines, path, role, role_keys[role])
            case "jsonl":
                return parse_records(lines, path, role, role_keys[role] or key)
        return _parse_plain(lines, path)

    files, system = [read_file(path, "gold") for path in references], read_file(output, "predicted")
    notes = [note for file in (*files, system) for note in file.notes]
    translations = [translation for file in files for translation in file.translations]
    expected, columns = _align_references(translations)
    for translation in translations:
        if (missing_count := len(expected) - len(translation.texts)) > 0:
            notes.append(
                f"a reference in {translation.path} lacks {format_count(missing_count, 'segment')}"
            )
    source = next((file.source for file in files if file.source), None)
    [hypotheses] = system.translations
    ids = _match_ids_by_name(hypotheses, expected)
    if ids is None:
        ids = _match_ids_by_position(hypotheses, references[0], expected, source)
        if _get_id_scheme(hypotheses.texts) and _get_id_scheme(expected):
            notes.append("the files name their segments in different ways, so they pair in order")

    indices = {id: index for index, id in enumerate(ids)}
    unscored = indices.keys() - expected
    if unknown := unscored - (source.texts.keys() if source else set()):
        first = min(unknown, key=indices.__getitem__)
        message = f"{references[0]} has no reference for {first}"
        raise InputError.at(output, hypotheses.lines[indices[first]], message)
    if missing := [id for id in expected if id not in indices]:
        raise InputError(
            f"{output} lacks {format_count(len(missing), 'segment')}: {format_examples(missing)}"
        )
    if unscored:
        documents = format_examples(sorted({str(id.document) for id in unscored}))
        size = format_count(len(unscored), "segment")
        notes.append(f"left out {size} with a source but no reference, in {documents}")
    texts, order = list(hypotheses.texts.values()), [indices[id] for id in expected]
    lines = [hypotheses.lines[index] for index in order]
    return ParallelText([texts[index] for index in order], lines, columns, notes)


def _parse_plain(lines: Sequence[str], path: Path) -> TranslationFile:
    translation = Translation(path)
    for line_number, line in enumerate(lines, 1):
        translation.add(line, line_number)
    return TranslationFile([translation])


def _detect_format(lines: Sequence[str], path: Path) -> TranslationFormat:
    is_named_json = path.name.lower().removesuffix(".gz").endswith((".json", ".jsonl"))
    # Python's own notation for a record is then refused, where it would be scored as text.
    if is_named_json or is_json([line.replace("'", '"') for line in lines[:HEAD_LINES]]):
        return "jsonl"
    if is_markup(lines):
        return "xml"
    if message := _detect_non_text(list(islice(filter(None, map(str.strip, lines)), HEAD_LINES))):
        hint = "save the translations alone, one on each line, or pass --format text"
        raise InputError.at(path, 1, f"{message}; {hint}")
    return "text"


def _detect_non_text(head: list[str]) -> str | None:
    """Describe any structure in the first lines that would be scored as text."""
    if find_separator(head[:1], _is_header) not in (None, " "):
        return "this is a table's header"
    if head and all("\t" in line for line in head):
        return "tabs split the lines into columns"
    if head and all(map(_ELEMENT.fullmatch, head[:2])):
        return "this is markup, but it has no <seg>"
    return "these are subtitles" if any(map(_SUBTITLE_TIMES.match, head)) else None


def _is_header(cells: list[str]) -> bool:
    return len(HEADINGS.intersection(map(normalize_column_name, cells))) > 1


def _align_references(
    translations: list[Translation],
) -> tuple[list[SegmentId], list[tuple[str, ...]]]:
    """Return the segment ids, and the references of each; "" where one is missing."""
    longest = max(translations, key=_count_segments)
    if not (size := _count_segments(longest)):
        raise InputError(f"{longest.path} contains no text")
    segment_ids = list(longest.texts)[: None if _get_id_scheme(longest.texts) else size]
    columns = []
    for translation in translations:
        ids = _match_ids_by_name(translation, segment_ids)
        if ids is None and len(translation.texts) < len(segment_ids):
            count = format_count(
                len(translation.texts), "segment" if _get_id_scheme(translation.texts) else "line"
            )
            message = f"{translation.path} has {count} but {longest.path} has {len(segment_ids)}"
            raise InputError(f"{message}; leave a line blank where a reference is missing")
        columns.append(dict(zip(ids or segment_ids, translation.texts.values(), strict=False)))
    expected = list(dict.fromkeys(chain(segment_ids, *columns)))
    return expected, [tuple(column.get(id, "") for column in columns) for id in expected]


def _get_id_scheme(ids: Collection[SegmentId]) -> tuple[bool, bool] | None:
    """Return whether documents have ids, and whether segments do; None if neither."""
    scheme = any(id.document for id in ids), any(id.name for id in ids)
    return scheme if any(scheme) else None


def _match_ids_by_name(
    translation: Translation, expected: list[SegmentId]
) -> list[SegmentId] | None:
    """Return the references' ids for the segments, or None if the id schemes differ."""
    if not (scheme := _get_id_scheme(translation.texts)):
        return None
    if scheme == _get_id_scheme(expected):
        return list(translation.texts)
    by_name = {id.name: id for id in expected}
    names = [id.name for id in translation.texts]
    if len(names) == len(expected) == len(by_name) and by_name.keys() == set(names):
        return [by_name[name] for name in names]
    return None


def _match_ids_by_position(
    hypotheses: Translation, reference: Path, expected: list[SegmentId], source: Translation | None
) -> list[SegmentId]:
    """Return the ids of the source or the references, ignoring trailing blank lines."""
    count = _count_segments(hypotheses)
    for ids in (list(source.texts) if source else expected, expected):
        if count <= len(ids) <= len(hypotheses.texts) and set(ids).issuperset(expected):
            return ids
    raise InputError(
        f"{format_count(count, 'hypothesis', 'hypotheses')} but "
        f"{format_count(len(expected), 'reference')}: {hypotheses.path} must have one for each "
        f"segment of {reference}"
    )


def _count_segments(translation: Translation) -> int:
    texts = list(translation.texts.values())
    return next((size for size in range(len(texts), 0, -1) if texts[size - 1].strip()), 0)
