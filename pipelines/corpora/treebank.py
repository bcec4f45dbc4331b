"""The user's licensed copy of the Penn Chinese Treebank, split by file number."""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path

from pipelines.config.paths import expand_path
from pipelines.corpora.base import Corpus, RawSplits, Source
from pipelines.corpora.download import get_data_directory
from pipelines.messages.errors import InputError

_FILE_NAME = re.compile(r"chtb_(\d{3,4})\.(?:\w+\.)?seg(?:\.gz)?", re.IGNORECASE)
_RANGE = re.compile(r"\s*(\d{1,4})(?:\s*-\s*(\d{1,4}))?\s*")


@dataclass(kw_only=True)
class Treebank(Corpus):
    """A release of the Chinese Treebank.

    Attributes:
        train_files: The training split as file numbers and ranges, such as `1-40, 1018`.
        dev_files: The dev split, in the same form.
        test_files: The test split, in the same form.
        path: Any ancestor directory of the `.seg` files; by default, `name` in the data directory.
        encoding: The text encoding. It also selects among a release's copies of each file.
    """

    train_files: str
    dev_files: str
    test_files: str
    path: str | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        super().__post_init__()
        file_ids = self._parse_file_ids()
        for first, second in itertools.combinations(file_ids, 2):
            if shared := file_ids[first] & file_ids[second]:
                raise InputError(
                    f"file {min(shared)} is in both corpus.{first}_files and corpus.{second}_files"
                )

    def read(self) -> RawSplits:
        directory = expand_path(self.path) if self.path else get_data_directory() / self.name
        files = self._find_files_by_id(directory)
        sources = {}
        for role, numbers in self._parse_file_ids().items():
            if paths := [files[file_id] for file_id in sorted(numbers & files.keys())]:
                description = f"{len(paths):,} .seg files in {directory}"
                note = f"Only {len(paths):,} of {len(numbers):,} {role} files were found."
                is_partial = len(paths) < len(numbers)
                sources[role] = Source(
                    paths, "ctb", self.encoding, description, note=note if is_partial else None
                )
        if "test" not in sources:
            raise InputError(f"{directory} has none of the files of corpus.test_files")
        return RawSplits(
            train=sources.get("train"),
            dev=sources.get("dev"),
            test=sources["test"],
            missing_train_message=f"{directory} has none of the files of corpus.train_files",
        )

    def _parse_file_ids(self) -> dict[str, set[int]]:
        settings = {"train": self.train_files, "dev": self.dev_files, "test": self.test_files}
        return {role: _parse_ranges(ranges, role) for role, ranges in settings.items()}

    def _find_files_by_id(self, directory: Path) -> dict[int, Path]:
        candidates = [
            (int(match[1]), file)
            for file in sorted(directory.rglob("*"))
            if (match := _FILE_NAME.fullmatch(file.name))
        ]
        if not candidates:
            raise InputError(
                f"{directory} contains no chtb_*.seg files. The Chinese Treebank is licensed by "
                "the Linguistic Data Consortium: unpack your copy there, "
                "or set corpus.path=DIRECTORY"
            )
        # A release may contain each file twice, in a directory for each encoding.
        encoding = _normalize_encoding_name(self.encoding)
        candidates = [
            (file_id, file)
            for file_id, file in candidates
            if encoding in map(_normalize_encoding_name, file.relative_to(directory).parts)
        ] or candidates
        files: dict[int, Path] = {}
        for file_id, file in candidates:
            if files.setdefault(file_id, file) != file:
                raise InputError(
                    f"{files[file_id]} and {file} have the same file number; "
                    "set corpus.path= to a directory that contains only one of them"
                )
        return files


def _normalize_encoding_name(name: str) -> str:
    return re.sub("[-_]", "", name.lower())


def _parse_ranges(ranges: str, role: str) -> set[int]:
    numbers: set[int] = set()
    for item in filter(str.strip, ranges.split(",")):
        match = _RANGE.fullmatch(item)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span:
            raise InputError(
                f"corpus.{role}_files: {item.strip()!r} is not a file number or a range like 1-40"
            )
        numbers.update(span)
    return numbers
