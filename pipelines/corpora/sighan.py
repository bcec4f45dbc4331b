"""The four corpora of the second SIGHAN bakeoff (2005), in the official layout."""

import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pipelines.corpora.base import Corpus, RawSplits, Source
from pipelines.corpora.download import (
    download_file,
    get_data_directory,
    lock_download_directory,
    print_license,
)
from pipelines.messages.errors import InputError

_DIRECTORY = "icwb2-data"
_PKU_TRAINING_LINES = 19_056
_LICENSE_NOTICE = (
    "The SIGHAN 2005 corpora belong to Peking University, Microsoft Research, City University of "
    "Hong Kong and Academia Sinica. They were released for the bakeoff alone, and any other use "
    f"needs their providers' consent. {_DIRECTORY}/README has the terms."
)


@dataclass(kw_only=True)
class Sighan(Corpus):
    """One provider's training set, gold test set and training word list.

    Attributes:
        provider: The institution that provided the corpus.
        url: The URL of the bakeoff's archive.
        sha256: The archive's expected checksum.
    """

    provider: Literal["pku", "msr", "cityu", "as"]
    url: str = "http://sighan.cs.uchicago.edu/bakeoff2005/data/icwb2-data.zip"
    sha256: str = "296c54adf4abc3702eca0cbce70b55fe22a344ea02d33175a4d1183e074072b4"

    def read(self) -> RawSplits:
        directory = get_data_directory()
        if directory.name != _DIRECTORY or (directory / _DIRECTORY).is_dir():
            directory /= _DIRECTORY
        if not directory.is_dir():
            self._download_archive(directory)
        # The gold file is also the input: testing/ differs from it on a few lines.
        gold_name = "as_testing_gold" if self.provider == "as" else f"{self.provider}_test_gold"
        gold = directory / "gold" / f"{gold_name}.utf8"
        words = directory / "gold" / f"{self.provider}_training_words.utf8"
        train = directory / "training" / f"{self.provider}_training.utf8"
        if not gold.is_file():
            raise InputError(self._format_missing_file_error("test set", gold))
        note = _check_pku_line_count(train) if self.provider == "pku" and train.is_file() else None
        return RawSplits(
            train=Source([train], "plain", note=note) if train.is_file() else None,
            test=Source([gold], "plain"),
            word_list=words if words.is_file() else None,
            missing_train_message=self._format_missing_file_error("training set", train),
        )

    def _format_missing_file_error(self, role: str, path: Path) -> str:
        return (
            f"the {role} of {self.name} is missing: "
            f"take {path.name} from {self.url} and put it at {path}"
        )

    def _download_archive(self, directory: Path) -> None:
        with lock_download_directory(directory.parent):
            if directory.is_dir():
                return  # Another process completed the download.
            print_license(_LICENSE_NOTICE)
            archive = directory.with_suffix(".zip")
            download_file(self.url, self.sha256, archive)
            with tempfile.TemporaryDirectory(
                dir=directory.parent, prefix=".unpacking-"
            ) as temporary:
                try:
                    with zipfile.ZipFile(archive) as zip_file:
                        zip_file.extractall(temporary)
                    Path(temporary, _DIRECTORY).rename(directory)
                except zipfile.BadZipFile, FileNotFoundError:
                    raise InputError(f"{archive} is not a zip archive of {_DIRECTORY}/") from None


def _check_pku_line_count(train: Path) -> str | None:
    with train.open("rb") as file:
        line_count = sum(1 for _ in file)
    if line_count == _PKU_TRAINING_LINES:
        return None
    return (
        f"The PKU training file has {line_count:,} lines, not the official "
        f"{_PKU_TRAINING_LINES:,}: it is a partial copy or a reconstruction."
    )
