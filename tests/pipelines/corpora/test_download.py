import hashlib
import io
import os
import random
import socket
import stat
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pipelines.corpora import download
from pipelines.messages.errors import InputError


def build_zip(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


ARCHIVE = build_zip(
    {
        "icwb2-data/training/msr_training.utf8": "春天  来  了\r\n\t\r\n花  开  了\r\n",
        "icwb2-data/gold/msr_test_gold.utf8": "他  来  了\r\n",
        "icwb2-data/gold/msr_training_words.utf8": "春天\r\n来\r\n",
        "icwb2-data/gold/as_testing_gold.utf8": "他\u3000來\u3000了\r\n",
    }
)
UD = {"train": "1\t春天\n2\t来\n", "dev": "1\t花\n2\t开\n", "test": "1\t他\n2\t来\n"}


def compute_sha256(content):
    return hashlib.sha256(content).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        content = self.server.files.get(self.path, b"")
        status = 200 if content else 404
        size, start = len(content), 0
        if self.server.supports_ranges and "Range" in self.headers:
            start = int(self.headers["Range"][6:-1])
            status, content = 206 if start < size else 416, content[start:][: self.server.max_range]
        sent = self.server.interruptions.pop(0) if self.server.interruptions else None
        self.send_response(503 if sent == "busy" else status)
        if status == 206:
            self.send_header("Content-Range", f"bytes {start}-{start + len(content) - 1}/{size}")
        if self.server.sends_length:
            self.send_header("Content-Length", str(len(content) + self.server.missing_bytes))
        self.end_headers()
        if sent != "busy":
            self.server.sent += len(content[:sent])
            self.wfile.write(content[:sent])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(data_directory, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "_INITIAL_BACKOFF_SECONDS", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.missing_bytes = [], 0
        server.supports_ranges, server.interruptions, server.sent = False, [], 0
        server.max_range, server.sends_length = None, True
        server.files = {f"/zh_gsd-ud-{role}.conllu": text.encode() for role, text in UD.items()}
        server.files["/data.zip"] = ARCHIVE
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def closed_port():
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound_socket.getsockname()[1]}/data.zip"


@pytest.fixture
def sighan(build_corpus, server):
    def build_sighan(name="msr", **overrides):
        served = {"url": f"{server.url}/data.zip", "sha256": compute_sha256(ARCHIVE)}
        return build_corpus(name, **served | overrides)

    return build_sighan


@pytest.fixture
def gsd(build_corpus, server):
    checksums = {f"{role}_sha256": compute_sha256(text.encode()) for role, text in UD.items()}
    return build_corpus("gsd", url=server.url, **checksums)


def test_archive_is_downloaded_once_and_prints_license(sighan, server, capsys):
    splits = sighan().load()
    assert splits.whole_train == ["春天 来 了", "花 开 了"]
    assert (splits.scored, splits.official_words) == (["他 来 了"], ["春天", "来"])
    captured = capsys.readouterr()
    assert "providers' consent" in captured.err and not captured.out
    assert sighan("as").load().scored == ["他 來 了"]
    assert server.requests == ["/data.zip"]
    assert not capsys.readouterr().err


def test_parallel_jobs_download_once(sighan, server):
    with ThreadPoolExecutor(4) as pool:
        scored = list(pool.map(lambda _: sighan().load().scored, range(4)))
    assert scored == [["他 来 了"]] * 4
    assert server.requests == ["/data.zip"]


def test_progress_bar_is_shown_on_terminal(sighan, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    sighan().load()
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "missing_bytes", "message"),
    [(b"a login page", 0, "checksum"), (b"", 0, "HTTP status 404"), (ARCHIVE[:99], 9, "cannot")],
    ids=["changed", "missing", "truncated"],
)
def test_failed_download_leaves_no_file(
    sighan, server, data_directory, content, missing_bytes, message
):
    server.files["/data.zip"], server.missing_bytes = content, missing_bytes
    with pytest.raises(InputError, match=message):
        sighan().load()
    assert {path.name for path in data_directory.iterdir()} <= {".download.lock"}


@pytest.mark.parametrize(
    ("supports_ranges", "interruptions"),
    [(True, ["busy", 10_240, 0, 2048] * 4), (False, ["busy", 30_000, 5000, 0, 70_000])],
)
def test_download_resumes_after_repeated_interruptions(
    server, tmp_path, supports_ranges, interruptions
):
    content = server.files["/big"] = random.Random(0).randbytes(100_000)
    server.supports_ranges, server.interruptions = supports_ranges, list(interruptions)
    download.download_file(f"{server.url}/big", compute_sha256(content), tmp_path / "big")
    assert (tmp_path / "big").read_bytes() == content
    assert not server.interruptions
    assert (server.sent == len(content)) == supports_ranges


@pytest.mark.parametrize(
    "behavior",
    [
        {"missing_bytes": 9},
        {"interruptions": [2048], "max_range": 3000},
        {"interruptions": [2048, 100], "sends_length": False},
    ],
    ids=["reset after last byte", "short 206", "closed without length"],
)
def test_download_ends_only_when_file_is_complete(server, tmp_path, behavior):
    content = server.files["/big"] = random.Random(0).randbytes(10_240)
    vars(server).update(behavior, supports_ranges=True)
    download.download_file(f"{server.url}/big", compute_sha256(content), tmp_path / "big")
    assert (tmp_path / "big").read_bytes() == content
    assert server.sent == len(content)


def test_status_416_ends_download_and_checksum_decides(server, tmp_path):
    server.supports_ranges = True
    with pytest.raises(InputError, match="does not have the SHA-256 checksum"):
        download.download_file(f"{server.url}/data.zip", compute_sha256(b""), tmp_path / "data.zip")
    assert len(server.requests) == 2


@pytest.mark.parametrize("umask", [0o022, 0o002])
def test_downloaded_files_follow_umask(sighan, gsd, data_directory, umask):
    previous_umask = os.umask(umask)
    try:
        sighan().load()
        gsd.load()
    finally:
        os.umask(previous_umask)
    modes = {
        (path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in data_directory.rglob("[!.]*")
    }
    assert modes == {(True, 0o777 & ~umask), (False, 0o666 & ~umask)}


def test_unreachable_host_error_names_url_and_path(sighan, data_directory, closed_port):
    corpus, archive = sighan(url=closed_port), data_directory / "icwb2-data.zip"
    with pytest.raises(InputError) as error:
        corpus.load()
    assert closed_port in str(error.value) and f"put it at {archive}" in str(error.value)

    archive.write_bytes(b"another file")
    with pytest.raises(InputError, match=r"icwb2-data.zip does not have the SHA-256"):
        corpus.load()
    assert archive.read_bytes() == b"another file"

    archive.write_bytes(ARCHIVE)
    assert corpus.load().scored == ["他 来 了"]


def test_data_directory_may_be_icwb2_directory(sighan, server, data_directory, monkeypatch):
    sighan().load()
    monkeypatch.setenv("SEGBENCH_DATA", str(data_directory / "icwb2-data"))
    assert sighan().load().scored == ["他 来 了"]
    assert len(server.requests) == 1


def test_unwritable_data_directory_error_names_variable(sighan, data_directory):
    data_directory.touch()
    with pytest.raises(InputError, match="point SEGBENCH_DATA"):
        sighan().load()


def test_universal_dependencies_download_once_and_print_license(gsd, server, capsys):
    splits = gsd.load()
    assert (splits.train, splits.dev, splits.scored) == (["春天 来"], ["花 开"], ["他 来"])
    assert splits.train.notes == splits.scored.notes == ()
    assert "CC BY-SA 4.0" in capsys.readouterr().err
    assert gsd.load() == splits
    assert len(server.requests) == 3


def test_interrupted_treebank_download_skips_complete_files(gsd, server):
    dev = server.files.pop("/zh_gsd-ud-dev.conllu")
    with pytest.raises(InputError, match=r"put it at .*zh_gsd-ud-dev.conllu"):
        gsd.load()
    server.files["/zh_gsd-ud-dev.conllu"] = dev
    assert gsd.load().dev == ["花 开"]
    assert server.requests.count("/zh_gsd-ud-train.conllu") == 1


def test_treebank_file_with_other_checksum_adds_note(gsd, data_directory):
    gsd.load()
    (data_directory / "ud" / "zh_gsd-ud-test.conllu").write_bytes("1\t她\n2\t来\n".encode())
    splits = gsd.load()
    assert splits.scored == ["她 来"] and "zh_gsd-ud-test.conllu" in splits.scored.notes[0]
    assert not splits.train.notes
