"""Programs give the same results after only their imports are changed."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

SOURCE = Path(__file__).with_name("jieba_programs.py").read_text("utf-8")


def run_programs(source, directory):
    directory.mkdir()
    (directory / "programs.py").write_text(source, "utf-8")
    # Isolates jieba's cache file. Under tmp_path, its pool's socket path would be too long.
    with TemporaryDirectory() as temporary_directory:
        process = subprocess.run(
            [sys.executable, "programs.py"],
            cwd=directory,
            env=os.environ | {"TMPDIR": temporary_directory},
            capture_output=True,
            encoding="utf-8",
        )
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


def test_programs_give_results_of_jieba(general_cached, tagger_cached, tmp_path):
    source = SOURCE.replace("import jieba\n", "from segmenters.adapters import jieba\n")
    source = source.replace("import jieba.", "import segmenters.adapters.jieba.")
    assert run_programs(source, tmp_path / "dropin") == run_programs(SOURCE, tmp_path / "jieba")
