import pytest

import formulapi as fp

CARS = fp.data("cars")


@pytest.mark.parametrize("test", [fp.wald_test, fp.lr_test])
def test_models_of_a_series_are_refused(test):
    walk = fp.naive(fp.data("Nile"), drift=True)
    for fits in ([walk], [walk, walk], [fp.lm("dist ~ speed", CARS), walk]):
        with pytest.raises(fp.FormulapiError, match="needs a formula"):
            test(*fits)


def test_likelihoods_of_brackets_compare_only_on_the_same_brackets():
    fit = fp.intreg("cbind(dist - 5, dist + 5) ~ speed", CARS)
    assert fp.lr_test(fit)["Chisq"]["2"] == pytest.approx(fit.summary().chi)
    for other in (fp.lm("dist ~ 1", CARS), fp.intreg("cbind(dist - 1, dist + 1) ~ 1", CARS)):
        with pytest.raises(fp.FormulapiError, match="same brackets"):
            fp.lr_test(fit, other)
