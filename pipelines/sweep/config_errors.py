"""Turns the exceptions of Hydra, OmegaConf and PyYAML into messages that name the fix."""

import sys
from importlib.util import find_spec

import yaml
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from pipelines.config.components import validate_keys
from pipelines.messages.errors import InputError
from pipelines.sweep.arguments import Arguments

CONFIG_ERRORS = (HydraException, OmegaConfBaseException, yaml.YAMLError)
_EXTRA_BY_PLUGIN = {
    "ray": "ray",
    "submitit_slurm": "slurm",
    "submitit_local": "slurm",
    "optuna": "optuna",
    "tpe": "optuna",
}
_CORPUS_HINT = " For your own files, add corpus=files."
_SWEEP_HINT = (
    " In a sweep, every segmenter needs the setting; run the others separately, and combine the "
    "results with `segbench compare`."
)


def format_config_error(error: Exception, arguments: Arguments) -> str:
    """Return the message for an error in composing or resolving a config.

    Args:
        error: An instance of `CONFIG_ERRORS`.
        arguments: The command line that caused it.
    """
    if isinstance(error, MissingMandatoryValue):
        return f"this config needs {error.full_key}=..."
    if isinstance(error, MissingConfigException) and error.options:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        if group.startswith("hydra/") and option in _EXTRA_BY_PLUGIN:
            return _format_missing_extra(option, _EXTRA_BY_PLUGIN[option])
        return f"there is no {group}={option}: the choices are {', '.join(sorted(error.options))}"
    cause = error.__cause__
    if isinstance(cause, OmegaConfBaseException):
        try:
            _validate_overridden_key(cause, arguments)
        except InputError as unknown_key:
            return str(unknown_key)
    if isinstance(error, OverrideParseException):
        return f"cannot read {error.override!r}; write KEY=VALUE, and quote an unusual value"
    if isinstance(error, OmegaConfBaseException):
        return f"{error.full_key}: " * bool(error.full_key) + _get_first_line(error)
    if isinstance(cause, OmegaConfBaseException):
        return f"{_get_first_line(error)}: {_get_first_line(cause)}"
    if "--multirun" in str(error) and (sweeps := arguments.find_sweeps()):
        if sweeps[0].is_interval_sweep() and not find_spec("optuna"):
            return _format_missing_extra("tuning", "optuna")
        return f"{sweeps[0].input_line} has several values; to sweep over them, add -m (--multirun)"
    return str(error).partition("\n\n")[0].strip()


def _format_missing_extra(feature: str, extra: str) -> str:
    major, minor = sys.version_info[:2]
    if extra == "ray" and (major, minor) > (3, 14):
        return (
            f"launcher=ray is unavailable, because Ray has no build for Python {major}.{minor}; "
            "use Python 3.14, or launcher=joblib or slurm"
        )
    return f'{feature} needs an extra: in the clone, run pip install -e ".[{extra}]"'


def _validate_overridden_key(error: OmegaConfBaseException, arguments: Arguments) -> None:
    if not isinstance(node := error.parent_node, DictConfig):
        return
    parent = str(error.full_key).rpartition(".")[0]
    hint = ""
    if "." not in parent and (option := node.get("name")):
        may_sweep = arguments.is_multirun or arguments.find_sweeps() or arguments.may_set_mode
        hint = f"\nThose are the settings of {parent}={option}."
        hint += _CORPUS_HINT * (parent == "corpus")
        hint += _SWEEP_HINT * bool(parent == "segmenter" and may_sweep)
    valid_keys = [str(key) for key in node if key not in ("_target_", "hydra")]
    validate_keys(parent, [str(error.key)], valid_keys, hint)


def _get_first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0]
