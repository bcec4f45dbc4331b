"""The cache of fitted models and corpus audits. An entry's key is a hash of all its inputs."""

import json
import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import Timeout

from pipelines.messages.errors import InputError
from pipelines.runs import ownership
from segmenters.pretrained.cache import get_cache_directory
from segmenters.storage.atomic import write_atomically

log = logging.getLogger(__name__)

_RECORD, MODEL, CHECKPOINT = _CONTENTS = "entry.json", "model", "checkpoint"


def get_entries_directory() -> Path:
    """Return the directory of the entries. Downloaded corpora are stored outside it."""
    return get_cache_directory() / "entries"


def is_writable() -> bool:
    """Check that entries can be written, and warn if not, as in a read-only container."""
    directory = get_entries_directory()
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
    if not (writable := os.access(directory, os.W_OK)):
        log.warning("no model is cached: cannot write to %s; set SEGBENCH_CACHE", directory)
    return writable


@dataclass(frozen=True)
class CacheEntry:
    """A cache entry, which is complete once its record has been written.

    Attributes:
        directory: Holds the record, and optionally `MODEL` and `CHECKPOINT`.
    """

    directory: Path

    @classmethod
    def from_key(cls, key: str) -> CacheEntry:
        """Return the entry for a key, whether or not it exists.

        Args:
            key: A result of `compute_fingerprint`.
        """
        return cls(get_entries_directory() / key)

    @contextmanager
    def hold_lock(self, *, blocking: bool = True) -> Iterator[None]:
        """Lock the entry, so that other jobs wait for it instead of computing it too.

        Args:
            blocking: If false, raise `filelock.Timeout` when the entry is already locked.
        """
        self.directory.parent.mkdir(parents=True, exist_ok=True)
        with ownership.create_lock(self.directory.with_suffix(".lock")).acquire(blocking=blocking):
            if not self.is_registered():
                ownership.register_files(self.directory, _CONTENTS, "cache")
            yield

    def is_registered(self) -> bool:
        """Check that segbench created the directory, since the cache may share its parent."""
        with suppress(InputError, OSError):
            return _RECORD in ownership.read_manifest(self.directory)
        return False

    def read_record(self) -> dict[str, Any] | None:
        """Return the record, or None if the entry is incomplete."""
        try:
            return json.loads((self.directory / _RECORD).read_bytes())
        except FileNotFoundError, ValueError:
            return None

    def clear_result(self) -> None:
        """Delete the record and the model. The checkpoint stays, so that training can resume."""
        ownership.register_files(self.directory, _CONTENTS, "cache")
        ownership.delete_files(self.directory, [_RECORD, MODEL])

    def write_record(self, record: Mapping[str, Any]) -> None:
        """Complete the entry, and delete its checkpoint.

        Args:
            record: JSON values. `segbench cache` shows the one under `label`.
        """
        write_atomically(self.directory / _RECORD, json.dumps(record).encode())
        ownership.delete_files(self.directory, [CHECKPOINT])

    def try_remove(self) -> bool:
        """Delete the entry unless a job holds its lock, and return whether it was deleted."""
        with suppress(Timeout), self.hold_lock(blocking=False):
            self.clear_result()
            ownership.delete_files(self.directory, [CHECKPOINT])
            (self.directory / ownership.MANIFEST).unlink()
            if not any(self.directory.iterdir()):
                self.directory.rmdir()
            return True
        return False


def list_entries() -> list[CacheEntry]:
    """Return all entries, complete or not, oldest first."""
    entries = filter(CacheEntry.is_registered, map(CacheEntry, get_entries_directory().glob("*")))
    return sorted(entries, key=lambda entry: entry.directory.stat().st_mtime)


def get_or_compute(key: str, label: str, compute: Callable[[], Any]) -> Any:
    """Return a cached JSON value, and compute it if it is absent.

    Args:
        key: A result of `compute_fingerprint`.
        label: The description that `segbench cache` shows.
        compute: Returns the value.
    """
    entry = CacheEntry.from_key(key)
    with entry.hold_lock():
        if (record := entry.read_record()) is None:
            record = {"label": label, "value": compute()}
            entry.write_record(record)
    return record["value"]
