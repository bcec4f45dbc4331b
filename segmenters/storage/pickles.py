"""Pickles of models. New ones name only public paths; the paths in older ones are mapped."""

import sys
import tempfile
from collections.abc import Mapping
from importlib import import_module
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import segmenters

_REMOVED_MODULES: dict[str, dict[str, str | None]] = {
    "segmenters.dictionary": {"MaximumMatching": "segmenters"},
    "segmenters.hmm": {"HMM": "segmenters", "Tables": "segmenters.lexical.hmm"},
    "segmenters.dag": {"DAG": "segmenters"},
    "segmenters.fastjieba": {"FastJieba": "segmenters"},
    "segmenters.jieba": {"Jieba": "segmenters"},
    "segmenters.external": {"External": "segmenters"},
    "segmenters.linear.online": {"FastCRF": "segmenters", "SVM": "segmenters"},
    "segmenters.adapters.jieba_tokenizer": {"JiebaTokenizer": "segmenters.adapters"},
    "segmenters.vocabulary": {"CorpusWords": "segmenters.text.vocabulary"},
    "segmenters.linear.weights": {"Weights": None},
    "segmenters.adaptation.routes": {"Adaptation": None},
    "segmenters.rules": {"Rules": None},
    "segmenters.patterns": {"KeepWhole": None},
    "segmenters.sketch": {"Sketch": None},
}
"""Each removed module that pickles name, with where its classes are now. None: only data."""


def restore_model(
    files: Mapping[str, bytes], class_name: str = "", settings: Mapping[str, Any] | None = None
) -> Any:
    """Rebuild a pickled model. Like `pickle` itself, it trusts its input.

    Args:
        files: The files of a fitted model's directory by name, or nothing for an unfitted model.
        class_name: The public name of an unfitted model's class.
        settings: The constructor's arguments for an unfitted model.
    """
    from segmenters.storage.model_directory import unpack_directory

    if not files:
        return getattr(segmenters, class_name)(**settings or {})
    with tempfile.TemporaryDirectory() as directory:
        unpack_directory(Path(directory), files)
        return segmenters.load(directory, trust=True)


restore_model.__module__ = "segmenters"


def reduce_public_model(model: Any) -> tuple[Any, ...] | None:
    """Reduce `model` to its directory's files, without its far larger indexes.

    Returns:
        The result for `__reduce_ex__`, or None if `segmenters` does not export the model's class.
    """
    from segmenters.storage.model_directory import pack_directory

    name = type(model).__name__
    if getattr(segmenters, name, None) is not type(model):
        return None
    if not model.fitted:
        return restore_model, ({}, name, model.settings())
    with tempfile.TemporaryDirectory() as directory:
        model.save(directory)
        return restore_model, (pack_directory(Path(directory)),)


class _RemovedModuleImporter:
    """Provides the modules of `_REMOVED_MODULES` when `pickle` imports them."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _REMOVED_MODULES else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for name, location in _REMOVED_MODULES[module.__name__].items():
            value = getattr(import_module(location), name) if location else SimpleNamespace
            setattr(module, name, value)


def register_removed_modules() -> None:
    """Let `pickle` import the module paths of formats 1 and 2. Existing modules take precedence."""
    sys.meta_path.append(_RemovedModuleImporter())
