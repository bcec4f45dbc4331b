"""`segbench run`: trains and scores from Hydra configs."""

from collections.abc import Sequence

from pipelines.sweep.application import run_application


def execute(argv: Sequence[str]) -> int:
    """Run the Hydra application, and return its exit status.

    Args:
        argv: The arguments after `segbench run`, which Hydra parses.
    """
    return run_application(argv)
