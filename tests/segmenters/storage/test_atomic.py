import io
import itertools
import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import segmenters
from segmenters import DAG, HMM, FastCRF
from segmenters.checks import SENTENCES
from segmenters.errors import InputError
from segmenters.storage import atomic
from segmenters.storage.model_directory import list_model_files

FILE_OPERATIONS = [
    (io, "open"),
    *((os, name) for name in ("mkdir", "rmdir", "rename", "replace", "link", "unlink")),
]


@contextmanager
def intercept_file_operations(callback):
    """Calls `callback` before and after each file operation, except those that it makes itself."""
    is_active = False

    def notify():
        nonlocal is_active
        if not is_active:
            is_active = True
            callback()
            is_active = False

    def wrap_operation(operation):
        def run_operation(*args, **kwargs):
            notify()
            result = operation(*args, **kwargs)
            notify()
            return result

        return run_operation

    with pytest.MonkeyPatch.context() as patch:
        for module, name in FILE_OPERATIONS:
            patch.setattr(module, name, wrap_operation(getattr(module, name)))
        yield


@pytest.fixture(scope="module")
def models():
    base = FastCRF().fit(SENTENCES[:2])
    return {
        "flat": HMM(user_dictionary=["北京研究"]).fit(SENTENCES),
        "nested": FastCRF(base=base, user_dictionary=["研究生命"]).fit(SENTENCES),
    }


def check_recovery(directory, models):
    """Returns the class of the model that loads, after checking that the next save is clean."""
    loaded = segmenters.load(directory)
    original = models["flat" if isinstance(loaded, HMM) else "nested"]
    assert loaded.cut("他在北京研究生命") == original.cut("他在北京研究生命")
    models["flat"].save(directory)
    assert atomic.list_files(directory) == ["arrays.npz", "model.json", "notes.txt"]
    assert isinstance(segmenters.load(directory), HMM)
    return type(loaded)


@pytest.mark.parametrize(("old", "new"), [("flat", "nested"), ("nested", "flat")])
def test_save_survives_kill_at_every_file_operation(models, old, new, tmp_path):
    models[old].save(directory := tmp_path / "model")
    (directory / "notes.txt").write_text("mine")
    snapshots = []

    def take_snapshot():
        snapshots.append(shutil.copytree(directory, tmp_path / str(len(snapshots))))

    with intercept_file_operations(take_snapshot):
        models[new].save(directory)
    classes = [check_recovery(snapshot, models) for snapshot in snapshots]
    assert [key for key, _ in itertools.groupby(classes)] == [type(models[old]), type(models[new])]


@pytest.mark.parametrize(("old", "new"), [("flat", "nested"), ("nested", "flat")])
def test_save_survives_ctrl_c_at_every_file_operation(models, old, new, tmp_path):
    models[old].save(template := tmp_path / "template")
    (template / "notes.txt").write_text("mine")
    for interrupt_index in itertools.count():
        directory = shutil.copytree(template, tmp_path / str(interrupt_index))
        countdown = itertools.count(interrupt_index, -1)

        def interrupt(countdown=countdown):
            if next(countdown) == 0:
                raise KeyboardInterrupt

        try:
            with intercept_file_operations(interrupt):
                models[new].save(directory)
        except KeyboardInterrupt:
            check_recovery(directory, models)
        else:
            break
    assert interrupt_index > 20


def test_save_succeeds_after_first_save_was_killed(models, tmp_path):
    (directory := tmp_path / "model").mkdir()
    snapshots = []
    with intercept_file_operations(
        lambda: snapshots.append(shutil.copytree(directory, tmp_path / str(len(snapshots))))
    ):
        models["flat"].save(directory)
    for snapshot in snapshots:
        models["flat"].save(snapshot)
        assert sorted(path.name for path in snapshot.iterdir()) == ["arrays.npz", "model.json"]


def test_save_works_without_hard_links(models, tmp_path, monkeypatch):
    def reject_link(*args):
        raise PermissionError

    monkeypatch.setattr(os, "link", reject_link)
    models["nested"].save(tmp_path)
    assert set(atomic.list_files(tmp_path)) == list_model_files(tmp_path)
    assert isinstance(segmenters.load(tmp_path), FastCRF)


def test_concurrent_saves_leave_one_complete_model(models, tmp_path):
    candidates = [models["flat"], DAG().fit(SENTENCES)] * 8
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda model: model.save(tmp_path), candidates))
    assert isinstance(segmenters.load(tmp_path), HMM | DAG)


def test_open_atomically_keeps_old_content_on_error(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic.open_atomically(path) as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_open_atomically_applies_umask_or_keeps_permissions(tmp_path):
    (reference := tmp_path / "reference").touch()
    atomic.write_atomically(path := tmp_path / ("词" * 85), b"new")
    assert path.stat().st_mode == reference.stat().st_mode
    path.chmod(0o600)
    atomic.write_atomically(path, b"newer")
    assert (stat.S_IMODE(path.stat().st_mode), path.read_bytes()) == (0o600, b"newer")


def test_open_atomically_names_invalid_destination(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="not a regular file"):
        atomic.write_atomically(tmp_path / "pipe", b"")
    with pytest.raises(FileNotFoundError, match=r"missing/out\.csv'"):
        atomic.write_atomically(tmp_path / "missing" / "out.csv", b"")


def test_replace_directory_replaces_corrupt_model(models, tmp_path):
    (directory := tmp_path / "general").mkdir()
    (directory / "model.json").touch()
    with pytest.raises(KeyboardInterrupt), atomic.replace_directory(directory):
        raise KeyboardInterrupt
    assert atomic.list_files(tmp_path) == ["general/model.json"]
    with atomic.replace_directory(directory) as staging:
        models["flat"].save(staging)
    assert isinstance(segmenters.load(directory), HMM)
    assert list(tmp_path.iterdir()) == [directory]
