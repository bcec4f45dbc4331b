"""The recipes of the manual's page on tables, run as they are printed."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from segmenters import MaximumMatching
from tests.conftest import ROOT, SEGBENCH
from tests.pipelines.sweep.test_launchers import OFFLINE_RAY_SCRIPT

PAGE = (ROOT / "docs" / "tables.md").read_text("utf-8")
MODEL = MaximumMatching(dictionary=["春天", "大学生"])
TEXTS = ["春天来了", None, "", "大学生\n𠮷"] * 500
LOAD_MODEL = "import segmenters\nmodel = segmenters.load('model')\n"
# The head has no cores, so the batches are segmented on the other node.
TWO_NODE_SCRIPT = """
import ray
from ray.cluster_utils import Cluster

node_options = {"object_store_memory": 80_000_000, "include_dashboard": False}
cluster = Cluster(True, head_node_args={"num_cpus": 0, **node_options})
cluster.add_node(num_cpus=3, **node_options)
ray.init(cluster.address)
RECIPE
ray.shutdown()
cluster.shutdown()
"""


def get_recipe(heading):
    return re.search(rf"(?s)# {heading}\n\n```python\n(.*?)```", PAGE)[1]


@pytest.fixture
def run_recipe(tmp_path):
    """Runs a script on `reviews.parquet`, and compares its output with that of `cut`."""
    MODEL.save(tmp_path / "model")
    table = pa.table({"id": range(len(TEXTS)), "text": TEXTS})
    pq.write_table(table, tmp_path / "reviews.parquet", row_group_size=300)

    def run_script(script, prefix=(), **environment):
        command = [*prefix, sys.executable, "-c", LOAD_MODEL + script]
        options = {"capture_output": True, "text": True, "timeout": 300}
        result = subprocess.run(command, cwd=tmp_path, env=os.environ | environment, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        rows = pq.read_table(tmp_path / "segmented").to_pylist()
        assert sorted(rows, key=lambda row: row["id"]) == [
            {"id": index, "text": text, "words": None if text is None else MODEL.cut(text)}
            for index, text in enumerate(TEXTS)
        ]

    return run_script


@pytest.mark.parametrize("heading", ["polars", "Hugging Face datasets"])
def test_dataframe_recipe_equals_cut(heading, run_recipe, tmp_path):
    run_recipe(get_recipe(heading), HF_HOME=str(tmp_path / "hub"), HF_HUB_OFFLINE="1")


def test_ray_recipe_on_two_nodes_equals_cut(run_recipe, program):
    program("ip")
    isolated = [program("unshare"), "--map-root-user", "--net", "--pid", "--fork", "--mount-proc"]
    prefix = [*isolated, "--kill-child", "sh", "-ec", OFFLINE_RAY_SCRIPT, "-"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as home:  # Short, since Ray puts sockets in it.
        run_recipe(
            TWO_NODE_SCRIPT.replace("RECIPE", get_recipe("Ray Data")), prefix, HOME=home, PATH=path
        )


def test_console_example_prints_its_output(general_cached, tmp_path):
    lines = re.search(r"(?s)```console\n(.*?)```", PAGE)[1].splitlines()
    script = "\n".join(line[2:] for line in lines if line.startswith("$ "))
    env = os.environ | {"PATH": f"{Path(SEGBENCH).parent}{os.pathsep}{os.environ['PATH']}"}
    output = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=env, encoding="utf-8")
    assert output.splitlines() == [line for line in lines if not line.startswith("$ ")]
