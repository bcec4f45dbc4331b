"""Loads a saved model of any class."""

import importlib
from pathlib import Path
from typing import Any

import segmenters
from segmenters.base import RULE_PARAMETERS, Segmenter
from segmenters.errors import SegmenterError, require, require_choice
from segmenters.storage.atomic import resolve_directory
from segmenters.storage.model_directory import MANIFEST, list_model_files, read_model


def load(path: Path | str, *, trust: bool = False, **overrides: Any) -> Any:
    """Load a saved segmenter or tagger.

    Args:
        path: A model directory, or a run directory.
        trust: Whether to allow a model that calls an external function.
        **overrides: New values for parameters that do not affect training, such as
            `user_dictionary`, `force_user_dictionary` and `keep_whole`. None keeps the saved value.
            A tagger also takes another fitted `segmenter`.

    Returns:
        The fitted `Segmenter` or `PosTagger`.

    Raises:
        SegmenterError: If `path` has no model, or a corrupt one.
    """
    directory = _find_model_directory(Path(path).expanduser())
    overrides = {name: value for name, value in overrides.items() if value is not None}
    # These are applied last, so that an error in the caller's file is not reported as corruption.
    rules = {name: overrides.pop(name) for name in RULE_PARAMETERS if name in overrides}
    try:
        saved = read_model(directory, trust=trust)
        model_class = _import_model_class(saved.class_name)
        for name in overrides:
            description = f"a parameter to change in a saved {model_class.__name__}"
            require_choice(description, name, model_class.adjustable)
        model = model_class.from_saved(saved, **overrides)
    except SegmenterError as error:
        raise SegmenterError(f"{directory}: {error}") from error
    except ModuleNotFoundError, MemoryError:
        raise
    except Exception as error:  # The readers of JSON, zip and weights each raise their own types.
        raise SegmenterError(f"{directory}: the model is corrupt ({error!r:.200})") from error
    for name, value in rules.items():
        setattr(model, name, value)
    return model


def load_by_name(
    model: Segmenter | Path | str | None, *, trust: bool = False, **overrides: Any
) -> Segmenter:
    """Get the segmenter that a parameter or an option names.

    Args:
        model: `"general"` or None for the pretrained model, a directory, or a segmenter, which is
            returned as is. A tagger's directory gives its segmenter.
        trust: As for `load`.
        **overrides: As for `load`.
    """
    if isinstance(model, Segmenter):
        return model
    if model is None or model == "general":
        return segmenters.general(**overrides)
    loaded = load(model, trust=trust, **overrides)
    return loaded if isinstance(loaded, Segmenter) else loaded.segmenter


def _find_model_directory(path: Path) -> Path:
    directory = path.parent if path.name == MANIFEST else path
    if (directory / "model" / MANIFEST).exists() and not list_model_files(directory):
        directory /= "model"
    if not (resolve_directory(directory) / MANIFEST).is_file():
        nested = [*directory.glob(f"*/model/{MANIFEST}"), *directory.glob(f"*/*/model/{MANIFEST}")]
        hint = f"; it contains some, such as {min(nested).parents[1]}" if nested else ""
        raise SegmenterError(f"{directory} is not a model directory: it has no {MANIFEST}{hint}")
    return directory


def _import_model_class(dotted_name: str) -> Any:
    module, _, name = dotted_name.rpartition(".")
    require(not module.endswith(".__main__"), f"{dotted_name} names a program, not a segmenter")
    try:
        model_class = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise SegmenterError(f"its class {dotted_name} cannot be imported: {error}") from error
    require(name != "KeywordExtractor", f"it holds a {name}; open it with {name}.load")
    is_model = isinstance(model_class, type) and (
        issubclass(model_class, Segmenter) or issubclass(model_class, segmenters.PosTagger)
    )
    require(is_model, f"{dotted_name} is not a Segmenter")
    return model_class
