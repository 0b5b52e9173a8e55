"""A survival time, a special term that stays as codes, and no Gaussian noise: Cox's model with Breslow's ties."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

import formulapi as fp
from formulapi.design.blocks import model_matrix
from formulapi.design.prepare import Reading
from formulapi.formula.nodes import Call
from formulapi.formula.terms import terms_of
from formulapi.frame.call import record
from formulapi.numerics.degrees_of_freedom import NORMAL
from formulapi.protocols import Scored, Scores, Submodels
from formulapi.structures.groupings import Grouping
from formulapi.structures.responses import Response
from tests.models.contract import ModelContract, example_data
from tests.models.extensions.likelihoods import maximised


class SurvivalTime(Response):
    described = "survival times"


class CoxReading(Reading):
    def design(self, call, recipe, found):
        design = super().design(call, recipe, found)
        return design.keeping(design.labels)  # the baseline hazard takes the intercept's place


def cox(formula, data=None, *, subset=None, weights=None, na_action=None, env=None):
    call = record(cox, locals(), CoxModel.reading.grammar)
    return fp.DesignFit(CoxModel.estimate(call, *CoxModel.reading.prepare(call)))


class RiskSets:
    """Sums over the rows of each row's stratum that last as long, or that end as soon (Breslow 1974)."""

    def __init__(self, call, frame, columns, eta):
        variables = [label for special in terms_of(call.formula).specials for label in special.groups.variables]
        strata = Grouping.learned(tuple(variables), frame)[1] if variables else np.zeros(len(frame))
        (time, self.status), self.weights = frame.response.values.T, frame.weights_or_ones
        cells, self.cell = np.unique(np.column_stack([strata, time]), axis=0, return_inverse=True)
        self.starts = np.flatnonzero(np.diff(cells[:, 0])) + 1
        self.columns, self.eta, self.risk = columns, eta, np.exp(eta)
        self.at_risk = np.maximum(self.running(self.weights * self.risk, -1), 1e-300)
        self.means = self.running(columns.T * self.weights * self.risk, -1).T / self.at_risk[:, None]
        self.jumps = self.weights * self.status / self.at_risk
        self.expected = self.risk * self.running(self.jumps, 1)

    def running(self, values, direction):
        cell = self.cell.ravel()
        totals = np.zeros((cell.max() + 1, *values.shape[:-1]))
        np.add.at(totals, cell, values.T)
        sums = [each[::direction].cumsum(axis=0)[::direction] for each in np.split(totals, self.starts)]
        return np.concatenate(sums)[cell].T

    def loglik(self):
        return self.weights * self.status @ (self.eta - np.log(self.at_risk))

    def score_residuals(self):
        passed = self.risk * self.running(self.means.T * self.jumps, 1)
        return (self.columns - self.means) * self.status[:, None] - self.columns * self.expected[:, None] + passed.T

    def derivatives(self):
        columns, means, weights = self.columns, self.means, self.weights
        information = columns.T * (weights * self.expected) @ columns - means.T * (weights * self.status) @ means
        return weights * (self.status - self.expected) @ columns, information


@dataclass(frozen=True, eq=False, repr=False)
class CoxModel(Submodels, Scored):
    loglik: float = None

    reading = CoxReading(lambda binder, surv: binder.bind(Call("cbind", surv.arguments)), specials=("strata",))
    response = SurvivalTime()
    resamplings = ("cases",)

    @classmethod
    def estimate(cls, call, frame, design):
        predictor = maximised(design, frame, lambda *point: RiskSets(call, frame, *point).derivatives())
        model = cls(call, frame, predictor)
        return replace(model, loglik=model.risk_sets().loglik())

    def risk_sets(self):
        return RiskSets(self.call, self.frame, model_matrix(self.design, self.frame).dense(), self.fitted())

    def with_design(self, frame, design):
        return self.estimate(self.call, frame, design)

    def recipe_for(self, kind):
        return self.frame.recipe.keeping(self.design.variables)

    def observed(self, frame):
        return frame.response.values

    def residuals(self):
        return self.risk_sets().status - self.risk_sets().expected

    def estimate_uncertainty(self):
        return self.uncertainty_from(self.factorization.root, NORMAL)

    def scores(self):
        root, residuals = self.factorization.root, self.risk_sets().score_residuals()
        scores = Scores.of_array(self.frame, residuals, root, root, np.ones(len(self.frame)))
        return replace(scores, has_leverages=False)


def survival_data(rows=120, seed=1):
    data, random = example_data(rows, seed), np.random.default_rng(seed + 100)
    site = random.choice(["p", "q"], rows)
    time = random.exponential(np.exp(-0.8 * data.x - (data.g == "b") + 2 * (site == "q") + 4))
    return data.assign(site=site, y=np.minimum(time, 40).round(1), dead=time < 40)


@pytest.mark.filterwarnings("ignore:The model has no intercept")
class TestContract(ModelContract):
    example = staticmethod(survival_data)

    def fit(self, data, **options):
        return cox("Surv(y, dead) ~ x + g + strata(site)", data, **options)


DATA = survival_data(60)
FORMULA = "Surv(y, dead) ~ x + g + strata(site)"


def test_it_maximises_the_partial_likelihood_within_strata():
    columns = np.column_stack([DATA.x, DATA.g == "b", DATA.g == "c"])
    time, site, dead = DATA.y.to_numpy(), DATA.site.to_numpy(str), DATA.dead.to_numpy()
    at_risk = (time >= time[:, None]) & (site == site[:, None])

    def loglik(beta):
        return (columns @ beta - special.logsumexp(np.where(at_risk, columns @ beta, -np.inf), axis=1))[dead].sum()

    best, fit = optimize.minimize(lambda beta: -loglik(beta), np.zeros(3)), cox(FORMULA, DATA)
    assert_allclose([*fit.coef, fit.loglik, fit.aic], [*best.x, -best.fun, 6 + 2 * best.fun], rtol=1e-4)
    steps = np.eye(3) * 1e-3
    hessian = [
        [
            loglik(best.x + a + b) - loglik(best.x + a - b) - loglik(best.x - a + b) + loglik(best.x - a - b)
            for a in steps
        ]
        for b in steps
    ]
    assert_allclose(fit.vcov(), np.linalg.inv(np.array(hessian) / -4e-6), rtol=1e-3)


def test_its_robust_covariance_is_the_infinitesimal_jackknife():
    fit = cox(FORMULA, DATA)
    influence = np.array([(cox(FORMULA, DATA, weights=1 + 1e-5 * row).coef - fit.coef) / 1e-5 for row in np.eye(60)])
    assert_allclose(fp.sandwich(fit), influence.T @ influence, rtol=1e-3)


def test_it_gets_tests_of_terms_and_means():
    fit = cox(FORMULA, DATA)
    smaller = fit.update(". ~ . - g")
    assert smaller.formula == "Surv(y, dead) ~ x + strata(site)"
    assert_allclose(fp.drop1(fit, test="LRT")["LRT"]["g"], 2 * (fit.loglik - smaller.loglik))
    assert_allclose(fp.emmeans(fit, "g")["emmean"], fit.coef["x"] * DATA.x.mean() + [0, *fit.coef[["gb", "gc"]]])


def test_it_gets_nothing_that_needs_gaussian_noise():
    fit = cox(FORMULA, DATA)
    assert not hasattr(fit, "sigma")
    assert "sigma" not in fit.glance()
    assert "Residual standard error" not in str(fit.summary())
    with pytest.raises(fp.FormulapiError, match="no prediction interval"):
        fit.predict(DATA, "prediction")
    with pytest.raises(fp.FormulapiError, match="survival times"):
        fp.cross_validate(fit)
    with pytest.raises(fp.FormulapiError, match="survival times"):
        fit.plot()


def test_only_a_model_that_registers_strata_knows_them():
    with pytest.raises(fp.FormulapiError, match="strata"):
        fp.lm("y ~ x + strata(site)", DATA)
    with pytest.raises(fp.FormulapiError, match="mixed model"):
        cox("Surv(y, dead) ~ x + (1 | site)", DATA)
