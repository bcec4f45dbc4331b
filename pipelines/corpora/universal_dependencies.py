"""The Chinese GSD treebanks of Universal Dependencies, at a pinned release."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from pipelines.corpora.base import Corpus, RawSplits, Source
from pipelines.corpora.download import (
    download_file,
    get_data_directory,
    lock_download_directory,
    print_license,
)

_LICENSE_NOTICE = (
    "The Chinese GSD treebanks of Universal Dependencies are by Mo Shen, Ryan McDonald, Daniel "
    "Zeman, Peng Qi and Koichi Yasuoka, under CC BY-SA 4.0: give credit, and share alike."
)


@dataclass(kw_only=True)
class UniversalDependencies(Corpus):
    """One treebank, with its official splits.

    Attributes:
        treebank: The prefix of the file names, such as `zh_gsd`.
        url: The URL of the release's directory.
        train_sha256: The expected checksum of the training file.
        dev_sha256: The expected checksum of the dev file.
        test_sha256: The expected checksum of the test file.
    """

    treebank: str
    url: str
    train_sha256: str
    dev_sha256: str
    test_sha256: str

    def read(self) -> RawSplits:
        # The test file is downloaded last, so its presence marks a complete download.
        checksums = {"train": self.train_sha256, "dev": self.dev_sha256, "test": self.test_sha256}
        if self._find_source("test") is None:
            self._download_missing_files(checksums)
        sources = {
            role: _verify_checksum(self._find_source(role), checksums[role]) for role in checksums
        }
        return RawSplits(
            train=sources["train"],
            dev=sources["dev"],
            test=sources["test"],
            missing_train_message=(
                f"the training set of {self.name} is missing: "
                f"get {self._get_url('train')} and put it at {self._get_path('train')}"
            ),
        )

    def _get_path(self, role: str) -> Path:
        return get_data_directory() / "ud" / f"{self.treebank}-ud-{role}.conllu"

    def _get_url(self, role: str) -> str:
        return f"{self.url.rstrip('/')}/{self._get_path(role).name}"

    def _find_source(self, role: str) -> Source | None:
        if self._get_path(role).is_file():
            return Source([self._get_path(role)], "conllu")
        plain = self._get_path(role).with_name(f"{self.treebank}-{role}.txt")
        return Source([plain]) if plain.is_file() and not self.tag_column else None

    def _download_missing_files(self, checksums: dict[str, str]) -> None:
        with lock_download_directory(self._get_path("test").parent):
            missing = [role for role in checksums if self._find_source(role) is None]
            if missing:
                print_license(_LICENSE_NOTICE)
            for role in missing:
                download_file(self._get_url(role), checksums[role], self._get_path(role))


def _verify_checksum(source: Source | None, sha256: str) -> Source | None:
    """Add a note to `source` if its file does not have the release's checksum."""
    if source is None:
        return None
    path = Path(source.paths[0])
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() == sha256:
            return source
    return replace(source, note=f"{path.name} differs from the file of the pinned UD release.")
