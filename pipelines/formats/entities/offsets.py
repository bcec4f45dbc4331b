"""Converts entity offsets to code points of the sentence text.

Tools count code points, UTF-16 code units or UTF-8 bytes. They also differ in whether they count a
byte order mark, and CRLF as one character or two; an entity's mention resolves those two.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from pipelines.formats.entities.sentence import EntitySentence, format_option
from pipelines.messages.errors import InputError
from scorers.entities.inputs import Entity
from scorers.entities.lists import is_same_mention
from scorers.errors import Role

_CODECS = {"codepoint": ("utf-32-le", 4), "utf16": ("utf-16-le", 2), "utf8": ("utf-8", 1)}
"""The codec of each unit, and its size in bytes."""
OFFSET_UNITS = tuple(_CODECS)
_VARIABLE_WIDTH = re.compile("[\r\n\ufeff\U00010000-\U0010ffff]")

type _Conversion = tuple[str, list[Entity]]


def convert_offsets(
    sentences: Sequence[EntitySentence], units: Sequence[str], role: Role
) -> list[str]:
    """Convert the offsets of one file in place.

    Args:
        sentences: The file's sentences.
        units: The possible units, in order of preference. If empty, they are code points and
            UTF-16, and code points are assumed unless the layout is that of a UTF-16 tool.
        role: The file's role, to name the option that sets its unit.

    Returns:
        Warnings for the user.

    Raises:
        InputError: If the unit is ambiguous, or the offsets are invalid in the only given unit.
    """
    option = format_option("offset_unit", role)
    sentences = [s for s in sentences if any(len(entity) > 2 for entity in s.entities or ())]
    if set(units) - {"codepoint"} and (textless := [s for s in sentences if s.text is None]):
        message = f"offsets in {units[0]} need the sentence text; add it, or see {option}"
        raise InputError.at(textless[0].path, textless[0].get_line_number(), message)
    affected = [s for s in sentences if "utf8" in units or _VARIABLE_WIDTH.search(s.text or "")]
    candidates = {
        unit: [_convert_sentence(sentence, unit) for sentence in affected]
        for unit in units or OFFSET_UNITS[:2]
    }
    valid_units = [unit for unit, results in candidates.items() if None not in results]
    if not valid_units and "codepoint" not in candidates:
        sentence = affected[candidates[units[0]].index(None)]
        message = f"the offsets are not valid in {units[0]}; set their unit with {option}"
        raise InputError.at(sentence.path, sentence.get_line_number(), message)
    for index, sentence in enumerate(affected if len(valid_units) > 1 else ()):
        first, second = (candidates[unit][index] for unit in valid_units)
        if first != second and (units or sentence.may_use_utf16) and not _has_mentions(sentence):
            raise InputError.at(
                sentence.path,
                sentence.get_line_number(),
                f"the offsets select different text in {' and '.join(valid_units)} units "
                f"(Doccano counts utf16, Python codepoint); set the unit with {option}",
            )
    # If no unit is valid, the scorer reports the entity whose offsets are invalid in code points.
    unit = valid_units[0] if valid_units else "codepoint"
    for sentence, conversion in zip(affected, candidates[unit], strict=True):
        if conversion:
            sentence.text, sentence.entities = conversion
    if unit == "codepoint" or unit in units:
        return []
    return [f"read the offsets of {affected[0].path} as {unit}; they are invalid as code points"]


def _has_mentions(sentence: EntitySentence) -> bool:
    return bool(sentence.fragments) or any(len(entity) == 4 for entity in sentence.entities or ())


def _convert_sentence(sentence: EntitySentence, unit: str) -> _Conversion | None:
    """Return the first variant of the text in which the offsets are valid, with the entities."""
    text = sentence.text or ""
    for variant in _generate_variants(text) if _has_mentions(sentence) else [text]:
        try:
            return variant, _convert_entities(sentence, variant, unit)
        except KeyError, ValueError:
            continue
    return None


def _generate_variants(text: str) -> Iterator[str]:
    """Yield the text as written, then with other line endings or without its byte order mark."""
    for base in dict.fromkeys([text, text.removeprefix("\ufeff")]):
        with_lf = base.replace("\r\n", "\n")
        yield from dict.fromkeys([base, with_lf, with_lf.replace("\n", "\r\n")])


def _convert_entities(sentence: EntitySentence, text: str, unit: str) -> list[Entity]:
    """Raise KeyError for an offset that is no character boundary, ValueError for a mismatch."""
    indices, (codec, size) = None, _CODECS[unit]
    if len(text.encode(codec)) > len(text) * size:
        offsets = accumulate((len(char.encode(codec)) // size for char in text), initial=0)
        indices = {offset: index for index, offset in enumerate(offsets)}

    def convert_span(start: int, stop: int) -> tuple[int, int]:
        start, stop = (indices[start], indices[stop]) if indices else (start, stop)
        if not 0 <= start < stop <= len(text):
            raise ValueError(f"{start} to {stop} is out of range")
        return start, stop

    def check_mention(mention: str, spans: Sequence[tuple[int, int]]) -> None:
        if not is_same_mention(mention, " ".join(text[start:stop] for start, stop in spans)):
            raise ValueError(f"{spans} do not select {mention!r}")

    for spans, mention in sentence.fragments:
        check_mention(mention, [convert_span(*span) for span in spans])
    entities: list[Entity] = []
    for entity in sentence.entities or ():
        if len(entity) == 2:
            entities.append(entity)
            continue
        span = convert_span(entity[0], entity[1])
        if len(entity) == 4:
            # Label Studio writes each line break in a mention as a backslash and an n.
            is_verbatim = entity[3] == text[slice(*span)]
            check_mention(entity[3] if is_verbatim else entity[3].replace("\\n", "\n"), [span])
        entities.append((*span, entity[2], text[slice(*span)]))
    return entities
