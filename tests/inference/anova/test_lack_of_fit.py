import numpy as np
import pytest

import formulapi as fp

CARS = fp.data("cars")


def test_replicates_may_differ_in_offset_and_weight():
    data = CARS.assign(o=np.sin(np.arange(50)), w=np.arange(50) % 4)
    line, full = (fp.lm(f"dist ~ {term} + offset(9 * o)", data, weights="w") for term in ("speed", "factor(speed)"))
    np.testing.assert_allclose(fp.lack_of_fit(line)["F value"].iloc[0], line.anova(full)["F"].iloc[1])


def test_a_sparse_table_of_counts_warns():
    with pytest.warns(fp.FormulapiWarning, match="expected counts"):
        fp.lack_of_fit(fp.glm("carb ~ hp", "poisson", fp.data("mtcars")))


def test_single_binary_responses_are_refused():
    with pytest.raises(fp.FormulapiError, match="below 1"):
        fp.lack_of_fit(fp.glm("am ~ hp", "binomial", fp.data("mtcars")))


@pytest.mark.parametrize(
    ("fit", "words"),
    [
        (fp.lm("weight ~ height", fp.data("women")), "no pure error"),
        (fp.lm("dist ~ factor(speed)", CARS), "cannot lack"),
        (fp.hetlm("dist ~ speed", CARS), "lm, aov, nls or glm"),
    ],
)
def test_refusals(fit, words):
    with pytest.raises(fp.FormulapiError, match=words):
        fp.lack_of_fit(fit)
