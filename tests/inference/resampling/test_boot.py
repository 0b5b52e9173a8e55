"""What the recorded answers cannot show, because R fails or is wrong there."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import formulapi as fp

x = np.random.default_rng(1).exponential(size=60)


def mean(values, i):
    return values[i - 1].mean()


def test_bca_with_fewer_resamples_than_rows_uses_the_jackknife():
    fp.set_seed(1)
    result = fp.boot(x, mean, 59)
    np.testing.assert_allclose(fp.boot_ci(result, 0.5).bca, fp.boot_ci(result, 0.5, L=x - x.mean()).bca)


def test_bca_of_unequal_strata_does_not_depend_on_how_the_statistic_is_written():
    strata = np.arange(60) < 12
    fp.set_seed(1)
    by_rows = fp.boot(x, lambda d, i: d[i[:12] - 1].mean() - d[i[12:] - 1].mean(), 499, strata=strata)
    fp.set_seed(1)
    by_weights = fp.boot(x, lambda d, w: d[:12] @ w[:12] - d[12:] @ w[12:], 499, stype="w", strata=strata)
    np.testing.assert_allclose(fp.boot_ci(by_rows, 0.8).bca, fp.boot_ci(by_weights, 0.8).bca, rtol=1e-4)


def test_bca_is_unchanged_by_a_decreasing_transformation():
    fp.set_seed(1)
    result = fp.boot(x, mean, 999)
    turned = fp.boot_ci(result, h=np.negative, hinv=np.negative)
    np.testing.assert_allclose(turned.bca[:, -2:], fp.boot_ci(result).bca[:, -2:])


def test_a_pickle_leaves_the_data_and_the_function_behind():
    result = fp.boot(x, lambda d, i: d[i - 1].mean(), 999)
    stored = pickle.dumps(result)
    assert x[:1].tobytes() not in stored
    np.testing.assert_array_equal(fp.boot_ci(pickle.loads(stored)).bca, fp.boot_ci(result).bca)


def test_a_statistic_that_changes_its_length_is_explained():
    with pytest.raises(fp.FormulapiError, match="strata"):
        fp.boot(x, lambda d, i: np.unique(i), 5)


def test_too_many_draws_are_refused_at_once():
    with pytest.raises(fp.FormulapiError, match="Lower `R`"):
        fp.boot(x, mean, 10**7)


def test_the_plot_marks_the_original_value():
    histogram, _ = fp.boot(x, mean, 99).plot().axes
    pyplot.close("all")
    assert histogram.lines[0].get_xdata()[0] == x.mean()


def test_shuffled_labels_do_not_carry_rows_out_of_their_strata():
    data = pd.DataFrame({"y": [0.0, 0, 0, 1, 1, 1]}, index=[4, 1, 5, 2, 6, 3])
    result = fp.boot(data, lambda d, i: d.y[i].mean(), 50, strata=data.y)
    assert (result.t == 0.5).all()
    assert list(data.index) == [4, 1, 5, 2, 6, 3]


def test_labelled_statistics_go_by_their_labels():
    def means(sort):
        fp.set_seed(1)
        return fp.boot(
            fp.data("iris"),
            lambda d, i: d.iloc[i - 1].groupby(d.Species.to_numpy(str)[i - 1], sort=sort)["Petal.Width"].mean(),
            60,
        )

    np.testing.assert_array_equal(means(False).t, means(True).t)
    np.testing.assert_array_equal(
        fp.boot_ci(means(False), 0.5, index="virginica").bca, fp.boot_ci(means(True), 0.5, index=3).bca
    )


def test_labels_that_change_are_refused():
    with pytest.raises(fp.FormulapiError, match="same labels"):
        fp.boot(fp.data("mtcars"), lambda d, i: d.mpg.iloc[i - 1].nlargest(2), 50)


def test_a_slope_is_not_the_variance_of_an_intercept():
    fp.set_seed(1)
    result = fp.boot(fp.data("cars"), lambda d, i: fp.lm("dist ~ speed", d.iloc[i - 1]).coef, 99)
    assert fp.boot_ci(result, 0.8).to_frame().index.tolist() == ["normal", "basic", "percent", "bca"]
    with pytest.raises(fp.FormulapiError, match=r"index=\[1, 2\]"):
        fp.boot_ci(result, type="stud")


@pytest.mark.parametrize("unit", [0.01, 1, 100])
def test_the_call_and_not_the_size_makes_a_statistic_a_variance(unit):
    fp.set_seed(1)
    result = fp.boot(fp.data("precip").to_numpy(), lambda x, i: [x[i - 1].mean(), unit * x[i - 1].var() / 69], 199)
    assert fp.boot_ci(result, 0.8).student is None
    wanted = fp.boot_ci(result, 0.8, index=[1, 2]).student
    np.testing.assert_array_equal(fp.boot_ci(result, 0.8, "stud").student, wanted)
