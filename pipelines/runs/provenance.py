"""Fingerprints of files and code, and the versions behind a result."""

import hashlib
import json
import platform
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from pipelines.config.components import PACKAGES

_SOURCE_ROOT = Path(__file__).parents[2]
_LIBRARIES = (
    "segbench",
    "numpy",
    "scipy",
    "numba",
    "regex",
    "opencc",
    "rapidfuzz",
    "webencodings",
    "jieba",
    "python-crfsuite",
    "sklearn-crfsuite",
    "torch",
    "transformers",
    "tokenizers",
    "sacrebleu",
    "hydra-core",
    "mlflow",
)


def compute_fingerprint(*values: Any) -> str:
    """Return a hash of 32 hexadecimal digits.

    Args:
        *values: JSON values. Other objects are converted with `str`.
    """
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:32]


def hash_files(paths: Iterable[Path]) -> str:
    """Return a hash of file contents, independent of modification times.

    Args:
        paths: Files, or directories whose files are hashed recursively.
    """
    hashes = []
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file():
                with file.open("rb") as stream:
                    hashes.append(hashlib.file_digest(stream, "sha256").hexdigest())
    return compute_fingerprint(hashes)


@cache
def get_versions() -> dict[str, str]:
    """Return the versions of Python and the relevant libraries, and a hash of segbench's files."""
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        for distribution in metadata.distributions(name=library):
            versions.setdefault(library, distribution.version)
    shipped = [path for name in PACKAGES for path in sorted((_SOURCE_ROOT / name).rglob("*.*"))]
    sources = [path for path in shipped if "__pycache__" not in path.parts]
    sources.append(_SOURCE_ROOT / "_segbench_kernels.py")
    return versions | {"source": hash_files(sources)[:12]}
