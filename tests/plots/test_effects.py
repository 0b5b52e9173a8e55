import numpy as np
import pytest

import formulapi as fp
from formulapi import r
from tests.plots import drawn

MTCARS, WARPBREAKS = fp.data("mtcars"), fp.data("warpbreaks")
WOOLS = fp.lm("log(breaks) ~ wool * tension", WARPBREAKS)


def test_means_are_drawn_in_a_panel_for_each_group():
    means = fp.emmeans(WOOLS, "~ tension | wool", type="response")
    axes = means.plot().axes
    assert [ax.get_title() for ax in axes] == ["wool = A", "wool = B"]
    assert drawn.ticks(axes[1].yaxis) == ["L", "M", "H"]
    ends = np.array(drawn.marks(axes[1], "interval")[0].get_segments())[:, :, 0]
    assert ends == pytest.approx(means[["lower.CL", "upper.CL"]][3:].to_numpy())


def test_a_table_draws_its_own_intervals():
    pairs = fp.emmeans(WOOLS, "~ tension | wool").pairs()
    assert pairs.confint(0.9).plot().axes[0].get_xlabel() == "estimate, with 90% confidence interval (tukey)"
    with pytest.raises(fp.FormulapiError, match="no intervals"):
        pairs.test().plot()


def test_emmip_has_a_line_for_each_level():
    (ax,) = fp.emmip(WOOLS, "wool ~ tension", intervals=True, type="response").axes
    means = fp.emmeans(WOOLS, "~ tension | wool", type="response")[3:]
    assert drawn.legend(ax) == ["A", "B"]
    assert drawn.curve(ax, number=1)[:, 1] == pytest.approx(means["response"])
    assert drawn.bars(ax, "confidence", 1)[2] == pytest.approx(means["upper.CL"])


def test_an_effect_s_curve_and_band_are_plot_fit_s():
    fit = fp.glm("am ~ log(wt)", "binomial", MTCARS)
    ours, theirs = fp.effects(fit).plot().axes[0], fp.plot_fit(fit).axes[0]
    assert drawn.curve(ours) == pytest.approx(drawn.curve(theirs))
    assert np.array(drawn.band(ours, "confidence")) == pytest.approx(np.array(drawn.band(theirs, "confidence")))


def test_a_third_predictor_gets_panels():
    fit = fp.lm("mpg ~ factor(vs) * wt * factor(am) + hp", MTCARS)
    axes = fp.effects(fit).plot().axes
    assert [(ax.get_xlabel(), ax.get_title()) for ax in axes] == [("hp", ""), ("wt", "am = 0"), ("wt", "am = 1")]


def test_classes_get_a_curve_each():
    (ax,) = fp.effects(fp.polr("ordered(gear) ~ wt", MTCARS)).plot().axes
    assert drawn.legend(ax) == ["3", "4", "5"]
    assert sum(drawn.curve(ax, number=each)[:, 1] for each in range(3)) == pytest.approx(1)


def test_ggpredict_draws_its_first_term_along_the_axis():
    (ax,) = r.ggpredict(fp.lm("mpg ~ wt * factor(cyl)", MTCARS), ["cyl", "wt [2, 3]"]).plot().axes
    assert (ax.get_xlabel(), drawn.legend(ax)) == ("cyl", ["2", "3"])


@pytest.mark.parametrize("formula", ["wool ~ wool", "~ wool * tension", "tension"])
def test_emmip_needs_one_predictor_for_its_axis(formula):
    with pytest.raises(fp.FormulapiError, match="`formula`"):
        fp.emmip(WOOLS, formula)
