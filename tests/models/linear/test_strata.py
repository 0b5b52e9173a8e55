"""Error strata and split terms, beyond the recorded answers."""

import pickle

import numpy as np
import pandas as pd
import pytest

import formulapi as fp


def repeated_measures(subjects, seed=1):
    table = fp.expand_grid(a=list("pqr"), b=list("uv"), s=[f"s{i}" for i in range(subjects)])
    return table.assign(g=np.arange(len(table)) // 6 % 2 == 0, y=np.random.default_rng(seed).normal(size=len(table)))


@pytest.mark.parametrize("errors", ["s", "s / a", "s / (a * b)", "s + a:b", "s:a + s:b"])
@pytest.mark.parametrize("dropped", [0, 5])
def test_each_stratum_is_its_error_terms_sequential_sum_of_squares(errors, dropped):
    table = repeated_measures(8).sample(48 - dropped, random_state=1)
    strata = fp.aov(f"y ~ g * a + Error({errors})", table).tidy().groupby("stratum", sort=False)[["df", "sumsq"]].sum()
    sequential = fp.aov(f"y ~ {errors}", table).tidy()
    np.testing.assert_allclose(strata, sequential[["df", "sumsq"]])


def test_more_subjects_than_a_model_matrix_has_columns():
    fit = fp.aov("y ~ g * a * b + Error(s / (a * b))", repeated_measures(6000))
    assert fit.df_residual.to_dict() == {"s": 5998, "s:a": 11996, "s:b": 5998, "s:a:b": 11996}


def test_units_and_offsets_do_not_move_a_covariate_between_strata():
    table = repeated_measures(8).assign(x=lambda d: np.sqrt(d.index // 6))
    plain, small, far = (fp.aov(f"y ~ I({x}) + Error(s)", table).tidy() for x in ("x", "x / 1e9", "x + 1e7"))
    for other in (small, far):
        np.testing.assert_allclose(other[["df", "sumsq"]], plain[["df", "sumsq"]], rtol=1e-6)


def test_subjects_coded_as_numbers_are_refused():
    with pytest.raises(fp.FormulapiError, match=r"Write factor\(id\)"):
        fp.aov("y ~ a + Error(id)", repeated_measures(4).assign(id=np.arange(24) // 6))


def test_a_pickle_keeps_the_results_and_no_other_column():
    fit = fp.aov("y ~ a + Error(s)", repeated_measures(4).assign(note="private"))
    stored = pickle.dumps(fit)
    assert b"private" not in stored
    assert str(pickle.loads(stored).summary()) == str(fit.summary())
    pd.testing.assert_frame_equal(pickle.loads(stored).residuals, fit.residuals)


def test_the_parts_of_an_interaction_split_on_both_factors_add_up():
    fit = fp.aov("uptake ~ ordered(conc) * Type", fp.data("CO2"))
    table = fit.summary(split={"ordered(conc)": {"L": 1, "rest": range(2, 7)}, "Type": {"all": 1}}).to_frame()
    whole, *parts = table.filter(like="):Type", axis=0)[["Df", "Sum Sq"]].to_numpy()
    np.testing.assert_allclose(np.sum(parts, axis=0), whole)


def test_unbalanced_tables_have_no_standard_errors():
    with pytest.warns(fp.FormulapiWarning, match="unbalanced"):
        assert fp.model_tables(fp.aov("weight ~ feed", fp.data("chickwts")), se=True).se is None
