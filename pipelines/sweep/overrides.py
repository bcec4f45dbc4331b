"""Builds Hydra overrides, and applies them to a run or sweep that is about to start."""

from hydra.core.override_parser.types import Quote, QuotedString
from omegaconf import DictConfig, OmegaConf, read_write


def quote_value(text: str) -> str:
    """Return an override value that Hydra parses as a literal string.

    Args:
        text: The string. `${...}` in it is escaped.
    """
    return QuotedString(_escape_interpolations(text), Quote.single).with_quotes()


def set_hydra_value(config: DictConfig, key: str, value: str | int | None) -> None:
    """Set a key of the `hydra` node, in the driver's config and in that of every job.

    Hydra composes each job's config again from the overrides, and requires its launcher and
    sweeper nodes to equal the driver's.

    Args:
        config: The driver's config, modified in place.
        key: A dotted key below `hydra`.
        value: The literal value.
    """
    literal = "null" if value is None else value
    if isinstance(value, str):
        literal, value = quote_value(value), _escape_interpolations(value)
    with read_write(config.hydra):
        OmegaConf.update(config.hydra, key, value, force_add=True)
    add_job_override(config, f"++hydra.{key}={literal}")


def add_job_override(config: DictConfig, override: str) -> None:
    """Apply an override of the `hydra` node to every job that is launched from now on.

    Args:
        config: The driver's config, modified in place.
        override: An override in Hydra's grammar.
    """
    with read_write(config.hydra):
        config.hydra.overrides.hydra.append(override)


def _escape_interpolations(text: str) -> str:
    return text.replace("${", r"\${")
