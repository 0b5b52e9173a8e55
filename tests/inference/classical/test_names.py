"""Counts and probabilities pair by their names, and an argument is refused only if it would mislead."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import formulapi as fp
from formulapi import r

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")
mtcars = fp.data("mtcars")
x, y = [1.1, 2.7, 3.2, 4.9, 6.5], [0.4, 2.9, 1.6, 2.2, 5.1]


@pytest.mark.parametrize("counts", [mtcars.cyl.value_counts(), r.table(mtcars.cyl), {8: 14, 4: 11, 6: 7}])
@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_probabilities_go_by_name(counts, kind):
    found = fp.chisq_test(counts, p=kind({6: 0.2, 8: 0.5, 4: 0.3}))
    assert found.statistic == pytest.approx(stats.chisquare([11, 7, 14], [9.6, 6.4, 16]).statistic)


def test_truth_values_and_codes_are_names():
    assert fp.chisq_test(r.table([True] * 30 + [False] * 10), p={True: 0.75, False: 0.25}).statistic == 0
    assert fp.chisq_test(pd.Series([0] * 30 + [1] * 10).value_counts(), p={1: 0.25, 0: 0.75}).statistic == 0


@pytest.mark.parametrize("p", [{"B": 0.3, "A": 0.7}, {"b": 0.3, "c": 0.7}, {"a": 0.3, "b": 0.3, "c": 0.4}])
def test_other_names_are_refused(p):
    with pytest.raises(fp.FormulapiError, match="same names"):
        fp.chisq_test({"a": 30, "b": 10}, p=p)


def test_trials_and_null_proportions_go_by_name():
    wanted, p = fp.prop_test([15, 25], [50, 80], [0.2, 0.4]).statistic, {"b": 0.4, "a": 0.2}
    assert fp.prop_test({"a": 15, "b": 25}, pd.Series({"b": 80, "a": 50}), p).statistic == wanted
    assert fp.prop_test([15, 25], {"a": 50, "b": 80}, p).statistic == wanted
    assert fp.prop_test(pd.DataFrame([[15, 35], [25, 55]], ["a", "b"]), p=p).statistic == wanted
    assert fp.prop_test({"won": {"a": 15, "b": 25}, "lost": {"b": 55, "a": 35}}, p=p).statistic == wanted


@pytest.mark.parametrize("test", [fp.binom_test, fp.prop_test])
def test_the_commoner_outcome_is_not_taken_for_the_success(test):
    for outcomes in mtcars.mpg > 25, mtcars.am, mtcars.am.map({0: "no", 1: "yes"}), mtcars.am + 1:
        for tally in outcomes.value_counts(), outcomes.value_counts(normalize=True), outcomes.value_counts().to_frame():
            with pytest.raises(fp.FormulapiError, match="which is the success"):
                test(tally, p=0.2)
    with pytest.raises(fp.FormulapiError, match="Put True first"):
        test({False: 26, True: 6})
    assert test((mtcars.mpg < 25).value_counts()).estimate == 26 / 32
    assert test(r.table(mtcars.mpg < 25)).estimate == 6 / 32  # a table's order is R's


def test_unnamed_values_do_not_follow_the_order_of_the_counts():
    tally, p = mtcars.cyl.value_counts(), [0.3, 0.2, 0.5]
    for call in lambda: fp.chisq_test(tally, p=p), lambda: fp.prop_test(tally, [20, 30, 40]):
        with pytest.raises(fp.FormulapiError, match="no names to pair by"):
            call()
    assert fp.chisq_test(tally.sort_index(), p=p).statistic == fp.chisq_test([11, 7, 14], p=p).statistic
    assert fp.chisq_test(tally, p=[1 / 3] * 3).statistic == pytest.approx(fp.chisq_test(tally).statistic)


def test_the_rows_of_a_table_go_by_name():
    rows = [mtcars.cyl[mtcars.am == am].value_counts() for am in (0, 1)]
    wanted = fp.fisher_test(mtcars.am, mtcars.cyl).p_value
    for table in rows, dict(zip("ab", rows, strict=True)), r.rbind(*rows), r.cbind(*rows):
        assert fp.fisher_test(table).p_value == pytest.approx(wanted)


def test_mcnemar_of_a_table_whose_categories_differ():
    before, after = ["mild"] * 30 + ["severe"] * 30, ["none"] * 18 + ["mild"] * 34 + ["none"] * 8
    for table in r.table(before, after), pd.crosstab(np.array(before), np.array(after)):
        found = fp.mcnemar_test(table)
        assert (found.statistic, found.parameter) == (18 + 22 + 8, 3)


@pytest.mark.parametrize("name", ["All", "Total", "Gesamt"])
@pytest.mark.parametrize("test", [fp.chisq_test, fp.fisher_test, fp.mcnemar_test, r.prop_table])
def test_margins_are_refused(test, name):
    with pytest.raises(fp.FormulapiError, match="Leave the margins out"):
        test(pd.crosstab(mtcars.vs, mtcars.am, margins=True, margins_name=name))


def test_one_margin_is_refused_and_a_chance_sum_is_not():
    table = pd.crosstab(mtcars.vs, mtcars.am, margins=True, margins_name="Total")
    for call in lambda: fp.chisq_test(table.iloc[:-1]), lambda: fp.prop_test(table[1], table["Total"]):
        with pytest.raises(fp.FormulapiError, match="Leave the margins out"):
            call()
    assert fp.chisq_test({"a": 10, "b": 10, "small": 20}).statistic == pytest.approx(5)
    assert fp.chisq_test(pd.DataFrame(np.full((2, 2), 5), ["n", "y"], ["n", "y"])).statistic == 0


def test_counts_of_pairs_have_two_readings():
    with pytest.raises(fp.FormulapiError, match="unstack"):
        fp.chisq_test(mtcars[["vs", "am"]].value_counts())


@pytest.mark.parametrize(
    ("test", "needed", "redundant"),
    [
        (partial(r.t_test, x, y), {"paired": True}, {"var_equal": True}),
        (partial(r.wilcox_test, x, y), {}, {"conf_level": 0.9}),
        (partial(r.cor_test, x, y), {"method": "kendall"}, {"conf_level": 0.9}),
        (partial(r.cor_test, x, y), {}, {"exact": True}),
        (partial(r.ks_test, x, "pnorm"), {}, {"simulate_p_value": True}),
        (partial(r.chisq_test, [20, 30]), {}, {"B": 99, "rescale_p": True}),
        (partial(r.fisher_test, [[1, 2], [3, 4]]), {}, {"simulate_p_value": True}),
        (partial(r.fisher_test, [[1, 2, 3], [3, 4, 1]]), {}, {"conf_level": 0.9}),
        (partial(r.prop_test, [3, 8, 9], [20, 20, 30]), {}, {"conf_level": 0.9}),
        (partial(r.power_t_test, 20, 1), {"alternative": "one.sided"}, {"strict": True}),
        (partial(r.var, x), {"use": "complete.obs"}, {"na_rm": True}),
    ],
)
def test_a_redundant_argument_changes_nothing(test, needed, redundant):
    assert repr(test(**needed, **redundant)) == repr(test(**needed))


@pytest.mark.parametrize(
    "call",
    [
        lambda: fp.ks_test(x, "pnorm", exact=False, simulate_p_value=True),
        lambda: fp.prop_test([3, 8, 9], [20, 20, 30], alternative="less"),
    ],
)
def test_an_argument_without_an_effect_is_refused(call):
    with pytest.raises(fp.FormulapiError, match="has no effect"):
        call()
