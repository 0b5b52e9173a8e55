"""R refuses a weight of zero, so the answers are those without the rows."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

import formulapi as fp
from tests.models.survival.examples import survival_data

DATA = survival_data()
DATA["w"] = (DATA.g != "b") * (np.arange(len(DATA)) % 3)
DATA.loc[DATA.index[DATA.g == "a"][:2], "x"] = np.nan
OPTIONS = {"weights": "w", "na_action": "na.exclude", "subset": "family > 1"}


@pytest.mark.parametrize(
    ("function", "response"), [(fp.coxph, "Surv(y, dead)"), (fp.survreg, "Surv(y, dead)"), (fp.tobit, "I(y - 3)")]
)
def test_a_stratum_without_weight_is_left_out(function, response):
    formula = f"{response} ~ x + strata(g) + cluster(family)"
    fit, without = (function(formula, data, **OPTIONS) for data in (DATA, DATA[DATA.g != "b"]))
    assert_frame_equal(fit.tidy(), without.tidy())
    assert_series_equal(fit.residuals, without.residuals)


def test_it_has_no_baseline_and_no_predicted_survival():
    fit, without = (
        fp.coxph("Surv(y, dead) ~ x + strata(g)", data, weights="w") for data in (DATA, DATA[DATA.g != "b"])
    )
    assert_frame_equal(fp.basehaz(fit), fp.basehaz(without))
    assert_frame_equal(fp.concordance(fit).count, fp.concordance(without).count)
    with pytest.raises(fp.FormulapiError, match="a stratum that the fit has not seen"):
        fit.predict(DATA[DATA.g == "b"], type="survival")
