"""A formula of several parts is prepared once, and keeps its special terms."""

import numpy as np
import pytest

import formulapi as fp
from formulapi.design.prepare import Reading
from formulapi.formula.deparse import deparse
from formulapi.frame.call import record
from tests.models.contract import example_data

READING = Reading(specials=("|", "Error"))


def call_of(formula, data, env=None):
    return record(call_of, locals(), READING.grammar)


def test_special_terms_share_the_rows_and_get_their_own_designs():
    data = example_data().assign(id=[str(1000 + i // 2) for i in range(120)], block=list("pq") * 60)
    data.loc["r1", "id"], data.loc["r2", "w"] = None, np.nan
    frame, design = READING.prepare(call_of("y ~ x + (w | id) + Error(block)", data))
    assert (len(frame), design.column_names) == (118, ["(Intercept)", "x"])
    parts = {name: part.column_names for name, part in design.keeping(["x"]).parts.items()}
    assert parts == {"w | id": ["(Intercept)", "w"]}
    assert {"id", "block"} <= frame.stores.keys()


@pytest.mark.parametrize(
    ("change", "expected"),
    [(". ~ . - x + w", "y ~ w + (1 | g)"), (". ~ . - x", "y ~ (1 | g)"), (". ~ . - (1 | g)", "y ~ x")],
)
def test_an_update_keeps_them(change, expected):
    assert deparse(READING.tidied(call_of("y ~ x + (1 | g)", example_data()).updated_formula(change))) == expected


@pytest.mark.parametrize(
    "call",
    [
        lambda d: fp.lm("y ~ x + (1 | g)", d),
        lambda d: fp.hetlm("y ~ x", d, "~ x + (1 | g)"),
        lambda d: fp.t_test("y ~ Error(g)", d),
        lambda d: fp.vcov_cl(fp.lm("y ~ x", d), "~ count + (1 | g)"),
        lambda d: fp.step(fp.lm("y ~ x", d), "~ . + (1 | g)"),
    ],
)
def test_whatever_does_not_know_them_refuses_them(call):
    with pytest.raises(fp.FormulapiError, match="not supported"):
        call(example_data())


def test_step_keeps_the_variance_that_it_started_with():
    chosen = fp.step(fp.hetlm("y ~ x + w", example_data()), trace=0, k=8)
    assert (list(chosen.coef.index), list(chosen.variance_coef.index)[1:]) == (["(Intercept)", "x"], ["x", "w"])


def test_a_one_sided_curve_has_no_coverage_either():
    data = example_data()
    with pytest.raises(fp.FormulapiError, match="one-sided"):
        fp.nls("~ y - a * x", data, {"a": 1}).coverage(data)


@pytest.mark.parametrize("small_sample", [True, False])
def test_the_variance_of_hetlm_is_a_named_predictor(small_sample):
    data = example_data()
    fit = fp.hetlm("y ~ x + offset(w)", data, "~ g", small_sample=small_sample)
    variance = fit.predictor("variance")
    np.testing.assert_allclose(variance.predict({"g": "b"}), fit.variance_coef[["(Intercept)", "gb"]].sum())
    np.testing.assert_allclose(fp.emmeans(variance, "g")["SE"].iloc[0], variance.tidy()["std_error"].iloc[0])
    assert fit.predictor("mean").tidy().equals(fit.tidy())
