"""A reader for WMT's XML, and for the SGML and XML of older WMT, NIST and IWSLT test sets.

Most of these files are not well-formed XML, so one tag scanner reads them all. It does not process
DTDs, so it can neither expand a declared entity nor fetch a resource.
"""

import html
import re
from collections.abc import Iterator, Sequence
from html.entities import html5
from pathlib import Path
from typing import NamedTuple

from pipelines.formats.translations.translation import (
    MAX_TRANSLATIONS,
    Translation,
    TranslationFile,
)
from pipelines.messages.errors import InputError
from scorers.errors import Role
from scorers.names import format_count, format_examples

_ELEMENTS = {
    **{"src": "src", "ref": "ref", "hyp": "hyp", "supplemental": "supplemental"},
    **{"srcset": "src", "refset": "ref", "tstset": "hyp"},
}
_STRUCTURE = {"", "doc", "p", "seg", *_ELEMENTS}  # Other elements may contain titles and the like.
_ELEMENT_BY_ROLE = {"predicted": "hyp", "gold": "ref"}
_NAMES = ("system", "translator", "refid", "sysid")
_LANGUAGES = ("lang", "language", "trglang")

_START = re.compile(r"\s*<(?:\?xml|(?:mteval|dataset|(?:src|ref|tst)set)[\s>])", re.IGNORECASE)
_SEGMENT_TAG = re.compile(r"\s*+(?=<).*?<seg[\s>]", re.IGNORECASE)
_HEAD_LINES = 200
_TOKEN = re.compile(
    r"""<!--.*?(?:-->|\Z)
    | <!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)
    | <(?P<closes>/?)(?P<name>!?[a-z][\w:.-]*+)(?P<rest>(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+)>
    | <!(?P<entity>ENTITY)
    | (?P<text><?[^<]*)""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"""(?<![\w:.-])([\w:.-]++)\s*+=\s*+(?:"([^"]*)"|'([^']*)'|(\S+))""")
_STRAY_TEXT = re.compile(r"\s*+[^<]")
_ESCAPE = re.compile(r"&(?:#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|(\w+;))")


class _Origin(NamedTuple):
    element: str | None
    name: str | None
    language: str | None


def is_markup(lines: Sequence[str]) -> bool:
    """Return whether `lines` start with a test set's root element, or have an early <seg>."""
    head = [line for line in lines[:_HEAD_LINES] if line.strip()]
    return bool(head and _START.match(head[0])) or any(map(_SEGMENT_TAG.match, head))


def parse_markup(lines: Sequence[str], path: Path, role: Role, key: str | None) -> TranslationFile:
    """Parse the translations of one role.

    Args:
        lines: The lines of the file.
        path: The file's path, for messages.
        role: Whether to read the references or the system's output.
        key: The system, translator, language or element to select.

    Raises:
        InputError: If the markup is malformed, or the selection is empty or ambiguous.
    """
    parsed, tag_count = _parse_translations("\n".join(lines), path)
    notes = (
        [f"left out {format_count(tag_count, 'tag')} inside the segments of {path}"]
        if tag_count
        else []
    )
    if not parsed:
        raise InputError(f"{path} is markup without a <seg>; save its segments one on each line")
    if key is None:
        selected = [origin for origin in parsed if origin.element in (_ELEMENT_BY_ROLE[role], None)]
    else:
        selected = [origin for origin in parsed if key.casefold() in _get_labels(origin, role)]
    if not selected and key is None and role == "predicted":
        selected = [origin for origin in parsed if origin.element == "ref"]
        notes.append(f"{path} contains no system's output, so its reference was scored")
    languages = dict.fromkeys(origin.language for origin in selected if origin.language)
    if not selected:
        available = dict.fromkeys(" ".join(filter(None, origin[:2])) for origin in parsed)
        expected = key or ("reference" if role == "gold" else "system's output")
        message = f"has no {expected}, only {format_examples(available)}"
    elif len(languages) > 1:
        message = f"holds several languages: {format_examples(languages)}"
    elif role == "predicted" and len(selected) > 1:
        message = f"holds several systems: {format_examples(origin.name for origin in selected)}"
    else:
        source = next((parsed[origin] for origin in parsed if origin.element == "src"), None)
        return TranslationFile([parsed[origin] for origin in selected], source, notes)
    raise InputError(f"{path} {message}; choose with --{role}-key, or pipeline.{role}_key in a run")


def _get_labels(origin: _Origin, role: Role) -> set[str]:
    """Return the keys that select a translation. A language selects only within the role."""
    language = origin.language if origin.element == _ELEMENT_BY_ROLE[role] else None
    return {label.casefold() for label in (origin.element, origin.name, language) if label}


def _parse_translations(text: str, path: Path) -> tuple[dict[_Origin, Translation], int]:
    """Return every translation in the file, and the number of inline tags removed."""
    translations: dict[_Origin, Translation] = {}
    element, last, tag_count = None, "", 0
    outer: dict[str, str] = {}
    document: dict[str, str] = {}
    tokens = _scan_tokens(text, path)
    for line, token in tokens:
        name, opens = (token["name"] or "").lower(), not token["closes"]
        if not name:
            if last in _STRUCTURE and (stray := _STRAY_TEXT.match(token["text"] or "")):
                message = "text outside any <seg>; if the file is plain text, pass --format text"
                raise InputError.at(path, line + stray[0].count("\n"), message)
            continue
        last, attributes = name, _parse_attributes(token["rest"])
        if name in _ELEMENTS:
            element, outer = (_ELEMENTS[name], attributes) if opens else (None, {})
        elif name == "doc":
            document = attributes
        elif name == "tuv":
            raise InputError.at(path, line, "TMX is not read; save each language as plain text")
        elif name == "seg":
            if not opens:
                raise InputError.at(path, line, "this </seg> closes no segment")
            inside = [] if token["rest"].endswith("/") else _read_segment_tokens(tokens, path, line)
            content, dropped_count = _extract_text(inside)
            tag_count += dropped_count
            metadata = outer | document
            origin = _Origin(
                element,
                _get_first_attribute(metadata, _NAMES),
                _get_first_attribute(outer, _LANGUAGES),
            )
            if origin not in translations:
                if len(translations) == MAX_TRANSLATIONS:
                    message = f"more than the limit of {MAX_TRANSLATIONS} systems and references"
                    raise InputError.at(path, line, message)
                translations[origin] = Translation(path)
            translations[origin].add(
                content, line, _get_first_attribute(document, ("docid", "id")), attributes.get("id")
            )
    return translations, tag_count


def _scan_tokens(text: str, path: Path) -> Iterator[tuple[int, re.Match[str]]]:
    line = 1
    for token in _TOKEN.finditer(text):
        if token["entity"] or (token["name"] or "").upper() == "!ENTITY":
            raise InputError.at(path, line, "declared entities are not read; write them out")
        yield line, token
        line += token[0].count("\n")


def _read_segment_tokens(
    tokens: Iterator[tuple[int, re.Match[str]]], path: Path, line: int
) -> list[re.Match[str]]:
    inside: list[re.Match[str]] = []
    for _, token in tokens:
        if (token["name"] or "").lower() == "seg":
            if token["closes"]:
                return inside
            break
        inside.append(token)
    raise InputError.at(path, line, "this <seg> is never closed")


def _extract_text(tokens: list[re.Match[str]]) -> tuple[str, int]:
    """Return a segment's text and its tag count. An unclosed tag, such as <unk>, is text."""
    closed = {token["name"].lower() for token in tokens if token["closes"]}
    parts, tag_count = [], 0
    for token in tokens:
        if not token["name"]:
            parts.append(token["data"] or _unescape(token["text"] or ""))
        elif token["name"].lower() in closed or token["rest"].endswith("/"):
            parts.append(" " if token["name"].lower() == "br" else "")
            tag_count += 1
        else:
            parts.append(_unescape(token[0]))
    return " ".join(filter(None, map(str.strip, "".join(parts).split("\n")))), tag_count


def _parse_attributes(text: str) -> dict[str, str]:
    parsed = _ATTRIBUTE.findall(text.removesuffix("/"))
    return {name.lower(): _unescape("".join(value)).strip() for name, *value in parsed}


def _get_first_attribute(attributes: dict[str, str], names: Sequence[str]) -> str | None:
    return next(filter(None, map(attributes.get, names)), None)


def _unescape(text: str) -> str:
    """Decode character references. A bare ampersand is kept, as in R&D."""
    return _ESCAPE.sub(
        lambda match: html5.get(match[1], match[0]) if match[1] else html.unescape(match[0]), text
    )
