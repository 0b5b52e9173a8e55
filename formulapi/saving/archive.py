"""The file: a ZIP archive of a JSON document, the bytes of its arrays, and their checksums."""

import hashlib
import io
import json
import math
import os
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from .._support import limits
from .._support.errors import FormulapiError

Entry = dict[str, Any]  # a part of the document, as the file has it

FORMAT, VERSION = "formulapi fit", 1
_DOCUMENT, _ARRAYS, _SUMS = "fit.json", "arrays.bin", "SHA256SUMS"
_TYPES = {
    name: np.dtype(name).newbyteorder("<")
    for name in [
        "bool",
        "float16",
        "float32",
        "float64",
        *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)),
    ]
}
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
_ZIP_DIRECTORY_BYTES = 2**17  # with the comment that may follow it
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, AssertionError, RuntimeError)


class DamagedError(FormulapiError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The saved fit is damaged, or was edited: {cause}. Restore a copy, or save the fit again.")

    def __reduce__(self) -> tuple[Any, ...]:
        return FormulapiError, self.args


@contextmanager
def interpreting() -> Iterator[None]:
    """Whatever a document's wrong shapes and types raise while it is read becomes our error."""
    try:
        yield
    except FormulapiError:
        raise
    except _MALFORMED as error:
        raise DamagedError(f"{type(error).__name__} {error!s:.80}") from error


def require(condition: object, expected: str) -> None:
    if not condition:
        raise DamagedError(f"it should have {expected}")


def encoded(document: Entry, copies: int = 1) -> dict[str, bytes]:
    """The members for a document, if so many of it fit in a file. It may hold NumPy's values, NaN and infinities."""
    arrays = io.BytesIO()

    def plain(item: object) -> object:
        if isinstance(item, np.ndarray):
            name, offset = "float64" if item.dtype == np.longdouble else item.dtype.name, arrays.tell()
            arrays.write(item.astype(_TYPES[name], copy=False).tobytes())
            arrays.write(bytes(-arrays.tell() % 8))
            return {"$array": name, "shape": item.shape, "offset": offset}
        if isinstance(item, dict):
            return {key: plain(each) for key, each in item.items()}
        if isinstance(item, list | tuple):
            return [each if type(each) is str else plain(each) for each in item]
        item = item.item() if isinstance(item, np.generic) else item
        return {"$number": _NOT_FINITE[str(item)]} if isinstance(item, float) and not math.isfinite(item) else item

    text = json.dumps(plain(document), separators=(",", ":"), allow_nan=False).encode()
    if copies * (len(text) + arrays.tell()) > limits.SAVED_BYTES or _is_too_long(text, copies):
        raise FormulapiError(f"The fit is too large to save. {_LIMITS} Leave out `rows`, or save fewer groups at once.")
    return {_DOCUMENT: text, _ARRAYS: arrays.getvalue()}


def packed(document: Entry) -> bytes:
    """The content of a file."""
    members = encoded({"format": FORMAT, "format_version": VERSION, "written_by": _release()} | document)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in {**members, _SUMS: _sums(members)}.items():
            archive.writestr(zipfile.ZipInfo(name), data)  # with a fixed date, so that one fit gives one file
    return content.getvalue()


_LIMITS = f"The limits are {limits.SAVED_BYTES:,} bytes, and {limits.SAVED_VALUES:,} values outside arrays."


@cache
def _release() -> str:
    from importlib.metadata import version  # slow to import and to ask

    return version("formulapi")


def _sums(members: dict[str, bytes]) -> bytes:
    return "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in members.items()).encode()


def _is_too_long(text: bytes, copies: int = 1) -> bool:
    most = limits.SAVED_VALUES / copies
    return len(text) > most and sum(map(text.count, (b",", b"[", b"{"))) > most


def unpacked(file: BinaryIO) -> Entry:
    """The document, with read-only arrays."""
    members = _members(file)
    text, data = members[_DOCUMENT], members.get(_ARRAYS, b"")
    if _is_too_long(text):
        raise FormulapiError(f"The file is too large for a saved fit. {_LIMITS}")
    is_intact, room = members.pop(_SUMS, None) == _sums(members), len(data)

    def revived(item: Entry) -> object:
        nonlocal room
        if "$array" in item:
            dtype, shape = _TYPES[item["$array"]], item["shape"]
            room -= dtype.itemsize * (size := math.prod(shape))
            is_possible = min(shape, default=0) >= 0 and max(shape, default=0) <= max(len(data), limits.COLUMNS)
            require(room >= 0 and is_possible, "the bytes of each array")
            return np.frombuffer(data, dtype, size, item["offset"]).reshape(shape)
        return float(item["$number"]) if "$number" in item else item

    with interpreting():
        # A later format may have other members, so the heading is judged before they are.
        document = json.loads(text, object_hook=revived if is_intact else None)
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise _foreign()
        if (number := document["format_version"]) > VERSION:
            raise FormulapiError(
                f"The file has format {number!s:.20}, from formulapi {document.get('written_by')!s:.20}, which is "
                f"newer than this release: {_release()} reads up to format {VERSION}. Upgrade formulapi."
            )
    require(is_intact and number == VERSION, "the content that its checksums describe")
    return document


def _members(file: BinaryIO) -> dict[str, bytes]:
    if (size := file.seek(0, os.SEEK_END)) > limits.SAVED_BYTES + _ZIP_DIRECTORY_BYTES:
        raise FormulapiError(f"The file has {size:,} bytes, which is too large for a saved fit. {_LIMITS}")
    file.seek(0)
    if file.read(4) != b"PK\x03\x04":
        raise _foreign()
    file.seek(max(0, size - _ZIP_DIRECTORY_BYTES))
    if size > _ZIP_DIRECTORY_BYTES and file.read().count(b"PK\x01\x02") > 100:  # zipfile would list every member
        raise _foreign()
    try:
        with zipfile.ZipFile(file) as archive:
            wanted = [archive.getinfo(name) for name in (_DOCUMENT, _ARRAYS, _SUMS) if name in archive.namelist()]
            if not wanted or wanted[0].filename != _DOCUMENT:
                raise _foreign()
            allowed = max(size, min(limits.EXPANSION * size, limits.EXPANDED_BYTES))
            if sum(each.file_size for each in wanted) > allowed:
                raise FormulapiError(
                    "The file expands too far for a saved fit. If it is one, zip it with no compression."
                )
            require(
                {each.compress_type for each in wanted} <= {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}, "plain members"
            )
            return {each.filename: archive.open(each).read(each.file_size + 1) for each in wanted}
    except FormulapiError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, *_MALFORMED) as error:
        raise DamagedError(f"{error!s:.80}") from error


def _foreign() -> FormulapiError:
    return FormulapiError(
        "The file is not a saved fit, which is a ZIP archive that `fit.save` writes. Open a pickle with the release "
        "that wrote it, and save the fit from there."
    )


def path_of(given: Any) -> Path:
    if not isinstance(given, str | os.PathLike) or not Path(given).name or "\0" in str(given):
        raise FormulapiError(f"`path` must be the name of a file, not {given!r:.60}.")
    return Path(os.path.expanduser(given))


def read_file(path: Path) -> Entry:
    try:
        if path.exists() and not path.is_file():
            raise OSError(0, "it is not a regular file")
        with path.open("rb") as file:
            return unpacked(file)
    except OSError as error:
        raise FormulapiError(f"Cannot open {str(path)!r}: {error.strerror}. Check the path.") from error


def write_file(path: Path, content: bytes) -> None:
    """Whatever fails, the path holds its earlier content or all of the new."""
    target = Path(os.path.realpath(path))  # a link stays one
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        if target.exists() and not target.is_file():
            raise OSError(0, "it is not a regular file")
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise FormulapiError(f"Cannot save to {str(path)!r}: {error.strerror}. Any earlier file is whole.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
