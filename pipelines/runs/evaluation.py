"""The result that every pipeline returns for recording."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from scorers.base import Score, Scorer


@dataclass(frozen=True)
class Dataset:
    """Data that a run read.

    Attributes:
        role: One of train, dev, test and gold.
        name: A short name.
        source: Its path or origin.
        digest: A hash of its content.
    """

    role: str
    name: str
    source: str
    digest: str


@dataclass(frozen=True)
class Evaluation:
    """One system's score on one dataset.

    Attributes:
        scorer: The scorer that computed `score`.
        score: The counts and metrics.
        datasets: The data that the run read.
        texts: Plain-text files for the run directory, by name.
        documents: JSON files for the run directory, by name.
        costs: Time, memory and size metrics.
        metadata: Properties of the run, such as its track.
        notes: Caveats to show with the metrics.
        leaks: How the scored data reached the system. A run with a leak is never ranked best.
    """

    scorer: Scorer
    score: Score
    datasets: tuple[Dataset, ...]
    texts: Mapping[str, str]
    documents: Mapping[str, Any] = field(default_factory=dict)
    costs: Mapping[str, float] = field(default_factory=dict)
    metadata: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    leaks: tuple[str, ...] = ()
