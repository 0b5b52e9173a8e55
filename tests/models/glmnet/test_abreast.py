"""Penalties that are solved abreast, against one after another."""

import numpy as np
import pytest

from formulapi import r
from formulapi.models.glmnet import abreast


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
@pytest.mark.parametrize(("alpha", "intercept"), [(1, True), (0.4, False), (0, True)])
def test_the_path_is_the_same_however_many_penalties_are_left_over(monkeypatch, family, alpha, intercept):
    random = np.random.default_rng(3)
    x = random.normal(size=(60, 6)) + 2 * random.normal(size=(60, 1))
    y = random.poisson(np.exp((x[:, 0] - x[:, 1]) / 2)).clip(0, 1 if family == "binomial" else None)
    options = {"weights": random.integers(0, 3, 60), "offset": random.random(60), "alpha": alpha, "nlambda": 20}
    paths = []
    for steps in (0, 2, 4, 15):
        monkeypatch.setattr(abreast, "_MOST_STEPS", steps)
        paths.append(r.glmnet(x, y, family, intercept=intercept, **options).coef.to_numpy())
    for path in paths[1:]:
        np.testing.assert_array_equal(path == 0, paths[0] == 0)
        np.testing.assert_allclose(path, paths[0], atol=1e-6)
