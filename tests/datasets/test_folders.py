"""Installed packages give R's objects. record_packages.R wrote them."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import formulapi as fp
from formulapi.datasets import package_data_names

HERE = Path(__file__).parent
NAMES = {"doses", "numbered", "gaps", "tibble", "grouped", "lengths", "shapes", "sales", "cells", "counts"}
NAMES |= {"semicolons", "spaces", "packed"}
LAZY = ["lazy.gzip", "lazy.bzip2", "lazy.xz", "lazy.none"]


@pytest.fixture
def library(tmp_path, monkeypatch):
    library = shutil.copytree(HERE / "library", tmp_path / "library")
    shutil.copytree(HERE / "source/trials", library / "trials")
    (library / "trials/DESCRIPTION").touch()
    monkeypatch.setenv("R_LIBS", f"{tmp_path / 'absent'}{os.pathsep}{library}")
    return library


@pytest.fixture(params=["trials", *LAZY])
def package(request, library):
    return request.param


def test_names_are_those_of_the_objects(package):
    assert package_data_names(package) == NAMES
    assert list(fp.data(package=package)["name"]) == sorted(NAMES)


def test_levels_types_and_row_names(package):
    doses = fp.data("doses", package=package)
    assert list(doses.index) == ["p", "q", "r"]
    assert (list(doses.arm.cat.categories), list(doses.arm.cat.codes)) == (["low", "high", "unused"], [0, 1, -1])
    assert (list(doses.grade.cat.categories), doses.grade.cat.ordered) == (["b", "a"], True)
    assert (doses.n.dtype, list(doses.note.fillna("?"))) == (np.int64, ["é", "?", "NA"])
    np.testing.assert_array_equal(doses.y, [0.1, np.nan, 3])


def test_file_of_several_objects(package):
    frames = fp.data("frames", package=package)
    rows = {name: list(frame.index) for name, frame in frames.items()}
    assert rows == {"numbered": [0, 1], "gaps": ["1", "3"], "tibble": [0, 1], "grouped": [0, 1]}
    pd.testing.assert_frame_equal(fp.data("grouped", package), pd.DataFrame({"x": [1, 2]}))


def test_vectors_series_matrices_and_tables(package):
    pd.testing.assert_series_equal(fp.data("lengths", package), pd.Series([2.5, 4], name="lengths"))
    assert fp.data("shapes", package).to_dict() == {"a": 1, "b": 2}
    assert list(map(str, fp.data("sales", package).index)) == ["2001Q4", "2002Q1", "2002Q2"]
    assert fp.data("cells", package).loc["r", "v"] == 3
    assert repr(fp.data("counts", package)) == "   h\ng   x y\n  a 1 1\n  b 0 1"


@pytest.mark.parametrize("name", ["semicolons", "spaces", "packed"])
def test_text_is_read_as_r_read_it_to_install_it(library, name):
    pd.testing.assert_frame_equal(fp.data(name, "trials"), fp.data(name, "lazy.gzip"))


def test_code_is_refused_even_beside_the_table_that_it_would_change(library):
    (library / "trials/data/spaces.R").write_text("spaces <- 1")
    with pytest.raises(fp.FormulapiError, match="R code"):
        fp.data("spaces", "trials")
    assert package_data_names("trials") == NAMES - {"spaces"}


def test_name_in_two_files_is_refused(library):
    shutil.copy(library / "trials/data/frames.RData", library / "trials/data/others.rda")
    with pytest.raises(fp.FormulapiError, match="each hold a `gaps`"):
        fp.data("gaps", "trials")


@pytest.mark.parametrize("package", LAZY)
@pytest.mark.parametrize("damage", [lambda data: data[:40], lambda data: data[::-1], None])
def test_damaged_database_is_an_error(library, package, damage):
    file = library / package / "data/Rdata.rdb"
    file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    with pytest.raises(fp.FormulapiError, match=r"damaged|limit"):
        fp.data("doses", package)


@pytest.mark.parametrize(
    ("name", "package", "message"),
    [
        ("Doses", "trials", "`doses`"),
        ("../doses", "trials", "lists"),
        ("x", "../trials", "name of"),
        ("x", 3, "name of"),
    ],
)
def test_bad_names(library, name, package, message):
    with pytest.raises(fp.FormulapiError, match=message):
        fp.data(name, package)


def test_unknown_package_has_no_names_and_nothing_is_written(cache):
    assert package_data_names("trials") is package_data_names("../trials") is None
    assert not cache.parent.exists()


def test_r_s_own_package_needs_r_only_for_what_is_not_bundled(library):
    assert fp.data("cars", package="datasets").equals(fp.data("cars"))
    assert package_data_names("datasets") == set(fp.data()["name"])
    (library / "lazy.xz").rename(library / "datasets")
    assert fp.data("doses", package="datasets").shape == (3, 5)


@pytest.mark.skipif(os.name == "nt", reason="the stand-in is a shell script")
def test_rscript_names_its_libraries(tmp_path, monkeypatch):
    (tmp_path / "Rscript").write_text(f"#!/bin/sh\necho '{HERE / 'library'}'\n")
    (tmp_path / "Rscript").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert package_data_names("lazy.gzip") == NAMES
