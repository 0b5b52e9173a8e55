"""cross_validate with scikit-learn's splitters."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import model_selection as splitters

import formulapi as fp

AIR = fp.data("airquality")
COMPLETE = AIR.dropna(subset="Ozone")
FORMULA = "Ozone ~ ns(Temp, 3) + Wind"


@pytest.mark.parametrize(
    "splitter",
    [
        splitters.KFold(3),
        splitters.TimeSeriesSplit(3, gap=5),
        splitters.ShuffleSplit(3, random_state=0),
        splitters.RepeatedKFold(n_splits=3, n_repeats=2, random_state=0),
    ],
)
def test_each_split_is_a_fit_to_its_training_rows_alone(splitter):
    parts = [(COMPLETE.iloc[train], COMPLETE.iloc[test]) for train, test in splitter.split(COMPLETE)]
    errors = pd.concat([test["Ozone"] - fp.lm(FORMULA, train).predict(test) for train, test in parts])
    result = fp.cross_validate(fp.lm(FORMULA, COMPLETE), splitter)
    assert_allclose(result.residuals, errors.sort_index(kind="stable"))
    assert result.residuals.index.equals(errors.index.sort_values())
    assert (result.folds, result.mse) == (len(parts), pytest.approx(np.mean(errors**2)))


@pytest.mark.parametrize("groups", ["Month", AIR["Month"], COMPLETE["Month"].to_numpy()])
def test_groups_follow_the_rows_that_were_used(groups):
    fit = fp.lm(FORMULA, AIR, na_action="na.exclude")
    result = fp.cross_validate(fit, splitters.LeaveOneGroupOut(), groups=groups)
    pd.testing.assert_series_equal(result.predictions, fp.cross_validate(fit, AIR["Month"]).predictions)


@pytest.mark.parametrize(
    ("folds", "options", "message"),
    [
        (splitters.GroupKFold(), {}, "GroupKFold cannot split"),
        (splitters.GroupKFold(), {"groups": "month"}, "Did you mean `Month`"),
        (splitters.GroupKFold(), {"groups": [1, 2]}, "a label for each row"),
        (splitters.KFold(), {"seed": 1}, "random_state"),
        (splitters.PredefinedSplit(AIR["Month"]), {}, "116 rows that the fit used"),
        (splitters.KFold, {}, r"KFold\(\)"),
        (5, {"groups": "Month"}, "goes with a splitter"),
    ],
)
def test_refusals(folds, options, message):
    with pytest.raises(fp.FormulapiError, match=message):
        fp.cross_validate(fp.lm(FORMULA, AIR), folds, **options)
