"""Reads earlier run formats as the current one, without changing the stored files."""

import ast
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_LITERAL = re.compile(r"True|False|None|-?\d{1,9}(?:\.\d+)?")
_OVERLAP = re.compile(r"(\d+)% of the scored words are in sentences that training has too")
COMPARISON = {
    "report.html": b'<p class="eyebrow">segbench report</p>',
    "leaderboard.csv": b"section,dataset,rank,name,system,status,",
    "leaderboard.md": b"# Leaderboard\n",
    "leaderboard.tex": b"{booktabs}, and a CJK package if a name or note is in Chinese.",
}
"""The files of every comparison. Format 1 had no manifest, but each file has this text."""


def migrate_format_1_result(
    result: Mapping[str, Any], details: Mapping[str, Any]
) -> dict[str, Any]:
    """Convert a result of format 1, which joined the identity and the notes into strings.

    Args:
        result: The content of `result.json`.
        details: The content of `details.json`, or an empty mapping.
    """
    provenance = result["provenance"]
    metadata, scorer = dict(provenance["facts"]), dict(provenance["scorer"])
    scorer["class"] = re.sub(r"^scorers\.\w+\.", "scorers.", scorer["class"])
    pairs = (part.partition(":") for part in result["signature"].split("|")[1:])
    notes = re.split(r"(?<=\.) ", metadata.pop("note", None) or "")
    leaks = [note for note in notes if (match := _OVERLAP.match(note)) and int(match[1]) > 50]
    settings = provenance["job"]["settings"]
    node = "train_corpus" if "train_corpus.name" in settings else "corpus"
    if settings.get(f"{node}.train") and not settings.get(f"{node}.name"):
        # Such a corpus was named after its test file.
        metadata["train_dataset"] = Path(settings[f"{node}.train"].removesuffix(".gz")).stem
    return {
        **result,
        "identity": {name: _parse_literal(text) for name, _, text in pairs},
        "notes": [note for note in (*notes, *details.get("notes", ())) if note not in ("", *leaks)],
        "leaks": leaks,
        "provenance": {**provenance, "facts": metadata, "scorer": scorer},
    }


def infer_manifest(directory: Path) -> dict[str, str]:
    """Return the ownership manifest that a directory's records prove.

    Args:
        directory: A directory without a manifest file.
    """
    run, sweep, cache = [], [], []
    recognized = [
        name for name, text in COMPARISON.items() if _contains_text(directory / name, text)
    ]
    comparison = recognized if "report.html" in recognized else []
    if _read_record(directory / "job.json", "format_version", "job"):
        run = ["job.json", "config.yaml", "curve.jsonl"]
        run += [f".hydra/{name}.yaml" for name in ("config", "hydra", "overrides")]
        if result := _read_record(directory / "result.json", "format_version", "provenance"):
            run += ["result.json", "counts.npz", *result["provenance"].get("files", ())]
        if _read_record(directory / "failure.json", "format_version", "failure"):
            run.append("failure.json")
        if _read_record(directory / "model" / "model.json", "format_version", "class"):
            run += ["model/model.json", "model/arrays.npz", "model/weights.safetensors"]
    if _read_record(directory / "sweep.json", "format_version", "sweep"):
        sweep = ["sweep.json", "multirun.yaml", "optimization_results.yaml", *COMPARISON]
    entry = (
        _read_record(directory / "entry.json")
        if re.fullmatch("[0-9a-f]{32}", directory.name)
        else None
    )
    if entry is not None and set(entry) in (set(), {"label", "value"}, {"label", "costs", "curve"}):
        cache = ["entry.json", "model", "checkpoint"]
    names_by_tag = {"comparison": comparison, "run": run, "sweep": sweep, "cache": cache}
    return {
        name: tag
        for tag in names_by_tag
        for name in names_by_tag[tag]
        if (directory / name).exists()
    }


def _contains_text(path: Path, text: bytes) -> bool:
    return path.is_file() and text in path.read_bytes()


def _read_record(path: Path, *keys: str) -> Any:
    try:
        record = json.loads(path.read_bytes())
    except OSError, ValueError:
        return None
    return record if isinstance(record, dict) and record.keys() >= set(keys) else None


def _parse_literal(text: str) -> Any:
    return ast.literal_eval(text) if _LITERAL.fullmatch(text) else text
