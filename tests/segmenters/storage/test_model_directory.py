import json
import pickle
import zlib
from pathlib import Path

import numpy as np
import pytest

import segmenters
from segmenters import DAG, HMM, External, FastCRF, Jieba, MaximumMatching, SegmenterError
from segmenters.checks import SENTENCES

TEXT = "他在北京研究𠮷生命 2024年"
FACTORIES = [MaximumMatching, HMM, DAG, FastCRF, lambda: Jieba(dictionary="train")]


def replace_arrays(directory, arrays):
    """Replaces the arrays, with a checksum to match."""
    np.savez(directory / "arrays.npz", **arrays)
    manifest = json.loads((directory / "model.json").read_text())
    manifest["files"]["arrays.npz"] = zlib.crc32((directory / "arrays.npz").read_bytes())
    (directory / "model.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("factory", FACTORIES)
def test_corrupt_arrays_are_rejected_or_harmless(factory, tmp_path):
    factory().fit(SENTENCES).save(tmp_path)
    arrays, random, error_count = (
        dict(np.load(tmp_path / "arrays.npz")),
        np.random.default_rng(0),
        0,
    )
    for name, array in arrays.items():
        noise = np.frombuffer(random.bytes(array.nbytes), array.dtype).reshape(array.shape)
        for corrupt in (array[:-1], array[:0], array.astype(np.complex64), noise, array[::-1]):
            replace_arrays(tmp_path, arrays | {name: corrupt})
            try:
                assert "".join(segmenters.load(tmp_path).cut(TEXT)) == TEXT.replace(" ", "")
            except SegmenterError:
                error_count += 1
    assert error_count >= len(arrays)


def test_load_rejects_pickled_arrays(tmp_path):
    MaximumMatching().fit(SENTENCES).save(tmp_path)
    replace_arrays(tmp_path, {"words": np.array([{}], object)})
    with pytest.raises(SegmenterError, match="corrupt"):
        segmenters.load(tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "format 99"),
        ({"class": "pathlib.Path"}, "not a Segmenter"),
        ({"settings": {"colour": 1}}, "corrupt"),
    ],
)
def test_load_rejects_invalid_manifest(change, message, tmp_path):
    HMM().fit(SENTENCES).save(tmp_path)
    manifest = tmp_path / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(SegmenterError, match=message):
        segmenters.load(tmp_path)


def test_save_keeps_other_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(SegmenterError, match="other files"):
        HMM().fit(SENTENCES).save(tmp_path)
    HMM().fit(SENTENCES).save(tmp_path / "model")
    (tmp_path / "notes.txt").rename(tmp_path / "model" / "notes.txt")
    DAG().fit(SENTENCES).save(tmp_path / "model")
    assert isinstance(segmenters.load(tmp_path), DAG)
    assert (tmp_path / "model" / "notes.txt").read_text() == "mine"


def test_save_ignores_hidden_files(tmp_path):
    (hidden := tmp_path / ".gitkeep").write_text("mine")
    HMM().fit(SENTENCES).save(tmp_path)
    assert hidden.read_text() == "mine"
    with pytest.raises(SegmenterError, match="is a file"):
        HMM().fit(SENTENCES).save(hidden)


def test_load_prefers_directory_to_model_subdirectory(tmp_path):
    HMM().fit(SENTENCES).save(tmp_path)
    DAG().fit(SENTENCES).save(tmp_path / "model")
    assert isinstance(segmenters.load(tmp_path), HMM)


def test_save_never_overwrites_foreign_files(tmp_path):
    model = HMM().fit(SENTENCES)
    (tmp_path / "model.json").write_text('{"format": "layers-model"}')
    with pytest.raises(SegmenterError, match="other files"):
        model.save(tmp_path)
    assert (tmp_path / "model.json").read_text() == '{"format": "layers-model"}'
    model.save(tmp_path / "saved")
    (tmp_path / "saved" / "notes.txt").write_text("mine")
    model.write_files = lambda directory: (directory / "notes.txt").write_text("the model's")
    with pytest.raises(SegmenterError, match="would overwrite"):
        model.save(tmp_path / "saved")
    assert (tmp_path / "saved" / "notes.txt").read_text() == "mine"


def test_save_keeps_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for factory in (HMM, DAG):
        factory().fit(SENTENCES).save(".")
        assert sorted(path.name for path in Path().iterdir()) == ["arrays.npz", "model.json"]
        assert isinstance(segmenters.load("."), factory)


def test_failed_save_keeps_previous_model(tmp_path):
    HMM().fit(SENTENCES).save(tmp_path)
    model = DAG().fit(SENTENCES)
    model.write_files = lambda directory: (directory / "missing" / "file").touch()
    with pytest.raises(FileNotFoundError):
        model.save(tmp_path)
    assert isinstance(segmenters.load(tmp_path), HMM)


@pytest.mark.parametrize("name", ["model.json", "arrays.npz"])
def test_corrupt_file_raises_segmenter_error(name, tmp_path):
    DAG().fit(SENTENCES).save(tmp_path)
    data = (tmp_path / name).read_bytes()
    for corrupt in (b"", b"[]", b"null", b"[" * 10**5, data[:-9], data[:50] + b"\xff" + data[51:]):
        (tmp_path / name).write_bytes(corrupt)
        with pytest.raises(SegmenterError, match="the model is corrupt"):
            segmenters.load(tmp_path)


@pytest.mark.parametrize("factory", FACTORIES)
def test_pickle_is_no_larger_than_model_directory(factory, tmp_path):
    model = factory().fit(SENTENCES)
    words = model.cut(TEXT)
    model.save(tmp_path)
    pickled = pickle.dumps(model)
    assert len(pickled) < 1.1 * sum(file.stat().st_size for file in tmp_path.iterdir())
    assert pickle.loads(pickled).cut(TEXT) == words


def test_fit_warns_on_loaded_model(tmp_path):
    HMM().fit(SENTENCES).save(tmp_path)
    with pytest.warns(UserWarning, match="starts from scratch"):
        assert segmenters.load(tmp_path).fit(["花开 了"]).known_words() == "花开\n了\n"


def test_stored_function_requires_trust(tmp_path):
    External(function="builtins.list").save(tmp_path)
    with pytest.raises(SegmenterError, match="trust"):
        segmenters.load(tmp_path)
    assert segmenters.load(tmp_path, trust=True).cut("春天") == ["春", "天"]


def test_external_rejects_modified_text():
    with pytest.raises(SegmenterError, match=r"changed the text: at offset 2"):
        External(function="builtins:str.lower").cut("春天OK")
