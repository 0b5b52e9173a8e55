"""Labelled arguments of distributions and draws."""

import pandas as pd
import pytest

import formulapi as fp


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_sample_takes_probabilities_by_name(kind):
    assert set(fp.sample(["a", "b"], 20, True, kind({"b": 1, "a": 0}))) == {"b"}
    assert set(fp.sample([1, 2], 20, True, kind({2: 1, 1: 0}))) == {2}


def test_labelled_arguments_are_not_recycled_or_crossed():
    cars = fp.data("cars")
    for q, mean in (cars, cars.mean()), (cars[:2], cars.mean()), ({"a": 1, "b": 2}, {"b": 0, "a": 1}):
        with pytest.raises(fp.FormulapiError, match="label"):
            fp.pnorm(q, mean)
