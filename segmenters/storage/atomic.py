"""Atomic writes of a file, a directory, or a set of files in a directory that holds others too.

Each write goes to a staging path and is committed by a rename, so an interrupted or killed
process never leaves partial data under a final name.
"""

import os
import shutil
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from segmenters.errors import InputError

_STAGING, _COMMITTED = ".segbench-staging", ".segbench-committed"


@contextmanager
def stage_file(path: Path) -> Iterator[Path]:
    """Yield the path of an empty temporary file, which replaces `path` if the block succeeds.

    A new file has the umask's permissions. A replaced file keeps its own.

    Args:
        path: The destination. Its parent directory must exist.

    Raises:
        InputError: If `path` exists and is not a regular file.
    """
    if path.exists() and not path.is_file():
        raise InputError(f"cannot write {path}: it exists and is not a regular file")
    temporary_path = path.with_name(f".{path.name[:40]}.{os.urandom(8).hex()}")
    try:
        try:
            temporary_path.touch(exist_ok=False)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        with suppress(OSError):
            temporary_path.chmod(path.stat().st_mode & 0o777 | 0o200)
        yield temporary_path
        temporary_path.replace(path)
    finally:
        with suppress(OSError):
            temporary_path.unlink()


@contextmanager
def open_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yield a binary stream whose content replaces `path` if the block succeeds.

    Args:
        path: The destination, as for `stage_file`.
    """
    with stage_file(path) as temporary_path, temporary_path.open("wb") as stream:
        yield stream


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file's content in one step.

    Args:
        path: The destination, as for `stage_file`.
        data: The new content.
    """
    with open_atomically(path) as stream:
        stream.write(data)


@contextmanager
def replace_directory(directory: Path) -> Iterator[Path]:
    """Yield an empty directory, which replaces `directory` if the block succeeds.

    The old content is deleted unchecked, so use this only for a path that is segbench's by
    construction, such as a cache entry. After a kill, `directory` is old, new or absent.

    Args:
        directory: The destination. The caller holds a lock that excludes other writers.
    """
    staging = directory.with_name(f".{directory.name}{_STAGING}")
    with _create_staging(staging):
        (staging / "new").mkdir()
        yield staging / "new"
        with suppress(FileNotFoundError):
            directory.rename(staging / "old")
        (staging / "new").rename(directory)


@contextmanager
def update_directory(
    directory: Path, list_owned_files: Callable[[Path], Collection[str]], index_name: str
) -> Iterator[Path]:
    """Yield an empty directory, whose files replace one set of files in `directory`.

    `directory` itself and its other files stay. Renaming the staging directory commits the
    update; until its files are all linked into `directory`, `resolve_directory` points to it.
    The next update completes an interrupted one. Concurrent updates are serialized.

    Args:
        directory: The destination, which is created if necessary.
        list_owned_files: Returns the relative names of a directory's current set of files.
        index_name: The file that `list_owned_files` reads. It is installed last.

    Raises:
        InputError: If a new file would overwrite one that is not in the current set.
    """

    def install_committed_files() -> None:
        if (source := resolve_directory(directory)) == directory:
            return
        names = sorted(list_owned_files(source), key=lambda name: name == index_name)
        for name in set(list_owned_files(directory)).difference(names):
            (directory / name).unlink()
            remove_empty_parents(directory, name)
        with _create_staging(directory / _STAGING) as links:
            for name in names:
                _link_file(source / name, links / name)
            move_files(names, links, directory)
            # A partly deleted directory must not keep the name that readers look for.
            source.rename(links / _COMMITTED)

    directory.mkdir(parents=True, exist_ok=True)
    with _lock_directory(directory):
        install_committed_files()
        with _create_staging(directory / _STAGING) as staging:
            yield staging
            for name in set(list_files(staging)).difference(list_owned_files(directory)):
                if os.path.lexists(directory / name) or not is_inside(directory, name):
                    raise InputError(
                        f"saving would overwrite {directory / name}; choose another directory"
                    )
            staging.rename(directory / _COMMITTED)
        install_committed_files()


def resolve_directory(directory: Path) -> Path:
    """Return the directory that holds the complete files of the last `update_directory`.

    Args:
        directory: The update's destination. It is also the result, unless the update was
            interrupted after its commit.
    """
    committed = directory / _COMMITTED
    return committed if committed.is_dir() and not committed.is_symlink() else directory


def move_files(names: Iterable[str], source: Path, destination: Path) -> None:
    """Rename files in order, and remove the subdirectories that become empty.

    Args:
        names: Paths relative to `source`.
        source: The directory that holds the files.
        destination: A directory on the same file system.
    """
    for name in names:
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).replace(destination / name)
        remove_empty_parents(source, name)


def remove_empty_parents(directory: Path, name: str) -> None:
    """Remove the empty subdirectories that led to a deleted file.

    Args:
        directory: The root, which is kept.
        name: The file's path relative to `directory`.
    """
    with suppress(OSError):
        for parent in Path(name).parents[:-1]:
            (directory / parent).rmdir()


def list_files(directory: Path) -> list[str]:
    """Return the sorted relative POSIX paths of all files in a directory tree.

    Args:
        directory: The root of the tree.
    """
    files = filter(Path.is_file, directory.rglob("*"))
    return sorted(path.relative_to(directory).as_posix() for path in files)


def is_inside(directory: Path, name: str) -> bool:
    """Check that a relative path stays in a directory, and passes through no file or symlink.

    Args:
        directory: The root.
        name: A path that may come from an untrusted manifest.
    """
    path = Path(name)
    parents = (directory / parent for parent in path.parents[:-1])
    is_blocked = any(parent.is_symlink() or parent.is_file() for parent in parents)
    return bool(path.parts) and not (path.anchor or ".." in path.parts or is_blocked)


@contextmanager
def _create_staging(staging: Path) -> Iterator[Path]:
    """The name is fixed, so that the next write removes what a killed process left."""
    shutil.rmtree(staging, ignore_errors=True)
    try:
        staging.mkdir(parents=True)
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _link_file(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    try:
        destination.hardlink_to(source)
    except OSError:  # FAT and some network file systems have no hard links.
        shutil.copyfile(source, destination)


@contextmanager
def _lock_directory(directory: Path) -> Iterator[None]:
    """Lock the directory itself, since a lock file would stay among the user's files."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(directory, os.O_RDONLY)
    try:
        with suppress(OSError):  # NFS cannot lock a directory.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
