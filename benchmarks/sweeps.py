"""The overhead of `segbench run`, and the speed-up of a parallel launcher."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import SEGBENCH, Figures, time_command

_BARE_SCRIPT = """
import mlflow
mlflow.set_tracking_uri("sqlite:///mlflow.db")
with mlflow.start_run():
    mlflow.log_metric("f1", 0.5)
"""


def build_tables(quick: bool) -> list[Figures]:
    """Run the benchmarks, and return their tables.

    Args:
        quick: Whether to run fewer jobs and repetitions.
    """
    with TemporaryDirectory() as name:
        directory = Path(name)
        time_command([SEGBENCH, "run", "segmenter=fastcrf"], directory)
        return [
            _time_startup(directory, 1 if quick else 3),
            _time_long_sweep(directory, 10 if quick else 100),
            _time_parallel_sweep(directory, quick),
        ]


def _time_startup(directory: Path, repeats: int) -> Figures:
    commands = {
        "`segbench --help`": [SEGBENCH, "--help"],
        "A bare script that logs one MLflow run": [sys.executable, "-c", _BARE_SCRIPT],
        "`segbench run segmenter=fmm corpus=pku`": [SEGBENCH, "run", "segmenter=fmm", "corpus=pku"],
    }
    rounds = [
        [time_command(command, directory)[0] for command in commands.values()]
        for _ in range(repeats)
    ]
    return Figures(
        "Start-up",
        "Each time is for the whole command, once the MLflow store and the cache exist. It is the "
        f"best of {repeats} runs.",
        ["Command", "Seconds"],
        [[name, f"{min(times):.2f}"] for name, *times in zip(commands, *rounds, strict=True)],
    )


def _time_long_sweep(directory: Path, job_count: int) -> Figures:
    def time_sweep(count: int) -> list[str]:
        seconds, peak = time_command([SEGBENCH, "run", "-m", f"seed=range({count})"], directory)
        return [str(count), f"{seconds:.1f}", f"{seconds / count:.2f}", f"{peak:.0f}"]

    return Figures(
        "A long sweep",
        "Each job runs `fmm` on the sample corpus, which takes almost no time. So these figures "
        "show what start-up, Hydra, the run directories, MLflow and the report cost.",
        ["Jobs", "Seconds", "Seconds a job", "Peak MB"],
        [time_sweep(job_count // 10), time_sweep(job_count)],
    )


def _time_parallel_sweep(directory: Path, quick: bool) -> Figures:
    job_count = 2 if quick else 8
    sweep = [SEGBENCH, "run", "-m", "segmenter=fastcrf", "corpus=pku", f"seed=range({job_count})"]
    two_workers = ["launcher=joblib", "hydra.launcher.n_jobs=2"]
    times = [
        time_command([*sweep, "cache=false", *extra], directory)[0] for extra in ([], two_workers)
    ]
    return Figures(
        "Two jobs at a time",
        f"The sweep trains `fastcrf` on PKU {job_count} times. Each time is for the whole command.",
        ["Launcher", "Seconds", "Speed-up"],
        [
            [name, f"{seconds:.1f}", f"{times[0] / seconds:.2f}"]
            for name, seconds in zip(("basic", "joblib, two workers"), times, strict=True)
        ],
    )
