"""Results share no labels, so changing one's leaves the others alone."""

import contextlib

import formulapi as fp


def test_labels_that_are_changed_in_place_do_not_reach_later_results():
    fit = fp.lm("dist ~ speed", fp.data("cars"))
    limits = fit.confint()
    limits.index.name = "term"
    with contextlib.suppress(ValueError):  # only older pandas allows it
        limits.index.array[1] = limits.columns.array[0] = "changed"
    assert (fit.coef.index.tolist(), fit.coef.index.name) == (["(Intercept)", "speed"], None)
    assert fit.confint().columns.tolist() == ["2.5 %", "97.5 %"]
