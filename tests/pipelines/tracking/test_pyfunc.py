import json
import os
import sys
from importlib import metadata
from pathlib import Path

import pytest
import requests
import yaml
from packaging.requirements import Requirement

import segmenters
from pipelines.tracking import pyfunc
from pipelines.tracking.store import Store
from tests.conftest import ROOT
from tests.pipelines.sweep.conftest import background, wait_until  # noqa: F401
from tests.pipelines.sweep.test_server import MLFLOW, find_free_port, is_healthy
from tests.stored.test_stored_mlflow import project  # noqa: F401

# MLflow starts the first uvicorn on PATH. This one sees only the packages on PYTHONPATH.
UVICORN_SCRIPT = f"""#!/bin/sh
touch "$0.started"
exec {sys.executable} -S -m uvicorn "$@"
"""


def link_requirements(requirements, site_directory):
    """Builds an environment that has only the requirements and their dependencies."""
    pending, seen = [(line, "") for line in requirements], set()
    site_directory.mkdir()
    while pending:
        line, extra = pending.pop()
        requirement = Requirement(line)
        if requirement.marker and not requirement.marker.evaluate({"extra": extra}):
            continue
        distribution = metadata.distribution(requirement.name)
        for extra in {"", *requirement.extras}:
            if (distribution.name, extra) not in seen:
                seen.add((distribution.name, extra))
                pending += [(line, extra) for line in distribution.requires or ()]
        for name in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (site_directory / name).is_symlink():
                (site_directory / name).symlink_to(distribution.locate_file(name))


def get_names(requirements):
    return {Requirement(line).name for line in requirements}


def write_manifest(directory, class_name, **settings):
    directory.mkdir(exist_ok=True)
    (directory / "model.json").write_text(json.dumps({"class": class_name, "settings": settings}))


@pytest.mark.usefixtures("project")
def test_logged_model_is_served_without_segbench(segbench, background, tmp_path):  # noqa: F811
    Path("pyproject.toml").write_text('[project]\nname = "app"\ndependencies = ["segbench"]')
    Path("uv.lock").write_text("version = 1")
    segbench("run", "tracking.log_model=true", "tracking.experiment=models", "hydra.run.dir=run")
    store = Store.open(None)
    (logged,) = store.client.search_logged_models([store.get_experiment_id("models")])
    run_id, model = logged.source_run_id, segmenters.load("run")
    package = Path.from_uri(logged.artifact_location)
    requirements = (package / "requirements.txt").read_text().splitlines()
    assert get_names(requirements) == {"mlflow", *pyfunc.SERVING_DISTRIBUTIONS}
    assert yaml.safe_load((package / "MLmodel").read_bytes())["model_id"] == logged.model_id
    assert not (package / "uv.lock").exists() and not list(package.rglob("*.pkl"))
    link_requirements(requirements, tmp_path / "site")
    assert not (tmp_path / "site" / "segmenters").exists()
    uvicorn, port = tmp_path / "bin" / "uvicorn", find_free_port()
    uvicorn.parent.mkdir()
    uvicorn.write_text(UVICORN_SCRIPT)
    uvicorn.chmod(0o755)
    path = f"{uvicorn.parent}{os.pathsep}{os.environ['PATH']}"
    options = "--model-uri", f"runs:/{run_id}/segmenter", "--env-manager=local", f"--port={port}"
    variables = {"PATH": path, "PYTHONPATH": str(tmp_path / "site")}
    server = background(MLFLOW, "models", "serve", *options, env=variables)
    wait_until(lambda: is_healthy(f"http://127.0.0.1:{port}/ping"), server)
    request = {"inputs": ["他在北京研究生命", ""]}
    reply = requests.post(f"http://127.0.0.1:{port}/invocations", json=request)
    assert reply.json() == {"predictions": [model.cut("他在北京研究生命"), []]}
    assert uvicorn.with_suffix(".started").exists()


def test_requirements_cover_the_serving_install():
    lines = (ROOT / "requirements-serving.txt").read_text().splitlines()
    expected = get_names(line for line in lines if not line.startswith("#"))
    assert expected <= set(pyfunc.SERVING_DISTRIBUTIONS)


def test_requirements_include_neural_packages_for_nested_model(tmp_path):
    write_manifest(tmp_path, "segmenters.FastCRF")
    assert "torch" not in get_names(pyfunc.list_requirements(tmp_path))
    write_manifest(tmp_path / "base", "segmenters.Bert")
    requirements = pyfunc.list_requirements(tmp_path)
    assert get_names(requirements) >= {"safetensors", "torch", "transformers"}
    assert all("==" in line and "+" not in line for line in requirements)


@pytest.mark.parametrize(
    ("function", "expected"),
    [("rjieba.cut", {"rjieba"}), ("builtins.list", set()), ("local_tool.cut", set())],
)
def test_requirements_include_only_tools_from_an_index(function, expected, tmp_path, caplog):
    write_manifest(tmp_path, "segmenters.External", function=function)
    names = get_names(pyfunc.list_requirements(tmp_path))
    assert names.difference(pyfunc.SERVING_DISTRIBUTIONS) == expected
    assert (f"needs {function}" in caplog.text) == (function == "local_tool.cut")
