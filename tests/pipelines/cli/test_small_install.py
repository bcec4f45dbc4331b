"""The install for serving, rebuilt from links to the packages that its requirements bring."""

import os
import subprocess
import sys
import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement

import segmenters
from segmenters.checks import SENTENCES
from tests.conftest import ROOT

PRELUDE = """import logging
from pipelines.cli.main import main
logging.getLogger("segbench.kernels").disabled = True"""
LINES = (ROOT / "requirements-serving.txt").read_text().splitlines()
REQUIREMENTS = [line for line in LINES if not line.startswith("#")]


def iterate_dependencies(requirements):
    for requirement in map(Requirement, requirements):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            yield requirement.name
            yield from iterate_dependencies(metadata.requires(requirement.name) or ())


@pytest.fixture
def run_minimal(tmp_path):
    (tmp_path / "site").mkdir()
    for package in map(metadata.distribution, set(iterate_dependencies(REQUIREMENTS))):
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            (tmp_path / "site" / top).symlink_to(package.locate_file(top))

    def run(code):
        return subprocess.run(
            [sys.executable, "-S", "-c", f"{PRELUDE}\n{code}"],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": f"{ROOT}{os.pathsep}{tmp_path / 'site'}"},
            capture_output=True,
            encoding="utf-8",
        )

    return run


def test_serving_requirements_match_project():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert set(REQUIREMENTS) <= set(project["dependencies"])


def test_minimal_install_cuts_with_every_classical_model(run_minimal, tmp_path):
    plain = segmenters.FastCRF().fit(SENTENCES)
    models = [
        *(factory() for factory in (segmenters.MaximumMatching, segmenters.HMM, segmenters.DAG)),
        segmenters.CRF(),
        segmenters.Jieba(dictionary="train"),
        segmenters.FastCRF(base=plain, lexicons=[["春天"]]),
    ]
    text = "他在北京的大學里研究起源"
    (tmp_path / "in.txt").write_text(text, "utf-8")
    (tmp_path / "words.txt").write_text("研究起源", "utf-8")
    expected = ""
    for index, model in enumerate(models):
        model.fit(SENTENCES).save(tmp_path / str(index))
        model.user_dictionary = ["研究起源"]
        expected += model.delimit(text, search=True) + "\n"
    options = ["--user-dictionary=words.txt", "--search", "in.txt"]
    result = run_minimal(
        f"for n in range({len(models)}): main(['cut', f'--model={{n}}', *{options}])"
    )
    assert (result.stdout, result.stderr) == (expected, "")


def test_other_commands_name_missing_package(run_minimal):
    commands = [["run"], ["ui"], ["upload", "."], ["cache"]]
    result = run_minimal(f"print([main(command) for command in {commands}])")
    assert result.stdout == "[1, 1, 1, 1]\n"
    assert result.stderr.count("which is not installed") == len(result.stderr.splitlines()) == 4
