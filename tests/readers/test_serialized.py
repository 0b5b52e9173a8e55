"""Files that R saved, by record_saved.R."""

import gzip
import io
import json
import pickle
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import formulapi as fp
from formulapi import r

FILES = Path(__file__).parent / "files"
SEEN_IN_R = json.loads((FILES / "saved.json").read_text(encoding="utf-8"))
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def saved():
    r.load(FILES / "workspace.RData", objects := {})
    return objects


def cells(values):
    return [None if pd.isna(each) else each for each in values]


@pytest.mark.parametrize("form", ["gzip", "bzip2", "xz", "version2", "ascii", "hexadecimal", "native"])
def test_every_kind_of_column_has_the_values_that_r_sees(form):
    table = r.readRDS(FILES / f"{form}.rds")
    assert list(table.columns) == list(SEEN_IN_R)
    for name, seen in SEEN_IN_R.items():
        column, want = table[name], seen["values"]
        if seen["kind"] == "number":
            want = [None if each == "NA" else float(each) for each in want]
        elif seen["kind"] == "moment":
            assert column[0].strftime("%Y-%m-%d %H:%M") == seen["clock"], name
            column = (column - pd.Timestamp(0, tz="UTC").as_unit("us")).dt.total_seconds()
        elif seen["kind"] == "date":
            column = column.dt.strftime("%Y-%m-%d")
        elif seen["kind"] == "duration":
            column = column.dt.total_seconds()
        elif seen["kind"] == "factor":
            assert (list(column.cat.categories), column.cat.ordered) == (seen["levels"], seen["ordered"]), name
        assert cells(column) == want, name


def test_a_table_keeps_its_types_levels_and_missing_values():
    trial = r.readRDS(FILES / "trial.rds")
    assert trial.index.tolist() == [0, 1, 2]
    assert trial.loc[1].dropna().to_dict() == {"dose": "high", "z": 0}
    assert trial.loc[2].tolist() == [
        *(3, 3, False, "NA", "b", "low"),
        pd.Timestamp("1960-02-01"),
        pd.Timestamp("2020-07-01 10:00", tz="Europe/Paris"),
        pd.Timedelta(minutes=90),
        1,
    ]
    assert (r.levels(trial.arm), r.levels(trial.dose), trial.dose.cat.ordered) == (["b", "a"], ["low", "high"], True)
    assert r.coef(r.lm("y ~ word", trial)).round(9).to_dict() == {"(Intercept)": 1.5, "wordNA": 1.5}


def test_load_makes_the_callers_variables():
    scope = {"r": r, "path": FILES / "course.RData"}
    exec("names = r.load(path)", scope)  # noqa: S102
    assert scope["names"] == ["trial", "pilot_study", "cells"]
    assert scope["pilot_study"].x.to_dict() == {"4": 4, "2": 2}
    assert scope["cells"].loc["a", "v"] == 3


def test_load_into_a_dict_leaves_the_caller_alone():
    r.load(FILES / "course.RData", found := {})
    assert "trial" in found
    assert "trial" not in globals()


def test_the_wrong_kind_of_file_is_explained():
    with pytest.raises(fp.FormulapiError, match=r"read by load\(\)"):
        r.readRDS(FILES / "course.RData")
    with pytest.raises(fp.FormulapiError, match=r"read by readRDS\(\)"):
        r.load(FILES / "trial.rds", {})
    for damaged in (b"a,b\n1,2\n", (FILES / "trial.rds").read_bytes()[:100]):
        with pytest.raises(fp.FormulapiError, match="cannot read"):
            r.readRDS(io.BytesIO(damaged))


def test_a_factor_or_date_inside_i_is_not_read_as_its_numbers():
    assert r.readRDS(FILES / "as_is.rds").loc[0].tolist() == ["b", pd.Timestamp("2020-01-01")]


def test_lists_and_named_vectors_keep_every_element(saved):
    assert list(saved["named"].items()) == [("a", 1), ("b", 2), ("a", 3)]
    assert [(name, each[0]) for name, each in saved["partly"].items()] == [("", 1), ("a", 2), ("", 3), ("a", 4)]
    assert saved["nested"] == {"a": [1], "b": [["x"], None], "f": saved["nested"]["f"]}
    assert cells(saved["complex"]) == [1 + 2j, None]


def test_arrays_keep_their_shape_and_labels(saved):
    np.testing.assert_array_equal(saved["plain_matrix"], [[1, 3, 5], [2, 4, np.nan]])
    assert (cells(saved["text_matrix"].u), cells(saved["text_matrix"].v)) == (["a", None], ["c", "d"])
    assert saved["cube"][0, :, 1].tolist() == [7, 9, 11]
    mtcars = fp.data("mtcars")
    assert repr(saved["counts"]) == repr(r.table(cyl=mtcars.cyl, am=mtcars.am))
    assert saved["one_way"].to_dict() == {"a": 1, "b": 2}
    assert saved["titanic"]["Crew", "Male", "Adult", "No"] == 670


def test_series_keep_their_times(saved):
    assert saved["monthly"].rename(str).to_dict() == {"1949-11": 104, "1949-12": 118, "1950-01": 115, "1950-02": 126}
    assert saved["quarterly"].v.rename(str).to_dict() == {"2000Q4": 3, "2001Q1": 4}
    assert saved["weekly"].index.tolist() == pytest.approx([2, 2 + 1 / 7, 2 + 2 / 7])
    assert saved["daily"].u.to_dict() == {pd.Timestamp("2020-01-01"): 1, pd.Timestamp("2020-01-02"): 2}
    assert saved["by_month"].rename(str).to_dict() == {"2020-01": 1, "2020-02": 2}


def test_tables_of_every_make(saved):
    tibble = saved["tibble"]
    assert [each.tolist() for each in tibble["items"]] == [[1, 2], ["a"]]
    assert tibble.drop(columns="items").loc[1].to_dict() == {
        "x": 2,
        "inner.p": 4,
        "inner.q": 6,
        "m.u": 8,
        "m.v": 10,
        "means": 3.5,
    }
    assert saved["keyed"].to_dict("list") == {"k": ["a", "b"], "y": [2, 1]}
    assert list(saved["twice"].loc[0].items()) == [("a", 1), ("b", 3), ("a", 5)]
    assert saved["complete"].y.to_dict() == {"1": 1, "3": 3}
    assert saved["top"].mpg.to_dict() == {"Mazda RX4": 21, "Mazda RX4 Wag": 21}
    assert saved["no_rows"].shape == (0, 5)


def test_codes_for_missing_values_and_long_integers(saved):
    assert cells(saved["ids"]) == [2**53 + 1, None, -5]
    assert cells(saved["spss"]) == [1, None, None, 2]
    assert r.coef(r.lm("y ~ f", saved["with_na"])).round(9).to_dict() == {"(Intercept)": 2, "fNA": 4}


@pytest.mark.parametrize(
    ("case", "term"),
    [("g", "g"), ("by_name", "by_name"), ("own", "own"), ("plain", "factor(g)"), ("releveled", 'relevel(g, "b")')],
)
def test_a_factor_is_fitted_with_the_contrasts_saved_with_it(saved, case, term):
    for table in (saved["coded"], pickle.loads(pickle.dumps(saved["coded"].iloc[::-1].copy()))):
        fit = fp.lm(f"y ~ {term}", table)
        assert fit.coef.to_dict() == pytest.approx(saved["coefficients"][case].to_dict())
        assert fit.predict({"g": "c", "by_name": "c", "own": "c"}).iloc[0] == pytest.approx(fit.fitted[5])


def test_saved_contrasts_give_way_to_the_call_and_to_an_absent_level(saved):
    assert r.contrasts(saved["coded"].g).loc["c"].tolist() == [-1, -1]
    assert fp.lm("y ~ g", saved["coded"], contrasts={"g": "treatment"}).coef.tolist() == pytest.approx([2, 3, 9])
    with pytest.warns(fp.FormulapiWarning, match="contrasts"):
        fit = fp.lm("y ~ g", saved["coded"][:4])
    assert fit.coef.to_dict() == pytest.approx(saved["coefficients"]["part"].to_dict())


def test_code_in_a_workspace_does_not_stop_its_data(saved):
    assert not {"compiled", "unforced", "base", "packaged", "primitive"} & set(saved)
    assert saved["fit"]["coefficients"].tolist() == pytest.approx([37.285126, -5.344472])
    assert len(r.load(FILES / "many.RData", many := {})) == 1500
    assert many["v1234"].tolist() == [1234]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *[("model", "formula"), ("place", "environment"), ("formal", "Subject")],
        *[("period", "Period"), ("forever", "infinite"), ("skipped", "clocks skip")],
    ],
)
def test_what_has_no_value_here_says_so_when_used(saved, name, cause):
    for use in (len, np.asarray, lambda thing: thing["x"], lambda thing: thing.x):
        with pytest.raises(fp.FormulapiError, match=cause):
            use(saved[name])


def test_unmarked_text_and_unknown_classes_are_not_guessed():
    with pytest.raises(fp.FormulapiError, match="encoding="):
        r.readRDS(FILES / "unmarked.rds")
    assert r.readRDS(FILES / "unmarked.rds", encoding="cp1252").tolist() == ["Zürich"]
    with pytest.warns(fp.FormulapiWarning, match="score"):
        assert r.readRDS(FILES / "unknown_class.rds").tolist() == [1, 2]


def test_a_file_that_is_cut_short_anywhere_is_refused():
    for whole in (gzip.decompress((FILES / "trial.rds").read_bytes()), (FILES / "xz.rds").read_bytes()):
        for size in range(0, len(whole), 7):
            with pytest.raises(fp.FormulapiError):
                r.readRDS(io.BytesIO(whole[:size]))


def words(*numbers):
    return struct.pack(f">{len(numbers)}i", *numbers)


def symbol(name):
    return words(1, 9, len(name)) + name.encode()


def sequence(length):
    kind = words(2) + symbol("compact_intseq") + words(254)
    return words(238) + kind + words(14, 3) + struct.pack(">3d", length, 1, 1) + words(254)


def empty_with(**attributes):
    cells = (words(0x402) + symbol(name) + words(13, len(value), *value) for name, value in attributes.items())
    return words(0x20D, 0) + b"".join(cells) + words(254)


HOSTILE = {
    **{f"length of type {kind}": words(kind, 2**31 - 1) for kind in (13, 14, 16, 19, 24)},
    "length of text": words(16, 1, 9, 2**31 - 1),
    "nesting": words(19, 1) * 100_000 + words(254),
    "sequence": sequence(2e9),
    "sequences": words(19, 2) + sequence(10) + sequence(50_000_000),
    "times": empty_with(dim=[2**31 - 1], tsp=[1, 2, 1]),
    "times of no column": empty_with(dim=[2**31 - 1, 0], tsp=[1, 2, 1]),
    "negative size": empty_with(dim=[-1, 2]),
}


@pytest.mark.parametrize("case", HOSTILE)
def test_impossible_sizes_and_depths_are_refused(case):
    with pytest.raises(fp.FormulapiError, match=r"damaged|too deeply|the limit"):
        r.readRDS(io.BytesIO(b"X\n" + words(2, 0, 0) + HOSTILE[case]))
