"""Runs independent batches on a pool of threads."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from segmenters.errors import require

MAX_JOBS = 256


def map_on_threads[Batch, Result](
    function: Callable[[Batch], Result], batches: Iterable[Batch], jobs: int
) -> list[Result]:
    """Return the result of `function` for each of `batches`, in order, using `jobs` threads.

    Raises:
        SegmenterError: If `jobs` is not from 1 to `MAX_JOBS`.
    """
    require(1 <= jobs <= MAX_JOBS, f"jobs must be from 1 to {MAX_JOBS}, got {jobs}")
    if jobs == 1:
        return list(map(function, batches))
    with ThreadPoolExecutor(jobs) as pool:
        return list(pool.map(function, batches))
