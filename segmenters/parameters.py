"""How a segmenter's parameters are declared and held."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, NoReturn

from segmenters.errors import SegmenterError


class PathParameter(NamedTuple):
    """Declares that a parameter's value, or each of its items, may be a path.

    Attributes:
        content: A dictionary file, a segmenter's directory, or some other directory.
        reserved: The values that are names, and not paths.
    """

    content: Literal["dictionary", "model", "directory"]
    reserved: tuple[str, ...] = ()


def freeze_collection(value: Any) -> Any:
    """Copy a mutable `value` into an equal one that raises an error on a change in place."""
    if isinstance(value, list | Iterator):
        return _ReadOnlyList(value)
    if isinstance(value, dict):
        return _ReadOnlyDict(value)
    return frozenset(value) if isinstance(value, set) else value


def _reject_change(*arguments: Any, **keywords: Any) -> NoReturn:
    raise SegmenterError(
        "a model's user_dictionary and keep_whole cannot be changed in place; assign a new value, "
        "as in model.user_dictionary = [*model.user_dictionary, word]"
    )


class _ReadOnlyList(list[Any]):
    append = extend = insert = remove = pop = clear = sort = reverse = _reject_change
    __setitem__ = __delitem__ = __imul__ = _reject_change

    def __iadd__(self, items: Any) -> list[Any]:  # type: ignore[override, misc]
        return [*self, *items]

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class _ReadOnlyDict(dict[Any, Any]):
    update = setdefault = pop = popitem = clear = __setitem__ = __delitem__ = _reject_change

    def __ior__(self, items: Any) -> dict[Any, Any]:  # type: ignore[override, misc]
        return dict(self) | dict(items)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)
