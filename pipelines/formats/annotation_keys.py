"""Selects the JSON key that contains the gold or the prediction.

Many systems copy the gold into their output. Reading that key would score the gold against itself,
so a key is selected only if the key names are unambiguous.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipelines.messages.errors import InputError
from scorers.errors import Role
from scorers.names import format_examples

PREDICTED_KEY = re.compile(r"(?:^|[\W_])pred(?:s|icts?|icted|ictions?)?(?:$|[\W_])")
_GOLD_KEY = re.compile(r"(?:^|[\W_])(?:gold|true|truth)(?:$|[\W_])")


@dataclass(frozen=True)
class AnnotationKeys:
    """The key names of one task.

    Attributes:
        noun: What the annotation consists of, for messages.
        default_names: Conventional keys of the annotation.
        predicted_names: Conventional keys of a prediction.
        unrelated_names: Keys that never contain the annotation.
        is_annotation: Tests whether the value of any other key could be an annotation.
    """

    noun: str
    default_names: Collection[str]
    predicted_names: Collection[str]
    unrelated_names: Collection[str]
    is_annotation: Callable[[Any], object]

    def select_keys(
        self,
        records: Sequence[Mapping[str, Any]],
        path: Path,
        role: Role,
        requested_key: str | None,
        excluded_keys: Collection[str] = (),
    ) -> list[str]:
        """Select the key of one annotation.

        Args:
            records: The file's records, with lower-case keys.
            path: The file's path.
            role: Whether to select the gold or the prediction.
            requested_key: The key that the user named, if any.
            excluded_keys: Keys of the other role, in a file that contains both.

        Returns:
            The key, or several if records use different conventional names.

        Raises:
            InputError: If no key qualifies, or more than one does.
        """
        keys = self._classify_keys(records)
        option = f"--{role}-key, or pipeline.{role}_key= in a run"
        if requested_key is not None:
            if (key := requested_key.strip().lower()) not in keys:
                raise InputError(
                    f"{path} has no key {requested_key}; it has {format_examples(keys)}"
                )
            return [key]
        candidates = [key for key in keys if keys[key] and key not in excluded_keys]
        predicted = list(filter(PREDICTED_KEY.search, candidates))
        gold = [key for key in candidates if _GOLD_KEY.search(key) and key not in predicted]
        others = [key for key in candidates if key not in (*predicted, *gold)]
        if role == "predicted":
            best = (
                [k for k in predicted if k in self.predicted_names] or predicted or others or gold
            )
        else:
            best = gold or [k for k in others if k in self.default_names] or others or predicted
        are_synonyms = set(best) <= {*self.default_names, *self.predicted_names}
        if best[1:] and (not are_synonyms or any(len(r.keys() & best) > 1 for r in records)):
            message = f"may hold the {role} {self.noun} under {' or '.join(best[:5])}"
            raise InputError(f"{path} {message}; choose one with {option}")
        if not best:
            message = f"has no {role} {self.noun} under its keys ({format_examples(keys)})"
            raise InputError(f"{path} {message}; name the key with {option}")
        return best

    def _classify_keys(self, records: Iterable[Mapping[str, Any]]) -> dict[str, bool]:
        """Map each key to whether it could contain an annotation in some record."""
        keys: dict[str, bool] = {}
        for record in records:
            for key, value in record.items():
                if not keys.get(key):
                    keys[key] = key not in self.unrelated_names and self._is_candidate(key, value)
        return keys

    def _is_candidate(self, key: str, value: Any) -> bool:
        if key in self.default_names and isinstance(value, list | dict):
            return True
        if isinstance(value, int) or _contains_floats(value):
            return False
        return bool(PREDICTED_KEY.search(key) or self.is_annotation(value))


def _contains_floats(value: Any) -> bool:
    while isinstance(value, list) and value:
        value = value[0]
    return isinstance(value, float)
