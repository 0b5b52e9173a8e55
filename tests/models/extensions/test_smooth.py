"""A term with a penalty: B-splines whose coefficients' second differences are shrunk (Eilers and Marx 1996)."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import interpolate, stats

import formulapi as fp
from formulapi.design.first_fit import FirstFit
from formulapi.design.prepare import Reading, Smooth
from formulapi.formula.nodes import Call
from formulapi.frame.call import record
from formulapi.numerics.linear.aliasing import factorize
from formulapi.numerics.linear.triangle import triangle_of
from formulapi.protocols import GaussianNoise, LinearBasis
from tests.models.contract import ModelContract, example_data


def difference_penalty(width):
    differences = np.diff(np.eye(width + 1), 2, axis=0)[:, 1:]  # bs leaves the first spline out
    return differences.T @ differences


def additive(formula, data=None, *, sp=2.0, subset=None, weights=None, na_action=None, env=None):
    call = record(additive, locals(), AdditiveModel.reading.grammar)
    return fp.DesignFit(AdditiveModel.estimate(call, *AdditiveModel.reading.prepare(call)))


@dataclass(frozen=True, eq=False, repr=False)
class AdditiveModel(LinearBasis, GaussianNoise):
    """Its covariance is the Bayesian one of Wahba (1983)."""

    edf: float
    squares: float

    reading = Reading(smooths={"s": Smooth(lambda term: Call("bs", term.arguments), difference_penalty)})

    @classmethod
    def estimate(cls, call, frame, design):
        first = FirstFit.of(design, frame, frame.numeric_response(), frame.weights)
        design, plain = first.design, first.factorization.triangle
        blocks = [plain]
        for term in (term for term in design.terms if term.penalty is not None):
            values, vectors = np.linalg.eigh(call.arguments["sp"] * term.penalty)
            blocks.append((vectors * np.sqrt(values.clip(0))).T @ np.eye(len(plain))[design.columns[term.label]])
        found = factorize(triangle_of([np.vstack(blocks)], len(plain)), design.shifts, design.has_intercept)
        edf, squares = (
            np.square(plain @ each).sum() for each in (np.pad(found.root, ((0, 1), (0, 0))), [*found.solve(), -1])
        )
        return cls(call, frame, first.predictor(found.solve(), found), edf, squares)

    def refit(self, frame):
        return self.estimate(self.call, frame, self.design)

    @property
    def df_residual(self):
        return self.nobs - self.edf

    @property
    def parameter_count(self):
        return self.edf + 1

    @property
    def sigma(self):
        return np.sqrt(self.squares / self.df_residual)

    @property
    def loglik(self):
        rows = self.frame.counted()
        spread = np.sqrt(self.squares / self.nobs) * self.noise_scale(rows)
        return stats.norm.logpdf(self.observed(rows), self.mean_at(rows), spread).sum()


class TestContract(ModelContract):
    def fit(self, data, **options):
        return additive("y ~ x + g + s(w, knots = c(1, 1.5), Boundary.knots = c(0.5, 2))", data, **options)


DATA = example_data().assign(y=lambda data: data.y + 2 * np.sin(3 * data.x))


def test_it_solves_the_penalised_normal_equations():
    fit = additive("y ~ g + s(x, df = 12)", DATA)
    knots = np.pad(np.quantile(DATA.x, np.linspace(0, 1, 11)), 3, "edge")
    splines = interpolate.BSpline.design_matrix(DATA.x, knots, 3).toarray()
    columns = np.column_stack([splines, DATA.g == "b", DATA.g == "c"])
    differences = np.diff(np.eye(15)[:13], 2, axis=0)
    hat = columns @ np.linalg.solve(columns.T @ columns + 2 * differences.T @ differences, columns.T)
    variance = np.square(DATA.y - hat @ DATA.y).sum() / (120 - hat.trace())
    assert_allclose(fit.df_residual, 120 - hat.trace())
    assert_allclose(fit.predict(se_fit=True), np.column_stack([hat @ DATA.y, np.sqrt(variance * hat.diagonal())]))


def test_the_term_keeps_its_name_in_updates_and_tables():
    fit = additive("y ~ g + s(x, df = 6)", DATA)
    assert fit.update(". ~ . - g").formula == "y ~ s(x, df = 6)"
    assert list(fit.predict(type="terms")) == ["g", "s(x, df = 6)"]
    assert_allclose(fp.emmeans(fit, "g")["emmean"], fit.predict({"g": ["a", "b", "c"], "x": DATA.x.mean()}))


@pytest.mark.filterwarnings("ignore:.*boundary knots")
def test_each_fold_learns_its_own_knots():
    is_held = np.arange(120) % 2 == 0
    held_out = fp.cross_validate(additive("y ~ s(x, df = 8)", DATA), is_held.astype(int)).predictions
    assert_allclose(held_out[is_held], additive("y ~ s(x, df = 8)", DATA[~is_held]).predict(DATA[is_held]))


def test_a_smooth_is_refused_in_an_interaction_and_by_other_models():
    with pytest.raises(fp.FormulapiError, match="interaction"):
        additive("y ~ g:s(x)", DATA)
    with pytest.raises(fp.FormulapiError, match="Use a spline"):
        fp.lm("y ~ s(x)", DATA)
