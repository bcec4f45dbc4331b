"""Rejects overrides that would have no effect, because the user expects them to have one."""

from collections.abc import Iterable, Sequence

from pipelines.config.paths import expand_paths
from pipelines.config.plan import Plan
from pipelines.messages.errors import InputError
from pipelines.sweep.schema import INJECTED_NODES

_SWEEP_KEYS = ("launcher", "hydra/launcher", "hydra/sweeper", "hydra.launcher.", "hydra.sweeper.")


def reject_unused_overrides(
    overrides: Iterable[str], plans: Sequence[Plan], *, is_sweep: bool
) -> None:
    """Check that each override affects at least one job.

    Args:
        overrides: The overrides on the command line.
        plans: Jobs that together have every swept value.
        is_sweep: Whether Hydra is in MULTIRUN mode.

    Raises:
        InputError: An override has no effect. The message gives the reason.
    """
    by_key = {line.lstrip("+").partition("=")[0]: line for line in overrides if line[0] != "~"}
    mode, other_mode = ("sweep", "run") if is_sweep else ("run", "sweep")
    if f"hydra.{other_mode}.dir" in by_key and f"hydra.{mode}.dir" not in by_key:
        raise InputError(f"a {mode}'s directory is hydra.{mode}.dir, not hydra.{other_mode}.dir")
    for key, override in by_key.items():
        if not is_sweep and key.startswith(_SWEEP_KEYS) and override != "launcher=null":
            raise InputError(f"{override} has no effect on a single run; add -m (--multirun)")
        reasons = [_explain_unused_key(key, plan) for plan in plans]
        if all(reasons):
            raise InputError(f"{override} has no effect {reasons[0]}")


def _explain_unused_key(key: str, plan: Plan) -> str | None:
    node, _, setting = key.rpartition(".")
    root_key, settings = key.rpartition("@")[2].partition(".")[0], plan.settings
    if root_key in INJECTED_NODES and not hasattr(plan.pipeline, root_key):
        return f"on pipeline={plan.pipeline_name}"
    if root_key not in ("corpus", "train_corpus", "standards") or "@" in key:
        return None
    if setting == "split" and node != "corpus":
        return "here: corpus.split chooses the split that is scored"
    if setting == "test_fraction" and settings.get(f"{node}.test"):
        return f"with {node}.test, which is the test set"
    if setting == "test_fraction" and settings.get(f"{node}.folds"):
        return f"with {node}.folds, which scores every sentence"
    if key == "corpus.test" and settings.get("corpus.folds"):
        # If corpus.train is a directory, corpus.test excludes that file from the folds.
        train_paths = expand_paths(settings.get("corpus.train"))
        if train_paths and not any(path.is_dir() for path in train_paths):
            return "with corpus.folds, which scores the training text"
    if setting == "dev_fraction" and settings.get(f"{node}.dev"):
        return f"with {node}.dev, which is the dev set"
    if node == "corpus" and any(name.startswith("train_corpus.") for name in settings):
        split = settings.get("corpus.split")
        # A scored split that has no file is held out from corpus.train.
        is_unused = {
            "train": settings.get(f"corpus.{split}") and not settings.get("corpus.folds"),
            "train_fraction": True,
            "dev": split == "test",
            "dev_fraction": split == "test",
        }
        if is_unused.get(setting):
            return (
                "with corpus@train_corpus, which supplies all the training text; set "
                f"train_corpus.{setting} instead, or omit corpus@train_corpus"
            )
    return None
