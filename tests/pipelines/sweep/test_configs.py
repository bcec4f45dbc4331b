"""Every shipped config composes and builds, and every segmenter's conforms."""

import dataclasses
import inspect
import json
import pkgutil
from annotationlib import Format
from collections import defaultdict
from functools import cache

import pytest
import yaml
from hydra import compose, initialize_config_dir

from pipelines.config.plan import CONFIG_DIRECTORY
from pipelines.messages.errors import InputError
from pipelines.sweep.schema import make_plan
from segmenters import SegmenterError
from segmenters.checks import check_segmenter

REQUIRED_OVERRIDES = {
    "segmenter=saved": ["segmenter.path=model"],
    "segmenter=huggingface": ["segmenter.model=checkpoint"],
    "segmenter=precomputed": ["segmenter.path=output.txt"],
    "segmenter=callable": ["segmenter.function=rjieba.cut"],
}
OPTIONS = [
    f"{file.parent.name}={file.stem}"
    for file in sorted(CONFIG_DIRECTORY.glob("*/*.yaml"))
    if file.parent.name not in ("scorer", "tagger")  # These follow the pipeline.
]
# The neural segmenters are checked in their own tests, with tiny networks.
CLASSICAL = [
    "fmm",
    "bmm",
    "bimm",
    "jieba",
    "hmm",
    "dag",
    "fastjieba",
    "crf",
    "fastcrf",
    "svm",
    "callable",
]


def compose_config(*overrides):
    with initialize_config_dir(str(CONFIG_DIRECTORY)):
        return compose("config", list(overrides), return_hydra_config=True)


def plan(*overrides):
    config = compose_config(*overrides)
    return make_plan(config, config.hydra.runtime.choices)


@cache
def get_option_plan(option):
    return plan(option, *REQUIRED_OVERRIDES.get(option, []))


@pytest.mark.parametrize("option", OPTIONS)
def test_every_option_builds_a_plan(option):
    option_plan = get_option_plan(option)
    assert option_plan.pipeline.system and option_plan.pipeline.dataset
    assert option_plan.settings["seed"] == 0


@pytest.mark.parametrize("name", CLASSICAL)
def test_every_segmenter_conforms(name):
    option = f"segmenter={name}"
    segmenter = plan(option, *REQUIRED_OVERRIDES.get(option, [])).pipeline.segmenter
    dictionary_setting = {"dictionary": "train"} if segmenter.accepts("dictionary") else {}
    check_segmenter(lambda **settings: segmenter.build(**dictionary_setting, **settings))


def get_defaults(target):
    fields = dataclasses.fields(target) if dataclasses.is_dataclass(target) else ()
    factory_defaults = {f.name: f.default_factory() for f in fields if callable(f.default_factory)}
    parameters = inspect.signature(target, annotation_format=Format.FORWARDREF).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty} | factory_defaults


def test_configs_name_public_classes_and_agree_with_their_defaults():
    """Options may share a class, so each default of a constructor must be that of some option."""
    values = defaultdict(list)
    for option in OPTIONS:
        if (group := option.partition("=")[0]) in ("segmenter", "corpus", "pipeline"):
            nodes = yaml.safe_load(get_option_plan(option).config)
            for node in filter(None, (nodes[group], nodes["scorer"], nodes.get("tagger"))):
                assert node["_target_"].count(".") == 1, node["_target_"]
                for key, value in node.items():
                    values[node["_target_"], key].append(value)
    differing = set()
    for (target, key), config_values in values.items():
        if key in (defaults := get_defaults(pkgutil.resolve_name(target))):
            default = json.loads(json.dumps(defaults[key], default=dict))
            if not any(value == default or not (value or default) for value in config_values):
                differing.add(key)
    # A config takes these from the corpus, which a constructor does not know.
    assert differing <= {"dictionary", "standard", "name"}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["+segmenter.max_lenght=3"], "did you mean max_length"),
        (["+sede=1"], "did you mean seed"),
        (["segmenter.index=btree"], "'trie' or 'hash'"),
        (["segmenter.max_length=long"], "valid integer"),
        (["segmenter.keep_whole=[urls]"], "url, email, number, latin"),
        (["segmenter=fastcrf", "segmenter.dropout=1"], "below 1"),
        (["corpus.split=train"], "'test' or 'dev'"),
        (["seed=-1"], "seed must be"),
        (["+tracking.url=x"], "did you mean uri"),
        (["segmenter._target_=nowhere.Model"], "PYTHONPATH"),
        (["scorer._target_=scorers.Mine"], "needs another name"),
    ],
)
def test_invalid_setting_error_lists_valid_values(overrides, message):
    with pytest.raises((InputError, SegmenterError), match=message):
        plan(*overrides)
