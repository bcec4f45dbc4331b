"""Model directories: `model.json` and `arrays.npz`. Nothing is pickled, and all is validated."""

import json
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from segmenters.errors import InputError, SegmenterError, require
from segmenters.storage import atomic
from segmenters.storage.npz import Arrays, map_arrays, write_arrays

FORMAT_VERSION = 3
MANIFEST, ARRAYS = "model.json", "arrays.npz"

_MANIFEST_KEYS = {"format_version", "class", "settings", "resources"}
FORMAT_1_SETTINGS = {"simplify": False, "force_user_dictionary": True}
_CHUNK_BYTES = 1 << 18


@dataclass(frozen=True)
class SavedModel:
    """The content of a model directory.

    Attributes:
        folder: The directory that holds the files of `Segmenter.write_files`.
        version: The directory's format version.
        class_name: The dotted name of the model's class.
        settings: The constructor's arguments.
        resources: What the model uses beyond its training split.
        arrays: The arrays by name, not validated. From format 3 on they are memory-mapped.
        trusted: Whether the caller allows the model to run a function that it names.
    """

    folder: Path
    version: int
    class_name: str
    settings: dict[str, Any]
    resources: list[str]
    arrays: Mapping[str, NDArray[Any]]
    trusted: bool

    def array(self, name: str, dtype: DTypeLike, *shape: int | None) -> NDArray[Any]:
        """Return a validated, writable, C-contiguous array. Writes never reach the file.

        Args:
            name: The array's key in `Segmenter.state`.
            dtype: The expected data type.
            *shape: The expected length of each axis; None accepts any.

        Raises:
            SegmenterError: If the array is missing, has another type or shape, or contains NaN.
        """
        require(name in self.arrays, f"the array {name} is missing")
        array = self.arrays[name]
        has_shape = array.ndim == len(shape) and all(
            expected in (None, actual) for expected, actual in zip(shape, array.shape, strict=True)
        )
        require(
            has_shape and array.dtype == dtype,
            f"the array {name} must be {np.dtype(dtype)}{shape}, got {array.dtype}{array.shape}",
        )
        has_nan = array.dtype.kind == "f" and np.isnan(array.max(initial=0))
        require(not has_nan, f"the array {name} contains NaN")
        return np.asarray(array, order="C")

    def text(self, name: str) -> str:
        """Return a string that was stored with `encode_text`.

        Args:
            name: The array's key in `Segmenter.state`.
        """
        return str(self.array(name, np.uint8, None).data, "utf-8", "surrogatepass")


def encode_text(text: str) -> NDArray[np.uint8]:
    """Convert a string to an array that `SavedModel.text` decodes.

    Args:
        text: Any string, lone surrogates included.
    """
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)


def read_model(directory: Path, *, trust: bool) -> SavedModel:
    """Read a model directory of any format version, and verify its checksums.

    Args:
        directory: The model directory.
        trust: Whether the model may run a function that it names.

    Raises:
        SegmenterError: If the format is unsupported, or a file is missing or modified.
    """
    directory = atomic.resolve_directory(directory)
    manifest = json.loads((directory / MANIFEST).read_bytes())
    version = manifest["format_version"]
    require(
        version in range(1, FORMAT_VERSION + 1),
        f"the model has format {version}, which is newer than this segbench; upgrade it",
    )
    for name, checksum in manifest["files"].items() if version > 1 else ():
        require(
            (directory / name).is_file() and _compute_checksum(directory / name) == checksum,
            f"the model is corrupt: {name} is missing or does not match its checksum",
        )
    settings = {**(FORMAT_1_SETTINGS if version == 1 else {}), **manifest["settings"]}
    with (directory / ARRAYS).open("rb") as file:
        arrays = map_arrays(file) if version >= 3 else dict(np.load(file, allow_pickle=False))
    class_name, resources = str(manifest["class"]), list(map(str, manifest["resources"]))
    return SavedModel(directory, version, class_name, settings, resources, arrays, trust)


def write_model(
    directory: Path,
    model_class: type,
    settings: Mapping[str, Any],
    resources: list[str],
    arrays: Arrays,
    write_files: Callable[[Path], None],
) -> None:
    """Save a model atomically: after an interruption, the old or the new model loads.

    Args:
        directory: A new, empty or model directory. Files that are not the model's stay.
        model_class: The class that loads the model.
        settings: The constructor's arguments.
        resources: What the model uses beyond its training split.
        arrays: The arrays by name.
        write_files: Writes the model's other files into the directory that it receives.

    Raises:
        SegmenterError: If saving would overwrite or mix with files that are not a model's.
    """
    check_output_directory(directory)
    # Built-in classes are stored under their public names, which survive moving their modules.
    module = model_class.__module__
    module = "segmenters" if module.startswith("segmenters.") else module
    try:
        with atomic.update_directory(directory, list_model_files, MANIFEST) as staging:
            write_arrays(staging / ARRAYS, arrays)
            write_files(staging)
            names = atomic.list_files(staging)
            manifest = {
                "format_version": FORMAT_VERSION,
                "class": f"{module}.{model_class.__name__}",
                "settings": settings,
                "resources": resources,
                "files": {name: _compute_checksum(staging / name) for name in names},
            }
            (staging / MANIFEST).write_text(json.dumps(manifest, indent=1, default=_to_json) + "\n")
    except InputError as error:
        raise SegmenterError(str(error)) from error


def check_output_directory(directory: Path) -> None:
    """Reject a destination that is not new, empty or a model directory. Hidden files are ignored.

    Args:
        directory: Where a model is to be saved.

    Raises:
        SegmenterError: If `directory` is a file, or holds files and no model.
    """
    require(not directory.is_file(), f"{directory} is a file; a model is saved to a directory")
    require(
        # In this order, the check also passes at every stage of a concurrent save.
        not any(directory.glob("[!.]*"))
        or list_model_files(atomic.resolve_directory(directory))
        or list_model_files(directory),
        f"{directory} holds other files; save the model to a new or empty directory",
    )


def list_model_files(directory: Path) -> set[str]:
    """Return the relative names of the existing files that a valid manifest lists, and its own.

    Args:
        directory: A possible model directory. Without a valid manifest the result is empty.
    """
    try:
        manifest = json.loads((directory / MANIFEST).read_bytes())
    except OSError, ValueError, RecursionError:
        return set()
    if not (isinstance(manifest, dict) and manifest.keys() >= _MANIFEST_KEYS):
        return set()
    is_neural = manifest["class"] in ("segmenters.Bert", "segmenters.BiLSTM")
    names = {MANIFEST, *(manifest.get("files") or [ARRAYS, *["weights.safetensors"] * is_neural])}
    return {
        name for name in names if atomic.is_inside(directory, name) and (directory / name).is_file()
    }


def pack_directory(directory: Path) -> dict[str, bytes]:
    """Return the content of all files in a directory tree, by relative name.

    Args:
        directory: The root of the tree.
    """
    return {name: (directory / name).read_bytes() for name in atomic.list_files(directory)}


def unpack_directory(directory: Path, files: Mapping[str, bytes]) -> None:
    """Write the result of `pack_directory`.

    Args:
        directory: The destination.
        files: The content of each file, by relative name.

    Raises:
        SegmenterError: If a name leads out of `directory`.
    """
    for name, data in files.items():
        require(atomic.is_inside(directory, name), f"{name!r} is outside the model directory")
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        atomic.write_atomically(directory / name, data)


def _compute_checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def _to_json(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return str(value) if isinstance(value, Path) else list(value)
