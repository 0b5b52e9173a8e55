"""Clusters that span, end with, or lie inside the blocks in which the rows are read."""

import numpy as np
import pandas as pd
import pytest

import formulapi as fp
from formulapi.inference.covariance import clusters
from formulapi.numerics.linear.blocks import BLOCK_ROWS


@pytest.mark.parametrize("type", ["HC0", "HC3"])
@pytest.mark.parametrize("table_numbers", [1, clusters.TABLE_NUMBERS])
def test_the_covariance_is_the_sandwich_or_the_jackknife_of_whole_clusters(type, table_numbers, monkeypatch):
    monkeypatch.setattr(clusters, "TABLE_NUMBERS", table_numbers)
    g = np.repeat(np.arange(5), [12, BLOCK_ROWS - 12, BLOCK_ROWS + 30, 6, 50])
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(len(g), 2)), columns=["x", "y"]).assign(g=g)
    fit = fp.lm("y ~ x", data)
    x, y, residuals = fit.model_matrix().to_numpy(), data.y.to_numpy(), fit.residuals.to_numpy()
    if type == "HC0":
        changes = np.array([np.linalg.solve(x.T @ x, x[g == each].T @ residuals[g == each]) for each in range(5)])
        expected = changes.T @ changes * 5 / 4
    else:
        changes = np.array([np.linalg.lstsq(x[g != each], y[g != each], rcond=None)[0] for each in range(5)])
        expected = (changes - fit.coef.to_numpy()).T @ (changes - fit.coef.to_numpy())
    np.testing.assert_allclose(fp.vcov_cl(fit, "~ g", type), expected, rtol=1e-8)
