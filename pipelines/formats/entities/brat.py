"""Parses brat's standoff format: an `.ann` file of offsets into the `.txt` file beside it."""

import re
from collections.abc import Sequence
from pathlib import Path

from pipelines.formats.entities.sentence import EntityFile, EntitySentence
from pipelines.messages.errors import InputError
from scorers.entities.inputs import Entity
from scorers.names import format_count
from segmenters.files.decoding import NotTextError, decode_chunks
from segmenters.files.lines import read_lines

TEXT_BOUND_LINE = re.compile(
    r"(T\S*)\s+(\S+)\s+(\d{1,10} \d{1,10}(?:; ?\d{1,10} \d{1,10})*)(?:\s+(.*))?"
)
# An id is a type letter, a number and an optional suffix.
_ID_SUFFIX = r"(?:[\d_]\S*)?"
_EVENT_LINE = re.compile(rf"E{_ID_SUFFIX}\s+\S+:(T\S*)")
_OTHER_LINE = re.compile(rf"(?:[REAMN]{_ID_SUFFIX}|[#*]\S*)\s")


def parse_brat(lines: Sequence[str], path: Path, encoding: str) -> EntityFile:
    """Parse one document. Relations, attributes, notes, events and their triggers are no entities.

    Args:
        lines: Lines of the `.ann` file.
        path: Path of the `.ann` file.
        encoding: Encoding of the `.txt` file.

    Returns:
        One sentence, whose text is None if there is no `.txt` file.

    Raises:
        InputError: If a line is not an annotation.
    """
    lines = list(map(str.strip, lines))
    trigger_ids = {match[1] for match in map(_EVENT_LINE.match, lines) if match}
    entities: list[Entity] = []
    line_numbers, fragments, trigger_count = [], [], 0
    for line_number, line in enumerate(lines, 1):
        if not (match := TEXT_BOUND_LINE.fullmatch(line)):
            if line and not _OTHER_LINE.match(line):
                message = "expected a brat annotation, such as `T1 PER 0 3 Ann`"
                raise InputError.at(path, line_number, message)
            continue
        annotation_id, entity_type, offset_list, mention = match.groups("")
        if annotation_id in trigger_ids:
            trigger_count += 1
            continue
        offsets = list(map(int, re.findall(r"\d+", offset_list)))
        span = min(offsets), max(offsets), entity_type
        if is_discontinuous := len(offsets) > 2:
            fragments.append((list(zip(offsets[::2], offsets[1::2], strict=True)), mention))
        entities.append((*span, mention) if mention and not is_discontinuous else span)
        line_numbers.append(line_number)
    notes = []
    if fragments:
        count = format_count(len(fragments), "entity is", "entities are")
        notes.append(f"in {path}, {count} discontinuous; each counts from its start to its end")
    if trigger_count:
        notes.append(f"in {path}, left out {format_count(trigger_count, 'event trigger')}")
    text = _read_document(path, encoding)
    sentence = EntitySentence(path, line_numbers or [1], entities=entities, text=text)
    sentence.fragments = [(spans, mention) for spans, mention in fragments if mention]
    return EntityFile([sentence], notes)


def _read_document(annotation_path: Path, encoding: str) -> str | None:
    """Read the text with its line endings and byte order mark, since the offsets count them."""
    path = annotation_path.with_name(annotation_path.name.removesuffix(".gz")).with_suffix(".txt")
    if path == annotation_path or not path.exists():
        return None
    read_lines(path, encoding)  # Enforces the size limits, and locates an invalid byte.
    try:
        return "".join(decode_chunks(iter([path.read_bytes()]), encoding, "--encoding"))
    except NotTextError as error:
        raise InputError(f"{path}: {error}") from None
