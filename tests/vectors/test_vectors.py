import numpy as np
import pandas as pd
import pytest

from formulapi.r import c, expand_grid, factor, levels, relevel, rep, seq


def test_factor_of_a_series_keeps_its_index_and_name():
    given = pd.Series([8, 4, None], index=list("xyz"), name="cyl", dtype="Int64")
    made = relevel(factor(given), "8")
    assert (made.name, list(made.index), levels(made)) == ("cyl", list("xyz"), ["8", "4"])
    assert made.cat.codes.tolist() == [0, 1, -1]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.Series(["b", None, "a"], dtype="string"), ["a", "b"]),
        (pd.Series([True, None, False], dtype="boolean"), ["FALSE", "TRUE"]),
        (pd.Series([10, 9], dtype=object), ["9", "10"]),
        (pd.Series([100000, None], dtype="Int64"), ["100000"]),
        (pd.Series([2**60 + 1, 2**60, None], dtype="Int64"), [str(2**60), str(2**60 + 1)]),
        (np.array([0.1, 0.2], dtype="float32"), ["0.1", "0.2"]),
        (pd.Series(pd.to_datetime(["2020-02-01", "2020-01-01"])), ["2020-01-01", "2020-02-01"]),
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), ["1", "3"]),
        ([], []),
    ],
)
def test_levels_of_data_as_people_have_it(values, expected):
    assert levels(factor(values)) == expected


def test_levels_match_by_value_whatever_the_type():
    assert list(factor([1e5, 2.0], levels=[2, 100000]).codes) == [1, 0]


def test_only_a_factor_has_levels():
    assert levels(["a"]) is None


def test_c_takes_names():
    assert list(c(0, a=1, b=[2, 3]).items()) == [("", 0), ("a", 1), ("b1", 2), ("b2", 3)]


def test_c_keeps_missing_text_missing():
    assert pd.isna(c("a", np.nan)).tolist() == [False, True]


def test_results_do_not_share_memory_with_the_input():
    given = np.arange(3.0)
    for made in (c(given), rep(given), expand_grid(x=given)["x"].to_numpy()):
        assert not np.shares_memory(made, given)


def test_only_a_plain_run_is_integer():
    assert (seq(1, 3).dtype, seq(1, 3, by=1).dtype) == (np.int64, np.float64)


def test_grid_can_leave_text_alone_and_be_empty():
    assert levels(expand_grid(g=["b", "a"], stringsAsFactors=False)["g"]) is None
    assert expand_grid(a=[], b=[1, 2]).shape == (0, 2)
