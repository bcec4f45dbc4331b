"""Selects a segmenter's training data, fits it, and applies it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import segmenters
from pipelines.corpora.raw_text import RawText
from pipelines.corpora.splits import Split, Splits
from pipelines.formats.words.spaced import find_word_with_space, join_sentence, require_trainable
from pipelines.messages.errors import InputError
from pipelines.runs.provenance import compute_fingerprint, hash_files
from pipelines.runs.workspace import Workspace
from pipelines.tasks.segmentation.fitting import FitResult, fit_model
from pipelines.tasks.segmentation.system import System

if TYPE_CHECKING:
    from segmenters.base import Segmenter
    from segmenters.training.text import TrainingText

type LabelledSplits = list[tuple[str, Split]]
"""Splits with their roles, such as `train` and `dev`."""


@dataclass(frozen=True)
class Trainer:
    """Fits and applies the segmenters of one run. A subclass may wrap each in a larger model.

    Attributes:
        system: The segmenter's config.
        standards: Additional corpora with other annotation standards, by name.
        raw: Unsegmented text for domain adaptation.
        workspace: The job's workspace.
        joiner: The character that represents a space inside a word of an external tool.
    """

    system: System
    standards: Mapping[str, Splits]
    raw: RawText | None
    workspace: Workspace
    joiner: str | None = field(default=None, kw_only=True)

    @cached_property
    def raw_digest(self) -> str:
        """A hash of the files of `raw`."""
        return hash_files(self.raw.list_files() if self.raw else [])

    def fit_system(
        self, model: Segmenter, splits: Splits, *, is_fold: bool = False
    ) -> tuple[FitResult[Any], LabelledSplits]:
        """Fit a model, unless it is pretrained.

        Args:
            model: The model that `system` built.
            splits: The training corpus.
            is_fold: Whether `splits` is a cross-validation fold, whose model is not cached and
                records no learning curve.

        Returns:
            The fitted model, and the labelled text that it received.
        """
        if model.fitted:
            if self.standards:
                raise InputError(f"segmenter={self.system.name} is pretrained; remove standards")
            return FitResult(model), []
        if isinstance(model, segmenters.External) and not self.standards:
            return FitResult(model), []  # The tool is loaded when its memory is measured.
        by_role = self._select_splits(model, splits)
        standards = {name: require_train(corpus) for name, corpus in self.standards.items()}
        labelled = [*by_role.items(), *(("train", split) for split in standards.values())]
        for _, split in labelled:
            require_trainable(split, split.source)
        is_trainable = model.needs_training
        is_cacheable = is_trainable and not is_fold
        result = fit_model(
            model,
            self.workspace,
            _as_training_text(by_role.get("train", ())),
            _as_training_text(by_role.get("dev", ())),
            standards={name: _as_training_text(split) for name, split in standards.items()},
            raw=self.raw,
            load_model=segmenters.load,
            cache_key=self._compute_cache_key(splits, labelled) if is_cacheable else None,
            label=f"{self.system.name} on {splits.train.name}",
            record_curve=not is_fold,
        )
        return result if is_trainable else FitResult(model), labelled

    def get_segmenter(self, model: Any) -> Segmenter:
        """Return the segmenter of `model`, a result of `fit_system`."""
        return model

    def list_dictionaries(self, model: Any) -> dict[str, Any]:
        """Return the word lists of `model` by name, for the leak check."""
        return self.get_segmenter(model).dictionaries()

    def get_decoder(self, model: Any, gold: Sequence[str]) -> Callable[[str], Any]:
        """Return the function that applies `model` to the text of `gold`, for `parse_output`."""
        # Unlike `delimit`, an external tool may alter characters or return words with spaces.
        if (
            isinstance(model, segmenters.External)
            and not model.has_rules
            and (model.align or find_word_with_space(gold))
        ):
            return lambda text: "\n".join(
                join_sentence(words, self.joiner)
                for words in model.segment_verbatim(text.split("\n"))
            )
        return model.delimit

    def parse_output(self, output: Any) -> list[str]:
        """Convert the `output` of the decoder to sentences."""
        return output.split("\n")[:-1]

    def _select_splits(self, model: Segmenter, splits: Splits) -> dict[str, Split]:
        if not model.needs_training or (self.raw and not splits.train):
            return {}
        if model.uses_dev and splits.dev:
            return {"train": splits.train, "dev": splits.dev}
        return {"train": require_train(splits)}

    def _compute_cache_key(self, splits: Splits, labelled: LabelledSplits) -> str:
        return compute_fingerprint(
            self.system.component.target,
            self.system.component.settings,
            self.system.encoding,
            hash_files(self.system.list_input_files()),
            [(role, split.digest) for role, split in labelled],
            splits.official_words.digest,
            self.raw and (self.raw_digest, self.raw.encoding),
            list(self.standards),
        )


def require_train(splits: Splits) -> Split:
    """Return all training text of `splits`; raise InputError if there is none."""
    if not splits.whole_train:
        raise InputError(splits.missing_train_message)
    return splits.whole_train


def _as_training_text(sentences: Sequence[str]) -> Iterator[TrainingText]:
    """Bypass the check for unsegmented text in `fit`, since the reader has already made it."""
    from segmenters.training.text import TrainingText

    yield TrainingText.of(sentences)
