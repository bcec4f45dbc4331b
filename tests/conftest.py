import json
import logging
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from _segbench_kernels import COMPILE_NOTICE

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("SEGBENCH_DATA", ROOT.parent / "shared" / "data")).resolve()
SEGBENCH = str(Path(sys.executable).with_name("segbench"))

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""
os.environ.pop("MLFLOW_TRACKING_URI", None)

# Whether a test compiles depends on the tests before it.
logging.getLogger("segbench.kernels").disabled = True

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def skip_outside_ci(reason):
    """Skip a test that lacks a resource, but fail it in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def data():
    """The directory of real corpora."""
    if not (DATA / "icwb2-data").is_dir():
        skip_outside_ci("the real corpora are absent; point SEGBENCH_DATA at them")
    return DATA


@pytest.fixture(scope="session")
def cases():
    """Model-written cases of other tools' faults, with the right values, by id."""
    lines = (ROOT / "tests" / "parity" / "cases.jsonl").read_bytes().splitlines()
    return {case["id"]: case for case in map(json.loads, lines)}


@pytest.fixture(scope="session")
def program():
    """Finds a system program. Its absence skips the test, but fails it in CI."""

    def find(name, path=None):
        found = shutil.which(name, path=path)
        if found is None:
            skip_outside_ci(f"{name} is not installed")
        return found

    return find


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SEGBENCH_CACHE", str(tmp_path / "cache"))


@pytest.fixture(autouse=True)
def fresh_loggers():
    """The command, called in process, takes the packages' loggers for itself."""
    yield
    for logger in map(logging.getLogger, ("pipelines", "scorers", "segmenters")):
        logger.handlers, logger.propagate = [], True
        logger.setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def general_directory(tmp_path_factory):
    """The ready model's directory. It is trained once for all of pytest's workers."""
    from segmenters.pretrained import recipe

    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEGBENCH_CACHE", str(shared / "ready"))
        recipe.general()
        return recipe.get_general_directory()


@pytest.fixture
def general_cached(general_directory, private_cache, tmp_path):
    """Copy the pretrained model into the test's own cache, so that the test need not train it."""
    shutil.copytree(general_directory, tmp_path / "cache" / general_directory.name)


@pytest.fixture(scope="session")
def tagger_directory(general_directory):
    """The default tagger's directory, beside that of the pretrained segmenter."""
    from segmenters.pretrained import tagger

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEGBENCH_CACHE", str(general_directory.parent))
        tagger.load_default_tagger()
        return tagger.get_tagger_directory()


@pytest.fixture
def tagger_cached(tagger_directory, general_cached, tmp_path):
    """Puts both pretrained models into the test's own cache."""
    shutil.copytree(tagger_directory, tmp_path / "cache" / tagger_directory.name)


def heed_ctrl_c():
    """A `preexec_fn`. A suite started as a shell's background job passes on an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture
def segbench(tmp_path):
    """Runs the real command in the test's directory, and checks its exit status."""

    def run(*arguments, status=0, stdin=None, env=None, cwd=tmp_path):
        done = subprocess.run(
            [SEGBENCH, *map(str, arguments)],
            cwd=cwd,
            input=stdin,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
        )
        done.stderr = done.stderr.replace(f"{COMPILE_NOTICE}\n", "")
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
