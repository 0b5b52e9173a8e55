import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

import formulapi as fp
from tests.plots import drawn

CARS, CHICKS = fp.data("mtcars"), fp.data("ChickWeight")


def test_many_groups_get_a_panel_each_on_one_scale():
    data = CHICKS[CHICKS.Diet == CHICKS.Diet.iloc[-1]]
    fit = fp.lmer("weight ~ Time + (1 | Chick)", data)
    axes = fit.plot_fit("Time", by="Chick").axes
    assert len(axes) == 10
    assert len({(ax.get_xlim(), ax.get_ylim()) for ax in axes}) == 1
    for ax in axes:
        own = data[data.Chick.astype(str) == (chick := ax.get_title().removeprefix("Chick = "))]
        assert_allclose(drawn.points(ax), own[["Time", "weight"]])
        x, lower, upper = drawn.band(ax, "prediction")
        expected = fit.predict({"Time": x, "Chick": chick}, "prediction")
        assert_allclose(np.c_[drawn.curve(ax)[:, 1], lower, upper], expected)


def test_the_user_s_axes_choose_between_panels_and_colours():
    fit, axes = fp.lm("mpg ~ wt * factor(cyl)", CARS), pyplot.subplots(1, 4)[1]
    fit.plot_fit(by="cyl", ax=axes[:3])
    fit.plot_fit(by="cyl", ax=axes[3])
    assert [ax.get_title() for ax in axes] == ["cyl = 4", "cyl = 6", "cyl = 8", ""]
    with pytest.raises(fp.FormulapiError, match="`by`"):
        fit.plot_fit(panels=True)


def test_partial_residuals_are_on_the_scale_that_is_drawn():
    fit = fp.lm("log(mpg) ~ wt + hp", CARS)
    expected = CARS.mpg * np.exp(fit.coef["hp"] * (123 - CARS.hp))
    assert_allclose(drawn.points(fit.plot_fit(type="original").axes[0])[:, 1], expected)
    counts = fp.glm("carb ~ wt + offset(log(gear))", "poisson", CARS)
    assert_allclose(drawn.points(counts.plot_fit().axes[0])[:, 1], CARS.carb / CARS.gear * 4)


def test_a_proportion_moves_by_its_odds_and_an_outcome_stays():
    fit = fp.glm("cbind(carb, gear) ~ wt + hp", "binomial", CARS)
    shares = drawn.points(fit.plot_fit().axes[0])[:, 1]
    assert_allclose(shares / (1 - shares), CARS.carb / CARS.gear * np.exp(fit.coef["hp"] * (123 - CARS.hp)))
    (ax,) = fp.glm("am ~ wt + hp", "binomial", CARS).plot_fit().axes
    assert (drawn.points(ax)[:, 1].tolist(), ax.get_title(loc="left")) == (CARS.am.tolist(), "Held at hp = 123")


def test_effects_share_a_scale_and_two_values_get_two_ticks():
    fit = fp.lm("mpg ~ wt + am", CARS)
    first, second = fp.effects(fit).plot().axes
    assert first.get_ylim() == second.get_ylim()
    assert second.get_xticks().tolist() == fit.plot_fit("am").axes[0].get_xticks().tolist() == [0, 1]
    assert len(fit.plot_fit("am", at={"am": [0, 5]}).axes[0].get_xticks()) > 2
