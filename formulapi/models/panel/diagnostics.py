"""Tests of instruments. Each is a Wald test in an auxiliary regression, so it can take any covariance."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ..._support.arrays import Floats
from ..._support.caller import warn
from ..._support.errors import listing
from ..._support.pandas_objects import named_table
from ...numerics.degrees_of_freedom import FixedDf
from ...protocols import FTest, Uncertainty
from .solver.regression import Instruments, Regression

Covariance = Callable[[Regression], Uncertainty]
WEAK_F = 10  # the first stage's F (Staiger and Stock 1997)


class ChiSquared(NamedTuple):
    statistic: float
    numerator_df: int
    denominator_df: float = math.nan

    @property
    def p_value(self) -> float:
        return float(special.chdtrc(self.numerator_df, self.statistic))


class Diagnostics(NamedTuple):
    first_stages: dict[str, FTest]  # by endogenous regressor
    wu_hausman: FTest
    sargan: FTest | ChiSquared

    @classmethod
    def of(cls, fit: Regression, names: Sequence[str], covariance: Covariance, small_sample: bool) -> "Diagnostics":
        found = fit.instruments
        assert found is not None
        surplus = _overidentification(fit, found, covariance) if small_sample else _sargan(fit, found)
        return cls(first_stage_tests(fit, names, covariance), _wu_hausman(fit, found, covariance), surplus)

    @property
    def note(self) -> list[str]:
        is_f = isinstance(self.sargan, FTest) and self.sargan.numerator_df > 0
        return ["Sargan's test is in Basmann's F form."] * is_f

    def to_frame(self) -> pd.DataFrame:
        """As ivreg's summary has it."""
        several = len(self.first_stages) > 1
        tests: dict[str, FTest | ChiSquared] = {
            "Weak instruments" + f" ({name})" * several: test for name, test in self.first_stages.items()
        }
        tests |= {"Wu-Hausman": self.wu_hausman, "Sargan": self.sargan}
        rows = [[each.numerator_df, each.denominator_df, each.statistic, each.p_value] for each in tests.values()]
        return named_table(np.array(rows, float), list(tests), ["df1", "df2", "statistic", "p-value"])


def model_based(effect_count: int = 0) -> Covariance:
    def covariance(regression: Regression) -> Uncertainty:
        df = regression.nobs - regression.rank - effect_count
        return Uncertainty(
            FixedDf(df), root=regression.root * (regression.residual_sum / df if df > 0 else math.nan) ** 0.5
        )

    return covariance


def _test_of_added(fit: Regression, base: Floats, added: Floats, response: Floats, covariance: Covariance) -> FTest:
    larger = fit.auxiliary(np.hstack([base, added]), response)
    kept = larger.factorization.kept
    if not len(rows := np.eye(len(kept))[kept >= base.shape[1]]):
        return FTest(math.nan, 0, math.nan)
    found = covariance(larger)
    return found.f_test(rows, found.wald_statistic(rows, rows @ larger.coefficients[kept]))


def first_stage_tests(fit: Regression, names: Sequence[str], covariance: Covariance) -> dict[str, FTest]:
    """The tests that the excluded instruments add nothing to each endogenous regressor's first stage."""
    if (found := fit.instruments) is None:
        return {}
    included, excluded = fit.units(found.included), fit.units(found.excluded)
    return {
        names[place]: _test_of_added(fit, included, excluded, fit.regressors[:, place], covariance)
        for place in found.endogenous
    }


def _wu_hausman(fit: Regression, found: Instruments, covariance: Covariance) -> FTest:
    """Wu (1973) and Hausman (1978): that the first stage's fitted values add nothing to ordinary least squares."""
    regressors = fit.regressors[:, fit.factorization.kept]
    return _test_of_added(fit, regressors, fit.projected[:, found.endogenous], fit.response, covariance)


def _sargan(fit: Regression, found: Instruments) -> ChiSquared:
    """Sargan (1958): n times the R² of the residuals on the instruments."""
    if not (df := len(found.excluded) - len(found.endogenous)) or not fit.residual_sum:
        return ChiSquared(math.nan, df)
    left = fit.auxiliary(fit.units(found.every), fit.residual_loadings).residual_sum
    return ChiSquared(fit.nobs * (1 - left / fit.residual_sum), df)


def _overidentification(fit: Regression, found: Instruments, covariance: Covariance) -> FTest:
    """Sargan's hypothesis as an F test (Basmann 1960), which a robust covariance makes robust (Wooldridge 1995)."""
    projected = fit.projected[:, fit.factorization.kept]
    return _test_of_added(fit, projected, fit.units(found.excluded), fit.residual_loadings, covariance)


def warn_if_weak(tests: dict[str, FTest]) -> None:
    if weak := {name: test.statistic for name, test in tests.items() if test.statistic < WEAK_F}:
        warn(
            f"The instruments of {listing(weak)} are weak: the first stage's F is {min(weak.values()):.3g}. The t "
            "tests and their intervals then miss their level. Use fit.anderson_rubin(), which holds it."
        )
