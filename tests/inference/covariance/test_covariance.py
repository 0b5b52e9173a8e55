import numpy as np
import pandas as pd
import pytest

import formulapi as fp
from formulapi.inference.covariance import clusters

ESTIMATORS = {
    "HC3": fp.vcov_hc,
    "clustered": lambda fit: fp.vcov_cl(fit, "~ firm + year"),
    "clustered HC2": lambda fit: fp.vcov_cl(fit, "firm", "HC2"),
    "Newey-West": lambda fit: fp.newey_west(fit, 3),
}


@pytest.fixture(scope="module")
def panel():
    """More rows than two blocks."""
    random, count = np.random.default_rng(1), 9000
    x = random.integers(0, 80, count) / 8
    firm, year = random.integers(0, 40, count), random.integers(0, 7, count)
    return pd.DataFrame({"x": x, "firm": firm, "year": year, "y": x + firm / 9 + random.normal(size=count) * (1 + x)})


def dense_parts(fit):
    matrix = fit.model_matrix().to_numpy()
    return matrix * fit.residuals.to_numpy()[:, None], np.linalg.inv(matrix.T @ matrix)


@pytest.mark.parametrize("estimator", ESTIMATORS.values(), ids=ESTIMATORS)
def test_a_large_offset_costs_the_slope_no_digits(panel, estimator):
    near, far = (estimator(fp.lm("y ~ x", panel.assign(x=panel.x + offset))) for offset in (0, 1.7e12))
    assert far.loc["x", "x"] == pytest.approx(near.loc["x", "x"], rel=1e-10)


@pytest.mark.parametrize("table_numbers", [2**22, 30])
def test_clusters_may_span_blocks(panel, monkeypatch, table_numbers):
    monkeypatch.setattr(clusters, "TABLE_NUMBERS", table_numbers)
    fit = fp.lm("y ~ x", panel)
    scores, bread = dense_parts(fit)
    sums = pd.DataFrame(scores).groupby(panel.firm).sum().to_numpy()
    np.testing.assert_allclose(fp.vcov_cl(fit, "firm", "HC0", cadjust=False), bread @ sums.T @ sums @ bread)


def test_clustered_hc3_is_the_jackknife_of_a_weighted_fit(panel):
    fit = fp.lm("y ~ x", panel, weights="1 / (1 + x)")
    changes = np.array([fit.update(subset=f"year != {year}").coef - fit.coef for year in range(7)])
    np.testing.assert_allclose(fp.vcov_cl(fit, "year", "HC3"), changes.T @ changes)


@pytest.mark.parametrize("lag", [1, 5000])
def test_lags_may_span_blocks(panel, lag):
    fit = fp.lm("y ~ x", panel)
    scores, bread = dense_parts(fit)
    half = sum((1 - j / (lag + 1)) * scores[j:].T @ scores[:-j] for j in range(1, lag + 1))
    expected = bread @ (scores.T @ scores + half + half.T) @ bread
    np.testing.assert_allclose(fp.newey_west(fit, lag, prewhite=False), expected)


@pytest.mark.parametrize(
    "spelling",
    [
        lambda firm: firm.to_numpy() + 2**60,
        lambda firm: firm.astype("Int64"),
        lambda firm: firm.astype(str).tolist(),
        lambda firm: pd.Categorical(firm, range(99)),
        lambda firm: pd.to_datetime(firm, unit="D"),
        lambda firm: firm[firm.index % 3 > 0].iloc[::-1],
        lambda firm: firm.to_frame(),
    ],
)
def test_any_spelling_of_the_clusters_gives_one_result(panel, spelling):
    fit = fp.lm("y ~ x", panel, subset=panel.index % 3 > 0)
    np.testing.assert_allclose(fp.vcov_cl(fit, spelling(panel.firm)), fp.vcov_cl(fit, "~ firm"))


def test_full_leverage_is_named():
    fit = fp.lm("mpg ~ factor(carb)", fp.data("mtcars"))
    with pytest.warns(fp.FormulapiWarning, match="Ferrari Dino"):
        assert fp.vcov_hc(fit).isna().all(axis=None)


def test_separation_leaves_the_other_coefficients_their_covariance():
    counts = fp.data("warpbreaks")
    counts.loc[counts.tension == "H", "breaks"] = 0
    with pytest.warns(fp.FormulapiWarning, match="Separation"):
        fit = fp.glm("breaks ~ wool + tension", "poisson", counts)
    found, expected = fp.sandwich(fit), fp.sandwich(fit.update(subset="tension != 'H'"))
    assert found["tensionH"].isna().all()
    np.testing.assert_allclose(found.iloc[:3, :3], expected, rtol=1e-4)
    assert fp.coef_test(fit, fp.sandwich)["Std. Error"].isna().tolist() == [False, False, False, True]
    with pytest.raises(fp.FormulapiError, match="no finite estimate"):
        fp.linear_hypothesis(fit, "tensionH = 0")
