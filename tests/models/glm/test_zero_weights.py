"""A row of weight zero changes nothing, however far out it lies."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import formulapi as fp

FAMILIES = [fp.poisson(), fp.poisson("identity"), fp.poisson("sqrt"), fp.Gamma(), fp.Gamma("log"), fp.gaussian("log")]


@pytest.fixture(params=[9999, -9999])
def data(request):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.uniform(-2, 2, 60), "w": random.integers(1, 3, 60), "g": np.arange(60) % 2})
    table["y"] = random.poisson(random.gamma(3, np.exp(1 + 0.3 * table.x))) + 1
    table.loc[:20, ["x", "w"]] = request.param, 0
    return table


def assert_same_tests(found, expected):
    for vcov in (None, "HC3"):
        np.testing.assert_allclose(*(fit.summary(vcov=vcov).coefficients for fit in (found, expected)), rtol=1e-6)
    assert (found.aic, found.null_deviance) == pytest.approx((expected.aic, expected.null_deviance))


@pytest.mark.parametrize("family", FAMILIES)
def test_the_fit_is_that_of_the_other_rows(data, family):
    found, expected = (fp.glm("y ~ x", family, own, weights="w") for own in (data, data[data.w > 0]))
    assert_same_tests(found, expected)
    np.testing.assert_allclose(found.confint(), expected.confint(), rtol=1e-5)
    np.testing.assert_allclose(found.linear_predictors, expected.predict(data))
    np.testing.assert_allclose(found.residuals, expected.residuals.reindex(data.index, fill_value=0), atol=1e-8)


@pytest.mark.parametrize("family", FAMILIES)
def test_in_partitions_of_which_one_has_no_weight(data, family):
    with dask.config.set(scheduler="synchronous"):
        found = fp.glm("y ~ x", family, dd.from_pandas(data, npartitions=4), weights="w")
        assert_same_tests(found, expected := fp.glm("y ~ x", family, data[data.w > 0], weights="w"))
        residuals = found.residuals.compute()
    np.testing.assert_allclose(residuals, expected.residuals.reindex(data.index, fill_value=0), atol=1e-8)


@pytest.mark.parametrize("family", FAMILIES)
def test_by_group(data, family):
    found, expected = (fp.glm("y ~ x", family, own, weights="w", by="g") for own in (data, data[data.w > 0]))
    np.testing.assert_allclose(found.coef, expected.coef, rtol=1e-6)


def test_an_estimated_theta(data):
    assert_same_tests(*(fp.glm_nb("y ~ x", own, weights="w") for own in (data, data[data.w > 0])))
