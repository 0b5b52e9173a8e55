"""R's lazy-load databases, by the manual R Internals: an `.rdx` file says where each object lies in the `.rdb`."""

import bz2
import functools
import lzma
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._support import limits
from .._support.errors import FormulapiError
from .objects import value_of
from .serialized import parsed
from .stream import HEADER, parse

_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"1": zlib.decompressobj,
    b"2": bz2.BZ2Decompressor,
    b"Z": functools.partial(lzma.LZMADecompressor, lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA2, "preset": 9}]),
}


def lazy_objects(index_file: Path) -> dict[str, Callable[[], Any]]:
    """A function for each object, which reads it."""
    index = parsed(index_file, None, is_workspace=False)
    parts = dict(zip(index.attribute("names"), index.value, strict=True))
    read = functools.partial(_object, index_file.with_suffix(".rdb"), int(parts["compressed"].value[0]))
    places = zip(parts["variables"].attribute("names", []), parts["variables"].value, strict=True)
    return {name: functools.partial(read, name, *map(int, place.value)) for name, place in places if name[0] != "."}


def _object(database: Path, compression: int, name: str, start: int, size: int) -> Any:
    with database.open("rb") as file:
        file.seek(start)
        record = file.read(size)
    data = _expanded(record, compression) if compression else record
    if (header := HEADER.match(data)) is None:
        raise ValueError(f"`{name}` is not where the index says")
    return value_of(parse(data, header, None), name)


def _expanded(record: bytes, compression: int) -> bytes:
    """A record starts with its full size. Past the oldest compression, zlib's, a letter then names the method."""
    size = int.from_bytes(record[:4])
    method, packed = (b"1", record[4:]) if compression == 1 else (record[4:5], record[5:])
    if size > limits.UNPACKED_BYTES:
        raise FormulapiError(f"The object expands past the limit of {limits.UNPACKED_BYTES:,} bytes. Read it in R.")
    data: bytes = packed if method == b"0" else _DECOMPRESSORS[method]().decompress(packed, size + 1)
    if len(data) != size:
        raise ValueError("an object has the wrong size")
    return data
