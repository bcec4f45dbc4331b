"""Prepares the `config.yaml` of a run directory, of any release, to be run again."""

import pkgutil
from collections.abc import Mapping
from functools import cache
from typing import Any

import yaml

from pipelines.config.components import PACKAGES, find_code_names, find_values
from pipelines.config.plan import CONFIG_DIRECTORY
from segmenters.storage.model_directory import FORMAT_1_SETTINGS

_FORMAT_1_PIPELINE = "pipelines.segmentation.Segmentation"


def migrate_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return a recorded config that means today what it meant when it was recorded.

    Args:
        config: The resolved config, as nested dictionaries. It is not modified.
    """
    migrated = _migrate_targets(config)
    if _FORMAT_1_PIPELINE in find_code_names(config.get("pipeline")):
        segmenter = migrated.get("segmenter")
        # A saved model and a precomputed file have no `normalize`, and keep their own rules.
        if isinstance(segmenter, dict) and "normalize" in segmenter:
            migrated["segmenter"] = segmenter | {
                key: value for key, value in FORMAT_1_SETTINGS.items() if key not in segmenter
            }
    return migrated


def find_external_code(config: Mapping[str, Any]) -> list[str]:
    """Return the code that a config would run, apart from the targets of the shipped configs.

    Nothing is imported. A private name inside segbench counts as external, because its
    attributes lead to every module that segbench imports.

    Args:
        config: A migrated config.
    """
    names = [
        str(name)
        for name in find_values(config, "_target_")
        if str(name) not in _read_shipped_targets()
    ]
    names += map(str, find_values(config, "function"))
    if any(find_values(config, "trust", "trust_remote_code")):
        names.append("the code of a saved model")
    return names


def get_option_name(node: Any) -> str | None:
    """Return the name of the first shipped config with a node's `_target_`, or None.

    Args:
        node: A config node.
    """
    return _read_shipped_targets().get(next(iter(find_code_names(node)), ""))


def find_shipped_target(group: str, name: str) -> Any:
    """Return the class or function of a shipped config, or None if there is no such config.

    Args:
        group: The config group, such as `segmenter`.
        name: The option's name.
    """
    for file in (CONFIG_DIRECTORY / group).glob("*.yaml"):
        if file.stem == name and (target := yaml.safe_load(file.read_bytes()).get("_target_")):
            return pkgutil.resolve_name(target)
    return None


def _migrate_targets(node: Any) -> Any:
    """Replace the module paths that 0.1.0 recorded with public names."""
    if not isinstance(node, Mapping):
        return node
    migrated = {key: _migrate_targets(value) for key, value in node.items()}
    target = str(node.get("_target_"))
    package, name = target.partition(".")[0], target.rpartition(".")[2]
    public_name = f"{package}.{name}" + "Pipeline" * (target == _FORMAT_1_PIPELINE)
    if package in PACKAGES and public_name in _read_shipped_targets():
        migrated["_target_"] = public_name
    return migrated


@cache
def _read_shipped_targets() -> dict[str, str]:
    return {
        target: file.stem
        for file in sorted(CONFIG_DIRECTORY.glob("*/*.yaml"), reverse=True)
        if (target := yaml.load(file.read_bytes(), yaml.CSafeLoader).get("_target_"))
    }
