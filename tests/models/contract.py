"""What every model promises. A model's test file subclasses `ModelContract`."""

import inspect
import pickle
from typing import ClassVar

import numpy as np
import pandas as pd
import polars as pl
import pytest

import formulapi as fp
from formulapi.intervals.methods.choice import valid_methods
from formulapi.protocols import (
    Classes,
    Classifier,
    Estimated,
    GaussianNoise,
    LatentEffects,
    LinearBasis,
    NamedPredictors,
    Quantiles,
    Regression,
    Scored,
    Simulated,
    TermSubsets,
)
from formulapi.structures.responses import Counts
from tests.saving.checks import assert_same_reports, assert_same_table, reopened


def example_data(rows=120, seed=1):
    """A positive response `y` that rises with `x` and differs by `g`, with brackets and counts of it."""
    random = np.random.default_rng(seed)
    x, g = random.uniform(1, 5, rows), random.choice(["a", "b", "c"], rows)
    y = 4 + 2 * x + 1.5 * (g == "b") + random.normal(0, 0.8, rows)
    columns = {"x": x, "g": g, "y": y, "lo": np.floor(y), "hi": np.floor(y) + 1, "count": random.poisson(y)}
    return pd.DataFrame(columns | {"w": random.uniform(0.5, 2, rows)}, index=[f"r{i}" for i in range(rows)])


def only_if(*conditions):
    """Marks a test that conftest.py deselects unless the class's fit meets each condition."""
    return pytest.mark.only_if(conditions=conditions)


def declares(capability):
    return lambda fit: isinstance(fit._model, capability)


def is_of_numbers(fit):
    return not isinstance(fit._model, Classifier)


def predicts_its_response(fit):
    return fit._model.response.is_predicted


def has_distribution(fit):
    model = fit._model
    has_family = isinstance(model.response, Counts) and model.response.family.has_likelihood
    has_family &= not isinstance(model, NamedPredictors)
    is_normal = isinstance(model, GaussianNoise) and not np.isnan(model.loglik)
    return model.response.is_exact and (has_family or is_normal or isinstance(model, Simulated))


def has_wald_limits(fit):
    """As in R, a profile interval may stand beside a Wald test, and aov's table is of terms."""
    if isinstance(fit, fp.AovFit) or not isinstance(fit._model, Estimated):
        return False
    return bool(fit._model.small_sample) or not fit._model.has_profile


def has_saved_form(fit):
    is_scikit_learns = isinstance(fit, fp.LearnerFit) and not isinstance(fit, fp.TreeFit)
    return (
        fit.call.function.__module__.startswith("formulapi.")
        and hasattr(fp, fit.call.function.__name__)
        and not is_scikit_learns
    )


def is_saved_without_rows(fit):
    return has_saved_form(fit) and not isinstance(fit, fp.LoessFit)


def typical_row(data):
    """The values at which plot_fit holds the other predictors."""
    return {name: column.median() if column.dtype == float else column.mode()[0] for name, column in data.items()}


class ModelContract:
    """Subclasses define `fit(data, **options)`, whose formula uses `x`."""

    has_coefficients = True
    rtol = 1e-6  # how closely two routes to the same fit agree

    file_growth = 1.1  # of a saved fit, for five times the rows

    link_options: ClassVar = {}  # with which `predict` gives the model matrix times the coefficients

    example = staticmethod(example_data)

    def fit(self, data, **options):
        raise NotImplementedError

    @pytest.fixture
    def data(self):
        return self.example()

    def predicted(self, fit, data):
        """The default prediction; for classes, their probabilities."""
        return fit.predict(data, type="probs" if isinstance(fit._model, Classifier) else None)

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
        assert pd.DataFrame(padded.residuals).isna().any(axis=1).equals(data["x"].isna().rename(None))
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
        counts = data["w"] if isinstance(zeroed._model, Classifier) else 1
        assert zeroed.nobs == pytest.approx((counts * (data["x"] > 2)).sum())
        self.assert_same(*(self.predicted(fit, data) for fit in (zeroed, self.fit(data, weights="w", subset="x > 2"))))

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
        assert fit.fitted.equals(before)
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
        self.assert_same(fit.augment(type="response").filter(regex="^fitted").squeeze(axis=1), fit.fitted)
        if self.has_coefficients:
            table = fit.tidy(conf_int=True).set_index("term").loc[fit._model.coef.index]
            self.assert_same(table["estimate"][: fit.coef.size], np.ravel(fit.coef))
            self.assert_same(table["std_error"], np.sqrt(np.diag(fit.vcov())))
            assert ((table["conf_low"] < table["estimate"]) & (table["estimate"] < table["conf_high"])).all()
            assert all(name in str(fit.summary()) for name in fit.coef.index)
            assert "<table" in fit.summary()._repr_html_()

    @only_if(has_wald_limits)
    def test_a_row_s_interval_and_p_value_agree(self, data):
        fit = self.fit(data.head(40))
        row = (table := fit.tidy())["p_value"].idxmax()
        p_value = table.loc[row, "p_value"]
        for size, covers_zero in ((p_value * 0.98, True), (min(p_value * 1.02, (1 + p_value) / 2), False)):
            low, high = fit.tidy(conf_int=True, conf_level=1 - size).loc[row, ["conf_low", "conf_high"]]
            assert (low < 0 < high) == covers_zero

    @only_if(has_wald_limits)
    def test_tidy_coef_ci_and_delta_method_give_one_interval(self, data):
        fit = self.fit(data.head(40))
        name = fit._model.coef.index[-1]
        limits = fit.tidy(conf_int=True).set_index("term").loc[name, ["conf_low", "conf_high"]]
        self.assert_same(fp.coef_ci(fit).loc[name], limits)
        self.assert_same(fp.delta_method(fit, f"`{name}`").to_frame().iloc[0][["2.5 %", "97.5 %"]], limits)

    @only_if(is_of_numbers, predicts_its_response)
    def test_prediction_intervals_cover_new_rows_and_widen_with_the_level(self, data):
        fit, new = self.fit(data), self.example(400, seed=2)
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
                assert (band.filter(like="lwr").to_numpy() <= band.filter(like="upr").to_numpy()).all(), (kind, method)

    @only_if(is_of_numbers)
    def test_plot_fit_draws_the_fitted_curve(self, data):
        fit = self.fit(data)
        curves = [line.get_xydata() for line in fit.plot_fit("x").axes[0].lines]
        x, drawn = max(curves, key=len).T
        self.assert_same(drawn, fit.predict(typical_row(data) | {"x": x}, type="response"))

    @only_if(is_of_numbers, predicts_its_response)
    def test_one_sided_intervals_are_open_at_the_other_end(self, data):
        lower = self.fit(data).predict(data.head(), interval="prediction", side="lower", seed=1)
        assert np.isposinf(lower["upr"]).all()
        assert np.isfinite(lower["lwr"]).all()

    def test_only_documented_names_show(self, data):
        fit = self.fit(data)
        public = [name for name in dir(fit) if not name.startswith("_")]
        assert [name for name in public if not inspect.getdoc(getattr(type(fit), name))] == []
        assert type(fit) is getattr(fp, type(fit).__name__)

    def test_a_pickle_holds_nothing_that_was_not_used(self, data):
        data.loc["r5", ["y", "lo", "count"]], data.loc["r5", "g"] = 123456, "SECRET"
        fit = self.fit(data.assign(name="SECRET"), subset="-6", env={"token": "SECRET"})
        for stored in map(pickle.dumps, (fit, fit.summary())):
            assert b"SECRET" not in stored
            assert np.float64(123456).tobytes() not in stored
        assert data["x"].to_numpy()[-1].tobytes() not in pickle.dumps(fit.summary())

    @only_if(is_saved_without_rows)
    def test_a_saved_fit_reports_and_predicts_the_same(self, data, tmp_path):
        data.loc["r3", "x"] = np.nan
        fit, new = self.fit(data, weights="w", subset="-6"), self.example()[10:20]
        loaded = reopened(fit, tmp_path)
        assert isinstance(loaded, type(fit))
        assert_same_reports(loaded, fit)
        for kind in (None, "confidence", "prediction"):
            if kind is None or valid_methods(fit._predicting()._model, kind)[:1] == ["theory"]:
                assert_same_table(loaded.predict(new, kind, 0.9), fit.predict(new, kind, 0.9))
        if isinstance(fit._model, Estimated):
            assert_same_table(loaded.confint(level=0.8, method="wald"), fit.confint(level=0.8, method="wald"))
        for needs_rows in (lambda: loaded.residuals, loaded.predict, lambda: loaded.update()):
            with pytest.raises(fp.FormulapiError, match="rows"):
                needs_rows()

    @only_if(is_saved_without_rows)
    def test_a_saved_fit_holds_no_rows(self, tmp_path):
        small, data = (self.example(rows).rename(index="SECRET{}".format) for rows in (120, 600))
        self.fit(small, weights=small["w"]).save(tmp_path / "small")
        self.fit(data, weights=data["w"], env={"token": "SECRET"}).save(tmp_path / "large")
        stored = (tmp_path / "large").read_bytes()
        assert b"SECRET" not in stored
        assert (
            sum(value.tobytes() in stored for value in data[["x", "y", "w"]].to_numpy(float).ravel() if value % 1) < 20
        )
        assert len(stored) < self.file_growth * (tmp_path / "small").stat().st_size

    @only_if(has_saved_form)
    @pytest.mark.parametrize("na_action", ["na.omit", "na.exclude"])
    def test_a_fit_saved_with_its_rows_does_everything(self, data, tmp_path, na_action):
        data.loc["r3", "x"], data.loc[["r3", "r5"], ["y", "w"]] = np.nan, 123456
        data = data.assign(name="SECRET").rename(index={"r5": "SECRET"})
        fit = self.fit(data, weights=data["w"], subset="-6", na_action=na_action)
        loaded = reopened(fit, tmp_path, rows=True)
        assert type(loaded) is type(fit)
        assert_same_reports(loaded, fit)
        for result in (lambda x: x.residuals, lambda x: x.predict(), lambda x: x.model):
            assert_same_table(result(loaded), result(fit))
        stored = (tmp_path / "fit").read_bytes()
        assert b"SECRET" not in stored
        assert np.float64(123456).tobytes() not in stored

    @only_if(lambda fit: not has_saved_form(fit))
    def test_a_fit_that_has_no_form_in_a_file_is_refused(self, data, tmp_path):
        with pytest.raises(fp.FormulapiError, match=r"skops|no form"):
            self.fit(data).save(tmp_path / "fit", rows=True)
        assert not list(tmp_path.iterdir())

    def test_what_predicts_needs_no_training_rows(self, data):
        fit = self.fit(data)
        alone = type(fit)(pickle.loads(pickle.dumps(fit._model.without_rows())))
        if not (fit._model.is_flexible and isinstance(fit._model, Quantiles)):
            self.assert_same(self.predicted(alone, data), self.predicted(fit, data))
        with pytest.raises(fp.FormulapiError, match="rows"):
            _ = alone.fitted

    @only_if(lambda fit: fit._model.response.is_exact)
    def test_coverage_counts_the_intervals_of_predict(self, data):
        fit, new = self.fit(data), self.example(60, seed=2)
        band, observed = fit.predict(new, "prediction", 0.8), new[fit.formula.split()[0]]
        assert fit.coverage(new, level=0.8)["coverage"].item() == observed.between(band["lwr"], band["upr"]).mean()
        held_out = fp.cross_validate(fit, np.arange(len(data)) % 3)
        assert np.mean((fit.fitted - data[observed.name]) ** 2) < held_out.mse < data[observed.name].var()

    @only_if(declares(LinearBasis), is_of_numbers)
    def test_a_linear_basis_gives_the_predictions_and_their_errors(self, data):
        fit = self.fit(data)
        columns, covariance = fit.model_matrix().to_numpy(), fit.vcov().to_numpy()
        on_link = fit.predict(se_fit=True, **self.link_options)
        self.assert_same(on_link["fit"], columns @ fit.coef)
        self.assert_same(on_link["se_fit"] ** 2, np.diag(columns @ covariance @ columns.T))
        by_term = fit.predict(**self.link_options | {"type": "terms"})
        self.assert_same(by_term.sum(axis=1) + by_term.attrs["constant"], on_link["fit"])
        assert len(fp.termplot(fit, se=True, partial_resid=predicts_its_response(fit)).axes) == len(by_term.columns)

    @only_if(declares(LinearBasis), is_of_numbers)
    def test_a_linear_basis_gives_wald_anova_and_vif(self, data):
        fit = self.fit(data)
        covariance = fit.vcov().to_numpy()
        slopes = covariance[(first := int(fit._model.design.has_intercept)) :, first:]
        table = fp.partial_anova(fit, vcov=covariance).tidy().set_index("term")
        self.assert_same(table.loc["x", "statistic"], fit.coef["x"] ** 2 / slopes[0, 0])
        self.assert_same(fp.vif(fit)["GVIF"]["x"], slopes[0, 0] * np.linalg.inv(slopes)[0, 0])

    @only_if(declares(TermSubsets))
    def test_submodels_are_the_fits_without_or_with_a_term(self, data):
        fit = self.fit(data.assign(noise=np.sin(np.arange(len(data)))))
        smaller, larger = fit.update(". ~ . - g"), fit.update(". ~ . + noise")
        per_column = len(fit._model.term_places["x"])
        assert fp.drop1(fit)["Df"].tolist()[1:] == [per_column, 2 * per_column]
        # R scales by the one fit's dispersion, and holds its theta.
        if not isinstance(fit, fp.GlmFit) or (fit.dispersion == 1 and not isinstance(fit, fp.NegativeBinomialFit)):
            self.assert_same(fp.drop1(fit)["AIC"]["g"], fp.extract_aic(smaller)[1])
            self.assert_same(fp.add1(fit, "~ . + noise")["AIC"]["noise"], fp.extract_aic(larger)[1])
            self.assert_same(fp.extract_aic(smaller)[1] - fp.extract_aic(fit)[1], smaller.aic - fit.aic)
        if np.isnan(fit.aic):  # a quasi family has no criterion to search by
            return
        chosen = fp.step(larger, trace=0, k=8)
        assert "x" in chosen._model.design.labels
        assert "noise" not in chosen._model.design.labels

    @only_if(declares(Scored))
    def test_scores_give_robust_covariances(self):
        fit = self.fit(self.example(3000))
        robust = fp.sandwich(fit)
        np.testing.assert_allclose(np.diag(robust) ** 0.5, np.diag(fit.vcov()) ** 0.5, rtol=0.25)  # the model holds
        self.assert_same(fp.vcov_cl(fit, type="HC0", cadjust=False), robust)
        self.assert_same(fp.newey_west(fit, 0, prewhite=False), robust)
        np.testing.assert_allclose(np.diag(fp.newey_west(fit)), np.diag(robust), rtol=0.3)
        self.assert_same(fp.coef_test(fit, fp.vcov_hc)["Std. Error"] ** 2, np.diag(fp.vcov_hc(fit)))

    @only_if(declares(Scored))
    @only_if(lambda fit: not isinstance(fit, fp.IntervalFit | fp.ClassFit))  # their weights count rows
    def test_robust_covariances_allow_for_the_weights(self):
        data = self.example(300)
        plain = self.fit(data)
        np.testing.assert_allclose(fp.sandwich(self.fit(data, weights=np.full(300, 3))), fp.sandwich(plain), rtol=1e-3)

    @only_if(declares(LinearBasis), is_of_numbers)
    @only_if(lambda fit: not isinstance(fit, fp.GlmFit | fp.VarianceFit))  # their own limits differ
    def test_a_term_s_interval_is_that_of_its_coefficient(self, data):
        fit = self.fit(data)
        centre = data["x"].mean() * fit._model.design.has_intercept
        band = fit.predict(data.head(1).assign(x=centre + 1), "confidence", **self.link_options | {"type": "terms"})
        self.assert_same([band["lwr", "x"].iloc[0], band["upr", "x"].iloc[0]], fit.confint("x").iloc[0])

    @only_if(declares(Scored))
    def test_clusters_of_repeated_rows_add_no_information(self):
        data = self.example(3000).reset_index(names="id")
        once, twice = self.fit(data), self.fit(pd.concat([data, data], ignore_index=True))
        np.testing.assert_allclose(np.diag(fp.vcov_cl(twice, "~ id")), np.diag(fp.sandwich(once)), rtol=0.3)

    @only_if(declares(Classifier), lambda fit: fit._model.theory_intervals)
    def test_classes_have_probabilities_with_intervals_between_0_and_1(self, data):
        fit, new = self.fit(data), data.head(5).assign(x=[-30, 1, 3, 5, 40])
        chances, band = fit.predict(new, type="probs"), fit.predict(new, "confidence", se_fit=True)
        self.assert_same(chances.sum(axis=1), np.ones(5))
        assert fit.predict(new).tolist() == chances.idxmax(axis=1).tolist()
        for level in fit.lev:
            self.assert_same(band[level, "fit"], chances[level])
            assert (np.diff(band[level][["lwr", "fit", "upr"]], prepend=0, append=1) >= 0).all()
        if self.has_coefficients:
            self.assert_same(fit.predict(new, "confidence", se_fit=True, vcov=fit.vcov()), band)

    @only_if(declares(Classifier))
    def test_the_weights_of_classes_count_rows(self, data):
        data = data.assign(w=np.arange(len(data)) % 3)
        counted, repeated = self.fit(data, weights="w"), self.fit(data.loc[data.index.repeat(data.w)])
        self.assert_same(self.predicted(counted, data), self.predicted(repeated, data))
        if self.has_coefficients:
            self.assert_same(counted.tidy(True).iloc[:, 1:], repeated.tidy(True).iloc[:, 1:])
        self.assert_same(*(fit.glance().filter(["bic", "nobs"]) for fit in (counted, repeated)))

    @only_if(declares(Classifier))
    def test_the_curves_of_classes_are_their_probabilities(self, data):
        fit = self.fit(data)
        curves = [line.get_xydata() for line in fit.plot_fit("x").axes[0].lines if line.get_gid() == "fit"]
        expected = fit.predict({"x": curves[0][:, 0], "g": data["g"].mode()[0]}, type="probs")
        self.assert_same(np.array(curves)[:, :, 1].T, expected)

    @only_if(declares(Classes))
    def test_the_means_of_classes_are_their_probabilities(self, data):
        fit = self.fit(data)
        band = fit.predict({"x": data["x"].mean(), "g": "b"}, se_fit=True).to_numpy().reshape(-1, 2)
        for vcov in (None, fit.vcov()):
            means = fp.emmeans(fit, "~ .", at={"g": "b"}, mode="prob", vcov=vcov).to_frame()
            self.assert_same(means[["prob", "SE"]], band)

    @only_if(declares(Regression))
    def test_a_regression_has_leverages_that_sum_to_its_rank(self, data):
        fit = self.fit(data, weights="w")
        self.assert_same(fp.hat_values(fit).sum(), fit.rank)
        self.assert_same((fit.residuals_of("deviance") ** 2).sum(), fit.deviance)

    @only_if(has_distribution)
    def test_simulated_responses_scatter_about_the_fit(self, data):
        fit = self.fit(data)
        drawn = fit.simulate(200, seed=1, use_u=isinstance(fit._model, LatentEffects))
        assert drawn.index.equals(data.index)
        assert fit.simulate(2, seed=1).equals(fit.simulate(2, seed=1))
        errors = drawn.sub(fit.fitted, axis=0).to_numpy()
        assert abs(errors.mean()) < 0.1 * errors.std()
        assert 0.75 < errors.std() / (data[fit.formula.split()[0]] - fit.fitted).std() < 2.5  # a known theta may be off

    @only_if(declares(Quantiles))
    def test_raw_quantiles_hold_their_share_of_the_fitted_rows(self, data):
        band = self.fit(data).predict(data, "prediction", 0.6, method="quantile")
        assert 0.45 < data["y"].between(band["lwr"], band["upr"]).mean() < 0.85
