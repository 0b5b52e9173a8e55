"""Saving is atomic, and a file that is not a whole saved fit gets our error, soon and in little memory."""

import copy
import io
import json
import os
import pickle
import random
import tracemalloc
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import formulapi as fp
from formulapi._support import limits
from formulapi.saving.archive import packed, read_file
from tests.models.contract import example_data
from tests.saving.record import ENV

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")

DATA = example_data(40)
FIT = fp.lm("y ~ poly(x, 2) + np.log(w) + g", DATA)
RELEASED = sorted(Path(__file__).with_name("format_1").glob("*.fit"))


@pytest.fixture
def path(tmp_path):
    FIT.save(tmp_path / "fit")
    return tmp_path / "fit"


def rezipped(path, compression=zipfile.ZIP_STORED, **changes):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["fit.json"] = json.dumps(json.loads(members["fit.json"]) | changes) if changes else members["fit.json"]
    return zipped(path, members, compression)


def zipped(path, members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def assert_refused(path, match):
    tracemalloc.start()
    try:
        with pytest.raises(fp.FormulapiError, match=match):
            fp.load_fit(path)
        assert tracemalloc.get_traced_memory()[1] < 60e6
    finally:
        tracemalloc.stop()


def test_the_file_is_strict_json_and_plain_arrays(path):
    with zipfile.ZipFile(path) as archive:
        assert archive.namelist() == ["fit.json", "arrays.bin", "SHA256SUMS"]
        document = json.loads(text := archive.read("fit.json"), parse_constant=pytest.fail)
    assert list(document.items())[:3] == [
        ("format", "formulapi fit"),
        ("format_version", 1),
        ("written_by", fp.__version__),
    ]
    assert not any(word in text for word in (b"formulapi.", b"LinearFit", b"LinearModel"))


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_leaves_the_earlier_file_whole(path, monkeypatch, step, failure):
    def fail(*arguments):
        raise failure

    before = path.read_bytes()
    monkeypatch.setattr(os, step, fail)
    with pytest.raises(fp.FormulapiError if isinstance(failure, OSError) else KeyboardInterrupt):
        fp.lm("y ~ x", DATA).save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_saving_again_keeps_a_link_and_the_permissions(path):
    path.chmod(0o600)
    (link := path.with_name("latest")).symlink_to(path)
    fp.lm("y ~ x", DATA).save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert fp.load_fit(path).formula == "y ~ x"


def test_bad_paths_and_arguments(tmp_path):
    for bad in (tmp_path, tmp_path / "no" / "folder", "", None, 3, io.BytesIO(), "a\0b"):
        for call in (FIT.save, fp.load_fit):
            with pytest.raises(fp.FormulapiError):
                call(bad)
    with pytest.raises(fp.FormulapiError, match="rows"):
        FIT.save(tmp_path / "fit", rows="no")


@pytest.mark.parametrize("content", [b"", b"y,x\n1,2\n", pickle.dumps([1]), b"{}"])
def test_a_foreign_file(path, content):
    path.write_bytes(content)
    assert_refused(path, "not a saved fit")
    assert_refused(zipped(path, {"sheet.xml": content}), "not a saved fit")
    assert_refused(zipped(path, {"fit.json": content}), "not a saved fit|damaged")


def test_a_newer_file_names_its_release(path):
    assert_refused(rezipped(path, format_version=2, written_by="9.1"), "format 2, from formulapi 9.1.*Upgrade")


def test_a_file_may_be_zipped_again_but_not_edited(path):
    assert fp.load_fit(rezipped(path, zipfile.ZIP_DEFLATED)).coef.equals(FIT.coef)
    assert_refused(rezipped(path, kind="aov"), "damaged, or was edited")


def test_an_oversized_file(path):
    os.truncate(path, limits.SAVED_BYTES + 2**20)
    assert_refused(path, "too large")
    assert_refused(zipped(path, {"fit.json": b"{}", "arrays.bin": bytes(60_000_000)}), "expands too far")
    assert_refused(zipped(path, {"fit.json": b"[" + b"[]," * 3_000_000}, zipfile.ZIP_STORED), "too large")
    assert_refused(zipped(path, {"fit.json": b"[" * 100_000}, zipfile.ZIP_STORED), "damaged")
    assert_refused(zipped(path, {str(number): b"" for number in range(5000)}), "not a saved fit")


def test_any_damage_to_the_bytes_is_noticed(path):
    whole, source = path.read_bytes(), random.Random(1)
    for trial in range(400):
        content, at = (
            bytearray(whole),
            source.randrange(len(whole) - 300 * (trial % 2), len(whole)) if trial % 2 else source.randrange(len(whole)),
        )
        content[at : at + source.choice([1, 1, 8, len(whole)])] = source.randbytes(source.choice([0, 1, 1, 8]))
        path.write_bytes(content)
        with suppress(fp.FormulapiError):  # the archive's dates and the like say nothing
            assert fp.load_fit(path).predict(DATA, "prediction").equals(FIT.predict(DATA, "prediction"))


@pytest.mark.parametrize(
    "change",
    [
        {"transform": "ufunc", "state": ["load"]},
        {"transform": "ufunc", "state": ["__class__"]},
        {"transform": "foreign", "state": ["print"]},
        {"transform": "os.system", "state": []},
        {"transform": "poly", "state": [10**9, [None], [[1]]]},
        {"function": "eval", "keywords": [None], "are_constant": [False], "is_by_row": False},
    ],
)
def test_a_stored_formula_reaches_only_registered_functions(path, change):
    document = read_file(path)
    document["variables"]["predictors"][1]["expression"].update(change)
    path.write_bytes(packed(document))
    assert_refused(path, "damaged")


def test_a_stored_call_reaches_only_the_functions_of_its_kind(path):
    FIT.save(path, rows=True)
    document = read_file(path)
    document["call"]["function"] = document["rows"]["call"]["function"] = "port"
    path.write_bytes(packed(document))
    assert_refused(path, "damaged")


def test_rows_that_no_longer_give_the_estimates_leave_the_saved_ones(path):
    FIT.save(path, rows=True)
    document = read_file(path)
    next(column for column in document["rows"]["table"]["columns"] if column[0] == "y")[1] = DATA.y.to_numpy() + 1
    path.write_bytes(packed(document))
    with pytest.warns(fp.FormulapiWarning, match="other estimates"):
        assert fp.load_fit(path).predict(DATA).equals(FIT.predict(DATA))


def places_in(item):
    for key, each in item.items() if isinstance(item, dict) else enumerate(item) if isinstance(item, list) else ():
        yield item, key
        yield from places_in(each)


JUNK = [
    None,
    True,
    -1,
    0,
    10**12,
    0.5,
    np.nan,
    "",
    "x",
    "~",
    [],
    [[]],
    {},
    np.zeros(0),
    np.ones((2, 3)),
    np.array([10**9]),
]


@pytest.mark.parametrize("released", RELEASED, ids=lambda path: path.stem)
def test_a_forged_document_opens_or_gets_our_error(released, path):
    """Its checksums are right, so the reader's own checks are all that stands in the way."""
    original, source = read_file(released), random.Random(1)
    for _ in range(int(os.environ.get("FORMULAPI_FUZZ", 8))):
        document = copy.deepcopy(original)
        holder, key = source.choice(list(places_in(document)))
        if source.random() < 0.2:
            del holder[key]
        else:
            holder[key] = source.choice(JUNK)
        path.write_bytes(packed(document))
        with suppress(fp.FormulapiError):
            assert isinstance(str(fp.load_fit(path, env=ENV)), str)
