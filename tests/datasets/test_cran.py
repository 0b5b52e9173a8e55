"""Packages come from a mirror on loopback, and reach the cache whole or not at all."""

import functools
import gzip
import hashlib
import http.server
import io
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import formulapi as fp
from formulapi._support import limits
from formulapi.datasets import package_data_names

DATA = Path(__file__).parent / "source/trials/data"


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    (contrib := tmp_path / "mirror/src/contrib").mkdir(parents=True)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("FORMULAPI_CRAN", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield contrib
        server.shutdown()


def publish(mirror, package="trials", odd_members=(), has_checksum=True):
    path = mirror / f"{package}_1.0-2.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        archive.add(DATA, f"{package}/data")
        for name, kind in odd_members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, "../../.."
            archive.addfile(member, io.BytesIO())
    checksum = f"MD5sum: {hashlib.md5(path.read_bytes()).hexdigest()}\n" * has_checksum
    with gzip.open(mirror / "PACKAGES.gz", "at") as index:
        index.write(f"Package: {package}\nVersion: 9\nPath: 9.0.0/Recommended\n\n")
        index.write(f"Package: {package}\nVersion: 1.0-2\nDepends: R,\n        stats\n{checksum}\n")
    return path


def test_package_is_fetched_once(mirror, cache):
    archive = publish(mirror)
    assert package_data_names("trials") is None
    assert fp.data("doses", package="trials").shape == (3, 5)
    archive.unlink()
    assert list(fp.data("gaps", package="trials").x) == [5, 7]
    assert "sales" in package_data_names("trials")
    assert [path.name for path in cache.iterdir()] == ["trials"]


def test_fetches_at_once_agree(mirror, cache):
    publish(mirror)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: fp.data("doses", "trials").shape, range(4))) == {(3, 5)}
    assert [path.name for path in cache.iterdir()] == ["trials"]


def test_only_plain_data_files_are_written(mirror, cache, tmp_path):
    files = ["trials/data/../../../up.rda", f"{tmp_path}/root.rda", "trials/data/..\\up.rda", "trials/R/code.R"]
    others = [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE, tarfile.DIRTYPE]
    odd = [(name, tarfile.REGTYPE) for name in files] + [("trials/data/odd.rda", kind) for kind in others]
    publish(mirror, odd_members=odd)
    fp.data("doses", "trials")
    written = {path for path in tmp_path.rglob("*") if not path.is_dir() and mirror not in path.parents}
    assert written == {cache / "trials/data" / file.name for file in DATA.iterdir()}


@pytest.mark.parametrize("has_checksum", [True, False])
@pytest.mark.parametrize("damage", [lambda data: data[:-300], lambda data: data[:-6], lambda data: b"<html>"])
def test_damaged_download_leaves_nothing(mirror, cache, has_checksum, damage):
    archive = publish(mirror, has_checksum=has_checksum)
    archive.write_bytes(damage(archive.read_bytes()))
    with pytest.raises(fp.FormulapiError, match="checksum" if has_checksum else "fetching it failed"):
        fp.data("doses", "trials")
    assert not list(cache.iterdir())


@pytest.mark.parametrize("limit", ["PACKAGE_BYTES", "UNPACKED_BYTES"])
def test_package_past_a_limit_leaves_nothing(mirror, cache, monkeypatch, limit):
    publish(mirror)
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(fp.FormulapiError, match="limit of 1,000 bytes"):
        fp.data("doses", "trials")
    assert not list(cache.iterdir())


def test_full_cache_drops_the_oldest(mirror, cache, monkeypatch):
    monkeypatch.setattr(limits, "CACHE_BYTES", 2 * sum(file.stat().st_size for file in DATA.iterdir()))
    for package in ("first", "second", "third"):
        publish(mirror, package)
        fp.data("doses", package)
    assert {path.name for path in cache.iterdir()} == {"second", "third"}


def test_errors_name_the_cause_and_the_way_out(mirror, monkeypatch):
    with pytest.raises(fp.FormulapiError, match=r"404.*FORMULAPI_CRAN"):
        fp.data("doses", "trials")
    publish(mirror)
    with pytest.raises(fp.FormulapiError, match="no such package, but it has trials"):
        fp.data("doses", "Trials")
    monkeypatch.setenv("FORMULAPI_CRAN", str(mirror))
    with pytest.raises(fp.FormulapiError, match="not the URL"):
        fp.data("doses", "trials")
