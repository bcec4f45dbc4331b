"""Standard uncompressed `.npz` archives whose members are aligned for memory mapping."""

import math
import mmap
import struct
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike, NDArray

type Arrays = dict[str, NDArray[Any]]

ALIGNMENT = 64
"""In bytes. An `.npy` header is a multiple of it, so an aligned member has aligned data."""
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and the extra field
_EXTRA_HEADER = struct.Struct("<HH")
_PADDING_FIELD_ID = 0xD935  # as written by zipalign
_ZIP64_FIELD_BYTES = 20
_NPY_VERSION = (1, 0)


def write_arrays(path: Path, arrays: Mapping[str, ArrayLike]) -> None:
    """Write an archive in which each array's data starts at a multiple of `ALIGNMENT`.

    Args:
        path: The file to create.
        arrays: The arrays by name. Object arrays are rejected.
    """
    with path.open("wb") as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            header_size = _LOCAL_HEADER.size + _EXTRA_HEADER.size + _ZIP64_FIELD_BYTES
            padding = -(file.tell() + header_size + len(member.filename.encode())) % ALIGNMENT
            member.extra = _EXTRA_HEADER.pack(_PADDING_FIELD_ID, padding) + bytes(padding)
            with archive.open(member, "w", force_zip64=True) as stream:
                npy.write_array(stream, np.asarray(array, order="C"), allow_pickle=False)


def map_arrays(file: BinaryIO) -> Arrays:
    """Return the arrays of an archive as writable, copy-on-write views of the file.

    The views stay valid after the file is closed, renamed over or deleted. A member that is
    compressed or unaligned is copied. The zip checksums of mapped members are not verified.

    Args:
        file: An open `.npz` file.
    """
    if sys.platform == "win32":  # A mapped file could not be replaced or deleted.
        return dict(np.load(file, allow_pickle=False))
    arrays = {}
    with zipfile.ZipFile(file) as archive:
        mapping = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY, trackfd=False))
        for member in archive.infolist():
            array = _map_member(file, mapping, member)
            if array is None:
                with archive.open(member) as stream:
                    array = npy.read_array(stream, allow_pickle=False)
            arrays[member.filename.removesuffix(".npy")] = array
    return arrays


def _map_member(
    file: BinaryIO, mapping: memoryview, member: zipfile.ZipInfo
) -> NDArray[Any] | None:
    field_lengths = _LOCAL_HEADER.unpack_from(mapping, member.header_offset)
    start = file.seek(member.header_offset + _LOCAL_HEADER.size + sum(field_lengths))
    is_aligned = member.compress_type == zipfile.ZIP_STORED and start % ALIGNMENT == 0
    if not is_aligned or npy.read_magic(file) != _NPY_VERSION:
        return None
    shape, is_fortran_order, dtype = npy.read_array_header_1_0(file)
    if is_fortran_order:
        return None
    data = mapping[file.tell() : start + member.file_size]
    return np.frombuffer(data, dtype, math.prod(shape)).reshape(shape)
