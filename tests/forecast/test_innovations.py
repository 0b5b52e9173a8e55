import numpy as np
import pytest
from scipy.linalg import cholesky, solve_triangular, toeplitz
from statsmodels.tsa.arima_process import arma_acovf

from formulapi.forecast.innovations import innovations

AR = [[1], [1, -0.9], [1, -0.5, 0.3, -0.2], np.convolve([1, -0.5], [1, 0, 0, 0, 0, -0.7])]
MA = [[1], [1, -1], [1, 2.5], [1, 0.4, 0.3, -0.2], np.convolve([1, 0.4], [1, 0, 0, 0, 0, 0, 0, 0.6])]


@pytest.mark.parametrize("count", [1, 3, 40])
@pytest.mark.parametrize("ar", AR)
@pytest.mark.parametrize("ma", MA)
def test_the_band_agrees_with_the_whole_covariance_matrix(count, ar, ma):
    ar, ma, values = np.array(ar, float), np.array(ma, float), np.random.default_rng(0).normal(size=count)
    factor = cholesky(toeplitz(arma_acovf(ar, ma, 40)[:count]), lower=True)
    errors, variances = innovations(values, ar, ma)
    np.testing.assert_allclose(variances, factor.diagonal() ** 2, rtol=1e-10)
    np.testing.assert_allclose(errors, solve_triangular(factor, values, lower=True) * factor.diagonal(), atol=1e-10)
