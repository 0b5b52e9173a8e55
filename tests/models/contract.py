"""What every model promises. A model's test file subclasses `ModelContract`."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import formulapi as fp
from formulapi.intervals.methods import valid_methods


def example_data(rows=120, seed=1):
    """A positive response `y` that rises with `x` and differs by `g`, with brackets and counts of it."""
    random = np.random.default_rng(seed)
    x, g = random.uniform(1, 5, rows), random.choice(["a", "b", "c"], rows)
    y = 4 + 2 * x + 1.5 * (g == "b") + random.normal(0, 0.8, rows)
    columns = {"x": x, "g": g, "y": y, "lo": np.floor(y), "hi": np.floor(y) + 1, "count": random.poisson(y)}
    return pd.DataFrame(columns | {"w": random.uniform(0.5, 2, rows)}, index=[f"r{i}" for i in range(rows)])


class ModelContract:
    """Subclasses define `fit(data, **options)`, whose formula uses `x`."""

    has_coefficients = True
    rtol = 1e-6  # how closely two routes to the same fit agree

    def fit(self, data, **options):
        raise NotImplementedError

    @pytest.fixture
    def data(self):
        return example_data()

    def assert_same(self, first, second):
        np.testing.assert_allclose(np.asarray(first, float), np.asarray(second, float), rtol=self.rtol)

    def test_results_carry_the_labels_of_the_data(self, data):
        fit = self.fit(data)
        assert fit.nobs == len(data)
        assert fit.fitted.index.equals(data.index)
        assert fit.residuals.index.equals(data.index)
        assert fit.predict(data.iloc[::-3]).index.equals(data.index[::-3])

    def test_predicting_the_training_rows_gives_the_fitted_values(self, data):
        fit = self.fit(data)
        self.assert_same(fit.predict(data, type="response"), fit.fitted)
        self.assert_same(fit.predict(type="response"), fit.fitted)

    def test_missing_rows_are_dropped_padded_or_refused(self, data):
        data.loc[["r3", "r7"], "x"] = np.nan
        self.assert_same(self.fit(data).fitted, self.fit(data.dropna()).fitted)
        padded = self.fit(data, na_action="na.exclude")
        assert padded.residuals.isna().equals(data["x"].isna().rename(None))
        assert padded.predict(data).isna().equals(data["x"].isna().rename(None))
        with pytest.raises(fp.FormulapiError, match="x"):
            self.fit(data, na_action="na.fail")

    def test_subset_is_the_fit_to_those_rows(self, data):
        expected = self.fit(data[data["x"] > 2]).fitted
        self.assert_same(self.fit(data, subset="x > 2").fitted, expected)
        self.assert_same(self.fit(data, subset=(data["x"] > 2).iloc[::-1]).fitted, expected)

    def test_weights_count_and_zero_weights_drop_rows(self, data):
        weighted = self.fit(data, weights="w")
        self.assert_same(self.fit(data, weights=data["w"].to_numpy()).fitted, weighted.fitted)
        assert not np.allclose(weighted.fitted, self.fit(data).fitted, rtol=1e-6)
        zeroed = self.fit(data, weights="w * (x > 2)")
        assert zeroed.nobs == (data["x"] > 2).sum()
        self.assert_same(zeroed.predict(data), self.fit(data, weights="w", subset="x > 2").predict(data))

    def test_other_table_libraries_give_the_same_fit(self, data):
        expected = self.fit(data).fitted
        self.assert_same(self.fit(pl.from_pandas(data)).fitted, expected)
        self.assert_same(self.fit(data.to_dict("list")).fitted, expected)

    def test_the_fit_and_the_data_leave_each_other_alone(self, data):
        original = data.copy()
        fit = self.fit(data)
        pd.testing.assert_frame_equal(data, original)
        before = fit.fitted.copy()
        data.loc[:, "x"] = 0.0
        handed_out = fit.fitted
        handed_out.iloc[0] = -1
        pd.testing.assert_series_equal(fit.fitted, before)
        self.assert_same(fit.update().fitted, before)
        with pytest.raises(AttributeError):
            fit.fitted = None

    def test_a_pickled_fit_predicts_prints_and_updates_the_same(self, data):
        fit = self.fit(data)
        predicted, printed = fit.predict(data), str(fit)
        restored = pickle.loads(pickle.dumps(fit))
        pd.testing.assert_series_equal(restored.predict(data), predicted)
        assert str(restored) == repr(restored) == printed
        self.assert_same(restored.update().fitted, fit.fitted)

    def test_update_changes_only_what_it_is_told_to(self, data):
        fit = self.fit(data, weights="w")
        self.assert_same(fit.update(subset="x > 2").fitted, self.fit(data, weights="w", subset="x > 2").fitted)
        self.assert_same(fit.update(data=data.head(90)).fitted, self.fit(data.head(90), weights="w").fitted)

    def test_a_missing_predictor_is_an_error(self, data):
        with pytest.raises(fp.FormulapiError, match="`x`"):
            self.fit(data).predict(data.drop(columns="x"))

    def test_tables_are_plain_data(self, data):
        fit = self.fit(data)
        assert fit.glance()["nobs"].tolist() == [len(data)]
        self.assert_same(fit.augment(type="response")["fitted"], fit.fitted)
        if self.has_coefficients:
            table = fit.tidy(conf_int=True).set_index("term").loc[fit.coef.index]
            self.assert_same(table["estimate"], fit.coef)
            self.assert_same(table["std_error"], np.sqrt(np.diag(fit.vcov())))
            assert ((table["conf_low"] < table["estimate"]) & (table["estimate"] < table["conf_high"])).all()
            assert all(name in str(fit.summary()) for name in fit.coef.index)
            assert "<table" in fit.summary()._repr_html_()

    def test_prediction_intervals_cover_new_rows_and_widen_with_the_level(self, data):
        fit, new = self.fit(data), example_data(400, seed=2)
        wide = fit.predict(new, interval="prediction", level=0.9, seed=1)
        narrow = fit.predict(new, interval="prediction", level=0.5, seed=1)
        assert list(wide.columns) == ["fit", "lwr", "upr"]
        assert (wide["upr"] - wide["lwr"]).mean() > (narrow["upr"] - narrow["lwr"]).mean() > 0
        observed = new["count" if fit.formula.startswith("count") else "y"]
        assert 0.8 < observed.between(wide["lwr"], wide["upr"]).mean() < 0.99

    def test_every_valid_method_gives_an_ordered_interval(self, data):
        fit = self.fit(data)
        for kind in ("confidence", "prediction", "tolerance"):
            for method in valid_methods(fit._model, kind):
                band = fit.predict(data.head(3), kind, 0.8, method=method, n_boot=10, seed=1)
                assert band.index.equals(data.index[:3])
                assert (band["lwr"] <= band["upr"]).all(), (kind, method)

    def test_plot_fit_draws_the_fitted_curve(self, data):
        fit = self.fit(data)
        curves = [line.get_xydata() for line in fit.plot_fit("x").axes[0].lines]
        x, drawn = max(curves, key=len).T
        self.assert_same(drawn, fit.predict({"x": x, "g": data["g"].mode()[0]}, type="response"))

    def test_one_sided_intervals_are_open_at_the_other_end(self, data):
        lower = self.fit(data).predict(data.head(), interval="prediction", side="lower", seed=1)
        assert np.isposinf(lower["upr"]).all()
        assert np.isfinite(lower["lwr"]).all()
