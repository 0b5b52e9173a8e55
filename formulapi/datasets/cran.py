"""Fetches the data of a source package from a CRAN mirror, and keeps it in a cache."""

import contextlib
import gzip
import hashlib
import http.client
import os
import re
import shutil
import tarfile
import tempfile
import urllib.request
import zlib
from pathlib import Path

from .._support import limits
from .._support.errors import FormulapiError, nearest
from .._support.progress import progress
from ..readers.sources import TIMEOUT
from .folders import ENDINGS

_DEFAULT_MIRROR = "https://cloud.r-project.org"
_CHUNK_BYTES = 2**16
# No path, drive or hidden file, on any system.
_PLAIN_FILE = re.compile(r"\w[\w.+,()= -]{0,200}")
_FAILURES = (OSError, EOFError, ValueError, zlib.error, tarfile.TarError, http.client.HTTPException)


def cached_package(package: str) -> Path | None:
    return folder if os.path.isdir(folder := _cache() / package) else None


def fetch_package(package: str) -> Path:
    """The package appears in the cache whole, or not at all."""
    mirror = (os.environ.get("FORMULAPI_CRAN") or _DEFAULT_MIRROR).rstrip("/")
    folder = _cache() / package
    try:
        if not re.match("(https?|file)://", mirror):
            raise ValueError("FORMULAPI_CRAN is not the URL of a CRAN mirror")
        entry = _entry(package, f"{mirror}/src/contrib/PACKAGES.gz")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
            archive, unpacked = Path(scratch, "source.tar.gz"), Path(scratch, "package")
            _download(f"{mirror}/src/contrib/{package}_{entry.get('Version')}.tar.gz", archive, entry.get("MD5sum"))
            _unpack_data(archive, package, unpacked / "data")
            _make_room(_size(unpacked))
            try:
                unpacked.rename(folder)
            except OSError:
                if not folder.is_dir():  # else another process was first
                    raise
    except _FAILURES as error:
        raise FormulapiError(
            f"The R package {package} is not installed, and fetching it failed: {str(error).rstrip('.'):.300}. Install "
            "it in R, or set the environment variable R_LIBS to its library, FORMULAPI_CRAN to a mirror's URL, "
            "or FORMULAPI_CACHE to a folder with room."
        ) from error
    return folder


def _cache() -> Path:
    from platformdirs import user_cache_dir

    return Path(os.path.expanduser(os.environ.get("FORMULAPI_CACHE") or user_cache_dir("formulapi")), "r-package-data")


def _entry(package: str, url: str) -> dict[str, str]:
    """The package's fields in the mirror's index. One with a Path is a copy for some other version of R."""
    with urllib.request.urlopen(url, timeout=TIMEOUT) as response, gzip.open(response) as stream:
        index = stream.read(limits.EXPANDED_BYTES).decode("latin1").replace("\r", "")
    for record in re.findall(rf"^Package: *{re.escape(package)} *\n(?:.+\n?)*", index, re.MULTILINE):
        if "Path" not in (fields := dict(re.findall(r"^(\w+): *([\w.-]*)", record, re.MULTILINE))):
            return fields
    near = nearest(package, re.findall(r"^Package: *(\S+)", index, re.MULTILINE), 0.8)
    raise ValueError("the mirror has no such package" + (f", but it has {near}" if near else ""))


def _download(url: str, path: Path, checksum: str | None) -> None:
    digest = hashlib.md5(usedforsecurity=False)
    with urllib.request.urlopen(url, timeout=TIMEOUT) as response, path.open("wb") as file:
        size = int(response.headers.get("Content-Length", 0))
        chunks = iter(lambda: response.read(_CHUNK_BYTES), b"")
        for chunk in progress(chunks, url.rpartition("/")[2], -(-size // _CHUNK_BYTES) or None):
            if max(size, file.tell() + len(chunk)) > limits.PACKAGE_BYTES:
                raise ValueError(f"it is past the limit of {limits.PACKAGE_BYTES:,} bytes")
            file.write(chunk)
            digest.update(chunk)
    if checksum not in (None, digest.hexdigest()):
        raise ValueError("the download is damaged, as its checksum is not the mirror's")


def _unpack_data(path: Path, package: str, folder: Path) -> None:
    """Only plain files directly in `data` are written, and never by the archive's own paths."""
    folder.mkdir(parents=True)
    with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
        for member in archive:
            if member.offset_data + member.size > limits.UNPACKED_BYTES:
                raise ValueError(f"it unpacks past the limit of {limits.UNPACKED_BYTES:,} bytes")
            parent, _, file = member.name.removeprefix("./").rpartition("/")
            is_wanted = parent == f"{package}/data" and _PLAIN_FILE.fullmatch(file) and file.endswith(ENDINGS)
            if is_wanted and member.isfile() and not member.issparse() and (source := archive.extractfile(member)):
                with (folder / file).open("wb") as copy:
                    shutil.copyfileobj(source, copy)
        stream.read(_CHUNK_BYTES)  # tarfile takes a damaged header for the end; gzip's checksum follows the true one


def _size(package: Path) -> int:
    return sum(file.stat().st_size for file in package.glob("data/*"))


def _make_room(needed: int) -> None:
    """Drops the packages that were fetched longest ago."""
    with contextlib.suppress(FileNotFoundError):  # another process is doing the same
        for package in sorted(_cache().glob("[!.]*"), key=os.path.getmtime, reverse=True):
            if (needed := needed + _size(package)) > limits.CACHE_BYTES:
                with tempfile.TemporaryDirectory(prefix=".", dir=_cache()) as doomed:
                    package.rename(Path(doomed, package.name))  # so that none is ever seen in part
