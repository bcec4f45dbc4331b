import importlib

import pytest
import yaml

from tests.conftest import ROOT


@pytest.fixture
def build_corpus():
    """Builds a corpus from its shipped YAML file, with overrides."""

    def build_from_config(option, **overrides):
        settings = yaml.safe_load((ROOT / "conf" / "corpus" / f"{option}.yaml").read_bytes())
        del settings["defaults"]
        module, _, name = settings.pop("_target_").rpartition(".")
        return getattr(importlib.import_module(module), name)(**settings | overrides)

    return build_from_config


@pytest.fixture
def data_directory(tmp_path, monkeypatch):
    """An empty data directory."""
    monkeypatch.setenv("SEGBENCH_DATA", str(tmp_path / "语料"))
    return tmp_path / "语料"
