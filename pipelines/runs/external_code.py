"""External code that a job runs.

Such code may import, read or call anything, so it cannot be shown to be unchanged, and its
results are never reused.
"""

import inspect
import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from importlib import metadata
from pathlib import Path

from pipelines.config.components import PACKAGES
from pipelines.runs.provenance import hash_files

_packages_distributions = cache(metadata.packages_distributions)


def filter_external_names(names: Iterable[str]) -> list[str]:
    """Return the names that are not in segbench's packages.

    Args:
        names: Dotted names of classes or functions.
    """
    return [name for name in names if _get_package(name) not in PACKAGES]


def find_model_code_names(inputs: Iterable[Path]) -> Iterator[str]:
    """Yield the dotted names of the classes and functions that saved models refer to.

    Args:
        inputs: Paths, which are searched recursively for model directories.
    """
    for path in inputs:
        directory = path.parent if path.name == "model.json" else path
        for file in directory.rglob("model.json"):
            with suppress(OSError, ValueError, KeyError, TypeError):  # Loading reports these.
                manifest = json.loads(file.read_bytes())
                yield str(manifest["class"])
                yield str(manifest["settings"]["function"])


def get_tool_versions(names: Iterable[str]) -> dict[str, str]:
    """Return the version of each imported external package behind some names.

    A module that is not installed has its `__version__` or a hash of its file. Its imports are
    followed, since it often wraps the actual tool.

    Args:
        names: Dotted names of classes or functions.
    """
    versions: dict[str, str] = {}
    pending = [name[: end.start()] for name in names for end in re.finditer("[.:]", name)]
    seen = set()
    while pending:
        name = pending.pop()
        package, module = _get_package(name), sys.modules.get(name)
        if name in seen or not module or package in PACKAGES or package in sys.stdlib_module_names:
            continue
        seen.add(name)
        file = getattr(module, "__file__", None)
        if version := _get_installed_version(package, file):
            versions[package] = version
        elif file:
            versions[name] = str(vars(module).get("__version__") or hash_files([Path(file)])[:12])
            members = (v.func if type(v) is partial else v for v in vars(module).values())
            pending += [source.__name__ for source in map(inspect.getmodule, members) if source]
    return versions


def find_index_distributions(name: str) -> list[str] | None:
    """Return the installed distributions that provide some code, if a package index has them.

    Args:
        name: The dotted name of a class or function.

    Returns:
        An empty list for the standard library. None for a local module, and for a distribution
        installed from a path or URL, whose name on an index may belong to another project.
    """
    if (package := _get_package(name)) in sys.stdlib_module_names:
        return []
    names = _packages_distributions().get(package, [])
    is_local = any(dist.read_text("direct_url.json") for dist in map(metadata.distribution, names))
    return None if is_local or not names else names


def _get_installed_version(package: str, file: str | None) -> str | None:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(package)
    # Finding a distribution that has another name than its package takes a second.
    if file and any(parent.name.endswith("-packages") for parent in Path(file).parents):
        for distribution in _packages_distributions().get(package, ()):
            return metadata.version(distribution)
    return None


def _get_package(name: str) -> str:
    return re.split("[.:]", name)[0]
