"""The user's own segmented files."""

from dataclasses import dataclass, replace
from pathlib import Path

from pipelines.config.paths import Paths, expand_paths
from pipelines.corpora.base import Corpus, RawSplits, Source
from pipelines.formats.words.reader import Format, list_files, require_format
from pipelines.messages.errors import InputError
from segmenters.files.decoding import find_encoding


@dataclass(kw_only=True)
class Files(Corpus):
    """A corpus of the user's files. `Corpus` describes the inherited attributes.

    Attributes:
        name: The name in reports; by default, that of the scored file.
        train: The training split: a file, a directory, or a list of them.
        dev: The dev split, in the same form.
        test: The test split, in the same form.
        format: The file format. None means plain text, with format detection as a check.
        separator: The word separator of plain text. None means whitespace.
        joiner: The character that represents a space inside a word.
        key: The field of a JSON record that contains the words.
        encoding: The text encoding. A byte order mark overrides it.
        test_fraction: The fraction of `train` to hold out for scoring when `test` is None.
    """

    name: str = ""
    train: Paths = None
    dev: Paths = None
    test: Paths = None
    format: Format | None = None
    separator: str | None = None
    joiner: str | None = None
    key: str | None = None
    encoding: str = "utf-8"
    test_fraction: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        require_format(self.format, self.separator, self.joiner)
        find_encoding(self.encoding)
        if not 0 < self.test_fraction < 1:
            raise InputError(
                f"corpus.test_fraction must be above 0 and below 1, not {self.test_fraction}"
            )
        scored = self.train if self.folds else self.test
        self._has_explicit_name = bool(self.name)
        self.name = self.name or _derive_name(scored or self.train or self.dev) or "files"

    @property
    def training_name(self) -> str:
        is_single = self._has_explicit_name and len(expand_paths(self.train)) == 1
        return self.name if is_single or not self.train else _derive_name(self.train)

    def read(self) -> RawSplits:
        if not (self.train or self.test or (self.dev and self.split == "dev")):
            raise InputError("corpus=files needs corpus.train=PATH, corpus.test=PATH or both")
        return RawSplits(
            train=self._build_training_source(),
            dev=self._build_source(self.dev),
            test=self._build_source(self.test),
            test_fraction=self.test_fraction,
            missing_train_message="no training text was given; name it with corpus.train=PATH",
        )

    def _build_training_source(self) -> Source | None:
        """Exclude the dev, test and raw files, which a training directory often contains."""
        train = self._build_source(self.train)
        if train is None:
            return None
        paths = [
            path for setting in (self.dev, self.test, self.raw) for path in expand_paths(setting)
        ]
        excluded = {file.resolve() for path in paths for file in list_files(path, self.format)}
        files = train.list_files()
        included = [file for file in files if file in train.paths or file.resolve() not in excluded]
        if len(included) == len(files):
            return train
        return replace(train, paths=included, description=f"{train} without the dev and test files")

    def _build_source(self, setting: Paths) -> Source | None:
        paths = expand_paths(setting)
        if not paths:
            return None
        return Source(
            paths,
            self.format,
            self.encoding,
            separator=self.separator,
            joiner=self.joiner,
            key=self.key,
        )


def _derive_name(setting: Paths) -> str:
    """Join the file stems, prefixed with their directories if the stems are not unique."""
    paths = [Path(str(path).removesuffix(".gz")) for path in expand_paths(setting)]
    names = [path.stem for path in paths]
    if len(set(names)) < len(set(paths)):
        names = [Path(path.parent.name, path.stem).as_posix() for path in paths]
    return " + ".join(names)
