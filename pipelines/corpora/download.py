"""The data directory, and resumable downloads into it with checksum verification."""

import hashlib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any, BinaryIO

from pipelines.messages.errors import InputError

_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 1024
_MAX_ATTEMPTS_WITHOUT_PROGRESS = 5
_INITIAL_BACKOFF_SECONDS = 0.5
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)


def get_data_directory() -> Path:
    """Return SEGBENCH_DATA, or the user's cache directory if that is unset."""
    import platformdirs

    if directory := os.environ.get("SEGBENCH_DATA"):
        return Path(directory).expanduser().absolute()
    return platformdirs.user_cache_path("segbench")


@contextmanager
def lock_download_directory(directory: Path) -> Iterator[None]:
    """Create a directory, and let one process at a time download into it.

    Args:
        directory: The directory to lock.

    Raises:
        InputError: If the directory is not writable.
    """
    from filelock import FileLock

    try:
        directory.mkdir(parents=True, exist_ok=True)
        lock = FileLock(directory / ".download.lock").acquire()
    except OSError as error:
        raise InputError(
            f"cannot download into {directory} ({error.strerror}); "
            "point SEGBENCH_DATA at a directory that contains the corpus or is writable"
        ) from None
    with lock:
        yield


def print_license(notice: str) -> None:
    """Print the license `notice` of a corpus to standard error."""
    print(notice, file=sys.stderr)


def download_file(url: str, sha256: str, path: Path) -> None:
    """Download a file unless it exists. It is created atomically, after verification.

    Args:
        url: The file's URL.
        sha256: The expected checksum, in hexadecimal.
        path: The destination. Its permissions follow the umask.

    Raises:
        InputError: If the download fails, or the file has another checksum.
    """
    import pooch

    if path.is_file() and pooch.file_hash(str(path)) != sha256:
        raise InputError(
            f"{path} does not have the SHA-256 checksum {sha256}; "
            f"replace it with {url}, or remove it to download it again"
        )
    hint = f"Get that file another way and put it at {path}"
    try:
        pooch.retrieve(
            url,
            f"sha256:{sha256}",
            path.name,
            path.parent,
            downloader=lambda url, output, _: _download_with_resume(url, sha256, Path(output)),
        )
    except OSError as error:
        if error.errno:
            raise  # A file system error; the errors of requests have no errno.
        response = getattr(error, "response", None)
        cause = "no valid response" if response is None else f"HTTP status {response.status_code}"
        raise InputError(f"cannot download {url} ({cause}). {hint}") from None
    except ValueError:
        raise InputError(
            f"{url} does not have the SHA-256 checksum {sha256}, so it was discarded. {hint}"
        ) from None


def _download_with_resume(url: str, sha256: str, path: Path) -> None:
    """Request the remaining bytes until the checksum matches or the server has no more."""
    import tenacity
    from tqdm import tqdm

    retry = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_is_transient),
        stop=tenacity.stop_after_attempt(_MAX_ATTEMPTS_WITHOUT_PROGRESS)
        | tenacity.stop_after_delay(2 * _TIMEOUT_SECONDS),
        wait=tenacity.wait_exponential(_INITIAL_BACKOFF_SECONDS),
        reraise=True,
    )
    path.unlink()  # pooch creates the temporary file with mode 0600.
    checksum = hashlib.sha256()
    with path.open("xb") as file, tqdm(unit="B", unit_scale=True, disable=None) as progress:
        while retry(_append_remaining_bytes, url, file, checksum, progress):
            if checksum.hexdigest() == sha256:
                break


def _append_remaining_bytes(url: str, file: BinaryIO, checksum: Any, progress: Any) -> bool:
    """Return whether `file` grew. An interrupted transfer raises only if it added nothing."""
    import requests

    size = file.tell()
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={size}-"} if size else {})
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        if size and response.status_code == HTTPStatus.RANGE_NOT_SATISFIABLE:
            return False
        response.raise_for_status()
        offset = 0  # A server without range support restarts from the first byte.
        if response.status_code == HTTPStatus.PARTIAL_CONTENT:
            match = re.match(r"bytes (\d+)-", response.headers.get("Content-Range", ""))
            offset = int(match[1]) if match else size
        if (length := response.headers.get("Content-Length", "")).isdecimal():
            progress.total = offset + int(length)
        try:
            for chunk in response.iter_content(_CHUNK_BYTES):
                new_bytes = chunk[max(size - offset, 0) :]
                checksum.update(new_bytes)
                progress.update(file.write(new_bytes))
                offset += len(chunk)
        except requests.RequestException:
            if file.tell() == size:
                raise
    return file.tell() > size


def _is_transient(error: BaseException) -> bool:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code in _TRANSIENT_STATUSES
    return isinstance(error, requests.RequestException) and not isinstance(error, ValueError)
