"""Published results, shown beside runs on the same test set and never ranked with them."""

from typing import NamedTuple

from pipelines.report import naming
from pipelines.report.leaderboard import Section

SOURCE_URL = "http://sighan.cs.uchicago.edu/bakeoff2005/data/results.php.htm"
_BEST_CLOSED_F1 = {"as": 0.952, "cityu": 0.943, "msr": 0.964, "pku": 0.950}


class Reference(NamedTuple):
    """An `f1` on `corpus` that was published to three decimals, with its row `name` and `track`."""

    f1: float
    corpus: str
    name: str = "SIGHAN 2005 best (published)"
    track: str = "closed"


def find_reference(section: Section) -> Reference | None:
    """Return the bakeoff's best result, if a run of `section` used all its training set or none."""
    for run in (row.run for row in section.rows):
        provider = run.metadata.get("provider", "")
        is_pretrained = not naming.get_training_corpus(run)
        is_comparable = is_pretrained or naming.describe_training(run) == run.job.dataset
        if provider in _BEST_CLOSED_F1 and is_comparable and section.primary == "f1":
            return Reference(_BEST_CLOSED_F1[provider], provider)
    return None
