"""The contents of a path, a URL or an open file."""

import bz2
import gzip
import http.client
import io
import lzma
import os
import re
import string
import urllib.parse
import urllib.request
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._support import limits
from .._support.errors import FormulapiError

_URL = re.compile(r"(https?|ftp|file)://", re.IGNORECASE)
TIMEOUT = 60  # seconds of silence from a server; R's default
# By their first bytes, as the name of an .rds file does not tell.
_OPENERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}
_SIGNS_OF_DAMAGE = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError)
_CHUNK_BYTES = 2**20
# Windows has € and curly quotes where Latin-1 has unused controls, and R reads "latin1" in that way (?Encoding).
_WINDOWS_LETTERS = {code: bytes([code]).decode("cp1252", "ignore") or chr(code) for code in range(0x80, 0xA0)}


def contents(file: Any) -> bytes | str:
    """The decompressed bytes, or the text of a file that is open as text."""
    found = _read(file)
    for signature, opener in _OPENERS.items():
        if isinstance(found, bytes) and re.match(signature, found):
            return _decompressed(opener(io.BytesIO(found)), max(limits.EXPANDED_BYTES, limits.EXPANSION * len(found)))
    return found


def _decompressed(stream: Any, most: int) -> bytes:
    whole = io.BytesIO()
    try:
        while whole.tell() <= most and (chunk := stream.read(_CHUNK_BYTES)):
            whole.write(chunk)
    except _SIGNS_OF_DAMAGE as error:
        raise FormulapiError(f"formulapi cannot read the damaged compressed file ({error}). Get a new copy.") from None
    if whole.tell() > most:
        raise FormulapiError(
            f"The file expands past the limit of {limits.EXPANSION} times its size and {limits.EXPANDED_BYTES:,} "
            "bytes. If you trust it, decompress it first, or pass it open, as by gzip.open(path)."
        )
    return whole.getvalue()


def decoded(data: bytes, encoding: str) -> str:
    """The text that `data` holds in an encoding that R names."""
    if encoding.lower() == "latin1":
        return data.decode("latin1").translate(_WINDOWS_LETTERS)
    return data.decode(encoding.removesuffix("-BOM"))


def _read(file: Any) -> bytes | str:
    if not isinstance(file, str | os.PathLike) and not hasattr(file, "read"):
        raise FormulapiError(f"`file` must be a path, a URL or an open file, not a {type(file).__name__}.")
    advice = "Open it with mode='rb', or pass its path."
    try:
        if isinstance(file, str) and _URL.match(file):
            advice = "Check the URL, or download the file and pass its path."
            with urllib.request.urlopen(urllib.parse.quote(file, string.punctuation), timeout=TIMEOUT) as response:
                return bytes(response.read())
        if isinstance(file, str | os.PathLike):
            advice = f"The working directory is {os.getcwd()}."
            return Path(os.path.expanduser(file)).read_bytes()
        found: bytes | str = file.read()
    except (*_SIGNS_OF_DAMAGE, http.client.HTTPException) as error:
        raise FormulapiError(f"The file cannot be read: {error}. {advice}") from error
    return found
