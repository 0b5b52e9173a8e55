import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import formulapi as fp
from formulapi.tables.pairing import printed_labels
from formulapi.vectors.counts import Counts, CrossCounts, axes_of

CHECKSUMS = json.loads((Path(__file__).parents[1] / "oracle" / "dataset_checksums.json").read_text())
CATALOGUE = fp.data().set_index("name")
TABLES = ["HairEyeColor", "occupationalStatus", "Titanic", "UCBAdmissions"]
TEXTS = [name for name, sums in CHECKSUMS.items() if "text" in sums]


def as_doubles(column):
    if column.dtype == "category":
        column = (column.cat.codes + 1).where(column.notna())
    return column.astype(float).fillna(-np.inf)


def labels(loaded, has_row_names):
    if isinstance(loaded, pd.DataFrame):
        for name, column in loaded.items():
            yield name
            if column.dtype == "category":
                yield from column.cat.categories
                yield from ["ordered"] * column.cat.ordered
    if has_row_names:
        yield from map(str, printed_labels(loaded.index))


def md5(texts):
    return hashlib.md5("|".join(texts).encode()).hexdigest()


@pytest.mark.parametrize("name", TABLES)
def test_table_of_counts_is_r_s(name):
    counts = fp.data(name)
    assert isinstance(counts, Counts | CrossCounts)
    assert hashlib.md5(counts.to_numpy("<f8").tobytes()).hexdigest() == CHECKSUMS[name]["values"]
    assert md5(label for axis in axes_of(counts) for label in (axis.name, *axis)) == CHECKSUMS[name]["labels"]


@pytest.mark.parametrize("name", TEXTS)
def test_text_is_r_s(name):
    text = fp.data(name)
    assert md5([*getattr(text.dtype, "categories", ()), *text]) == CHECKSUMS[name]["text"]


@pytest.mark.parametrize("name", CATALOGUE.index.difference(TABLES + TEXTS))
def test_set_is_r_s_to_the_last_bit(name):
    loaded = fp.data(name)
    table = pd.DataFrame(loaded)
    values = np.concatenate([as_doubles(column) for _, column in table.items()]).astype("<f8")
    assert hashlib.md5(values.tobytes()).hexdigest() == CHECKSUMS[name]["values"]
    assert md5(labels(loaded, CHECKSUMS[name]["has_row_names"])) == CHECKSUMS[name]["labels"]
    assert table.shape == tuple(CATALOGUE.loc[name, ["rows", "columns"]])


def test_catalogue_credits_every_file():
    files = list((Path(fp.datasets.__file__).parent / "files").iterdir())
    assert len({file.name.lower() for file in files}) == len(files)  # as some file systems ignore case
    assert sorted(file.stem.removesuffix("_series") for file in files) == sorted(CATALOGUE.index)
    assert list(CATALOGUE) == ["title", "rows", "columns", "source"]
    assert (CATALOGUE["source"].str.len() > 5).all()


def test_integers_stay_integers_unless_some_are_missing():
    air = fp.data("airquality")
    assert (air["Temp"].dtype, air["Ozone"].dtype) == (np.int64, np.float64)
    assert list(air.index) == list(range(153))


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("Nile", "1871", "1970"),
        ("JohnsonJohnson", "1960Q1", "1980Q4"),
        ("co2", "1959-01", "1997-12"),
        ("austres", "1971Q2", "1993Q2"),
        ("uspop", "1790", "1970"),
        ("AirPassengers", "1949-01", "1960-12"),
    ],
)
def test_time_series_know_their_dates(name, first, last):
    series = fp.data(name)
    assert (series.name, str(series.index[0]), str(series.index[-1])) == (name, first, last)


def test_each_call_gives_a_fresh_copy():
    changed = fp.data("cars")
    changed.loc[0, "dist"] = -1
    assert fp.data("cars").loc[0, "dist"] == 2


@pytest.mark.parametrize(
    ("name", "message"),
    [("toothgrowth", "`ToothGrowth`"), ("mtcar", "`mtcars`"), ("../catalogue", "lists them"), (3, "text")],
)
def test_unknown_name_is_refused(name, message):
    with pytest.raises(fp.FormulapiError, match=message):
        fp.data(name)
