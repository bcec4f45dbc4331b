"""Validates a config node against the constructor that its `_target_` names."""

import difflib
import inspect
import pkgutil
import typing
from annotationlib import Format
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from types import NoneType
from typing import Any, Self

import pydantic

import segmenters
from pipelines.messages.errors import InputError
from segmenters.parameters import PathParameter

PACKAGES = ("pipelines", "scorers", "segmenters")
_PYDANTIC_CONFIG = pydantic.ConfigDict(coerce_numbers_to_str=True, arbitrary_types_allowed=True)


@dataclass(frozen=True)
class Component:
    """A constructor with validated arguments.

    Attributes:
        name: The node's `name`, or else the name of its config option.
        target: The class or function that `_target_` names.
        settings: The keyword arguments for `target`.
    """

    name: str
    target: Callable[..., Any]
    settings: Mapping[str, Any]

    @classmethod
    def from_node(
        cls,
        key: str,
        node: Any,
        *,
        name: str,
        is_model: bool = False,
        injected: Collection[str] = (),
    ) -> Self:
        """Import a node's `_target_`, and validate the other keys against its signature.

        Args:
            key: The node's dotted key, for error messages.
            node: The resolved config node.
            name: The name to use if the node has no `name`.
            is_model: Whether the target is a segmenter or tagger. A config names its dictionaries
                by their paths, whatever the constructor's annotations.
            injected: Parameters that the caller passes to `build`, and the node must not set.

        Raises:
            InputError: The target cannot be imported, or an argument is unknown, missing or
                of the wrong type.
        """
        if not isinstance(node, Mapping) or "_target_" not in node:
            raise InputError(f"{key} must be a config with a _target_, not {node!r}")
        target = _import_target(key, str(node["_target_"]))
        parameters = _get_parameters(target)
        hints = {**_get_type_hints(target), **(_get_dictionary_types(target) if is_model else {})}
        arguments = {setting: value for setting, value in node.items() if setting != "_target_"}
        name = str(arguments.get("name") or name)
        if "name" not in parameters:
            arguments.pop("name", None)
        configurable = {p.name: p for p in parameters.values() if p.name not in injected}
        if not any(p.kind is p.VAR_KEYWORD for p in parameters.values()):
            validate_keys(key, arguments, configurable)
        for setting, parameter in configurable.items():
            is_variadic = parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
            is_required = parameter.default is parameter.empty and not is_variadic
            if is_required and arguments.get(setting) is None:
                raise InputError(f"{key}={name} needs {key}.{setting}=...")
        settings = {
            setting: validate_value(f"{key}.{setting}", value, hints.get(setting, Any))
            for setting, value in arguments.items()
        }
        return cls(name, target, settings)

    def accepts(self, parameter: str) -> bool:
        """Return whether the constructor has a parameter.

        Args:
            parameter: The parameter's name.
        """
        return parameter in _get_parameters(self.target)

    def build(self, **replacements: Any) -> Any:
        """Call the constructor, and return its result.

        Args:
            **replacements: Arguments that extend or replace `settings`.
        """
        return self.target(**{**self.settings, **replacements})


def validate_value(key: str, value: Any, annotation: Any) -> Any:
    """Return a setting's value, converted to its annotated type.

    Args:
        key: The setting's dotted key, for the error message.
        value: The value in the config.
        annotation: The expected type.

    Raises:
        InputError: `value` cannot be converted. The message says which values are valid.
    """
    try:
        return _get_type_adapter(annotation).validate_python(value)
    except pydantic.ValidationError as error:
        expected = dict.fromkeys(item["msg"].removeprefix("Input ") for item in error.errors())
        raise InputError(f"{key} is {value!r}, but it {' or '.join(expected)}") from None


def validate_keys(
    parent: str, keys: Collection[str], valid_keys: Collection[str], hint: str = ""
) -> None:
    """Reject unknown keys.

    Args:
        parent: The dotted key of the node that holds `keys`; empty for the root.
        keys: The keys in the config.
        valid_keys: The keys that are allowed.
        hint: Text to append to the error message.

    Raises:
        InputError: A key is not in `valid_keys`. The message lists those, and the closest one.
    """
    for key in keys:
        if key not in valid_keys:
            closest = difflib.get_close_matches(str(key), valid_keys, 1)
            suggestion = f"did you mean {closest[0]}? " if closest else ""
            choices = (
                f"the choices are {', '.join(valid_keys)}" if valid_keys else "it has no settings"
            )
            full_key = f"{parent}.{key}" if parent else key
            raise InputError(f"there is no setting {full_key}: {suggestion}{choices}{hint}")


def find_values(node: Any, *keys: str) -> Iterator[Any]:
    """Yield the values of some keys, at any depth of a config.

    Args:
        node: A config as nested dictionaries and lists.
        *keys: The keys to search for.
    """
    if isinstance(node, Mapping):
        for key, value in node.items():
            if key in keys:
                yield value
            yield from find_values(value, *keys)
    elif isinstance(node, list):
        for item in node:
            yield from find_values(item, *keys)


def find_code_names(node: Any) -> list[str]:
    """Return the dotted names of the classes and functions that a config would import.

    Args:
        node: A config as nested dictionaries and lists.
    """
    return list(map(str, find_values(node, "_target_", "function")))


def get_path_parameters(target: Any) -> Mapping[str, PathParameter]:
    """Return the parameters of a segmenter or tagger that may name files.

    Args:
        target: A class, or a function that loads a model and accepts the base class's parameters.
    """
    if hasattr(target, "get_path_parameters"):
        return target.get_path_parameters()
    return getattr(target, "path_parameters", None) or segmenters.Segmenter.get_path_parameters()


def _get_dictionary_types(target: Callable[..., Any]) -> dict[str, Any]:
    """The default shows whether a parameter takes several dictionaries, one, or one or none."""
    defaults = {name: parameter.default for name, parameter in _get_parameters(target).items()}
    types_by_default = {tuple: list[str], list: list[str], str: str, NoneType: str | None}
    return {
        name: types_by_default.get(type(defaults.get(name)), str | list[str] | None)
        for name, parameter in get_path_parameters(target).items()
        if parameter.content == "dictionary"
    }


def _import_target(key: str, dotted_name: str) -> Callable[..., Any]:
    try:
        return pkgutil.resolve_name(dotted_name)
    except (ImportError, AttributeError, ValueError) as error:
        hint = "install its package, or put its directory on PYTHONPATH"
        if (package := dotted_name.partition(".")[0]) in PACKAGES:
            hint = f"{package} is segbench's own package, so a module of yours needs another name"
        raise InputError(
            f"{key}._target_: cannot import {dotted_name} ({error}); {hint}"
        ) from error


@cache
def _get_parameters(target: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    # An annotation may name a type that is imported only under TYPE_CHECKING.
    return inspect.signature(target, annotation_format=Format.FORWARDREF).parameters


@cache
def _get_type_hints(target: Callable[..., Any]) -> Mapping[str, Any]:
    try:
        return typing.get_type_hints(target.__init__ if isinstance(target, type) else target)  # type: ignore[misc]
    except NameError:
        return {}


@cache
def _get_type_adapter(annotation: Any) -> pydantic.TypeAdapter[Any]:
    return pydantic.TypeAdapter(annotation, config=_PYDANTIC_CONFIG)
