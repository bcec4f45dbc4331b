"""Timing, and the table that every benchmark returns."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

SEGBENCH = str(Path(sys.executable).with_name("segbench"))


@dataclass(frozen=True)
class Figures:
    """A table of measurements, with its `title` and `method`."""

    title: str
    method: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def get_data_directory() -> Path:
    """Return the directory of the corpora."""
    return Path(os.environ["SEGBENCH_DATA"]).resolve()


def time_interleaved(
    functions: Mapping[str, Callable[[], object]], rounds: int = 5
) -> dict[str, float]:
    """Return the best seconds of each of `functions` in `rounds` interleaved rounds."""
    best = dict.fromkeys(functions, float("inf"))
    for _ in range(rounds):
        for name, function in functions.items():
            start = time.perf_counter()
            function()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


# A child's peak memory starts at its parent's size, so a small process stands between. It also
# samples the peak, because each job of `segbench run` resets the kernel's record of it.
_WATCHER = r"""
import re, resource, subprocess, sys, threading, time
start, peaks = time.perf_counter(), []
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
def sample():
    with open(f"/proc/{child.pid}/status") as file:
        while found := re.search(r"VmHWM:\s*(\d+)", file.read()):
            peaks.append(int(found[1]))
            time.sleep(0.02)
            file.seek(0)
threading.excepthook = lambda arguments: None  # the child has ended
threading.Thread(target=sample, daemon=True).start()
status = child.wait()
seconds = time.perf_counter() - start
print(seconds, max([resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, *peaks]) / 1024)
sys.exit(status)
"""


def time_command(command: Sequence[str | Path], cwd: Path) -> tuple[float, float]:
    """Run `command` in `cwd`, and return its seconds and peak megabytes."""
    result = subprocess.run(
        [sys.executable, "-S", "-c", _WATCHER, *map(str, command)],
        cwd=cwd,
        capture_output=True,
        text=True,
    )
    if result.returncode:
        raise RuntimeError(f"{command} failed:\n{result.stderr}")
    seconds, megabytes = map(float, result.stdout.split())
    return seconds, megabytes


def format_command_time(command: Sequence[str | Path], cwd: Path, rounds: int = 1) -> str:
    """Format the best seconds of `command` in `cwd` over `rounds`, with its peak megabytes."""
    seconds, peak = min(time_command(command, cwd) for _ in range(rounds))
    return f"{seconds:.2f} ({peak:.0f})"
