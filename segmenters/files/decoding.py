"""Decodes bytes in the encoding that a byte order mark or the user names. Nothing is guessed."""

import codecs
import itertools
import re
from collections.abc import Iterator

import webencodings

from segmenters.errors import InputError

_MAX_BOM_BYTES = 3
_BINARY_SIGNATURES = {
    b"PK\x03\x04": "a zip archive or an Office document; unpack it or save it as text",
    b"\xd0\xcf\x11\xe0": "an Office document; save it as text",
    b"\x1f\x8b": "compressed with gzip; unpack it first",
}
_SURROGATE = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]")
_NUL_MESSAGE = (
    "NUL bytes: this is a binary file, or UTF-16 without a byte order mark "
    "(then name utf-16le or utf-16be with {setting})"
)

# Windows' Chinese code pages define the byte 0x80 and Python's do not. The AS word list has it.
_BYTE_80 = {"gbk": "€", "gb18030": "€", "cp950": "\x80", "big5hkscs": "\x80"}
_STRICT, _INVALID_AS_NUL = "segbench-strict", "segbench-nul"


class NotTextError(ValueError):
    """Raised after all text before the error has been yielded, so the caller knows the line."""


def _decode_byte_80(error: UnicodeError) -> tuple[str, int]:
    if (
        isinstance(error, UnicodeDecodeError)
        and error.encoding in _BYTE_80
        and error.object[error.start] == 0x80
    ):
        return _BYTE_80[error.encoding], error.start + 1
    raise error


def _decode_as_nul(error: UnicodeError) -> tuple[str, int]:
    try:
        return _decode_byte_80(error)
    except UnicodeDecodeError as invalid:
        # A multibyte sequence that is truncated at the end of the input may include a line break.
        skipped = b"" if "utf" in invalid.encoding else invalid.object[invalid.start : invalid.end]
        return "\0" + "".join(chr(byte) for byte in skipped if byte in b"\r\n"), invalid.end


codecs.register_error(_STRICT, _decode_byte_80)
codecs.register_error(_INVALID_AS_NUL, _decode_as_nul)


def find_encoding(name: str) -> webencodings.Encoding:
    """Look up a text encoding.

    Args:
        name: A WHATWG label or a Python codec name.

    Raises:
        InputError: If `name` is not a text encoding.
    """
    try:
        encoding = webencodings.lookup(name)
        if encoding is None or encoding.name == "replacement":
            "".encode(name)  # rejects codecs that are not text encodings, such as base64
            encoding = webencodings.Encoding(name, codecs.lookup(name))
    except LookupError, ValueError:
        raise InputError(
            f"unknown encoding {name!r}; common ones are utf-8, gbk, gb18030, big5 and cp950"
        ) from None
    return encoding


def decode_chunks(
    chunks: Iterator[bytes], encoding: str, setting: str, *, strict: bool = True
) -> Iterator[str]:
    """Yield the text of each chunk as it arrives.

    Args:
        chunks: Consecutive non-empty parts of the input.
        encoding: The input's encoding. A byte order mark overrides it, and is yielded as U+FEFF.
        setting: The option that sets `encoding`, for error messages.
        strict: If false, NUL is accepted, and each invalid byte sequence is decoded as NUL.

    Raises:
        NotTextError: If the input is an archive or, with `strict`, has NUL or invalid bytes.
    """
    default_encoding = find_encoding(encoding)
    head = b""
    for chunk in chunks:
        head += chunk
        # An interactive first line may be shorter than a byte order mark.
        if len(head) >= _MAX_BOM_BYTES or b"\n" in head or b"\r" in head:
            break
    for signature, description in _BINARY_SIGNATURES.items():
        if head.startswith(signature):
            raise NotTextError(f"this is {description}")
    _, actual = webencodings.decode(head[:_MAX_BOM_BYTES], default_encoding, errors="ignore")
    decoder = actual.codec_info.incrementaldecoder(_STRICT if strict else _INVALID_AS_NUL)
    for chunk in itertools.chain([head], chunks, [b""]):
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            valid_text, _ = actual.codec_info.decode(error.object[: error.start], _STRICT)
            yield valid_text.partition("\0")[0]
            if b"\0" in chunk and not actual.name.startswith("utf-16"):
                raise NotTextError(_NUL_MESSAGE.format(setting=setting)) from None
            message = _describe_invalid_bytes(error.object[error.start :], actual.name, setting)
            raise NotTextError(message) from None
        except UnicodeError as error:
            raise NotTextError(f"not valid {actual.name} ({error}); see {setting}") from None
        if strict and "\0" in text:
            yield text.partition("\0")[0]
            raise NotTextError(_NUL_MESSAGE.format(setting=setting))
        yield text


def _describe_invalid_bytes(data: bytes, encoding: str, setting: str) -> str:
    if encoding == "utf-8" and _SURROGATE.match(data):
        return (
            "broken UTF-8: it contains half of a surrogate pair, which some programs write for "
            "emoji and rare characters; fix that character, or save the file as standard UTF-8"
        )
    return (
        f"not valid {encoding} (byte 0x{data[0]:02x}); name the file's encoding, "
        f"such as gb18030 for GBK, big5 or utf-8, with {setting}"
    )
