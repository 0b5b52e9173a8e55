"""The readers open just what was named, once."""

import bz2
import gzip
import io
import lzma
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import formulapi as fp
from formulapi import r
from formulapi._support import limits

TABLE = b"a,b\n" + b"".join(b"%d,%d\n" % (row, row**2) for row in range(50))


@pytest.fixture
def server(monkeypatch):
    """The address of a server on the loopback interface, and the paths that it was asked for."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if "private" in self.path:
                self.send_error(403)
                return
            body = gzip.compress(TABLE) if ".gz" in self.path else TABLE
            self.send_response(200)
            self.send_header("Content-Length", str(len(body) + ("cut" in self.path)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", asked
        running.shutdown()


def test_a_url_is_fetched_once(server):
    address, asked = server
    for path in ("/a.csv", "/?id=3", "/a.csv.gz?raw=true", "/my é%21.csv"):
        assert r.read_csv(address + path).shape == (50, 2)
    assert asked == ["/a.csv", "/?id=3", "/a.csv.gz?raw=true", "/my%20%C3%A9%21.csv"]


@pytest.mark.parametrize(("path", "reason"), [("/private.csv", "403: Forbidden"), ("/cut.csv", "1 more expected")])
def test_a_failed_download_gives_its_reason(server, path, reason):
    with pytest.raises(fp.FormulapiError, match=reason):
        r.read_csv(server[0] + path)
    assert server[1] == [path]


def test_a_file_url(tmp_path):
    (path := tmp_path / "my trial.csv").write_bytes(TABLE)
    assert r.read_csv(path.as_uri()).shape == (50, 2)


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_file_is_read_only_by_its_own_name_and_only_if_whole(tmp_path, suffix, module):
    (path := tmp_path / f"a.csv.{suffix}").write_bytes(packed := module.compress(TABLE))
    assert r.read_csv(path).shape == (50, 2)
    with pytest.raises(fp.FormulapiError, match="No such file"):
        r.read_csv(tmp_path / "a.csv")
    for damaged in (packed[:-9], packed[:30] + b"\xff" * 8 + packed[38:]):
        with pytest.raises(fp.FormulapiError, match="damaged"):
            r.read_csv(io.BytesIO(damaged))


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
@pytest.mark.parametrize("read", [r.read_csv, r.readRDS])
def test_a_small_file_that_expands_to_gigabytes_is_refused(module, read):
    with pytest.raises(fp.FormulapiError, match="expands past the limit"):
        read(io.BytesIO(module.compress(b"1\n" * 500_000) * 2_000))


def test_a_file_past_the_limit_is_read_if_it_is_passed_open(monkeypatch):
    monkeypatch.setattr(limits, "EXPANDED_BYTES", 1000)
    packed = gzip.compress(b"a\n" + b"1\n" * 10_000)
    with pytest.raises(fp.FormulapiError, match=r"gzip\.open"):
        r.read_csv(io.BytesIO(packed))
    with gzip.open(io.BytesIO(packed)) as file:
        assert r.read_csv(file).shape == (10_000, 1)


def test_a_file_that_is_open_in_the_wrong_way():
    with pytest.raises(fp.FormulapiError, match="'rb'"):
        r.read_csv(io.TextIOWrapper(io.BytesIO(b"a\n\xe9"), "utf-8"))
    with pytest.raises(fp.FormulapiError, match="'rb'"):
        r.readRDS(io.StringIO("A\n3\n"))
