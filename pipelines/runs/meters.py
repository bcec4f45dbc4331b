"""Measures a job's time, memory and disk use. Compiling and loading kernels is excluded."""

import ctypes
import re
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import perf_counter
from typing import Any

_MIN_TOTAL_SECONDS, _MAX_REPEATS = 0.05, 5
_COMPILER_EVENT = "numba:compiler_lock"


class Stopwatch:
    """Accumulates wall-clock time.

    Attributes:
        seconds: The time measured so far.
    """

    def __init__(self) -> None:
        self.seconds = 0.0

    @contextmanager
    def measure_time(self) -> Iterator[None]:
        """Add the block's duration to `seconds`."""
        from numba.core.event import install_timer

        start = perf_counter()
        with install_timer(_COMPILER_EVENT, self._exclude_seconds):
            yield
        self.seconds += perf_counter() - start

    @contextmanager
    def exclude_time(self) -> Iterator[None]:
        """Exclude the block from an enclosing `measure_time`."""
        start = perf_counter()
        yield
        self._exclude_seconds(perf_counter() - start)

    def _exclude_seconds(self, seconds: float) -> None:
        self.seconds -= seconds


def measure_best_time[Result](function: Callable[[], Result]) -> tuple[Result, float]:
    """Return a function's result and its minimum duration in seconds.

    Args:
        function: Called up to 5 times, until the calls total 0.05 seconds.
    """
    durations: list[float] = []
    while sum(durations) < _MIN_TOTAL_SECONDS and len(durations) < _MAX_REPEATS:
        stopwatch = Stopwatch()
        with stopwatch.measure_time():
            result = function()
        durations.append(stopwatch.seconds)
    return result, min(durations)


class MemoryGauge:
    """Measures the peak growth of resident memory since its construction, on Linux.

    The peak is the process's, so only one gauge may be in use at a time.
    """

    def __init__(self) -> None:
        from numba.core import event

        self._baseline: float | None = None
        self._peak = 0.0
        if sys.platform == "linux":
            with suppress(OSError, AttributeError):
                self._baseline = _reset_peak()
                listener = _create_compiler_listener(weakref.proxy(self))
                event.register(_COMPILER_EVENT, listener)
                weakref.finalize(self, event.unregister, _COMPILER_EVENT, listener)

    def read_peak_megabytes(self) -> float | None:
        """Return the peak so far, or None if the platform cannot measure it."""
        if self._baseline is None:
            return None
        self._peak = max(self._peak, _read_megabytes("VmHWM") - self._baseline)
        return self._peak


def _create_compiler_listener(gauge: Any) -> Any:
    """Shift the baseline by what the compiler retains, and discard the compiler's own peak."""
    from numba.core.event import Listener

    class CompilerListener(Listener):
        depth = 0  # The compiler's lock is reentrant.

        def on_start(self, event: Any) -> None:
            self.depth += 1
            if self.depth == 1:
                gauge.read_peak_megabytes()
                gauge._baseline -= _reset_peak()

        def on_end(self, event: Any) -> None:
            self.depth -= 1
            if self.depth == 0:
                gauge._baseline += _reset_peak()

    return CompilerListener()


def _reset_peak() -> float:
    """Reset the process's peak to its resident size, and return that in megabytes."""
    ctypes.CDLL(None).malloc_trim(0)  # Otherwise, reusing freed memory would not count.
    Path("/proc/self/clear_refs").write_text("5")
    return _read_megabytes("VmRSS")


def _read_megabytes(field: str) -> float:
    (kibibytes,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6


def get_directory_megabytes(directory: Path) -> float:
    """Return the total size of the files in a directory tree.

    Args:
        directory: The root of the tree.
    """
    return sum(file.stat().st_size for file in directory.rglob("*") if file.is_file()) / 1e6
