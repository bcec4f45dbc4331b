"""The cache of the pretrained models, which are trained on this machine at first use."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

import platformdirs

from segmenters.errors import SegmenterError


class _Saveable(Protocol):
    def save(self, directory: Path) -> None: ...


def get_cache_directory() -> Path:
    """Return `SEGBENCH_CACHE`, or else the platform's cache directory for segbench."""
    root = os.environ.get("SEGBENCH_CACHE") or platformdirs.user_cache_dir("segbench")
    return Path(root).expanduser().absolute()


def get_or_train[Model](
    name: str, train: Callable[[], _Saveable], load: Callable[[Path], Model]
) -> Model:
    """Load a cached model, after training it if it is absent or corrupt.

    If several processes start at once, one trains and the others wait.

    Args:
        name: The model's directory in the cache.
        train: Trains the model, and says so on standard error.
        load: Loads a model directory.
    """
    directory = get_cache_directory() / name
    with suppress(SegmenterError, OSError):
        return load(directory)
    with suppress(OSError):
        directory.parent.mkdir(parents=True, exist_ok=True)
    if directory.parent.is_dir() and os.access(directory.parent, os.W_OK):
        _train_once(directory, train)
        return load(directory)
    message = f"Cannot write to {directory.parent}; set SEGBENCH_CACHE to keep the model."
    print(message, file=sys.stderr)
    with TemporaryDirectory() as temporary:
        train().save(Path(temporary))
        return load(Path(temporary))


def _train_once(directory: Path, train: Callable[[], _Saveable]) -> None:
    from filelock import FileLock

    import segmenters
    from segmenters.storage.atomic import replace_directory

    with FileLock(directory.with_suffix(".lock")):
        try:
            # Without the caller's overrides, so that an invalid one does not cause a training.
            segmenters.load(directory)
        except SegmenterError, OSError:
            with replace_directory(directory) as staging:
                train().save(staging)
