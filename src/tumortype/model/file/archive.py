"""The container of a model file: a zip archive of one JSON document and NumPy arrays."""

import hashlib
import io
import json
import os
import tokenize
import uuid
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from tumortype.errors import InputError

type Arrays = dict[str, np.ndarray]

DOCUMENT = "model.json"
MAX_BYTES = 2**30
_MAX_DOCUMENT_BYTES = 2**26
# For each kind of array, the stored types from the narrowest to the one that is used in memory.
_DTYPES = {"f": ("<f2", "<f4", "<f8"), "i": ("<i2", "<i4", "<i8"), "b": ("|b1",)}
# On rounded arrays, the default of 6 takes five times as long for 4% less.
_COMPRESSION_LEVEL = 4
_DECODING_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, KeyError, ValueError, TypeError, OverflowError),
    *(RuntimeError, SyntaxError, tokenize.TokenError),
)


class DamagedFileError(ValueError):
    """The file's contents are not those of a model."""


def pack_archive(document: dict[str, Any], arrays: Arrays) -> bytes:
    """Return the archive. The same contents always give the same bytes."""
    members = {DOCUMENT: json.dumps(document, indent=1, allow_nan=False).encode()}
    members |= {f"{name}.npy": _encode_array(array) for name, array in arrays.items()}
    if (size := sum(map(len, members.values()))) > MAX_BYTES:
        raise InputError("model_too_large", size=size)
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, _COMPRESSION_LEVEL)
    return stream.getvalue()


def read_archive(path: Path) -> tuple[Any, Arrays, str]:
    """Return a file's document, its arrays and its SHA-256."""
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise InputError("model_file_too_large", path=path, size=size, limit=MAX_BYTES)
        content = path.read_bytes()
    except OSError as error:
        raise InputError("model_unreadable", path=path, cause=error.strerror) from error
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            if any(
                member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members
            ):
                raise DamagedFileError("unsupported compression")
            # Real models expand about fivefold.
            is_oversized = sum(member.file_size for member in members) > min(MAX_BYTES, 100 * size)
            if is_oversized or archive.getinfo(DOCUMENT).file_size > _MAX_DOCUMENT_BYTES:
                raise DamagedFileError("the compressed members claim too many bytes")
            contents = {member.filename: archive.open(member).read(member.file_size) for member in members}
        document = json.loads(contents.pop(DOCUMENT))
        arrays = {name.removesuffix(".npy"): _decode_array(member) for name, member in contents.items()}
    except _DECODING_ERRORS as error:
        raise DamagedFileError(str(error)) from error
    return document, arrays, hashlib.sha256(content).hexdigest()


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the file at `path` completely or not at all."""
    temporary_path = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with temporary_path.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def _encode_array(array: np.ndarray) -> bytes:
    """Encode `array` in the narrowest type that represents it exactly."""
    stream = io.BytesIO()
    with np.errstate(over="ignore"):
        candidates = (array.astype(dtype, order="C") for dtype in _DTYPES[array.dtype.kind])
        np.lib.format.write_array(
            stream, next(item for item in candidates if np.array_equal(item, array)), (1, 0)
        )
    return stream.getvalue()


def _decode_array(content: bytes) -> np.ndarray:
    # `np.load` would allocate whatever the header claims before it reads a value.
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, is_fortran_order, dtype = np.lib.format.read_array_header_1_0(stream)
    if is_fortran_order or dtype.str not in _DTYPES.get(dtype.kind, ()):
        raise DamagedFileError(f"an array has the type {dtype.str} or is in column order")
    return np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape).astype(_DTYPES[dtype.kind][-1])
