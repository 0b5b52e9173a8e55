import numpy as np
import pandas as pd
import pytest

import formulapi as fp
from formulapi.design.response_transform import response_transform

DATA = pd.DataFrame({"x": np.arange(6.0), "y": [0.2, 0.1, 0.5, 0.4, 0.9, 0.7], "n": [3.0, 1, 4, 1, 5, 9]})


def frame_of(response):
    return fp.lm(f"{response} ~ x", DATA)._model.frame


@pytest.mark.parametrize(
    "response",
    [
        *("log(y)", "log10(y)", "log2(y)", "log1p(y)", "log(y + 1)", "log(2 - y)", "log(y, 3)", "log(base = 0.5, y)"),
        *("sqrt(y)", "1/y", "I(1/y)", "-1/y", "I(y^2)", "y^3", "y^-0.5", "y^(1/3)", "2 * 3 * sqrt(y + 0.5) - 1"),
        *("(y^0.3 - 1)/0.3", "100/(y - 2)", "(y - 2)^2", "(y - 2)^-2", "(y - 0.45)^3", "scale(log(y))", "y/mean(y)"),
        *("np.log(y)", "np.power(y, 2)", "np.arcsinh(y)", "np.reciprocal(y)", "np.cbrt(y)"),
        *("asin(sqrt(y))", "qlogis(y)", "qnorm(y)", "exp(y)", "expm1(y)", "atanh(y)", "log(-log(y))"),
    ],
)
def test_a_transform_is_undone(response):
    frame = frame_of(response)
    found, transformed, y = response_transform(frame), frame.numeric_response(), DATA["y"].to_numpy()
    np.testing.assert_allclose(found.inverse(transformed), y)
    np.testing.assert_allclose(found.forward(y), transformed)
    slope = 2e-6 / (found.forward(y + 1e-6) - found.forward(y - 1e-6))
    np.testing.assert_allclose(found.derivative(transformed), slope, rtol=1e-6)
    assert found.is_increasing == (slope[0] > 0)
    lower, upper = found.bounds(transformed - 50, transformed + 50)
    assert ((lower < y) & (y < upper)).all()


@pytest.mark.parametrize("response", ["y", "I(y)", "abs(y)", "(y - 0.45)^2", "1/(y - 0.45)", "y/n", "round(y)"])
def test_what_cannot_be_undone_is_no_transform(response):
    assert response_transform(frame_of(response)) is None


@pytest.mark.parametrize(
    ("response", "name"), [("log(y/n)", "log"), ("I(1/y)", "inverse"), ("log(y + 1)", "log(mu + 1)")]
)
def test_names(response, name):
    assert response_transform(frame_of(response)).name == name
