import pickle

import numpy as np
import pandas as pd
import pytest

import formulapi as fp
from formulapi import r
from tests.models.contract import ModelContract

MICHAELIS_MENTEN = "rate ~ Vm * conc / (K + conc)"
START = {"Vm": 200, "K": 0.05}


class TestContract(ModelContract):
    def fit(self, data, **options):
        return fp.nls("y ~ a[g] + b * x^c", data, {"a": [4, 4, 4], "b": 2, "c": 1}, **options)


@pytest.fixture
def puromycin():
    return fp.data("Puromycin")


@pytest.fixture
def growth():
    x = np.linspace(-30, 30, 60)
    return pd.DataFrame({"x": x, "y": 5 / (1 + np.exp(-x / 6)) + np.random.default_rng(0).normal(0, 0.1, 60)})


def test_a_linear_curve_gives_the_intervals_of_lm():
    cars, new = fp.data("cars").assign(w=lambda d: 1 / d["speed"]), {"speed": [5, 40], "w": [1, 2]}
    curve = fp.nls("dist ~ a + b * speed", cars, {"a": 0, "b": 0}, weights="w")
    line = fp.lm("dist ~ speed", cars, weights="w")
    np.testing.assert_allclose(curve.confint(), line.confint(), rtol=1e-7)
    for interval in ("confidence", "prediction"):
        np.testing.assert_allclose(curve.predict(new, interval), line.predict(new, interval), rtol=1e-7)


@pytest.mark.parametrize("lower", [None, 0])
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-12, 1e12), (1e15, 1e-20), (1e-60, 1e-60)])
def test_units_do_not_matter(puromycin, x_unit, y_unit, lower):
    plain, units = fp.nls(MICHAELIS_MENTEN, puromycin, START), np.array([y_unit, x_unit])
    data = {"conc": puromycin["conc"] * x_unit, "rate": puromycin["rate"] * y_unit}
    scaled = fp.nls(MICHAELIS_MENTEN, data, pd.Series(START) * units * 3, lower=lower)
    np.testing.assert_allclose(scaled.coef / units, plain.coef, rtol=1e-6)
    np.testing.assert_allclose(scaled.confint() / units[:, None], plain.confint(), rtol=1e-6)


def test_a_midpoint_may_be_a_timestamp(growth):
    plain = fp.nls("y ~ SSlogis(x, A, m, s)", growth)
    late = plain.update(data=growth.assign(x=growth["x"] + 1.7e9))
    np.testing.assert_allclose(late.coef - [0, 1.7e9, 0], plain.coef, atol=1e-5)
    np.testing.assert_allclose(late.vcov(), plain.vcov(), rtol=1e-4)


def test_an_estimate_of_zero_keeps_its_standard_error():
    data = {"x": [-2, -1, 0, 1, 2], "y": [1, 3, 2, 3, 1]}
    fit = fp.nls("y ~ a * exp(b * x)", data, {"a": 1, "b": 0.3})
    np.testing.assert_allclose(fit.vcov().loc["b", "b"], fit.sigma**2 / 40, rtol=1e-6)


@pytest.mark.parametrize("start", [1e-18, 1.8e-15, -3e-15, 1e-13, 1e-11])
def test_a_start_that_is_zero_but_for_rounding(growth, start):
    fits = (fp.nls("y ~ A / (1 + exp((m - x) / s))", growth, {"A": 5, "m": m, "s": 6}) for m in (start, 0))
    np.testing.assert_allclose(*(fit.coef for fit in fits), atol=1e-5)


def test_a_falling_logistic_starts_itself(growth):
    rising = fp.nls("y ~ SSlogis(x, A, m, s)", growth)
    np.testing.assert_allclose(fp.nls("y ~ SSlogis(-x, A, m, s)", growth).coef, rising.coef * [1, -1, -1], rtol=1e-5)


def test_data_without_noise_converges():
    x = np.arange(1.0, 11)
    fit = fp.nls("y ~ a * exp(b * x)", {"x": x, "y": 3 * np.exp(0.2 * x)}, {"a": 1, "b": 0.1})
    np.testing.assert_allclose(fit.coef, [3, 0.2], rtol=1e-12)


def test_a_bound_holds_exactly_and_ends_the_interval(puromycin):
    fit = fp.nls(MICHAELIS_MENTEN, puromycin, {"Vm": 200, "K": 0.1}, lower={"K": 0.07})
    assert fit.coef["K"] == fit.confint("K").iloc[0, 0] == 0.07
    assert fit.coef["Vm"] == pytest.approx(fp.lm("rate ~ 0 + I(conc / (0.07 + conc))", puromycin).coef.iloc[0])


def test_profile_limits_are_where_the_f_test_turns(puromycin):
    fit = fp.nls(MICHAELIS_MENTEN, puromycin, START)
    for limit in fit.confint("K", level=0.9).iloc[0]:
        held = fp.nls(MICHAELIS_MENTEN, puromycin, {"Vm": 200}, env={"K": limit})
        assert held.anova(fit)["Pr(>F)"].iloc[1] == pytest.approx(0.1, rel=1e-6)


def test_a_limit_that_the_profile_never_reaches_is_infinite():
    fit = fp.nls("demand ~ SSasympOrig(Time, A, lrc)", fp.data("BOD"))
    assert fit.confint("lrc", level=0.999).iloc[0].tolist() == [-np.inf, np.inf]
    data = {"x": np.arange(1, 9.0), "y": [1.1, 1.7, 3.3, 3.6, 5.2, 5.5, 7.4, 7.5]}
    limits = fp.nls("y ~ V * x / (K + x)", data, {"V": 50, "K": 50}).confint().loc["V"]
    np.testing.assert_allclose(limits, [22.402, np.inf], rtol=1e-4)


def test_summaries_of_the_data_are_frozen(puromycin):
    fit = fp.nls("rate ~ a * (conc / mean(conc))^b", puromycin, {"a": 100, "b": 0.5})
    np.testing.assert_allclose(fit.predict(puromycin.head(2)), fit.fitted.head(2))


def test_a_branch_that_is_not_taken_costs_no_rows(growth):
    with pytest.warns(fp.FormulapiWarning, match="start at 1"):
        assert fp.nls("y ~ ifelse(x > 0, a + b * log(x), c)", growth, env={}).nobs == len(growth)


def saturating(x, parameters):
    return parameters[0] * x / (parameters[1] + x)


def test_a_python_function_takes_a_vector_of_parameters(puromycin):
    fit = pickle.loads(pickle.dumps(fp.nls("rate ~ f(conc, p)", puromycin, {"p": [200, 0.05]}, env={"f": saturating})))
    expected = fp.nls(MICHAELIS_MENTEN, puromycin, START).predict({"conc": 0.3}, "prediction")
    np.testing.assert_allclose(fit.predict({"conc": 0.3}, "prediction"), expected, rtol=1e-7)


def test_a_function_that_looks_across_rows_does_not_predict(puromycin):
    fit = fp.nls("rate ~ f(conc, a, b)", puromycin, {"a": 1, "b": 1}, env={"f": lambda x, a, b: a + b * (x - x.mean())})
    with pytest.raises(fp.FormulapiError, match="other rows"):
        fit.predict({"conc": 0.3})


def test_refit_is_the_fit_to_those_rows(puromycin):
    fit, rows = fp.nls(MICHAELIS_MENTEN, puromycin, START), np.random.default_rng(1).integers(0, 23, 23)
    np.testing.assert_allclose(
        fit._model.refit(fit._model.frame.take(rows)).coef, fit.update(data=puromycin.iloc[rows]).coef, 1e-6
    )
    with pytest.raises(fp.FormulapiError, match="singular"):
        fit._model.refit(fit._model.frame.take(np.array([0, 1, 0, 1])))


def test_trace_prints_a_line_for_each_iteration(puromycin, capsys):
    fit = fp.nls(MICHAELIS_MENTEN, puromycin, START, trace=True)
    assert f"convergence: {len(capsys.readouterr().out.splitlines()) - 1} " in str(fit)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("rate ~ a * b * conc + c", {"start": {"a": 1, "b": 1, "c": 0}}, "singular.*determine 'a', 'b'\\."),
        ("rate ~ a * exp(b + c * conc)", {"start": {"a": 1, "b": 1, "c": 1}}, "singular"),
        ("I(conc^2) ~ SSmicmen(conc, Vm, K)", {"lower": 0}, "running away"),
        ("I(1 * (conc > 0.2)) ~ SSlogis(conc, A, m, s)", {}, "running away"),
        (MICHAELIS_MENTEN, {"start": {"Vm": 1, "K": 9}, "control": {"maxiter": 1}}, "did not converge.*maxiter"),
        (MICHAELIS_MENTEN, {"start": {"Vm": 1, "K": -0.02}}, "infinite in the row '0', '1'"),
        (MICHAELIS_MENTEN, {"start": {"Vm": 1}}, "`K` is a parameter"),
        (MICHAELIS_MENTEN, {"start": START | {"z": 1}}, "'z', which the formula does not use"),
        (MICHAELIS_MENTEN, {"start": [1, 1]}, "must name the parameters"),
        (MICHAELIS_MENTEN, {"start": {"Vm": "big", "K": 1}}, "`Vm` must be a number"),
        (MICHAELIS_MENTEN, {"start": START, "upper": 100}, "'Vm' lies outside"),
        (MICHAELIS_MENTEN, {"start": START, "lower": [0, 0, 0]}, "one for each"),
        (MICHAELIS_MENTEN, {"start": START, "control": {"iterations": 3}}, "no setting"),
        (MICHAELIS_MENTEN, {"start": START, "subset": "1"}, "2 parameters"),
        ("rate ~ conc", {}, "no parameters"),
        ("rate ~ a[state] * conc", {"start": {"a": [1, 1, 1]}}, "2 levels"),
        ("rate ~ a * conc", {"start": {"a": [1, 1]}}, "needs a subscript"),
        ("rate ~ a * state", {"start": {"a": 1}}, "factor"),
        ("rate ~ max(a, conc)", {"start": {"a": 1}}, "pmax"),
        ("rate / a ~ a * conc", {"start": {"a": 1}}, "one-sided"),
        ("rate ~ SSmicmen(conc, 200, K)", {}, "Pass `start`"),
    ],
)
def test_what_cannot_be_fitted_is_refused(puromycin, formula, options, message):
    with pytest.raises(fp.FormulapiError, match=message):
        fp.nls(formula, puromycin, **options)


def test_a_one_sided_formula_has_no_prediction_interval(puromycin):
    with pytest.raises(fp.FormulapiError, match="no response"):
        fp.nls("~ rate - Vm * conc / (K + conc)", puromycin, START).predict(interval="prediction")


def test_bootstrap_limits_lie_near_those_of_the_profile(puromycin):
    fit = fp.nls(MICHAELIS_MENTEN, puromycin, START)
    resampled = fit.confint("Vm", method="bootstrap", resample="residual", n_boot=100, seed=1)
    np.testing.assert_allclose(resampled, fit.confint("Vm"), rtol=0.05)


def test_poor_starts_are_overcome():
    x = -np.arange(1, 101) / 10
    data = {"x": x, "y": 100 + 10 * np.exp(x / 2) + np.random.default_rng(1).normal(0, 0.1, 100)}
    fit = fp.nls("y ~ c + a * exp(b * x)", data, {"c": 1, "a": 1, "b": 1})
    np.testing.assert_allclose(fit.coef, [100, 10, 0.5], rtol=0.02)
    bod = fp.data("BOD").assign(demand=lambda d: 10 * d["demand"])
    fit = fp.nls("demand ~ a * (1 - exp(-b * Time))", bod, {"a": 1, "b": 1})
    np.testing.assert_allclose(fit.fitted, fp.nls("demand ~ SSasympOrig(Time, a, b)", bod).fitted, rtol=1e-6)


@pytest.mark.parametrize("seed", [2, 9, 28, 31])
def test_a_minimum_on_a_corner_is_refused_with_the_way_out(seed):
    x = np.arange(1.0, 21)
    stick = {"x": x, "y": 1 + 0.2 * x + np.maximum(x - 10, 0) + np.random.default_rng(seed).normal(size=20)}
    start = {"a": 1, "b": 0.1, "c": 1}
    with pytest.raises(fp.FormulapiError, match=r"k = 10,.*corner.*write that value in the formula"):
        fp.nls("y ~ a + b * x + c * pmax(x - k, 0)", stick, start | {"k": 9.5})
    left, corner, right = (
        fp.nls(f"y ~ a + b * x + c * pmax(x - {k}, 0)", stick, start).deviance for k in (9.999, 10, 10.001)
    )
    assert left > corner < right


def test_glht_of_the_parameters():
    """The numbers are those of multcomp in R 4.5."""
    fit = r.nls("rate ~ Vm * conc / (K + conc)", fp.data("Puromycin"), start={"Vm": 200, "K": 0.05})
    tests = r.glht(fit, ["Vm = 200", "K = 0.05"]).summary()
    assert tests["z value"].tolist() == pytest.approx([-1.049, 0.965], abs=1e-3)
    assert tests["Pr(>|z|)"].tolist() == pytest.approx([0.417, 0.468], abs=1e-3)
    with pytest.raises(fp.FormulapiError, match="glht"):
        fp.joint_tests(fit)
