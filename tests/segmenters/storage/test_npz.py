import shutil

import numpy as np
import pytest

import segmenters
from segmenters.checks import SENTENCES
from segmenters.storage.npz import ALIGNMENT, map_arrays, write_arrays

ARRAYS = {
    "scalar": np.array(3),
    "empty": np.zeros((0, 2), np.uint32),
    "词": np.arange(7, dtype=np.uint8),
    "fortran_order": np.asfortranarray(np.arange(12.0).reshape(3, 4)),
    "strided": np.arange(100)[::3],
    "strings": np.array(["春天", "a"]),
}


def read_arrays(path):
    with path.open("rb") as file:
        return map_arrays(file)


def test_mapped_arrays_are_aligned_copy_on_write_views(tmp_path):
    write_arrays(path := tmp_path / "arrays.npz", ARRAYS)
    mapped = read_arrays(path)
    np.testing.assert_equal(mapped, ARRAYS)
    for array in mapped.values():
        assert array.flags.writeable and array.flags.c_contiguous
        assert isinstance(array.base.base, memoryview)
        assert array.size == 0 or array.ctypes.data % ALIGNMENT == 0
    mapped["strided"][:] = 0
    np.testing.assert_equal(dict(np.load(path)), ARRAYS)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_map_arrays_reads_numpy_archives(save, tmp_path):
    save(tmp_path / "arrays.npz", **ARRAYS)
    np.testing.assert_equal(read_arrays(tmp_path / "arrays.npz"), ARRAYS)


def test_loaded_model_outlives_its_directory(tmp_path):
    model = segmenters.FastCRF().fit(SENTENCES)
    model.save(directory := tmp_path / "model")
    first, second = segmenters.load(directory), segmenters.load(directory)
    first.save(directory)
    segmenters.HMM().fit(SENTENCES).save(directory)
    assert first.cut("他在北京研究生命") == model.cut("他在北京研究生命")
    shutil.rmtree(directory)
    assert second.cut("他在北京研究生命") == model.cut("他在北京研究生命")
