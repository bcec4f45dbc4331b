import gzip
import io
import os
from contextlib import suppress
from types import SimpleNamespace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pipelines.messages.errors import InputError
from segmenters.files.lines import InvalidLineHandler, read_blocks, read_lines, stream_blocks

LINES = ["春天 来 了", "", "上海 𠮷 ok"]
TEXT = "\n".join(LINES) + "\n"


@pytest.fixture
def write_file(tmp_path):
    def write_content(content):
        (tmp_path / "语料 (1).txt").write_bytes(content)
        return tmp_path / "语料 (1).txt"

    return write_content


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
def test_byte_order_mark_overrides_encoding(write_file, codec, end, compress):
    content = compress(("\ufeff" + end.join(LINES)).encode(codec))
    assert read_lines(write_file(content)) == LINES
    assert read_lines(write_file(content), "gbk") == LINES


@pytest.mark.parametrize(
    ("name", "codec", "text"),
    [
        ("GB2312", "gbk", "朱镕基"),
        ("gb18030", "gb18030", "𠮷野家"),
        ("big5", "big5hkscs", "屋邨"),
        ("cp950", "cp950", "一‧五"),
        ("utf_8_sig", "utf-8-sig", "春天"),
        ("utf-16le", "utf-16-le", "春天 a"),
    ],
)
def test_named_encodings(write_file, name, codec, text):
    assert read_lines(write_file(text.encode(codec)), name) == [text]


def test_only_line_feeds_and_returns_end_a_line(write_file):
    line = "春\u2028天\x85来\x0c了\x1c"
    assert read_lines(write_file(line.encode())) == [line]


def test_concatenated_files_lose_every_bom(write_file):
    assert read_lines(write_file(TEXT.encode("utf-8-sig") * 2)) == LINES * 2


@pytest.mark.parametrize("valid_line_count", [0, 2, 60_000])
def test_decoding_error_names_file_line_and_setting(write_file, valid_line_count):
    path = write_file("好的\r\n".encode() * valid_line_count + "春天\r\n".encode("gbk"))
    with pytest.raises(InputError) as error:
        read_lines(path)
    assert f"{path}, line {valid_line_count + 1}: not valid utf-8" in str(error.value)
    assert "--encoding, or pipeline.encoding=" in str(error.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEXT.encode("utf-16-le"), "UTF-16 without a byte order mark"),
        (b"a\nb\0c\n", "line 2: NUL"),
        (b"PK\x03\x04rest", "zip archive"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-9], "corrupt or truncated"),
        ("好\n春".encode()[:-1], "line 2: not valid utf-8"),
    ],
)
def test_binary_input_error_names_cause(write_file, content, cause):
    for read in (read_lines, lambda path: list(read_blocks(path))):
        with pytest.raises(InputError, match=cause):
            read(write_file(content))


@pytest.mark.parametrize("name", ["klingon", "base64", "utf\0"])
def test_unknown_encoding_lists_common_ones(write_file, name):
    with pytest.raises(InputError, match=r"unknown encoding .* gb18030"):
        read_lines(write_file(b"a"), name)


def test_missing_file_and_directory_are_rejected(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_lines(tmp_path / "absent")
    with pytest.raises(InputError, match="is a directory"):
        read_lines(tmp_path)


def test_stream_yields_line_before_next_arrives():
    reading, writing = os.pipe()
    os.set_blocking(reading, False)  # so that waiting fails the test and does not hang it
    with io.FileIO(writing, "w") as sender, io.BufferedReader(io.FileIO(reading)) as stream:
        blocks = stream_blocks(stream, "standard input")
        sender.write(b"a\r")
        assert next(blocks) == "a\n"
        sender.write("\n春天\n来".encode())
        assert next(blocks) == "春天\n"
        sender.close()
        assert list(blocks) == ["来\n"]


def test_lone_surrogate_error_suggests_no_other_encoding(tmp_path):
    (tmp_path / "file").write_bytes("好\n\ud83d".encode(errors="surrogatepass"))
    with pytest.raises(InputError, match="line 2: broken UTF-8") as error:
        read_lines(tmp_path / "file")
    assert "GBK" not in str(error.value)


def open_chunked_stream(data, chunk_size):
    source = io.BytesIO(data)
    return SimpleNamespace(read1=lambda size: source.read(chunk_size))


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "gb18030", "big5"])
@pytest.mark.parametrize(
    ("mode", "expected"),
    [("skip", "好\n\n\n\n春天\n\n"), ("replace", "好\n春\ufffd\n\na\ufffdb\n春天\n\ufffd\n")],
)
def test_on_error_keeps_lines_aligned_and_counts_them(encoding, mode, expected):
    truncated = "天".encode(encoding)[:1]
    lines = ["好".encode(encoding), "春".encode(encoding) + truncated, b"", b"a\0b"]
    data = b"\r\n".join([*lines, "春天".encode(encoding), truncated])
    handler = InvalidLineHandler(mode)
    for name, stream in ("first", io.BytesIO(data)), ("second", open_chunked_stream(data, 1)):
        assert "".join(stream_blocks(stream, name, encoding, on_error=handler)) == expected
    assert (handler.line_count, handler.first_location) == (6, "first, line 2")
    with pytest.raises(InputError, match="line 2"):
        list(stream_blocks(io.BytesIO(data), "input", encoding))


@given(
    st.lists(st.sampled_from([b"\n", b"\0", b"0", b"\x81", b"\xe5", b"\xa4", b"\xff", b"\xf0"])),
    st.sampled_from(["utf-8", "gb18030", "big5"]),
    st.integers(1, 9),
)
@example([b"\x81", b"0", b"\n"], "gb18030", 9)
def test_skip_equals_decoding_each_line(parts, encoding, chunk_size):
    def decode_line(line):
        with suppress(InputError):
            return "".join(stream_blocks(io.BytesIO(line + b"\n"), "line", encoding))
        return "\n"

    data = b"".join(parts) + b"\n"
    stream = open_chunked_stream(data, chunk_size)
    blocks = stream_blocks(stream, "input", encoding, on_error=InvalidLineHandler("skip"))
    assert "".join(blocks) == "".join(map(decode_line, data.split(b"\n")[:-1]))


def test_replace_handles_lone_surrogate_in_utf_16():
    stream = io.BytesIO("\ufeffa\ud80a\n好\n\ud80a".encode("utf-16-le", "surrogatepass"))
    blocks = stream_blocks(stream, "input", on_error=InvalidLineHandler("replace"))
    assert "".join(blocks) == "a\ufffd\n好\n\ufffd\n"


@pytest.mark.parametrize("chunk_size", [1, 100])
@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_keep_inner_boms_removes_only_the_signature(codec, chunk_size):
    text = "\ufeff春天\n\ufeff来了\n\ufeff"
    stream = open_chunked_stream(text.encode(codec), chunk_size)
    assert "".join(stream_blocks(stream, "input", keep_inner_boms=True)) == text + "\n"
