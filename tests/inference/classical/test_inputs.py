"""Whatever a test is given, it gives a result or our error, and leaves the input alone."""

import copy
import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest

import formulapi as fp

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")

TESTS = "var bartlett levene kruskal friedman wilcox ks pairwise_t chisq fisher mcnemar prop binom t"
FUNCTIONS = [getattr(fp, f"{name}_test") for name in TESTS.split()] + [fp.ccf, fp.bc_power, fp.p_adjust, fp.hat]
FUNCTIONS += [fp.acf, fp.pacf, fp.power_transform, fp.durbin_watson_test, fp.oneway_test]
INPUTS = [
    None,
    3,
    "y ~ g",
    [],
    [np.nan] * 4,
    [0, 0, 0, 0],
    [2.0, 2.0, 2.0, 2.0],
    np.array([1.0, 4, 2, 9]),
    pl.Series([1, None, 1, 2]),
    ["a", "b", "a", "b"],
    [1, np.inf, -1, 3],
    [[1, 2], [3, 0]],
    [[1, 2], [3]],
    {"a": 1, "b": 2},
    pd.DataFrame({"y": [1.0, 2, 4, 4], "g": [1, 1, 2, 2]}),
]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_a_result_or_our_error(function):
    given, raw = copy.deepcopy(INPUTS), []
    for first, second in itertools.product(given, given):
        try:
            result = function(first, second)
            assert str(result)
            assert not isinstance(result, fp.HypothesisTest) or 0 <= result.p_value <= 1
        except fp.FormulapiError:
            pass
        except Exception as error:
            raw.append(f"{first!r:.30}, {second!r:.30}: {error!r:.90}")
    assert not raw, "\n".join(raw)
    assert repr(given) == repr(INPUTS)


@pytest.mark.parametrize("function", [fp.var_test, fp.bartlett_test, fp.oneway_test, fp.levene_test])
def test_a_large_offset_costs_no_digits(function):
    teeth = fp.data("ToothGrowth").assign(len=lambda table: table.len.round())
    near, far = (function(f"I(len + {offset}) ~ supp", teeth).tidy().statistic[0] for offset in (0, 2**40))
    assert far == pytest.approx(near, rel=1e-10)


def test_groups_pair_with_values_by_the_one_rule():
    chicks = fp.data("chickwts")
    with pytest.raises(fp.FormulapiError, match="by position or by label"):
        fp.kruskal_test(chicks.weight, chicks.feed[::-1])


def test_a_column_that_a_method_hides_is_named():
    table = pd.DataFrame({"count": [1, 2, 3, 5], "g": list("aabb")})
    with pytest.raises(fp.FormulapiError, match=r'table\["count"\]'):
        fp.bartlett_test(table.count, table.g)


def test_tidy_names_each_estimate_and_degree_of_freedom():
    assert list(fp.prop_test([3, 9], [20, 20]).tidy())[:3] == ["estimate1", "estimate2", "statistic"]
    assert fp.var_test([1, 2, 4], [1, 5]).tidy()[["num_df", "den_df"]].to_numpy().tolist() == [[2, 1]]
    assert fp.power_t_test([10, 20], 1).tidy().n.tolist() == [10, 20]
