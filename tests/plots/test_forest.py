import numpy as np
import pytest
from numpy.testing import assert_allclose

import formulapi as fp

INFERT = fp.data("infert")
CRUDE = fp.glm("case ~ spontaneous", "binomial", INFERT)
ADJUSTED = CRUDE.update(". ~ . + induced")


def marks(ax, gid):
    return [each for each in (*ax.lines, *ax.collections, *ax.texts) if each.get_gid() == gid]


def test_a_forest_plot_draws_and_writes_the_limits_of_confint():
    (ax,) = fp.forest_plot(CRUDE, ADJUSTED, exponentiate=True, level=0.9, labels={"induced": "$x$"}).axes
    assert [label.get_text() for label in ax.get_yticklabels()] == ["spontaneous", "$x$"]
    assert (ax.get_xscale(), ax.get_xlabel()) == ("log", "Odds ratio (90% CI)")
    limits = np.exp(ADJUSTED.confint(level=0.9).to_numpy()[1:])
    assert_allclose(np.array(marks(ax, "interval")[1].get_segments())[:, :, 0], limits)
    assert_allclose(marks(ax, "estimate")[1].get_xdata(), np.exp(ADJUSTED.coef[1:]))
    assert "({:.2f}, {:.2f}), p = 0.042".format(*limits[1]) in marks(ax, "numbers")[-1].get_text()


def test_an_infinite_limit_is_an_arrow_and_thresholds_are_left_out():
    with pytest.warns(fp.FormulapiWarning):
        (ax,) = fp.forest_plot(fp.glm("case ~ I(case * induced > 1)", "binomial", INFERT), exponentiate=True).axes
    assert_allclose(marks(ax, "open")[1].get_xdata(), [ax.get_xlim()[1]])
    (ax,) = fp.forest_plot(fp.polr("factor(induced) ~ age", INFERT)).axes
    assert [label.get_text() for label in ax.get_yticklabels()] == ["age"]


def test_a_table_gives_ratio_interval_and_p_on_one_row():
    table = fp.compare_models(CRUDE, ADJUSTED, one_row=True, exponentiate=True, digits=2)
    low, high = np.exp(ADJUSTED.confint().loc["induced"])
    (line,) = (each for each in str(table).splitlines() if each.startswith("induced"))
    assert line.split(None, 1)[1].strip() == f"1.52 ({low:.2f}, {high:.2f}),  0.042"
    assert str(table).count("OR (95% CI), p") == 2
    assert "***" not in str(table)
    assert "&lt;0.001" in table.to_html()


def test_a_table_has_a_mixed_model_s_variances_and_groups():
    fit = fp.lmer("weight ~ Time + (Time | Chick)", fp.data("ChickWeight"))
    rows = fp.compare_models(fit).to_frame().loc[""].iloc[:, 0]
    names = ["Variance: Chick (Intercept)", "Variance: Chick Time", "Covariance: Chick (Intercept), Time"]
    assert_allclose(rows[[*names, "Variance: Residual"]], fit.var_corr().to_frame()["vcov"])
    assert rows["Groups: Chick"] == 50
