"""termplot, qqnorm, and the plots of Tukey's intervals and the Box-Cox profile."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special

import formulapi as fp
from formulapi.inference.selection.boxcox import plot_boxcox
from formulapi.report.figures.means import plot_tukey
from tests.plots import drawn

MTCARS = fp.data("mtcars")


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_termplot_shows_the_terms_of_predict(family):
    fit = fp.glm("carb ~ log(qsec) + factor(cyl)", family, MTCARS)
    curve, steps = fp.termplot(fit, se=True, partial_resid=True).axes
    x, lower, upper = drawn.band(curve, "se")
    terms = fit.predict({"qsec": x, "cyl": 4}, type="terms", se_fit=True).xs("log(qsec)", axis=1, level=1)
    assert_allclose(drawn.curve(curve)[:, 1], terms["fit"])
    assert_allclose(upper - lower, 4 * terms["se_fit"])
    assert_allclose(drawn.points(curve), np.c_[MTCARS.qsec, fp.partial_residuals(fit)["log(qsec)"]])
    assert drawn.ticks(steps.xaxis) == ["4", "6", "8"]
    assert_allclose(drawn.bars(steps, "fit")[1], fit.predict({"qsec": 1, "cyl": [4, 6, 8]}, type="terms").iloc[:, 1])
    assert curve.get_ylim() == steps.get_ylim()


def test_termplot_leaves_out_interactions():
    fit = fp.lm("mpg ~ wt * hp", MTCARS)
    with pytest.warns(fp.FormulapiWarning, match="interactions"):
        assert [ax.get_xlabel() for ax in fp.termplot(fit).axes] == ["wt", "hp"]
    with pytest.raises(fp.FormulapiError, match="plot_fit"):
        fp.termplot(fit, 3)


def test_qqnorm_and_its_line():
    sample = pd.Series([3, None, 1, 7, 2], dtype="Int64")
    (ax,) = fp.qqnorm(sample).axes
    assert fp.qqline(sample).axes == [ax]
    assert_allclose(drawn.points(ax), np.c_[special.ndtri((np.array([3, 1, 4, 2]) - 0.375) / 4.25), [3, 1, 7, 2]])
    intercept, slope = drawn.line(ax)
    assert_allclose(intercept + slope * special.ndtri([0.25, 0.75]), [1.75, 4])


@pytest.mark.parametrize("sample", [[], [np.nan], [1, np.inf], ["a", "b"]])
def test_qqnorm_needs_finite_numbers(sample):
    with pytest.raises(fp.FormulapiError, match="`y`"):
        fp.qqnorm(sample)


def test_tukey_intervals():
    table = pd.DataFrame({"diff": [2, 1], "lwr": [1, -1], "upr": [3, 3], "p adj": [0.01, 0.4]}, ["b-a", "c-a"])
    ax, _ = plot_tukey({"g": table, "h": table}, 0.9).axes
    (intervals,) = drawn.marks(ax, "interval")
    assert np.array(intervals.get_segments()).tolist() == [[[1, 0], [3, 0]], [[-1, 1], [3, 1]]]
    assert drawn.ticks(ax.yaxis) == ["b-a", "c-a"]
    assert ax.get_title() == "90% family-wise confidence level"


def test_boxcox_cutoff_meets_the_ends_of_the_interval():
    lambdas, end = np.linspace(-3, 3, 61), special.ndtri(0.975)
    (ax,) = plot_boxcox(lambdas, -(lambdas**2) / 2, 0, (-end, end), 0.95).axes
    assert_allclose(drawn.curve(ax, "profile"), np.c_[lambdas, -(lambdas**2) / 2])
    assert_allclose(drawn.curve(ax, "cutoff")[:, 1], -(end**2) / 2)
    assert drawn.legend(ax) == ["λ = 0", "95% interval: -1.96 to 1.96"]
