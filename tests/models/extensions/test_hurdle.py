"""Two named predictors, each with its design and offset: the hurdle model of counts (Mullahy 1986)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, optimize, special, stats

import formulapi as fp
from formulapi.design.blocks import dense_matrix
from formulapi.design.predictor import Estimate, LinearPredictor, frame_of_part
from formulapi.design.prepare import Reading
from formulapi.formula.nodes import Part
from formulapi.frame.call import record
from formulapi.numerics.degrees_of_freedom import NORMAL
from formulapi.numerics.irls.links import LINKS
from formulapi.protocols import NamedPredictor, NamedPredictors, TermSubsets, Uncertainty
from formulapi.structures.families import family_of
from formulapi.structures.responses import Counts
from tests.models.contract import ModelContract, example_data
from tests.models.extensions.likelihoods import maximised


def hurdle(formula, data=None, *, subset=None, weights=None, na_action=None, contrasts=None, env=None):
    call = record(hurdle, locals(), HurdleModel.reading.grammar)
    return fp.PredictorsFit(HurdleModel.estimate(call, *HurdleModel.reading.prepare(call)))


def truncated_moments(eta):
    """The mean and variance of a Poisson count that is not zero."""
    mean = np.exp(eta) / -np.expm1(-np.exp(eta))
    return mean, mean * (1 + np.exp(eta) - mean)


def bernoulli_moments(eta):
    return special.expit(eta), special.expit(eta) * special.expit(-eta)


def canonical(design, frame, y, moments):
    def derivatives(columns, eta):
        (mean, variance), weights = moments(eta), frame.weights_or_ones
        return weights * (y - mean) @ columns, columns.T * (weights * variance) @ columns

    return maximised(design, frame, derivatives)


@dataclass(frozen=True, eq=False, repr=False)
class HurdleModel(NamedPredictors, TermSubsets):
    count: LinearPredictor
    zero: LinearPredictor

    reading = Reading(parts=(Part("zero", "predictor"),))
    response = Counts(family_of("poisson"))
    resamplings = ("cases",)

    @classmethod
    def estimate(cls, call, frame, design):
        y, part = frame.numeric_response(), design.parts["zero"]
        count = canonical(design, frame.take(np.flatnonzero(y)), y[y > 0], truncated_moments)
        return cls(call, frame, count, canonical(part, frame_of_part(part, frame), y > 0, bernoulli_moments))

    def with_design(self, frame, design):
        return self.estimate(self.call, frame, design)

    @property
    def predictors(self):
        return {"count": NamedPredictor(self.count, LINKS["log"]), "zero": NamedPredictor(self.zero, LINKS["logit"])}

    @property
    def design(self):
        return self.count.design

    @property
    def factorization(self):
        return self.count.factorization

    @property
    def coef(self):
        return pd.concat(each.predictor.coefficients().add_prefix(f"{name}_") for name, each in self.predictors.items())

    def estimate_uncertainty(self):
        roots = (each.factorization.original_root for each in (self.count, self.zero))
        return Uncertainty(NORMAL, root=linalg.block_diag(*roots))

    def etas(self, frame):
        return self.count.at(frame), self.zero.at(frame_of_part(self.zero.design, frame))

    @property
    def loglik(self):
        (count, zero), y = self.etas(self.frame), self.frame.numeric_response()
        positive = stats.poisson.logpmf(y, np.exp(count)) - np.log(-np.expm1(-np.exp(count))) + zero
        return self.frame.weights_or_ones @ (np.where(y > 0, positive, 0) - np.logaddexp(0, zero))

    def mean_at(self, frame):
        count, zero = self.etas(frame)
        return truncated_moments(count)[0] * special.expit(zero)

    def estimate_at(self, frame):
        count, zero = self.etas(frame)
        (size, size_slope), (chance, chance_slope) = truncated_moments(count), bernoulli_moments(zero)
        by_count = dense_matrix(self.count.design, frame).T * size_slope * chance
        gradients = np.vstack([by_count, dense_matrix(self.zero.design, frame).T * size * chance_slope])
        return Estimate(size * chance, np.sqrt((self.uncertainty.covariance @ gradients * gradients).sum(axis=0)))


def counts_with_zeros(rows=120, seed=1):
    data, random = example_data(rows, seed), np.random.default_rng(seed + 100)
    return data.assign(count=data["count"] * (random.random(rows) < special.expit(data.x / 2)))


class TestContract(ModelContract):
    example = staticmethod(counts_with_zeros)

    def fit(self, data, **options):
        return hurdle("count ~ x + g | x", data, **options)


DATA = counts_with_zeros()
FIT = hurdle("count ~ x + offset(log(w)) | g + offset(x / 4)", DATA)


def test_it_maximises_the_likelihood_with_each_part_s_own_offset():
    def loglik(beta):
        rate = DATA.w * np.exp(beta[0] + beta[1] * DATA.x)
        chance = special.expit(beta[2] + beta[3] * (DATA.g == "b") + beta[4] * (DATA.g == "c") + DATA.x / 4)
        positive = chance * stats.poisson.pmf(DATA["count"], rate) / stats.poisson.sf(0, rate)
        return np.log(np.where(DATA["count"] > 0, positive, 1 - chance)).sum()

    best = optimize.minimize(lambda beta: -loglik(beta), [1.5, 0.2, 0, 0, 0])
    assert_allclose([*FIT.coef, FIT.loglik], [*best.x, -best.fun], atol=1e-4)


def test_a_predictor_is_a_fit_of_its_own():
    zero, logistic = FIT.predictor("zero"), fp.glm("count > 0 ~ g + offset(x / 4)", "binomial", DATA)
    new = {"g": ["a", "c"], "x": [1, 4]}
    for result in (
        lambda fit: fit.predict(new, se_fit=True),
        lambda fit: fit.predict(new, "confidence", type="response", se_fit=True),
        lambda fit: fp.emmeans(fit, "g", type="response").to_frame()[["prob", "SE"]],
        lambda fit: fp.partial_anova(fit, test_statistic="Wald")["Chisq"],
    ):
        assert_allclose(result(zero), result(logistic), rtol=1e-4)
    rate = FIT.predictor("count").predict({"x": 2, "w": 3}, type="response")
    assert_allclose(rate, 3 * np.exp(FIT.coef["count_(Intercept)"] + 2 * FIT.coef["count_x"]))


def test_what_needs_one_predictor_says_how_to_pick_it():
    with pytest.raises(fp.FormulapiError, match=r'fit.predictor\("count"\)'):
        fp.emmeans(FIT, "g")
    with pytest.raises(fp.FormulapiError, match="zero"):
        FIT.predictor("mean")
    with pytest.raises(fp.FormulapiError, match="whole fit"):
        _ = FIT.predictor("zero").residuals


def test_the_second_part_repeats_the_first_until_it_is_changed():
    fit = hurdle("count ~ x", DATA)
    assert fit.formula == "count ~ x | x"
    assert fit.update(". ~ . | . + g").formula == "count ~ x | x + g"
    assert fit.update(". ~ . + g").formula == "count ~ x + g | x + g"
    assert fit.update(". ~ . + g").update(". ~ . - x").formula == "count ~ g | g"
    assert fit.update(". ~ . | x").update(". ~ . + g").formula == "count ~ x + g | x"
    assert fit.update(". ~ . | x").update(". ~ g").formula == "count ~ g | g"
    assert hurdle("count ~ . | . - g", DATA[["count", "x", "g"]]).update(". ~ .").formula == "count ~ x + g | x"


def test_step_searches_the_first_part_and_keeps_the_other():
    fit = hurdle("count ~ x + w | g", DATA, contrasts={"g": "contr.sum"})
    assert fp.step(fit, trace=0, k=8).formula == "count ~ x | g"
    assert "zero_g1" in fit.update(". ~ . - w").coef
    assert "zero_x" in fit.update(". ~ . | x").coef
    with pytest.raises(fp.FormulapiError, match="first part"):
        fp.add1(fit, "~ . | . + x")
