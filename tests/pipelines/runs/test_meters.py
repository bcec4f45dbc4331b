import numba
import numpy as np

from pipelines.runs.meters import MemoryGauge


def test_memory_gauge_counts_allocations_but_not_compilation():
    gauge = MemoryGauge()
    assert numba.njit(lambda values: np.sort(values)[0])(np.ones(3)) == 1
    assert gauge.read_peak_megabytes() < 10
    assert np.ones(50_000_000, np.uint8).all()
    numba.njit(lambda: 0)()
    assert 45 < gauge.read_peak_megabytes() < 65
