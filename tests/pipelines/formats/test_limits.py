import gzip
import io
import subprocess
import sys

import pytest

from pipelines.formats.words.reader import FORMATS, read_segmented
from pipelines.messages.errors import InputError
from segmenters.files import limits
from segmenters.files.dictionary import read_dictionary
from segmenters.files.lines import read_blocks, read_lines, stream_blocks
from tests.conftest import ROOT

CAPPED = """
import resource, sys
from pipelines.messages.errors import InputError
from segmenters.files.dictionary import read_dictionary
from pipelines.formats.words.reader import read_segmented
resource.setrlimit(resource.RLIMIT_AS, (300 * 2**20, 300 * 2**20))
try:
    {"corpus": read_segmented, "dictionary": read_dictionary}[sys.argv[1]](sys.argv[2])
except InputError as error:
    print(error)
"""


def refusal_under_a_memory_cap(kind, path):
    command = [sys.executable, "-c", CAPPED, kind, path]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout


@pytest.mark.skipif(sys.platform != "linux", reason="the cap needs Linux")
class TestTheRealLimits:
    def test_file_size(self, tmp_path):
        with (tmp_path / "big").open("wb") as file:
            file.truncate(limits.MAX_FILE_BYTES + 1)
        assert "1,073,741,824 bytes" in refusal_under_a_memory_cap("corpus", tmp_path / "big")

    @pytest.mark.parametrize(
        ("kind", "unit", "millions", "message"),
        [
            ("corpus", "春", 51, "line 1: longer than the limit of 50,000,000 characters"),
            ("corpus", "ab\n", 51, "50,000,000 lines"),
            ("dictionary", "春天\n", 11, "10,000,000 lines"),
        ],
    )
    def test_gzip_file_over_size_limit_is_rejected(self, tmp_path, kind, unit, millions, message):
        (tmp_path / "big.gz").write_bytes(gzip.compress(unit.encode() * 10**6) * millions)
        assert message in refusal_under_a_memory_cap(kind, tmp_path / "big.gz")


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize(
    ("limit", "read"), [("MAX_FILE_LINES", read_lines), ("MAX_DICTIONARY_LINES", read_dictionary)]
)
def test_line_count_limit_is_inclusive(tmp_path, monkeypatch, limit, read, end):
    monkeypatch.setattr(limits, limit, 3)
    (tmp_path / "file").write_bytes(end.join([b"a", b"b", b"c", b""]))
    assert len(read(tmp_path / "file")) == 3
    (tmp_path / "file").write_bytes(end.join([b"a", b"b", b"c", b"d"]))
    with pytest.raises(InputError, match="limit of 3 lines"):
        read(tmp_path / "file")


def test_line_length_limit_is_inclusive(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_CHARACTERS", 300_000)
    text = "好\n" + "春" * 300_000 + "\n"
    assert "".join(stream_blocks(io.BytesIO(text.encode()), "input")) == text
    with pytest.raises(InputError, match="input, line 2: longer than"):
        list(stream_blocks(io.BytesIO(text.replace("春", "春天", 1).encode()), "input"))


@pytest.mark.parametrize("format", FORMATS)
def test_size_limit_counts_decompressed_bytes_except_when_streaming(tmp_path, monkeypatch, format):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    (tmp_path / "file.gz").write_bytes(gzip.compress(b"a b\n" * 251))
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        read_segmented(tmp_path / "file.gz", format)
    assert "".join(read_blocks(tmp_path / "file.gz")) == "a b\n" * 251


def test_size_limit_applies_to_whole_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    for name in "ab":
        (tmp_path / name).write_bytes(b"a b\n" * 200)
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        read_segmented(tmp_path)
