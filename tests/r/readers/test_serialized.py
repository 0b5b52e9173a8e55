"""Files that R saved, by record.R."""

import io
from pathlib import Path

import pandas as pd
import pytest

import formulapi as fp
from formulapi import r

FILES = Path(__file__).parent / "files"
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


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
    assert scope["pilot_study"].x.to_dict() == {4: 4, 2: 2}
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
