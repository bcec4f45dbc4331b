import gc

import pytest

from pipelines.cli.main import main


@pytest.fixture
def run_main(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in the test's directory, and returns its captured output."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, status=0):
        actual_status = main(list(map(str, arguments)))
        result = capsys.readouterr()
        assert actual_status == status, result.err
        return result

    yield run_command
    gc.unfreeze()  # A command excludes all that exists at its start from garbage collection.
