"""Keeps the decoder's tables of a pretrained model beside it, so that no load rebuilds them."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

import segmenters
from segmenters.storage.atomic import open_atomically
from segmenters.storage.model_directory import MANIFEST

_LAYOUT_PACKAGES = ("kernels", "linear", "tagging")
"""The code that determines the tables' layout."""


def use_cached_tables(segmenter: Any, directory: Path) -> None:
    """Give a linear model its tables from a file beside its directory, which is written if absent.

    Args:
        segmenter: A linear segmenter that was just loaded.
        directory: The directory in segbench's cache that it was loaded from.
    """
    digest = hashlib.sha256((directory / MANIFEST).read_bytes())
    for package in _LAYOUT_PACKAGES:
        for source in sorted(Path(segmenters.__file__).with_name(package).rglob("*.py")):
            digest.update(source.read_bytes())
    path = directory.with_name(f"{directory.name}.tables-{digest.hexdigest()[:16]}.npy")
    try:
        vars(segmenter.model)["tables"] = np.asarray(np.load(path, mmap_mode="c"))
    except OSError, ValueError, EOFError:
        with suppress(OSError):  # The cache may be read-only.
            for stale in directory.parent.glob(f"{directory.name}.tables-*.npy"):
                stale.unlink()
            with open_atomically(path) as file:
                np.save(file, segmenter.model.tables)
