"""The config schema. A node's types are the annotations of the constructor in its `_target_`."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import yaml

from pipelines.config.components import Component, find_code_names, validate_keys, validate_value
from pipelines.config.plan import Plan, Tracking
from pipelines.config.recorded import get_option_name, migrate_config
from pipelines.messages.errors import InputError
from pipelines.tracking.address import strip_credentials

if TYPE_CHECKING:
    from omegaconf import DictConfig

INJECTED_NODES = ("segmenter", "tagger", "corpus", "train_corpus", "standards")
"""Top-level nodes that are passed to a pipeline whose constructor has such a parameter."""
_TOP_LEVEL_KEYS = ("pipeline", "scorer", *INJECTED_NODES, "seed", "cache", "resume", "tracking")
_MAX_SEED = 2**32 - 1


def make_plan(config: DictConfig, choices: Mapping[str, Any]) -> Plan:
    """Resolve and validate a config that Hydra has composed.

    Args:
        config: The job's config. Its `hydra` node is ignored.
        choices: The option selected from each config group.

    Raises:
        InputError: The config is invalid.
    """
    from omegaconf import OmegaConf

    job_config = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    values: Any = OmegaConf.to_container(job_config, resolve=True, throw_on_missing=True)
    # Only a recorded config has a pipeline that no config group selected.
    return build_plan(values if "pipeline" in choices else migrate_config(values), choices)


def build_plan(values: Mapping[str, Any], choices: Mapping[str, Any]) -> Plan:
    """Validate a resolved config, and construct its pipeline. No data is read.

    Args:
        values: The config, as nested dictionaries.
        choices: The option selected from each config group, where that is known.

    Raises:
        InputError: The config is invalid.
    """
    validate_keys("", values, _TOP_LEVEL_KEYS)
    for key in _TOP_LEVEL_KEYS:
        if key not in (*values, *INJECTED_NODES):
            raise InputError(f"the config has no {key}, which every job needs")
    seed = validate_value("seed", values["seed"], int)
    if not 0 <= seed <= _MAX_SEED:
        raise InputError(f"seed must be from 0 to {_MAX_SEED}, not {seed}")

    def build_component(key: str, **options: Any) -> Component:
        name = choices.get(key) or get_option_name(values[key]) or key
        return Component.from_node(key, values[key], name=name, **options)

    pipeline = build_component("pipeline", injected=INJECTED_NODES)
    injected: dict[str, Any] = {}
    for key in filter(pipeline.accepts, INJECTED_NODES):
        if key == "standards":
            injected[key] = {
                name: Component.from_node(f"{key}.{name}", node, name=name)
                for name, node in validate_value(key, values.get(key, {}), dict[str, Any]).items()
            }
        elif key in values:
            injected[key] = build_component(key, is_model=key in ("segmenter", "tagger"))
        elif key != "train_corpus":
            raise InputError(f"the config has no {key}, which pipeline={pipeline.name} needs")
    tracking = Tracking.from_mapping(values["tracking"])
    record = {key: values[key] for key in values if key in injected or key not in INJECTED_NODES}
    uri = tracking.uri and strip_credentials(tracking.uri)
    record["tracking"] = values["tracking"] | {"uri": uri}
    scorer = build_component("scorer")
    scorer.build()  # The constructor validates the values.
    result_keys = ("pipeline", "scorer", "seed", *injected)
    return Plan(
        pipeline_name=pipeline.name,
        pipeline=pipeline.build(**injected),
        scorer=scorer,
        tracking=tracking,
        cache=validate_value("cache", values["cache"], bool),
        resume=validate_value("resume", values["resume"], bool),
        settings=dict(_flatten_settings({key: record.get(key, {}) for key in result_keys})),
        config=yaml.dump(record, Dumper=yaml.CSafeDumper, allow_unicode=True, sort_keys=False),
        code={key: find_code_names(node) for key, node in record.items()},
    )


def _flatten_settings(node: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in node.items():
        if isinstance(value, Mapping):
            yield from _flatten_settings(value, f"{prefix}{key}.")
        elif key != "_target_":
            yield f"{prefix}{key}", value
