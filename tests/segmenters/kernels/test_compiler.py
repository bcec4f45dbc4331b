"""The disk cache of kernels, through real processes."""

import os
import subprocess
import sys

import pytest

from _segbench_kernels import COMPILE_NOTICE

CALLER = """
import os
import numpy as np
from _segbench_kernels import kernel
from callee import add

TABLE = np.array([int(os.environ["VALUE"])])

@kernel
def compute():
    return add(TABLE[0])

print(compute())
"""
CALLEE = """
from _segbench_kernels import inline_kernel

@inline_kernel
def add(value):
    return value + {}
"""


@pytest.fixture
def run_kernel(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)

    def run(value, increment):
        (tmp_path / "callee.py").write_text(CALLEE.format(increment))
        variables = {"VALUE": str(value), "NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
        command = [sys.executable, "-B", tmp_path / "caller.py"]
        result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return int(result.stdout), COMPILE_NOTICE in result.stderr

    return run


def test_cache_follows_frozen_arrays_and_callees_and_survives_truncation(run_kernel, tmp_path):
    assert run_kernel(1, 10) == (11, True)
    assert run_kernel(1, 10) == (11, False)
    for index in tmp_path.rglob("*.nbi"):
        index.write_bytes(index.read_bytes()[:40])
    assert run_kernel(1, 10) == (11, True)
    assert run_kernel(2, 10) == (12, True)
    assert run_kernel(2, 20) == (22, True)
