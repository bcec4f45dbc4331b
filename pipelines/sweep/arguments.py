"""Translates the command line, as users type it, into Hydra's override grammar."""

import argparse
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException

from pipelines.runs.run_directory import is_run_directory
from pipelines.sweep.overrides import quote_value
from pipelines.tracking.address import strip_credentials

_OVERRIDE = re.compile(r"([+~]{0,2}\w[\w@/.-]*)=(.*)", re.DOTALL)
_PLAIN_VALUE = re.compile(r"[A-Za-z/.][A-Za-z0-9_./-]*")
_FUNCTION = re.compile(r"(?:range|choice|glob|interval|sort|shuffle|tag|int|float|str)\(.*\)")
_GROUP_SWEEP = re.compile(r"((?:pipeline|segmenter|corpus|scorer)(?:@[\w.]+)?)=([\w/-]+),.+")


@dataclass(frozen=True)
class Arguments:
    """The arguments of `segbench run`.

    Attributes:
        overrides: The overrides, quoted where Hydra's grammar requires it.
        config_flags: `--config-dir`, `--config-path` and `--config-name`, with their values.
        action_flags: All other flags, such as `--multirun`, `--cfg` and `--help`.
    """

    overrides: list[str]
    config_flags: list[str]
    action_flags: list[str]

    @classmethod
    def parse(cls, argv: Sequence[str]) -> Self:
        """Parse a command line.

        A `tracking.uri` with credentials moves to `MLFLOW_TRACKING_URI`, so that no file gets it.

        Args:
            argv: The arguments after `segbench run`.
        """
        config_flags, remaining = _parse_config_flags(argv)
        arguments = cls([], config_flags, [])
        is_multirun = _has_multirun_flag(remaining)
        for argument in remaining:
            if match := _OVERRIDE.fullmatch(argument):
                key, value = match.groups()
                key = "experiment" if key == "+experiment" else key
                if key.lstrip("+") == "tracking.uri":
                    value = _move_credentials_to_environment(value)
                value = _quote_if_needed(value, is_multirun=is_multirun, may_be_path="." in key)
                arguments.overrides.append(f"{key}={value}")
            elif argument.startswith("~"):
                arguments.overrides.append(argument)
            else:
                arguments.action_flags.append(argument)
        return arguments

    @property
    def is_multirun(self) -> bool:
        """Whether `--multirun` is among the flags."""
        return _has_multirun_flag(self.action_flags)

    @property
    def may_set_mode(self) -> bool:
        """Whether an override can change `hydra.mode`, as an experiment does."""
        prefixes = ("experiment=", "hydra.searchpath=", "hydra.mode=")
        return any(override.startswith(prefixes) for override in self.overrides)

    @property
    def initial_choices(self) -> list[str]:
        """Overrides that select the first option of each swept config group.

        Hydra composes a sweep's config with each swept group at its default. Without these, it
        rejects `segmenter=crf,svm segmenter.epochs=3`, because the default has no `epochs`.
        """
        matches = filter(None, map(_GROUP_SWEEP.fullmatch, self.overrides))
        return [f"{match[1]}={match[2]}" for match in matches]

    def find_sweeps(self) -> list[Override]:
        """Return the overrides that have several values."""
        parsed = filter(None, map(_parse_override, self.overrides))
        return [override for override in parsed if override.is_sweep_override()]

    def build_argv(self) -> list[str]:
        """Return the arguments for `hydra.main`."""
        # Hydra warns if --multirun contradicts the mode of a config.
        mode = ["hydra.mode=MULTIRUN"] * self.is_multirun
        flags = [*self.config_flags, *self.action_flags]
        return [*self.initial_choices, *self.overrides, *mode, *flags]

    def build_query_argv(self) -> list[str]:
        """Return arguments that make `hydra.main` print its `hydra` node, and run nothing."""
        swept = {override.input_line for override in self.find_sweeps()}
        fixed = [override for override in self.overrides if override not in swept]
        return [*self.initial_choices, *fixed, *self.config_flags, "--cfg=hydra"]


def _has_multirun_flag(argv: Sequence[str]) -> bool:
    return "-m" in argv or "--multirun" in argv


def _parse_config_flags(argv: Sequence[str]) -> tuple[list[str], list[str]]:
    parser = argparse.ArgumentParser("segbench run", add_help=False, allow_abbrev=False)
    for name in ("dir", "path", "name"):
        parser.add_argument(f"--config-{name}", f"-c{name[0]}", dest=name)
    # Unregistered, -c would be taken for a prefix of the flags above.
    argv = ["--cfg" if argument == "-c" else argument for argument in argv]
    flags, remaining = parser.parse_known_args(argv)
    if flags.dir and not flags.path and is_run_directory(Path(flags.dir)):
        flags.path, flags.dir = flags.dir, None  # Else the shipped config.yaml would shadow it.
    if flags.name and Path(flags.name).is_file() and not (flags.path or flags.dir):
        flags.path, flags.name = str(Path(flags.name).parent), Path(flags.name).name
    if flags.path and Path(flags.path).is_dir():
        flags.path = Path(flags.path).absolute()  # Hydra's base is the calling module's directory.
    return [f"--config-{name}={value}" for name, value in vars(flags).items() if value], remaining


def _move_credentials_to_environment(value: str) -> str:
    uri = value.strip("'\"")
    if strip_credentials(uri) == uri:
        return value
    os.environ["MLFLOW_TRACKING_URI"] = uri
    return "null"


def _quote_if_needed(value: str, *, is_multirun: bool = False, may_be_path: bool = True) -> str:
    if not value or _PLAIN_VALUE.fullmatch(value):
        return value
    path = os.path.expanduser(value) if value.startswith("~/") else value  # noqa: PTH111
    # An integer stays unquoted even if a file has that name: string settings accept numbers.
    if may_be_path and os.path.lexists(path) and not re.fullmatch(r"0|[1-9]\d*", value):
        return quote_value(path)
    if _FUNCTION.fullmatch(value) or _parse_override(f"key={value}"):
        return value
    if value[0] + value[-1] == "[]":
        return f"[{_quote_items(value[1:-1])}]"
    return _quote_items(value) if is_multirun and "," in value else quote_value(path)


def _quote_items(values: str) -> str:
    return ",".join(_quote_if_needed(item.strip()) for item in values.split(","))


def _parse_override(override: str) -> Override | None:
    try:
        return OverridesParser.create().parse_override(override)
    except HydraException:
        return None
