"""File ownership in directories that may also hold the user's files.

A file is owned only if the directory's manifest lists it, and a name is registered only while no
file has it. Nothing that is not owned is overwritten, moved or deleted.
"""

import hashlib
import json
import logging
import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from time import strftime

from filelock import BaseFileLock, FileLock

from pipelines.messages.errors import InputError
from pipelines.messages.terminal import format_relative_path
from pipelines.runs.migration import infer_manifest
from segmenters.storage.atomic import is_inside, move_files, write_atomically

log = logging.getLogger(__name__)

MANIFEST, _HASH_PREFIX = ".segbench-files.json", "sha256:"
REPLACED = "replaced"
"""The subdirectory in which replaced results are archived."""


def read_manifest(directory: Path) -> dict[str, str]:
    """Return the relative name of each owned file, with the tag that it was registered under.

    Args:
        directory: Any directory. Without a manifest, ownership is inferred from its records.

    Raises:
        InputError: If a foreign file has the manifest's name.
    """
    try:
        tags = dict(json.loads((directory / MANIFEST).read_bytes())["segbench_files"])
    except FileNotFoundError, NotADirectoryError:
        tags = infer_manifest(directory)
    except KeyError, TypeError, ValueError:
        raise _build_conflict_error(directory / MANIFEST) from None
    return {name: str(tag) for name, tag in tags.items() if is_inside(directory, name)}


def list_tagged_files(directory: Path, tag: str) -> list[str]:
    """Return the names that are registered under a tag, whether or not their files exist.

    Args:
        directory: The manifest's directory.
        tag: The tag that `register_files` received.
    """
    return [name for name, file_tag in read_manifest(directory).items() if file_tag == tag]


def check_names_available(directory: Path, names: Iterable[str]) -> None:
    """Check that each name is unused or owned.

    Args:
        directory: The destination, which need not exist.
        names: Paths relative to `directory`.

    Raises:
        InputError: If writing under a name would overwrite a foreign file.
    """
    if directory.is_file():
        raise InputError(f"{format_relative_path(directory)} is a file, not a directory")
    manifest = read_manifest(directory)
    for name in names:
        if not is_inside(directory, name):
            raise _build_conflict_error(directory / Path(name).parts[0])
        if name not in manifest and os.path.lexists(directory / name):
            raise _build_conflict_error(directory / name)


def register_files(directory: Path, names: Collection[str], tag: str) -> None:
    """Take ownership of names, before anything is written under them.

    Args:
        directory: The destination, which is created if necessary.
        names: Paths relative to `directory`.
        tag: What the files belong to, such as `run`.

    Raises:
        InputError: If a foreign file has one of the names.
    """
    check_names_available(directory, names)
    _write_manifest(directory, read_manifest(directory) | dict.fromkeys(names, tag))


def unregister_files(directory: Path, tag: str | None = None) -> None:
    """Remove from the manifest the names whose files no longer exist.

    Args:
        directory: The manifest's directory.
        tag: If given, the names with this tag are removed too.
    """
    remaining = {
        name: file_tag
        for name, file_tag in read_manifest(directory).items()
        if file_tag != tag and os.path.lexists(directory / name)
    }
    _write_manifest(directory, remaining)


def write_files(directory: Path, contents: Mapping[str, bytes]) -> None:
    """Replace the generated files of the previous call. Those edited since then are archived.

    Args:
        directory: The destination.
        contents: The content of each file, by relative name.

    Raises:
        InputError: If a foreign file has one of the names.
    """
    check_names_available(directory, contents)
    manifest, previous = read_manifest(directory), list_written_files(directory)
    existing = [name for name in {*previous, *contents} if (directory / name).is_file()]
    edited = [n for n in existing if _hash_bytes((directory / n).read_bytes()) != manifest[n]]
    archive_files(directory, edited)
    delete_files(directory, set(previous) - set(contents))
    hashes = {name: _hash_bytes(data) for name, data in contents.items()}
    _write_manifest(directory, manifest | hashes)
    for name, data in contents.items():
        write_atomically(directory / name, data)
    unregister_files(directory)


def list_written_files(directory: Path) -> list[str]:
    """Return the names of the existing files that `write_files` wrote.

    Args:
        directory: The manifest's directory.
    """
    hashed = (n for n, tag in read_manifest(directory).items() if tag.startswith(_HASH_PREFIX))
    return [name for name in hashed if (directory / name).is_file()]


def archive_files(
    directory: Path, names: Iterable[str], description: str = "earlier results"
) -> None:
    """Move owned files, in order, to a new directory under `replaced`. They stay registered.

    Args:
        directory: The directory that holds the files.
        names: Paths relative to `directory`. Missing files are skipped.
        description: What the log message calls the files.
    """
    if not (existing := [name for name in names if os.path.lexists(directory / name)]):
        return
    (directory / REPLACED).mkdir(exist_ok=True)
    destination = tempfile.mkdtemp(prefix=strftime("%Y-%m-%d_%H-%M-%S_"), dir=directory / REPLACED)
    move_files(existing, directory, Path(destination))
    log.info("%s were moved to %s", description, format_relative_path(destination))


def delete_files(directory: Path, names: Iterable[str]) -> None:
    """Delete owned files and subdirectories.

    Args:
        directory: The directory that holds them.
        names: Paths relative to `directory`. Those that are not owned are skipped.
    """
    manifest = read_manifest(directory)
    for path in (directory / name for name in names if name in manifest):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def create_lock(path: Path) -> BaseFileLock:
    """Return an unacquired lock, which the operating system releases if its holder dies.

    Args:
        path: The lock file.

    Raises:
        InputError: If `path` exists and is not an empty file, since locking may truncate it.
    """
    if path.is_symlink() or (path.exists() and (path.is_dir() or path.stat().st_size)):
        raise _build_conflict_error(path)
    return FileLock(path)


def _write_manifest(directory: Path, tags: Mapping[str, str]) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    write_atomically(directory / MANIFEST, json.dumps({"segbench_files": tags}, indent=1).encode())


def _hash_bytes(data: bytes) -> str:
    return _HASH_PREFIX + hashlib.sha256(data).hexdigest()


def _build_conflict_error(path: Path) -> InputError:
    return InputError(
        f"segbench would overwrite {format_relative_path(path)}, which it has no record of "
        "writing; move that file, or choose another directory"
    )
