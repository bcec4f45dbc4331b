"""Migrates pickles that hold a model's attributes: all of format 1, and subclasses in format 2.

The attributes become the arrays of that format's model directory, so both give the same words.
"""

import dataclasses
import tempfile
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from segmenters.errors import SegmenterError
from segmenters.storage.model_directory import FORMAT_1_SETTINGS, Arrays, SavedModel, encode_text

_BASE_ATTRIBUTES = (
    "_rules sketch _training_words _folding _is_fresh _cut_shortcut _search_shortcut "
    "vocabulary_trie"
)
_CLASS_ATTRIBUTES = {
    "Segmenter": "",
    "External": "_tool",
    "MaximumMatching": "_words _frequencies _limit _forward _backward",
    "HMM": "_tables _rows",
    **dict.fromkeys(("DAG", "FastJieba"), "_words _frequencies _logs _tables _kinds _model"),
    **dict.fromkeys(
        ("CRF", "FastCRF", "SVM"),
        "_weights _arguments _tables _base adaptation is_route labelled_pairs _mined "
        "_teacher_words _source_sketches",
    ),
}
"""What each built-in class had learnt. Other attributes are parameters or a subclass's own."""
_ARRAY_NAMES = {
    "_training_words": "_words",
    "labelled_pairs": "labelled_pairs",
    **{
        f"_{name}": name
        for name in ("words", "frequencies", "logs", "kinds", "mined", "teacher_words")
    },
}


def migrate_state(model_class: type, state: Mapping[str, Any]) -> dict[str, Any]:
    """Convert a model's pickled attributes to those of the current format.

    Args:
        model_class: The model's class.
        state: Its attributes, in any format.

    Raises:
        SegmenterError: If the model cannot be migrated, as a fitted neural one cannot.
    """
    if "_rules" not in state:
        return dict(state)
    version = 2 if "simplify" in state else 1
    builtin = next(c for c in model_class.__mro__ if c.__module__.startswith("segmenters."))
    if state["fitted"] and builtin.__name__ not in _CLASS_ATTRIBUTES:
        raise SegmenterError(
            f"a fitted {builtin.__name__} that segbench 0.{version}.0 pickled cannot be migrated; "
            "unpickle it with that version, call save(directory), and use segmenters.load"
        )
    names = f"{_BASE_ATTRIBUTES} {_CLASS_ATTRIBUTES.get(builtin.__name__, '')}".split()
    kept = {"_is_loaded": False, **FORMAT_1_SETTINGS, **state}
    removed = {name: kept.pop(name) for name in names if name in kept}
    entries = state["_rules"].entries if version == 2 else state["user_dictionary"]
    arrays = _convert_to_arrays(removed)
    kept |= {"_entries": entries, "_arrays": arrays}
    if builtin.__name__ == "Segmenter":
        return kept
    fields = {field.name for field in dataclasses.fields(builtin)} & kept.keys()
    settings = {name: kept[name] for name in fields} | {"user_dictionary": entries}
    if not state["fitted"]:
        return builtin(**settings).__getstate__() | kept
    with tempfile.TemporaryDirectory() as directory:
        if base := removed.get("_base"):
            base.save(Path(directory, "base"))
        settings |= {"dictionary": "train"} if "dictionary" in fields else {}  # It is in `arrays`.
        saved = SavedModel(Path(directory), version, "", settings, [], arrays, trusted=True)
        return builtin.from_saved(saved).__getstate__() | kept  # type: ignore[attr-defined]


def _convert_to_arrays(attributes: Mapping[str, Any]) -> Arrays:
    values = {key: attributes.get(name) for name, key in _ARRAY_NAMES.items()}
    if fingerprint := attributes.get("sketch"):
        values["_sketch"] = fingerprint.hashes
    if (table := attributes.get("_folding")) is not None:
        values["_simplified"] = import_module("segmenters.text.normalization").encode_table(table)
    if weights := attributes.get("_weights"):
        values |= _convert_weights(weights)
    elif "_tables" in attributes:
        names = "characters", "emissions", "transitions"
        values |= zip(names, attributes["_tables"], strict=True)
    return {
        name: encode_text(value) if isinstance(value, str) else value
        for name, value in values.items()
        if value is not None
    }


def _convert_weights(weights: Any) -> dict[str, Any]:
    keys = zip(weights.templates, weights.keys, strict=True)
    values = {f"keys_{name}": array for name, array in keys}
    values |= {"lanes": weights.lanes, "transitions": weights.transitions}
    if not hasattr(weights, "lexicon"):
        return values | {"words": weights.words, "grades": weights.grades}
    for name, (words, grades, *_) in weights.lexicon.lists.items():
        prefix = "" if name == "training" else f"{name}_"
        values |= {f"{prefix}words": words, f"{prefix}grades": np.pad(grades, (0, 1))}
    if weights.scale:
        values["calibration"] = np.array([weights.scale, weights.temperature])
    return values
