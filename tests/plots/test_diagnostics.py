"""Names, contours and refusals. The points and smooths are compared with R in oracle/scripts/plots.R."""

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

import formulapi as fp
from tests.plots import drawn

CARS, MTCARS = fp.data("cars"), fp.data("mtcars")


def test_extreme_rows_are_named():
    fit = fp.lm("mpg ~ wt + hp", MTCARS)
    first, _, _, last = fit.plot().axes
    assert drawn.names(first) == ["Chrysler Imperial", "Fiat 128", "Toyota Corolla"]
    assert drawn.names(last) == ["Chrysler Imperial", "Maserati Bora", "Toyota Corolla"]
    assert drawn.names(fit.plot(4, id_n=0).axes[0]) == []


def test_names_follow_the_rows_that_were_fitted():
    air = fp.data("airquality")
    fit = fp.lm("Ozone ~ Wind", air, na_action="na.exclude", weights="Month - 5")
    worst = fp.cooks_distance(fit).idxmax()
    assert drawn.names(fit.plot(4, id_n=1).axes[0]) == [str(worst + 1)]
    assert drawn.names(fit.plot(4, id_n=1, labels_id=air.Temp[::-1]).axes[0]) == [str(air.Temp[worst])]


def test_contours_have_constant_cooks_distance():
    (ax,) = fp.lm("mpg ~ wt + hp", MTCARS).plot(5, cook_levels=[0.2]).axes
    for number in (0, 1):
        hat, residual = drawn.curve(ax, "contour", number).T
        assert_allclose(residual**2 * hat / (1 - hat) / 3, 0.2)


def test_constant_leverage_shows_levels():
    (ax,) = fp.lm("breaks ~ wool + tension", fp.data("warpbreaks")).plot(5).axes
    assert ax.get_title().startswith("Constant Leverage")
    assert drawn.ticks(ax.xaxis) == ["A", "B"]
    assert len(drawn.points(fp.lm("dist ~ 1", CARS).plot(5).axes[0])) == 50


def test_rows_of_leverage_one_are_named_in_a_warning():
    with pytest.warns(fp.FormulapiWarning, match="'Ferrari Dino', 'Maserati Bora'"):
        figure = fp.lm("mpg ~ wt + factor(carb)", MTCARS).plot([1, 6])
    assert [len(drawn.points(ax)) for ax in figure.axes] == [32, 30]


def test_other_models_get_three_panels():
    fit = fp.rq("dist ~ speed", 0.5, CARS)
    first, second, _ = fit.plot().axes
    assert_allclose(drawn.points(first), np.c_[fit.fitted, fit.residuals], atol=1e-10)
    assert_allclose(drawn.points(second)[:, 1], fit.residuals / fit.sigma, atol=1e-10)
    with pytest.raises(fp.FormulapiError, match="only lm, aov and glm"):
        fit.plot(5)


def test_draws_on_the_given_axes():
    figure, axes = pyplot.subplots(1, 2)
    assert fp.lm("dist ~ speed", CARS).plot([1, 4], ax=axes, add_smooth=False) is figure
    assert [ax.get_title() for ax in axes] == ["Residuals vs Fitted", "Cook's distance"]
    assert not drawn.marks(axes[0], "smooth")


@pytest.mark.parametrize(
    "options", [{"which": 0}, {"which": []}, {"which": "qq"}, {"id_n": -1}, {"cook_levels": [-1]}, {"labels_id": [1]}]
)
def test_bad_options_are_named(options):
    with pytest.raises(fp.FormulapiError, match=next(iter(options))):
        fp.lm("dist ~ speed", CARS).plot(**options)


def test_saturated_fit_is_refused():
    with pytest.raises(fp.FormulapiError, match="every point"):
        fp.lm("y ~ x", {"x": [1, 2], "y": [3, 7]}).plot()
