import pickle

import numpy as np
import pandas as pd
import pytest

import formulapi as fp
from tests.models.contract import ModelContract, example_data


class TestOneResponse(ModelContract):
    def fit(self, data, **options):
        return fp.lm("cbind(count, y) ~ x + g", data, **options)["y"]


@pytest.mark.parametrize("rows", [40, 30_000])  # the larger takes the route by cells
def test_each_response_has_the_fit_that_it_would_have_alone(rows):
    data = example_data(rows).assign(h=np.arange(rows) % (3 if rows < 100 else 9))
    right = "x + g * factor(h) + I(2 * x) + offset(w)" if rows > 100 else "x * g + I(2 * x) + offset(w)"
    fit = fp.lm(f"cbind(y, far = count + 1e9, log(lo)) ~ {right}", data, weights="w")
    for label, response in {"y": "y", "far": "count + 1e9", "log(lo)": "log(lo)"}.items():
        alone = fp.lm(f"{response} ~ {right}", data, weights="w")
        pd.testing.assert_frame_equal(fit[label].tidy(), alone.tidy(), rtol=1e-8)
        band = fit.predict(data.head(), "prediction")[label]
        pd.testing.assert_frame_equal(band, alone.predict(data.head(), "prediction"), rtol=1e-10)


def test_the_columns_of_a_matrix_are_responses():
    data = example_data()
    fit = fp.lm("both ~ x", data, env={"both": data[["y", "w"]].to_numpy()})
    assert list(fit.coef) == ["Y1", "Y2"]
    np.testing.assert_allclose(fit["Y2"].update(". ~ . + g").coef, fp.lm("w ~ x + g", data).coef)


def test_a_pickle_keeps_each_response_and_nothing_unused():
    data = example_data().assign(name="SECRET")
    data.loc["r5", ["y", "w"]] = 123456, np.nan
    stored = pickle.dumps(fit := fp.manova("cbind(y, w) ~ x", data))
    assert b"SECRET" not in stored
    assert np.float64(123456).tobytes() not in stored
    restored = pickle.loads(stored)
    assert str(restored.summary()) == str(fit.summary())
    pd.testing.assert_frame_equal(restored.fitted, fit.fitted)
    assert restored["w"].formula == "w ~ x"


def test_one_response_of_manova_can_be_updated():
    part = fp.manova("cbind(y, w) ~ x", example_data())["w"]
    np.testing.assert_allclose(part.update(". ~ . + g").coef, fp.lm("w ~ x + g", example_data()).coef)


@pytest.mark.parametrize("test", ["Pillai", "Wilks", "Hotelling-Lawley", "Roy"])
def test_the_tests_do_not_change_when_the_responses_are_mixed(test):
    data = example_data()
    plain, mixed = (fp.manova(f"cbind({both}) ~ x + g", data) for both in ("y, w", "1e9 * (y + w), 1e-9 * w + 1e-4"))
    pd.testing.assert_frame_equal(plain.summary(test).to_frame(), mixed.summary(test).to_frame(), rtol=1e-7)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ x", "several"),
        ("cbind(y, y) ~ x", "differ"),
        ("cbind(y, w, y - w) ~ x", "dependent"),
        ("cbind(y, 2 * x) ~ x", "dependent"),
        ("cbind(y, g) ~ x", "text"),
    ],
)
def test_what_has_no_test_is_refused(formula, words):
    with pytest.raises(fp.FormulapiError, match=words):
        fp.manova(formula, example_data()).summary()


def test_other_models_take_one_response():
    with pytest.raises(fp.FormulapiError, match="several columns"):
        fp.hetlm("cbind(y, w) ~ x", example_data())


def test_responses_are_not_drawn_on_one_axis():
    with pytest.raises(fp.FormulapiError, match="Pick a response"):
        fp.lm("cbind(y, w) ~ x", example_data()).plot_fit()
