"""The Scorer base class: additive counts for each item, and metrics from their sums."""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float64]
type Totals = Mapping[str, Floats]
"""Summed counts by column: scalars for one score, or one entry per resample or group."""
type Setting = str | int | float | bool | None
type Segment = Callable[[list[str]], Sequence[Sequence[str]]]
"""A function from a batch of texts to the words of each."""

EQUALS_GOLD = "the prediction equals the gold throughout; check that it is the system's output"


@dataclass(frozen=True)
class Counts:
    """One row of additive counts per sentence or document.

    Attributes:
        columns: The column names.
        values: The counts, with shape (items, columns).
    """

    columns: tuple[str, ...]
    values: Floats

    def __post_init__(self) -> None:
        if self.values.ndim != 2 or self.values.shape[1] != len(self.columns):
            raise ValueError(
                f"values must have {len(self.columns)} columns, got {self.values.shape}"
            )

    @classmethod
    def of(cls, columns: Mapping[str, ArrayLike]) -> Counts:
        """Build counts from `columns`, a mapping from names to arrays of equal length."""
        return cls(tuple(columns), np.array(list(columns.values()), dtype=np.float64).T)

    def totals(self) -> Totals:
        """Return the sum of each column."""
        return dict(zip(self.columns, self.values.sum(axis=0), strict=True))


@dataclass(frozen=True)
class Tally:
    """The result of `Scorer.count`.

    Attributes:
        counts: The additive counts.
        identity: The signature's entries beyond the settings, such as a digest of the gold.
        details: Non-additive results as JSON values. The key `notes` lists warnings.
        equals_gold: Whether the prediction is identical to the gold. This adds a warning, because
            the usual cause is a wrong input file.
    """

    counts: Counts
    identity: Mapping[str, Setting]
    details: Mapping[str, Any] = field(default_factory=dict)
    equals_gold: bool = False


@dataclass(frozen=True)
class Score:
    """Metrics and their counts. Two scores are comparable if their signatures are equal.

    Attributes:
        metrics: The value of each metric; None where undefined.
        task: The scorer's task name.
        identity: The scorer's settings and the digest of the gold.
        counts: The additive counts, for intervals and paired tests.
        details: Non-additive results as JSON values. The key `notes` lists warnings.
    """

    metrics: dict[str, float | None]
    task: str
    identity: Mapping[str, Setting]
    counts: Counts
    details: Mapping[str, Any] = field(default_factory=dict)

    @property
    def signature(self) -> str:
        """The task and the identity on one line, to quote beside a figure."""
        return format_signature(self.task, self.identity)


class Scorer[Gold, Predicted](ABC):
    """Turns gold and prediction into counts, and summed counts into metrics."""

    task: ClassVar[str]
    primary: ClassVar[str] = "f1"
    """The metric that ranks systems; higher is better."""
    headline: ClassVar[tuple[str, ...]] = ("precision", "recall", "f1")
    """The metrics that a leaderboard shows."""
    lower_is_better: ClassVar[tuple[str, ...]] = ()
    """The metrics that are error rates."""
    scales: ClassVar[Mapping[str, float]] = {}
    """The value that equals 100%, for each headline metric where it is not 1."""

    @abstractmethod
    def count(self, gold: Gold, predicted: Predicted) -> Tally:
        """Count each item. The rows must depend only on the gold, so that systems can be paired.

        Args:
            gold: The gold annotation.
            predicted: The system's annotation of the same items.
        """

    @abstractmethod
    def metrics(self, totals: Totals) -> dict[str, Floats]:
        """Compute the metrics from `totals`, element-wise; NaN where undefined."""

    def settings(self) -> dict[str, Setting]:
        """Return the constructor arguments that rebuild a scorer with the same `metrics`."""
        return {}

    def score(self, gold: Gold, predicted: Predicted) -> Score:
        """Score a prediction, pooling the counts of all items.

        Args:
            gold: The gold annotation.
            predicted: The system's annotation of the same items.

        Returns:
            The metrics, the signature and the counts.

        Raises:
            ScoreError: If the input is malformed, or the two annotations do not match.
        """
        tally = self.count(gold, predicted)
        identity = {**self.settings(), **tally.identity}
        metrics = self.summarize(tally.counts.totals())
        details = tally.details
        if tally.equals_gold:
            details = {**details, "notes": [*details.get("notes", ()), EQUALS_GOLD]}
        return Score(metrics, self.task, identity, tally.counts, details)

    def summarize(self, totals: Totals) -> dict[str, float | None]:
        """Compute the metrics of scalar `totals` as Python numbers; None where undefined."""
        return {
            name: _to_json_number(float(value), is_count=name in totals)
            for name, value in self.metrics(totals).items()
        }


def compute_ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """Divide `numerator` by `denominator`; NaN where the denominator is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.equal(denominator, 0), np.nan, np.divide(numerator, denominator))


def compute_precision_recall_f1(
    correct: Floats, gold: Floats, predicted: Floats
) -> dict[str, Floats]:
    """Compute precision, recall and F1. F1 is 0 if exactly one annotation is empty.

    Args:
        correct: The number of true positives.
        gold: The number of gold items.
        predicted: The number of predicted items.
    """
    return {
        "precision": compute_ratio(correct, predicted),
        "recall": compute_ratio(correct, gold),
        "f1": compute_ratio(2 * correct, gold + predicted),
    }


def format_signature(task: str, identity: Mapping[str, Setting]) -> str:
    """Format `task` and `identity` as one line."""
    return "|".join([task, *(f"{name}:{value}" for name, value in identity.items())])


def compute_digest(items: Iterable[str]) -> str:
    """Return a short hash of the strings in `items`, for signatures."""
    return hashlib.sha256("\0".join(items).encode("utf-8", "surrogatepass")).hexdigest()[:12]


def _to_json_number(value: float, *, is_count: bool) -> float | None:
    if math.isnan(value):
        return None
    return int(value) if is_count and value.is_integer() else value
