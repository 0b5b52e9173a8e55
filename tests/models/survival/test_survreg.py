from typing import ClassVar

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import formulapi as fp
from formulapi.models.survival.parametric.errors import EXTREME, LOGISTIC
from tests.models.contract import ModelContract
from tests.models.survival.examples import survival_data

DATA = survival_data()
FIT = fp.survreg("Surv(y, dead) ~ x + g", DATA)


class TestContract(ModelContract):
    example = staticmethod(survival_data)
    link_options: ClassVar = {"type": "lp"}

    def fit(self, data, **options):
        return fp.survreg("Surv(y, dead) ~ x + g", data, **options)


@pytest.mark.parametrize(("errors", "reference"), [(EXTREME, stats.gumbel_l), (LOGISTIC, stats.logistic)])
@pytest.mark.parametrize(("lower", "upper"), [(-1, 0.5), (-np.inf, 0.3), (1.2, np.inf), (0.4, 0.4), (-9, -8.9)])
def test_the_terms_are_the_derivatives_of_the_log_probability(errors, reference, lower, upper):
    def value(u=0.0, t=0.0):
        a, b = (1 + t) * lower - u, (1 + t) * upper - u
        return reference.logpdf(a) + np.log1p(t) if a == b else np.log(reference.cdf(b) - reference.cdf(a))

    h = 1e-4
    first = [(value(*step) - value(*-step)) / (2 * h) for step in h * np.eye(2)]
    uu, tt = ((2 * value() - value(*step) - value(*-step)) / h**2 for step in h * np.eye(2))
    ut = (value(h, -h) + value(-h, h) - value(h, h) - value(-h, -h)) / (4 * h * h)
    found = errors.terms(*np.array([[lower], [upper], [upper - lower]], float))[:, 0]
    assert_allclose(found, [value(), *first, uu, ut, tt], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("dist", ["weibull", "loglogistic", "lognormal"])
def test_very_narrow_brackets_are_exact_times(dist):
    narrow = fp.survreg("Surv(y, ifelse(dead, y * (1 + 1e-11), NA), type = 'interval2') ~ x + g", DATA, dist=dist)
    assert_allclose(narrow.summary().table, FIT.update(dist=dist).summary().table, rtol=1e-6)


def test_intreg_and_tobit_are_its_gaussian_case():
    expected = fp.survreg("Surv(pmin(y, 30), y < 30) ~ x", DATA, dist="gaussian").summary().table
    assert_allclose(fp.intreg("cbind(pmin(y, 30), ifelse(y < 30, y, NA)) ~ x", DATA).summary().table, expected)
    assert_allclose(fp.tobit("y ~ x", DATA, left=-np.inf, right=30).summary().coefficients, expected)


def test_a_bracket_s_deviance_is_from_its_likeliest_location():
    fit = fp.survreg("Surv(y, y * 2, type = 'interval2') ~ x", DATA)

    def loglik(location):
        return np.log(np.diff(stats.gumbel_l.cdf(np.log(DATA.y.iloc[0] * np.array([1, 2])), location, fit.scale))[0])

    best = optimize.minimize_scalar(lambda location: -loglik(location), np.log(DATA.y.iloc[0]) + np.array([0, 0.1])).x
    assert_allclose(fit.residuals.iloc[0], np.exp(best) - fit.fitted.iloc[0], rtol=1e-5)
    assert_allclose(fit.residuals_of("deviance").iloc[0] ** 2, 2 * (loglik(best) - loglik(np.log(fit.fitted.iloc[0]))))


def test_the_survival_at_a_quantile_is_its_share_and_has_the_delta_method_s_error():
    new = {"x": 3, "g": "a"}
    time = FIT.predict(new, type="quantile", p=0.3).item()

    def survival(theta):
        return stats.weibull_min.sf(time, np.exp(-theta[4]), scale=np.exp(theta[0] + 3 * theta[1]))

    gradient = optimize.approx_fprime(np.append(FIT.coef, np.log(FIT.scale)), survival)
    expected = [0.7, (gradient @ FIT.full_vcov() @ gradient) ** 0.5]
    assert_allclose(FIT.predict(new, times=time, se_fit=True).iloc[0], expected, rtol=1e-5)
    assert FIT.predict(new, "confidence", times=0).iloc[0].tolist() == [1, 1, 1]


def test_the_prediction_interval_of_exact_normal_times_is_lm_s():
    data, new = DATA.head(25), {"x": [3, 8], "g": "b"}
    found = fp.survreg("Surv(y) ~ x + g", data, dist="lognormal").predict(new, "prediction")
    assert_allclose(np.log(found), fp.lm("log(y) ~ x + g", data).predict(new, "prediction"), atol=1e-4)


def test_prediction_intervals_cover_new_times_on_each_side():
    new = survival_data(4000, seed=2)
    band = FIT.update(data=survival_data(1500)).predict(new, "prediction", 0.8)
    assert_allclose([(new.event < band["lwr"]).mean(), (new.event > band["upr"]).mean()], 0.1, atol=0.02)


def test_sampling_weights_make_the_covariance_robust_whatever_their_size():
    found, expected = FIT.update(weights="w * 1000"), FIT.update(weights="w", robust=True)
    assert_allclose(*(fit.summary().table.drop(columns="(Naive SE)") for fit in (found, expected)), rtol=1e-6)
    assert_allclose(found.predict(DATA, "prediction"), expected.predict(DATA, "prediction"), rtol=1e-6)


def test_cross_validation_counts_a_longer_time_as_a_lower_risk():
    assert 0.65 < fp.cross_validate(FIT, 4, seed=1).concordance < fp.concordance(FIT).concordance + 0.02


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FIT.update("Surv(y - 5, dead) ~ ."), "positive times"),
        (lambda: FIT.update("Surv(entry, y, dead) ~ ."), "Use coxph"),
        (lambda: FIT.update("Surv(y, dead & g != 'c') ~ ."), "'gc': the estimate is infinite"),
        (lambda: FIT.update(". ~ . + strata(site)", dist="exponential"), "scale is fixed"),
        (lambda: FIT.update(dist="exponential", scale=2), "`scale`"),
        (lambda: FIT.anova(FIT.update(dist="lognormal")), "not nested"),
        (lambda: FIT.update(dist="exponential").anova(FIT.update(". ~ . + w", dist="rayleigh")), "not nested"),
        (lambda: FIT.predict(DATA, type="survival"), "needs `times`"),
        (lambda: FIT.predict(DATA, "confidence", type="quantile", vcov=fp.sandwich), "robust=True"),
    ],
)
def test_what_makes_no_sense_is_refused(call, message):
    with pytest.raises(fp.FormulapiError, match=message):
        call()
