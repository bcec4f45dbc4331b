"""The Corpus base class. A subclass locates the sentences, and the base class splits them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pipelines.config.paths import Paths, expand_paths
from pipelines.corpora.raw_text import RawText
from pipelines.corpora.splits import Split, Splits
from pipelines.corpora.splitting import assign_random_folds, split_indices
from pipelines.formats.words.reader import Format, list_files, read_segmented
from pipelines.formats.words.tagged import TagColumn, read_tagged
from pipelines.messages.errors import InputError
from segmenters.files.dictionary import read_dictionary
from segmenters.text.validation import require_segmented

_MAX_FOLDS = 1000


@dataclass(frozen=True)
class Source:
    """Files of segmented text, which are read only when their sentences are needed.

    Attributes:
        paths: Files or directories.
        format: The file format. None means plain text, with format detection as a check.
        encoding: The text encoding. A byte order mark overrides it.
        description: Replaces the list of paths in messages and run records.
        separator: The word separator of plain text. None means whitespace.
        joiner: The character that represents a space inside a word.
        key: The field of a JSON record that contains the words.
        note: Reported with every run that uses this text.
        tag_column: If set, the sentences keep their tags, from this column if they are CoNLL-U.
    """

    paths: Sequence[Path | str]
    format: Format | None = None
    encoding: str = "utf-8"
    description: str = ""
    separator: str | None = None
    joiner: str | None = None
    key: str | None = None
    note: str | None = None
    tag_column: TagColumn | None = None

    def __str__(self) -> str:
        return self.description or ", ".join(map(str, self.paths))

    def list_files(self) -> list[Path]:
        """Return the files of `paths`, with directories expanded."""
        return [file for path in self.paths for file in list_files(path, self.format)]

    def read_sentences(self) -> list[str]:
        """Return the non-empty sentences, with words separated by single spaces."""
        read: Any = partial(read_segmented, separator=self.separator, key=self.key)
        if self.tag_column:
            if self.separator or self.key:
                raise InputError("corpus.separator and corpus.key do not apply to tagged text")
            read = partial(read_tagged, column=self.tag_column)
        return [
            sentence
            for path in self.paths
            for sentence in read(path, self.format, self.encoding, joiner=self.joiner)
            if sentence
        ]


@dataclass(frozen=True, kw_only=True)
class RawSplits:
    """A corpus as distributed. Each split is a Source, or sentences of space-separated words.

    Attributes:
        train: The training split.
        dev: The dev split. If None, `Corpus.dev_fraction` of `train` is held out.
        test: The test split. If None, `test_fraction` of `train` is held out.
        test_fraction: The fraction of `train` to hold out when `test` is None.
        word_list: The official list of training words.
        files: Files that the corpus read without a Source; a run records their hashes.
        missing_train_message: The error message for a run that needs an absent `train`.
        note: Reported with every run that uses the corpus.
    """

    train: Source | Sequence[str] | None = None
    dev: Source | Sequence[str] | None = None
    test: Source | Sequence[str] | None = None
    test_fraction: float = 0.1
    word_list: Path | None = None
    files: Sequence[Path] = ()
    missing_train_message: str | None = None
    note: str | None = None


@dataclass(kw_only=True)
class Corpus(ABC):
    """The parameters that all corpora share. The constructor accesses no file.

    Attributes:
        name: The name in reports.
        split: The split to score.
        dev_fraction: The fraction of the training text to hold out if there is no dev split.
        train_fraction: The fraction of the training text to use.
        split_seed: The seed of all splits and folds.
        folds: The number of cross-validation folds, or None to score `split`.
        raw: Files or directories of unsegmented text, for domain adaptation.
        tag_column: Set by a pipeline that needs tagged sentences: the CoNLL-U column to read.
    """

    name: str
    split: Literal["test", "dev"] = "test"
    dev_fraction: float = 0.05
    train_fraction: float = 1.0
    split_seed: int = 0
    folds: int | None = None
    raw: Paths = None
    tag_column: TagColumn | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if self.split not in ("test", "dev"):
            raise InputError(f"corpus.split must be test or dev, not {self.split!r}")
        if not 0 <= self.dev_fraction < 1:
            raise InputError(
                f"corpus.dev_fraction must be at least 0 and below 1, not {self.dev_fraction}"
            )
        if not 0 < self.train_fraction <= 1:
            raise InputError(
                f"corpus.train_fraction must be above 0 and at most 1, not {self.train_fraction}"
            )
        if self.folds is not None and not 2 <= self.folds <= _MAX_FOLDS:
            raise InputError(
                f"corpus.folds must be from 2 to {_MAX_FOLDS}, or null, not {self.folds}"
            )
        if self.folds and self.split == "dev":
            raise InputError(
                "corpus.folds scores all the training text, so it cannot be combined with "
                "corpus.split=dev or with tuning, which scores the dev split"
            )

    @abstractmethod
    def read(self) -> RawSplits:
        """Return the corpus as distributed, downloading it first if necessary."""

    @property
    def training_name(self) -> str:
        """The name of the training text in reports."""
        return self.name

    def get_raw_text(self) -> RawText | None:
        """Return the unsegmented text of `raw`, in the encoding of the corpus's other files."""
        paths = expand_paths(self.raw)
        return RawText(paths, getattr(self, "encoding", "utf-8")) if paths else None

    def list_input_files(self) -> list[Path]:
        """Return every file that the splits depend on."""
        raw_splits = self.read()
        texts = raw_splits.train, raw_splits.dev, raw_splits.test
        files = [file for text in texts if isinstance(text, Source) for file in text.list_files()]
        files += [*raw_splits.files, *filter(None, [raw_splits.word_list])]
        return list(dict.fromkeys(files))

    def load(self, *, training_only: bool = False) -> Splits:
        """Read the corpus and split it.

        Args:
            training_only: Whether another corpus is scored. No text is then held out for scoring,
                `split` is ignored, and `Splits.scored` may be empty.

        Raises:
            InputError: If a file is invalid, or there is no text to score.
        """
        raw_splits = self.read()
        full_train, dev, test = (
            self._read_split(raw_splits, role) for role in ("train", "dev", "test")
        )
        if dev and test and _are_near_duplicates(dev, test):
            note = "The dev set repeats the test set, so one was held out from training instead."
            dev = Split((), dev.name, dev.source, [note])
        scores_dev = self.split == "dev" and not training_only
        words = Split((), f"{self.name}-words", str(raw_splits.word_list), [raw_splits.note])
        uses_all_train = self.train_fraction == 1 and not (scores_dev or self.folds)
        if raw_splits.word_list and test and uses_all_train:
            words += read_dictionary(raw_splits.word_list)
        train, needs_test = full_train, not (test or self.folds or training_only)
        if train and needs_test:
            train, test = self._hold_out_test(train, raw_splits.test_fraction)
        message = raw_splits.missing_train_message or f"{self.name} has no training set"
        splits = Splits(
            train=train,
            dev=dev,
            whole_train=train,
            scored=test,
            official_words=words,
            missing_train_message=message,
            unsplit_train=full_train,
            is_scored_held_out=not dev if scores_dev else needs_test,
        )
        if self.folds:
            return self._split_into_folds(splits, self.folds)
        splits = self._hold_out_dev(splits, scores_dev=scores_dev)
        if not (splits.scored or training_only):
            cause = "it needs corpus.dev_fraction above 0 and more sentences" if train else message
            raise InputError(f"{self.name} has no {self.split} split to score: {cause}")
        return splits

    def _read_split(self, raw_splits: RawSplits, role: str) -> Split:
        name = f"{self.training_name if role == 'train' else self.name}-{role}"
        text = getattr(raw_splits, role)
        if isinstance(text, Source):
            sentences: Iterable[str] = replace(text, tag_column=self.tag_column).read_sentences()
            split = Split(sentences, name, str(text), [raw_splits.note, text.note])
        elif text and self.tag_column:
            raise InputError(f"{self.name} has no tags; tagging needs pos or conllu files")
        else:
            lines = () if text is None else text
            sentences = (" ".join(words) for words in map(str.split, lines) if words)
            split = Split(sentences, name, f"the {role} split of {self.name}", [raw_splits.note])
            require_segmented(split, f"the {role} sentences of {self.name}")
        if text is not None and not split:
            raise InputError(f"{split.source} contains no sentences")
        return split

    def _hold_out_test(self, train: Split, fraction: float) -> tuple[Split, Split]:
        train_indices, _, held_out = split_indices(train, fraction, 1, f"test {self.split_seed}")
        if not held_out:
            raise InputError(
                f"{self.name} has too few distinct sentences to hold some out; give it a test set"
            )
        notes = [
            f"{self.name} has no test set: {len(held_out):,} sentences "
            f"were held out from training with split seed {self.split_seed}."
        ]
        source = self._describe_sample(train, fraction)
        test = train.select(held_out, f"{self.name}-test", source, notes)
        return train.select(train_indices, notes=notes), test

    def _hold_out_dev(self, splits: Splits, *, scores_dev: bool = False) -> Splits:
        """Apply `train_fraction`, and hold out a dev split if the corpus has none."""
        train, dev = splits.train, splits.dev
        train_indices, held_out_sample, held_out = split_indices(
            train, 0 if dev else self.dev_fraction, self.train_fraction, f"dev {self.split_seed}"
        )
        if held_out:
            source = self._describe_sample(train, self.dev_fraction)
            dev_indices = held_out if scores_dev else held_out_sample
            dev = train.select(dev_indices, dev.name, source, dev.notes)
        return replace(
            splits,
            train=train.select(train_indices),
            dev=dev,
            whole_train=train.select(
                sorted(train_indices + ([] if scores_dev else held_out_sample))
            ),
            scored=dev if scores_dev else splits.scored,
        )

    def _split_into_folds(self, splits: Splits, fold_count: int) -> Splits:
        text = splits.train
        if not text:
            raise InputError(f"corpus.folds needs training text: {splits.missing_train_message}")
        fold_ids = assign_random_folds(text, fold_count, f"folds {self.split_seed}")
        if len(set(fold_ids)) < fold_count:
            raise InputError(f"{self.name} has too few distinct sentences for {fold_count} folds")
        folds = []
        for fold in range(fold_count):
            train = text.select(index for index, fold_id in enumerate(fold_ids) if fold_id != fold)
            scored = text.select(index for index, fold_id in enumerate(fold_ids) if fold_id == fold)
            folds.append(self._hold_out_dev(replace(splits, train=train, scored=scored)))
        note = f"Cross-validation scores the training text of {self.name}; its test set is unused."
        scored = text.select(range(len(text)), notes=[note] if splits.scored else [])
        return self._hold_out_dev(replace(splits, scored=scored, folds=folds))

    def _describe_sample(self, split: Split, fraction: float) -> str:
        return f"{fraction * 100:g}% of {split.source}, split seed {self.split_seed}"


def _are_near_duplicates(first: Split, second: Split) -> bool:
    from segmenters.training.fingerprint import compute_overlap

    return max(compute_overlap(first, second), compute_overlap(second, first)) > 0.5
