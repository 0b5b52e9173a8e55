"""Columns that are not standardised, in units far apart."""

import numpy as np
import pytest
from scipy import special

from formulapi import r

MEANS = {"gaussian": np.positive, "binomial": special.expit, "poisson": np.exp}


def simulated(family, width):
    random = np.random.default_rng(width)
    x = random.normal(size=(200, width)) + random.normal(size=(200, 1))
    return x, random.poisson(np.exp((x[:, 0] - x[:, 1] + x[:, 2]) / 3)).clip(0, 1 if family == "binomial" else None)


@pytest.mark.parametrize("family", MEANS)
@pytest.mark.parametrize("alpha", [0, 0.5, 1])
@pytest.mark.parametrize(("width", "unit"), [(3, 1e8), (40, 1e12)])
def test_a_column_in_large_units_does_not_hide_the_others(family, alpha, width, unit):
    x, y = simulated(family, width)
    units, penalty = np.where(np.arange(width) % 5 == 1, unit, 1), 0.01
    coef = r.glmnet(x * units, y, family, alpha=alpha, lambda_=penalty, standardize=False).coef.to_numpy().ravel()
    slopes, ridge = coef[1:], penalty * (1 - alpha) / (y.std() if family == "gaussian" else 1)
    scores = (y - MEANS[family](coef[0] + x @ (units * slopes))) @ x / len(y) - ridge * slopes / units
    bounds = alpha * penalty / units
    np.testing.assert_allclose(
        scores, np.where(slopes, bounds * np.sign(slopes), scores.clip(-bounds, bounds)), 0, 1e-6
    )


@pytest.mark.parametrize("family", MEANS)
def test_without_a_penalty_units_and_copies_leave_the_fitted_values(family):
    x, y = simulated(family, 3)
    wide = np.column_stack([x * [1e-8, 1e8, 1], 3e8 * x[:, 1], np.ones(len(y))])
    fits = [r.glmnet(own, y, family, lambda_=0, standardize=False).predict() for own in (x, wide)]
    np.testing.assert_allclose(*fits, atol=1e-6)
