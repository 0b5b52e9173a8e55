"""A formula in parts, one of which stays as codes: two-stage least squares with an absorbed factor."""

import pickle
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import formulapi as fp
from formulapi.design.blocks import dense_matrix
from formulapi.design.design import Design
from formulapi.design.predictor import Estimate
from formulapi.design.prepare import Reading
from formulapi.formula.nodes import Part
from formulapi.formula.terms import terms_of_parts
from formulapi.frame.call import record
from formulapi.numerics.degrees_of_freedom import FixedDf
from formulapi.numerics.linear.aliasing import Factorization, factorize
from formulapi.numerics.linear.shifts import Shifts
from formulapi.numerics.linear.triangle import triangle_of
from formulapi.protocols import GaussianNoise, Scored, Scores, TermSubsets, Uncertainty
from formulapi.structures.groupings import Grouping
from tests.models.contract import ModelContract, example_data

ABSORBED = Part("absorbed", "codes")


class InstrumentsReading(Reading):
    def design(self, call, recipe, found):
        """The exogenous and endogenous terms, without the intercept, which is absorbed."""
        design = super().design(call, recipe, found)
        endogenous = design.parts["endogenous"]
        both = replace(design, terms=design.terms + endogenous.terms, levels={**design.levels, **endogenous.levels})
        return both.keeping(both.labels)


def two_stage(formula, data=None, *, subset=None, weights=None, na_action=None, env=None):
    call = record(two_stage, locals(), TwoStageModel.reading.grammar)
    return fp.EstimatedFit(TwoStageModel.estimate(call, *TwoStageModel.reading.prepare(call)))


def within(design, frame, grouping):
    """The groups' weights and means, and less those means: the first stage's fitted columns, and the response."""
    weights, codes = frame.weights_or_ones, grouping.codes(frame, allows_new=False)
    exogenous = design.keeping(set(design.labels) - set(design.parts["endogenous"].labels))
    instruments = [dense_matrix(each.keeping(each.labels), frame) for each in (exogenous, design.parts["instruments"])]
    every = np.column_stack([dense_matrix(design, frame), frame.net_response(), *instruments])
    totals, width = np.bincount(codes, weights), len(design.column_names)
    means = np.column_stack([np.bincount(codes, weights * column) / totals for column in every.T])
    columns, y, instruments = np.split(every - means[codes], [width, width + 1], axis=1)
    roots = np.sqrt(weights)[:, None]
    return (
        totals,
        means[:, : width + 1],
        instruments @ np.linalg.lstsq(instruments * roots, columns * roots, rcond=None)[0],
        y,
    )


@dataclass(frozen=True, eq=False, repr=False)
class TwoStageModel(TermSubsets, Scored, GaussianNoise):
    design: Design = None
    factorization: Factorization = None
    grouping: Grouping = None
    totals: np.ndarray = None
    means: np.ndarray = None
    loglik: float = None
    sigma: float = None

    reading = InstrumentsReading(parts=(ABSORBED, Part("endogenous", "columns"), Part("instruments", "columns", "~")))
    resamplings = ("cases",)

    @classmethod
    def estimate(cls, call, frame, design):
        rows = frame.counted()
        grouping = Grouping.learned(tuple(terms_of_parts(call.formula)[ABSORBED].variables), rows)[0]
        totals, means, fitted, y = within(design, rows, grouping)
        weights = rows.weights_or_ones
        triangle = triangle_of([np.column_stack([fitted, y]) * np.sqrt(weights)[:, None]], fitted.shape[1] + 1)
        model = cls(call, frame, design, factorize(triangle, Shifts(), False), grouping, totals, means)
        squares = weights @ (rows.numeric_response() - model.mean_at(rows)) ** 2
        loglik = (np.log(weights).sum() - len(rows) * (np.log(2 * np.pi * squares / len(rows)) + 1)) / 2
        return replace(model, loglik=loglik, sigma=np.sqrt(squares / model.df_residual))

    def with_design(self, frame, design):
        return self.estimate(self.call, frame, design)

    def recipe_for(self, kind):
        return self.frame.recipe.keeping({*self.design.variables, *self.grouping.variables})

    @property
    def coef(self):
        return pd.Series(self.factorization.reported(self.factorization.solve()), self.design.column_names)

    @property
    def parameter_count(self):
        return self.rank + self.grouping.count + 1

    @property
    def df_residual(self):
        return self.nobs - self.rank - self.grouping.count

    def estimate_uncertainty(self):
        return Uncertainty(FixedDf(self.df_residual), root=self.factorization.root * self.sigma)

    def centred(self, frame):
        codes = self.grouping.codes(frame, allows_new=False)
        return dense_matrix(self.design, frame) - self.means[codes, :-1], codes

    def mean_at(self, frame):
        columns, codes = self.centred(frame)
        return (
            columns @ self.factorization.solve() + self.means[codes, -1] + (0 if frame.offset is None else frame.offset)
        )

    def estimate_at(self, frame):
        columns, codes = self.centred(frame)
        variances = (columns @ self.uncertainty.covariance * columns).sum(axis=1) + self.sigma**2 / self.totals[codes]
        return Estimate(self.mean_at(frame), np.sqrt(variances))

    def scores(self):
        fitted, root = within(self.design, self.frame, self.grouping)[2], self.factorization.root
        return replace(Scores.of_array(self.frame, fitted, root, root, self.residuals()), has_leverages=False)


def panel_data(rows=120, seed=1, firms=4):
    data, random = example_data(rows, seed), np.random.default_rng(seed + 100)
    (z, z2, shock), firm = random.normal(size=(3, rows)), np.arange(rows) % firms
    e = 2 * z + z2 + shock
    return data.assign(firm=[f"f{each}" for each in firm], z=z, z2=z2, e=e, y=data.y + e + shock / 2 + firm % 3)


FORMULA = "y ~ x + g | firm | e ~ z"
DATA = panel_data()


class TestContract(ModelContract):
    example = staticmethod(panel_data)

    def fit(self, data, **options):
        return two_stage(FORMULA, data, **options)


def test_it_is_the_textbook_estimator_with_a_column_for_each_firm():
    fit = two_stage("y ~ x + g | firm | e ~ z + z2", DATA)
    columns = fp.model_matrix("~ x + g + e + firm", DATA).to_numpy()
    instruments = fp.model_matrix("~ x + g + z + z2 + firm", DATA).to_numpy()
    fitted = instruments @ np.linalg.pinv(instruments) @ columns
    bread = np.linalg.inv(fitted.T @ fitted)
    residuals = DATA.y.to_numpy() - columns @ (estimates := bread @ fitted.T @ DATA.y)
    covariance = bread * (residuals @ residuals) / (len(DATA) - columns.shape[1])
    assert_allclose(fit.coef, estimates[1:5])
    assert_allclose(fit.vcov(), covariance[1:5, 1:5])
    assert_allclose(fp.sandwich(fit), (bread @ (fitted.T * residuals**2) @ fitted @ bread)[1:5, 1:5])
    assert_allclose(
        fit.predict(DATA.drop(columns=["z", "z2"]), se_fit=True)["se_fit"] ** 2,
        np.diag(columns @ covariance @ columns.T),
    )


def test_an_absorbed_factor_may_have_more_levels_than_a_model_matrix():
    fit = two_stage(FORMULA, panel_data(12_000, firms=6_000))
    assert fit.df_residual == 12_000 - 6_000 - 4
    assert_allclose(fit.coef, [2, 1.5, 0, 1], atol=0.1)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (". ~ . - g", "y ~ x | firm | e ~ z"),
        (". ~ . - g | g", "y ~ x | g | e ~ z"),
        ("log(. + 9) ~ . | . ~ . + z2", "log(y + 9) ~ x + g | firm | e ~ z + z2"),
    ],
)
def test_an_update_changes_the_parts_that_it_names(change, expected):
    assert two_stage(FORMULA, DATA).update(change).formula == expected
    if "z2" not in change:
        assert pickle.loads(pickle.dumps(two_stage(FORMULA, DATA))).update(change).formula == expected


def test_a_dot_leaves_out_the_variables_of_the_other_parts():
    assert two_stage("y ~ . | firm | e ~ z", DATA[["y", "x", "firm", "e", "g", "z"]]).formula == FORMULA


def test_every_part_counts_for_missing_values():
    assert two_stage(FORMULA, DATA.assign(z=DATA.z.shift(2), firm=DATA.firm.shift(-1))).nobs == 117


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x | firm | g | e ~ z", r"Write it as y ~ x \| absorbed \| endogenous ~ instruments"),
        ("y ~ e ~ z", "Write it as"),
        ("y ~ x | firm | e ~ z ~ z2", "only one ~"),
        ("y ~ x | firm | e ~ z + offset(w)", "takes no offset"),
        ("y ~ x + (1 | g) | firm | e ~ z", "mixed model"),
    ],
)
def test_what_the_parts_cannot_hold_is_refused(formula, message):
    with pytest.raises(fp.FormulapiError, match=message):
        two_stage(formula, DATA)
