"""The argument of `Segmenter.learn`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from segmenters.training.text import TrainingText


@dataclass(frozen=True)
class Training:
    """The input of `learn`. Labelled text is already normalized.

    Attributes:
        texts: The training texts.
        dev: The dev sentences, with one space between words.
        standards: Further corpora, each with the name of its segmentation standard as its source.
        raw: Lines of unsegmented text, not normalized.
        report: Callback for one point of the learning curve, such as `{"epoch": 1, "loss": 0.3}`.
        checkpoint: A directory where a long training may save its state, to resume from.
    """

    texts: Sequence[TrainingText]
    dev: list[str] = field(default_factory=list)
    standards: Sequence[TrainingText] = ()
    raw: Iterable[str] | None = None
    report: Callable[[Mapping[str, float]], None] = lambda point: None
    checkpoint: Path | None = None

    @cached_property
    def sentences(self) -> list[str]:
        """The sentences of the complete texts, with one space between words."""
        return [line for text in self.texts if text.is_complete for line in text.sentences()]
