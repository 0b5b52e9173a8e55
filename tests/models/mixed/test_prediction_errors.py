"""A mixed model's standard errors and bands on each scale, against dense algebra and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import formulapi as fp
from formulapi.numerics.differences import central_differences
from tests.models.mixed.test_mixed import grouped
from tests.models.mixed.test_small_sample import dense_errors, indicators

DATA, NEW = grouped(8, seed=3, spread=2), pd.DataFrame({"g": [0, 5], "x": [1.0, -1]})


def test_an_observations_noise_variance_is_over_its_weight():
    fit = fp.lmer("y ~ x + (1 | g)", DATA.assign(w=1 + DATA.h % 3), weights="w")
    rescaled = fp.lmer("y ~ x + (1 | g)", DATA.assign(w=(1 + DATA.h % 3) / 9), weights="w")
    np.testing.assert_allclose(
        fit.predict(NEW, "prediction", weights=9), rescaled.predict(NEW, "prediction", weights=1), rtol=1e-4
    )


def test_a_count_models_standard_error_is_that_of_its_linearisation():
    fit = fp.glmer("count ~ x + (1 | g)", DATA, "poisson")
    x, z, rows = fit.model_matrix().to_numpy(), indicators(DATA.g), fit.model_matrix(NEW).to_numpy()
    parts, working = np.array([z @ z.T, np.diag(1 / fit.fitted)]), np.log(fit.fitted) + DATA["count"] / fit.fitted - 1
    at = np.square(fit._model.restricted_solution[1])  # the adjusted likelihood's variance

    def moments(variance):
        _, weights, projection, _ = dense_errors(x, parts, [*variance, 1])
        shared = variance * (DATA.g.to_numpy()[:, None] == NEW.g.to_numpy())
        blup = weights @ rows.T + projection @ shared
        error = (blup * (np.tensordot([*variance, 1], parts, 1) @ blup - 2 * shared)).sum(axis=0) + variance
        return np.array([working.to_numpy() @ blup, error])

    information, slopes = dense_errors(x, parts, [*at, 1])[3][0, 0], central_differences(moments, at, 1e-5 * at)[0, 0]
    expected = np.sqrt(moments(at)[1] + 2 * slopes**2 / information)
    link, mean = (fit.predict(NEW, type=type, se_fit=True) for type in ("link", "response"))
    np.testing.assert_allclose(link.se_fit, expected, rtol=1e-4)
    np.testing.assert_allclose(mean.se_fit, mean.fit * expected, rtol=1e-4)


@pytest.mark.parametrize(("link", "inverse"), [("log", np.exp), ("sqrt", np.square)])
def test_a_means_band_is_that_of_the_link_mapped_back(link, inverse):
    fit = fp.glmer("count ~ x + (1 | g)", DATA.assign(count=5 * DATA["count"] + 20), fp.poisson(link))
    on_link, on_mean = (fit.predict(NEW, "confidence", type=type) for type in ("link", "response"))
    np.testing.assert_allclose(on_mean, inverse(on_link))


def test_a_new_count_is_mixed_over_a_normal_as_wide_as_the_links_interval():
    fit = fp.glmer("count ~ x + (1 | g)", DATA.assign(count=40 * DATA["count"] + 20)[::2], "poisson")
    link, found = fit.predict(NEW, "confidence", type="link"), fit.predict(NEW, "prediction")
    scores = stats.norm.ppf((np.arange(4000) + 0.5) / 4000)[:, None] / stats.norm.ppf(0.975)
    mixture = stats.poisson(np.exp(link.fit.to_numpy() + scores * (link.upr - link.fit).to_numpy()))
    for counts, probability in ((found.lwr.to_numpy(), 0.025), (found.upr.to_numpy(), 0.975)):
        assert (mixture.cdf(counts - 1).mean(axis=0) < probability).all()
        assert (mixture.cdf(counts).mean(axis=0) >= probability).all()


def test_a_bound_at_a_level_of_one_half_is_the_median_count():
    fit = fp.glmer("count ~ x + (1 | g)", DATA, "poisson")
    band = fit.predict(NEW, "prediction", 0.5, side="upper")
    assert (np.abs(band.upr - band.fit) < 1).all()
