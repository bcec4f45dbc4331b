"""Converts a stream of batches on several threads, in order and in bounded memory."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor


def write_in_order[Batch, Result](
    convert: Callable[[Batch], Result],
    batches: Iterable[Batch],
    write: Callable[[Result], object],
    jobs: int,
) -> None:
    """Write the result of each batch as soon as it is ready, without waiting for the next batch.

    A thread reads, converts and writes its own batch: a separate reader and writer would compete
    with the workers for the cores and the GIL. The first error in the stream's order is raised.

    Args:
        convert: Called concurrently, once for each batch.
        batches: Values other than None. One thread at a time advances the iterator.
        write: Called with each result, in order, by one thread at a time.
        jobs: The number of threads, including the caller's.
    """
    iterator, read_lock = iter(batches), threading.Lock()
    last_write: Future[None] = Future()
    last_write.set_result(None)

    def process_batches() -> None:
        nonlocal last_write
        is_exhausted = False
        while not is_exhausted:
            current_write: Future[None] = Future()
            try:
                try:
                    with read_lock:
                        previous_write, last_write = last_write, current_write
                        batch = next(iterator, None)
                    is_exhausted = batch is None
                    if batch is not None:
                        result = convert(batch)
                finally:
                    previous_write.result()
                if not is_exhausted:
                    write(result)
            except BaseException as error:
                current_write.set_exception(error)
                return
            current_write.set_result(None)

    with ThreadPoolExecutor(jobs) as pool:
        for _ in range(jobs - 1):
            pool.submit(process_batches)
        process_batches()
    last_write.result()
