"""A reader for tables of human ratings: one score, or one MQM error, per row."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal
from unicodedata import normalize

from pipelines.formats.mqm import (
    Rows,
    is_attention_check,
    require_one_score_per_segment,
    sum_error_penalties,
)
from pipelines.messages.errors import InputError
from scorers.names import format_count
from scorers.translation.ratings import MAX_RATING, Rating
from segmenters.files.tables import DelimitedFile, normalize_column_name, split_cells

log = logging.getLogger(__name__)

Better = Literal["higher", "lower"]


def _combine_affixes(starts: str, ends: str) -> list[str]:
    return [start + end for start in starts.split() for end in ends.split(",")]


_MQM_SCORES = ["mqmavgscore", "mqmscore", "mqm"]
_COLUMNS = {
    "system": ["system", "sys", "systemid", "sysid", "systemname", "sysname", "model"],
    "segment": [
        *("segment", "segmentid", "segid", "sid", "seg", "sentenceid", "sentence", "line"),
        *("globalsegid", "itemid", "docsegid"),
    ],
    "document": ["document", "documentid", "docid", "doc"],
    "score": ["zscr", "zscore", "score", "rating", "rawscr", "rawscore", *_MQM_SCORES],
    "rater": _combine_affixes("rater annotator judge worker user evaluator", ",id,name"),
    "severity": ["severity", "errorseverity", "mqmseverity"],
    "category": ["category", "errorcategory", "errortype", "mqmcategory"],
    "subcategory": ["subcategory", "errorsubcategory", "subtype"],
    "kind": ["itemtype", "segmenttype", "segtype", "ratingtype", "type", "kind"],
    "control": ["iscontrol", "isqc", "isqualitycontrol", "control", "qc", "qualitycontrol"],
    "whole document": ["isdocscore", "isdocumentscore", "iscompletedocument"],
    "pair": ["languagepair", "langpair", "lp", "pair", "direction", "langs"],
    "source language": [*_combine_affixes("source src", "language,lang,languageid"), "inputsrc"],
    "target language": [
        *_combine_affixes("target tgt trg", "language,lang,languageid"),
        *("inputtrg", "language", "lang"),
    ],
    "source": ["source", "src"],
    "target": ["target", "tgt", "trg"],
}
_APPRAISE = (
    *("rater", "system", "segment", "kind", "source language", "target language", "score"),
    *("document", "whole document"),
)
_REQUIRED = ("system", "segment", "score")
# In MQM's error rows, doc_id is the index of a segment in its document.
_ERROR_COLUMNS = _COLUMNS | {"document": ["doc", "docname", *_COLUMNS["document"]]}
_ERROR_REQUIRED = ("system", "segment", "severity")
# The item types in WMT's and Appraise's files. A repeat is a second rating of real output.
_IS_CONTROL = {
    "kind": dict.fromkeys(["tgt", "target", "system", "sys", "repeat", "chk"], False)
    | dict.fromkeys(["bad", "badref", "badreference", "ref", "reference", "qc", "control"], True),
    "control": dict.fromkeys(["", "false", "no", "0"], False)
    | dict.fromkeys(["true", "yes", "1"], True),
}
_MISSING = {"", "none", "null", "nan", "na", "n/a", "#n/a", "<na>", "-", "--"}
_LANGUAGE = re.compile(r"[a-z]{2,15}(?:[-_][a-z]{2,4})?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[-+]?\d+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_INTEGER = re.compile(r"(\d{1,15})(?:[.,]0+)?|(\d(?:\.\d+)?e\+?0?\d)", re.IGNORECASE)


def parse_ratings(
    lines: Sequence[str],
    path: Path,
    better: Better | None = None,
    severity_weights: Mapping[str, float] | None = None,
) -> list[Rating]:
    """Parse a table of ratings. If it has both raw scores and z-scores, read the z-scores.

    Args:
        lines: The lines of the file.
        path: The file's path, for messages and to detect `*.seg.score` files.
        better: Which scores are better. With `lower`, the scores are negated.
        severity_weights: Penalties by MQM severity, which extend or override the defaults.

    Raises:
        InputError: If the header is missing, or a cell is invalid or ambiguous.
    """
    rows, is_mqm = _read_rows(lines, path)
    if document_lines := {
        index for index, row in rows if row.get("whole document", "").lower() in ("true", "1")
    }:
        log.warning(
            "%s: left out %s of whole documents", path, format_count(len(document_lines), "rating")
        )
        rows = [
            (line_number, row) for line_number, row in rows if line_number not in document_lines
        ]
    if not rows:
        raise InputError(f"{path} contains no ratings")
    has_error_rows = "score" not in rows[0][1]
    if severity_weights and not has_error_rows:
        raise InputError(f"{path} has a score column, so --severity-weight does not apply")
    ratings, by_pair = [], dict[str | None, Rows]()
    for (line_number, row), is_control in zip(rows, _find_controls(rows, path), strict=True):
        pair = _get_pair(row, path, line_number)
        if is_control or (not has_error_rows and row["score"].lower() in _MISSING):
            ratings.append(Rating(row["system"], row["segment"], None, None, pair, is_control))
        else:
            by_pair.setdefault(pair, []).append((line_number, row))
    sign = -1 if better == "lower" else 1
    for pair, rated in by_pair.items():
        _validate_cells(rated, path)
        segments = _build_segment_ids(rated, path)
        if has_error_rows:
            ratings += sum_error_penalties(rated, segments, pair, path, severity_weights or {})
            continue
        if "severity" in rated[0][1]:
            require_one_score_per_segment(rated, segments, path)
        for (line_number, row), segment in zip(rated, segments, strict=True):
            score = sign * _parse_score(row["score"], path, line_number)
            ratings.append(Rating(row["system"], segment, score, row.get("rater"), pair))
    scores = [rating.score for rating in ratings if rating.score]
    if is_mqm and better is None and scores and min(scores) > 0:
        message = "these MQM scores may be penalties, as none is negative"
        raise InputError(f"{path}: {message}; pass --better lower or --better higher")
    return ratings


def _read_rows(lines: Sequence[str], path: Path) -> tuple[Rows, bool]:
    """Return the rows, and whether the score column is named as an MQM score."""
    if path.name.removesuffix(".gz").endswith(".seg.score"):
        # WMT's metrics task gives a system and a score for each segment in turn.
        rows = list(DelimitedFile(lines, path, " ", 0, {"system": 0, "score": 1}))
        segment_counts = Counter[str]()
        for _, row in rows:
            segment_counts[row["system"]] += 1
            row["segment"] = str(segment_counts[row["system"]])
        return rows, False
    first = split_cells(next(filter(str.strip, lines), ""), ",")
    if len(first) >= len(_APPRAISE) and first[3] in ("TGT", "BAD", "REF", "CHK"):
        # Appraise exports no header. Two times end each row, and older rows name no document.
        names = _APPRAISE if len(first) > len(_APPRAISE) else _APPRAISE[:-2]
        keys = {name: index for index, name in enumerate(names)} | {"end": len(first) - 1}
        return list(DelimitedFile(lines, path, ",", 0, keys)), False
    table = DelimitedFile.find(lines, path, _COLUMNS, _REQUIRED, _is_rating_row)
    table = table or DelimitedFile.find(
        lines, path, _ERROR_COLUMNS, _ERROR_REQUIRED, _is_rating_row
    )
    if table is None:
        message = "expected a header with the columns system, segment, and score or MQM's severity"
        raise InputError.at(path, 1, message)
    rows = [
        (line_number, {column: normalize("NFKC", cell) for column, cell in row.items()})
        for line_number, row in table
    ]
    for role in ("source", "target"):  # Such a column may contain the language, or the text.
        if all(_LANGUAGE.fullmatch(row.get(role, "")) for _, row in rows):
            for _, row in rows:
                row.setdefault(f"{role} language", row[role])
    header = split_cells(lines[table.start - 1], table.separator)
    score_name = header[table.columns["score"]] if "score" in table.columns else ""
    return rows, normalize_column_name(score_name) in _MQM_SCORES


def _is_rating_row(cells: list[str]) -> bool:
    return len(cells) > 2 and sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > 1


def _find_controls(rows: Rows, path: Path) -> list[bool]:
    """Flag the quality-control rows. A column with no known value is ignored."""
    controls = ["#bad" in row.get("document", "") or is_attention_check(row) for _, row in rows]
    for column in _IS_CONTROL.keys() & rows[0][1].keys():
        flags = [_IS_CONTROL[column].get(normalize_column_name(row[column])) for _, row in rows]
        if 0 < flags.count(None) < len(rows):
            line_number, row = rows[flags.index(None)]
            choices = ", ".join(filter(None, _IS_CONTROL[column])).upper()
            message = f"cannot tell if {row[column][:40]!r} marks quality control"
            raise InputError.at(
                path, line_number, f"{message}; use {choices}, or rename the column"
            )
        controls = list(map(any, zip(controls, flags, strict=True)))
    return controls


def normalize_pair(text: str) -> str:
    """Normalize the language pair `text`, so that `EN_DE` becomes `en-de`."""
    return re.sub(r"[\W_]+", "-", text).lower()


def _get_pair(row: dict[str, str], path: Path, line_number: int) -> str | None:
    names = ["pair"] if "pair" in row else ["source language", "target language"]
    parts = [row[name] for name in names if name in row]
    if not all(parts):
        raise InputError.at(path, line_number, "the language is empty; fill in or drop the row")
    return normalize_pair("-".join(parts)) or None


def _validate_cells(rows: Rows, path: Path) -> None:
    spellings: dict[tuple[str, str], str] = {}
    for line_number, row in rows:
        for column, cell in row.items():
            if not cell and column in ("system", "segment", "rater"):
                raise InputError.at(
                    path, line_number, f"the {column} is empty; fill in or drop the row"
                )
            if column in ("system", "rater"):
                first_spelling = spellings.setdefault((column, cell.casefold().rstrip(".")), cell)
                if first_spelling != cell:
                    message = (
                        f"the {column} {cell[:40]!r} was spelled {first_spelling[:40]!r} before"
                    )
                    raise InputError.at(path, line_number, message)


def _build_segment_ids(rows: Rows, path: Path) -> list[str]:
    """Return each row's segment id, prefixed by its document if ids repeat across those."""
    integers = [_INTEGER.fullmatch(row["segment"]) for _, row in rows]
    if 0 < integers.count(None) < len(rows) / 2:
        line_number, row = rows[integers.index(None)]
        message = f"the segment {row['segment'][:40]!r} is not an integer, unlike the others"
        raise InputError.at(path, line_number, message)
    keys = [
        (row.get("document"), f"{float(match[1] or match[2]):.15g}" if match else row["segment"])
        for match, (_, row) in zip(integers, rows, strict=True)
    ]
    segments = [segment for _, segment in keys]
    is_reused = len(set(keys)) > len(set(segments))
    return [f"{document}/{segment}" for document, segment in keys] if is_reused else segments


def _parse_score(cell: str, path: Path, line: int) -> float:
    text = cell.replace("−", "-")
    if not _NUMBER.fullmatch(text):
        message = "is not a plain number"
    elif _THOUSANDS.fullmatch(text):
        message = "may have a decimal comma or a thousands separator; use a point, or none"
    elif abs(score := float(text.replace(",", "."))) > MAX_RATING:
        message = f"exceeds the limit of {MAX_RATING:g}"
    else:
        return score
    raise InputError.at(path, line, f"the score {cell[:40]!r} {message}")
