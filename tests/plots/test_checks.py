"""Added-variable, component-plus-residual, half-normal, interaction and autocorrelation plots."""

import numpy as np
import pytest
from matplotlib.colors import to_hex
from scipy import stats

import formulapi as fp
from formulapi import r
from tests.plots.drawn import bars, curve, legend, marks, names, points, ticks

MTCARS, TEETH = fp.data("mtcars"), fp.data("ToothGrowth")
FIT = fp.lm("mpg ~ log(wt) + hp + factor(cyl)", MTCARS)


def test_added_variables_are_residuals_on_the_other_columns():
    far = MTCARS.assign(hp=MTCARS.hp + 1e9)
    (ax,) = fp.plot_added_variables(fp.lm("mpg ~ wt + hp", far), "~ . - wt", id={"n": 1}).axes
    expected = np.column_stack([fp.lm(f"{name} ~ wt", MTCARS).residuals for name in ("hp", "mpg")])
    assert points(ax) == pytest.approx(expected, abs=1e-6)
    assert names(ax) == ["Maserati Bora", "Toyota Corolla"]


def test_the_weighted_slope_of_a_glm_panel_is_its_coefficient():
    fit = fp.glm("carb ~ wt + hp", "poisson", MTCARS)
    (ax,) = fp.plot_added_variables(fit, "hp", pt_wts=True).axes
    (x, y), areas = points(ax).T, marks(ax, "data")[0].get_sizes()
    assert (areas * x) @ y / ((areas * x) @ x) == pytest.approx(fit.coef["hp"], rel=1e-5)


def test_marginal_scale_spans_the_centred_column():
    low, high = fp.plot_added_variables(FIT, "hp", marginal_scale=True).axes[0].get_xlim()
    assert low < MTCARS.hp.min() - MTCARS.hp.mean() < MTCARS.hp.max() - MTCARS.hp.mean() < high


def test_component_residuals_lie_over_the_terms_values():
    weight, _, cylinders = fp.plot_component_residuals(FIT).axes
    assert points(weight) == pytest.approx(np.column_stack([np.log(MTCARS.wt), fp.partial_residuals(FIT)["log(wt)"]]))
    assert np.polyfit(*curve(weight).T, 1)[0] == pytest.approx(FIT.coef["log(wt)"])
    assert ticks(cylinders.xaxis) == ["4", "6", "8"]


def test_terms_that_cannot_be_drawn_are_refused():
    with pytest.raises(fp.FormulapiError, match="interactions"):
        fp.plot_component_residuals(fp.lm("mpg ~ wt * hp", MTCARS))
    with pytest.raises(fp.FormulapiError, match="no 'qsec'"):
        fp.plot_added_variables(FIT, "qsec")


def test_half_normal_sorts_the_sizes_and_names_the_largest():
    (ax,) = fp.plot_half_normal([-5, 1, np.nan, 3], 1).axes
    assert points(ax) == pytest.approx(np.column_stack([stats.norm.ppf([4 / 7, 5 / 7, 6 / 7]), [1, 3, 5]]))
    assert names(ax) == ["1"]


def test_interaction_draws_each_cell_and_leaves_a_gap_for_an_empty_one():
    teeth = TEETH[(TEETH.supp == "OJ") | (TEETH.dose != 1)]
    (ax,) = fp.plot_interaction(fp.ordered(teeth.dose), teeth.supp, teeth.len, np.median, fixed=True).axes
    medians = teeth.groupby(["supp", "dose"], observed=False).len.median()
    for number, level in enumerate(legend(ax)):
        np.testing.assert_allclose(curve(ax, "trace", number), np.column_stack([[0.5, 1, 2], medians[level]]))
    assert legend(ax) == ["OJ", "VC"]


def test_correlogram_has_bartletts_limits():
    found = fp.acf(MTCARS.mpg, 3)
    (ax,) = found.plot(ci_type="ma").axes
    assert bars(ax, "data")[2] == pytest.approx(found.acf)
    limits = stats.norm.ppf(0.975) * np.sqrt(np.array([1, 1 + 2 * found.acf[1] ** 2]) / 32)
    assert curve(ax, "limit", 1)[1:3, 1] == pytest.approx(limits)


def test_r_parameters_restyle_the_traces_and_their_legend():
    figure = r.interaction_plot(TEETH.dose, TEETH.supp, TEETH.len, col=["red", "blue"], pch=[19, 17], cex_axis=0.5)
    (ax,) = figure.axes
    looks = [(to_hex(line.get_color()), line.get_marker()) for line in marks(ax, "trace")]
    assert looks == [("#ff0000", "o"), ("#0000ff", "^")]
    assert legend(ax) == ["VC", "OJ"]
    assert [to_hex(handle.get_color()) for handle in ax.get_legend().legend_handles] == ["#0000ff", "#ff0000"]


def test_r_parameters_reach_only_the_new_panels_of_a_page():
    old = r.par(mfrow=[2, 2])
    try:
        r.acf(MTCARS.mpg, main="first", ci_col="red")
        r.halfnorm(MTCARS.mpg, pch=19)
        figure = r.avPlot(FIT, "hp", main="third", col_lines="red")
    finally:
        r.par(old)
    assert [ax.get_title() for ax in figure.axes] == ["first", "", "third"]
    assert to_hex(marks(figure.axes[0], "limit")[0].get_color()) == "#ff0000"
    assert to_hex(marks(figure.axes[2], "fit")[0].get_color()) == "#ff0000"
