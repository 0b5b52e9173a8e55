"""The contract of all models, with the tests restated in which random effects make a difference."""

import numpy as np
import pytest

import formulapi as fp
from tests.models.contract import ModelContract, example_data

pytestmark = pytest.mark.filterwarnings("ignore:The fit is singular")
GROUPS = "(1 | round(2 * x))"


class MixedContract(ModelContract):
    def test_weights_count_and_zero_weights_drop_rows(self, data):
        weighted, zeroed = self.fit(data, weights="w"), self.fit(data, weights="w * (x > 2)")
        assert not np.allclose(weighted.fitted, self.fit(data).fitted, rtol=1e-6)
        assert zeroed.nobs == (data["x"] > 2).sum()
        dropped = self.fit(data, weights="w", subset="x > 2")
        self.assert_same(zeroed.predict(type="response"), dropped.predict(data, type="response", allow_new_levels=True))

    def test_a_linear_basis_gives_the_predictions_and_their_errors(self, data):
        fit = self.fit(data)
        columns, population = fit.model_matrix().to_numpy(), fit.predict(se_fit=True, re_form="~0")
        self.assert_same(population["fit"], columns @ fit.coef)
        self.assert_same(population["se_fit"] ** 2, np.diag(columns @ fit.vcov().to_numpy() @ columns.T))
        by_term = fit.predict(type="terms")
        self.assert_same(by_term.sum(axis=1) + by_term.attrs["constant"], population["fit"])
        assert len(fp.termplot(fit, se=True, partial_resid=True).axes) == 2

    def test_a_term_s_interval_is_that_of_its_coefficient(self, data):
        """Both allow for few groups, by different approximations."""
        fit = self.fit(data)
        band = fit.predict({"x": data["x"].mean() + 1, "g": "a"}, "confidence", type="terms")
        width = np.ptp(fit.confint("x").to_numpy())
        assert (band["upr", "x"] - band["lwr", "x"]).item() == pytest.approx(width, rel=0.05)

    def test_submodels_are_the_fits_without_or_with_a_term(self, data):
        fit = self.fit(data.assign(noise=np.sin(np.arange(len(data)))))
        smaller, larger, table = fit.update(". ~ . - g"), fit.update(". ~ . + noise"), fp.drop1(fit, test="Chisq")
        assert table["npar"].tolist()[1:] == [1, 2]
        self.assert_same([table["AIC"]["g"], fp.add1(fit, "~ . + noise")["AIC"]["noise"]], [smaller.aic, larger.aic])
        assert fp.step(larger, trace=0, k=8).formula in (fit.formula, smaller.formula)


class TestLinear(MixedContract):
    def fit(self, data, **options):
        return fp.lmer(f"y ~ x + g + {GROUPS}", data, **options)


@pytest.mark.filterwarnings("ignore:.*not whole numbers")
class TestPoisson(MixedContract):
    def fit(self, data, **options):
        return fp.glmer(f"count ~ x + g + {GROUPS}", data, "poisson", **options)


def grouped_data(rows=120, seed=1):
    """With a clear variance between groups, so that no search needs restarts."""
    data = example_data(rows, seed)
    data["y"] += 1.2 * (-1) ** np.round(2 * data.x)
    return data.assign(count=np.random.default_rng(seed).negative_binomial(20, 20 / (20 + data.y**2)))


class TestNegativeBinomial(MixedContract):
    example = staticmethod(grouped_data)

    def fit(self, data, **options):
        return fp.glmer_nb(f"count ~ x + g + {GROUPS}", data, **options)


class TestLme(MixedContract):
    example = staticmethod(grouped_data)

    def fit(self, data, **options):
        return fp.lme("y ~ x + g", data, "~ 1 | round(2 * x)", **options)
