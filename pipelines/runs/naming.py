"""Job names that show only the settings that differ, such as `hmm normalize=false`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import Any

from pipelines.config.components import get_path_parameters
from pipelines.config.plan import Plan
from pipelines.config.recorded import find_shipped_target
from pipelines.runs.run_directory import Job

_KEYS_IN_NAME = ("segmenter.name", "corpus.name")
SEED_KEYS = ("seed", "segmenter.seed", "tagger.seed")
_EMPTY_VALUES = {"null", "[]"}
_MAX_VALUE_LENGTH = 48
_MIN_PREFIX_LENGTH = 8
_PATH = r"(?<![^\[,])[^\[,/]*/[^\],]*"  # A value, or an item of a list, with a slash in it.

type Choices = Mapping[str, Sequence[str]]
"""The distinct values of each varying setting, by dotted key."""


class JobNames:
    """A callable that names the jobs of a sweep.

    Args:
        plans: Plans or jobs that together have every swept value.
    """

    def __init__(self, plans: Iterable[Plan | Job] = ()) -> None:
        groups = defaultdict(list)
        for plan in plans:
            groups[_get_system_and_dataset(plan)].append(format_settings(plan.settings))
        self._short_systems = strip_common_prefix(system for system, _ in groups)
        self._choices: dict[str, Sequence[str]] = {}
        for group in groups.values():
            self._choices |= find_varying_settings(group)
        if "seed" in self._choices:
            for key in SEED_KEYS[1:]:
                self._choices.pop(key, None)

    def __call__(self, plan: Plan | Job) -> str:
        system, dataset = _get_system_and_dataset(plan)
        assignments = format_assignments(format_settings(plan.settings), self._choices)
        return " ".join([f"{self._short_systems.get(system, system)}-{dataset}", *assignments])


def strip_common_prefix(names: Iterable[str]) -> dict[str, str]:
    """Map each name to itself without the long prefix that all distinct names share.

    The prefix ends at one of `. _ - /` or a space, has at least 8 characters, and leaves a letter
    in every name. Without such a prefix, or with one distinct name, names map to themselves.

    Args:
        names: System names, such as `test2022.zh-en.hyp.Online-B`.
    """
    distinct = list(dict.fromkeys(names))
    prefix_length = _measure_common_prefix(distinct) if len(distinct) > 1 else 0
    for end in range(prefix_length, _MIN_PREFIX_LENGTH - 1, -1):
        is_informative = all(any(map(str.isalpha, name[end:])) for name in distinct)
        if distinct[0][end - 1] in "._-/ " and is_informative:
            return {name: name[end:] for name in distinct}
    return {name: name for name in distinct}


def format_settings(settings: Mapping[str, Any]) -> dict[str, str]:
    """Return settings as text, without a standard that only repeats the corpus's name.

    Args:
        settings: Values by dotted key.
    """
    text = {key: _format_value(value) for key, value in settings.items()}
    if text.get("segmenter.standard") in (text.get("corpus.name"), text.get("train_corpus.name")):
        text.pop("segmenter.standard", None)
    return text


def find_varying_settings(
    jobs: Sequence[Mapping[str, str]], prefixes: tuple[str, ...] = ("",)
) -> Choices:
    """Return the settings that differ between jobs, except those implied by a component's name.

    Args:
        jobs: Each job's result of `format_settings`.
        prefixes: Only keys with one of these prefixes are considered.
    """
    values: dict[str, dict[str | None, list[str]]] = defaultdict(lambda: defaultdict(list))
    for settings in jobs:
        for key, value in settings.items():
            if key.startswith(prefixes) and key not in _KEYS_IN_NAME:
                name = f"{key.partition('.')[0]}.name"
                values[key][None if key == name else settings.get(name)].append(value)
    choices = {}
    for key, by_name in values.items():
        all_values = [value for group in by_name.values() for value in group]
        # A setting that only some jobs have is shown only if it adds data or another model.
        is_added = (
            len(all_values) < len(jobs)
            and set(all_values) - _EMPTY_VALUES
            and _is_resource(key, by_name)
        )
        if is_added or any(len(set(group)) > 1 for group in by_name.values()):
            choices[key] = sorted(set(all_values))
    return choices


def format_assignments(settings: Mapping[str, str], choices: Choices) -> list[str]:
    """Return `key=value`, with a shortened key, for each varying setting of a job.

    Args:
        settings: The job's result of `format_settings`.
        choices: The result of `find_varying_settings`.
    """
    # Beside a segmenter's name, a tagger's shortened key would read as the segmenter's.
    short_keys = {
        key: key if key.startswith("tagger.") else key.removesuffix(".name").split(".", 1)[-1]
        for key in choices
    }
    key_counts = Counter(short_keys.values())
    labels = {key: short if key_counts[short] == 1 else key for key, short in short_keys.items()}
    return [
        f"{labels[key]}={_shorten_value(settings[key], choices[key])}"
        for key in sorted(choices)
        if key in settings
    ]


def _is_resource(key: str, component_names: Iterable[str | None]) -> bool:
    """Check whether `key` selects a corpus, or is a path parameter of the named segmenters."""
    group, _, setting = key.rpartition(".")
    if setting in ("name", "standard"):
        return True
    targets = (find_shipped_target(group, str(name)) for name in component_names)
    return group == "segmenter" and any(setting in get_path_parameters(t) for t in targets)


def _measure_common_prefix(sequences: Iterable[Sequence[str]]) -> int:
    columns = zip(*sequences, strict=False)
    return len(list(takewhile(lambda column: len(set(column)) == 1, columns)))


def _get_system_and_dataset(plan: Plan | Job) -> tuple[str, str]:
    source = plan if isinstance(plan, Job) else plan.pipeline
    return source.system, source.dataset


def _shorten_value(value: str, alternatives: Sequence[str]) -> str:
    """Round a long float, remove the directories shared with `alternatives`, and truncate."""
    if re.fullmatch(r"-?\d+\.\d{9,}(e-\d+)?", value):
        return f"{float(value):.4g}"
    paths = [path for text in (value, *alternatives) for path in re.findall(_PATH, text)]
    shared_depth = _measure_common_prefix(path.split("/")[:-1] for path in paths)
    value = re.sub(_PATH, lambda path: path[0].split("/", shared_depth)[-1], value)
    return value if len(value) <= _MAX_VALUE_LENGTH else "…" + value[1 - _MAX_VALUE_LENGTH :]


def _format_value(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_format_value, value))}]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
