"""Subscripts inside a formula."""

import numpy as np

import formulapi as fp


def test_a_column_of_some_rows_of_a_table():
    air = fp.data("airquality")
    fit = fp.lm("air[air$Ozone > 50, ]$Wind ~ air[air$Ozone > 50, ]$Temp")
    assert np.allclose(fit.coef, fp.lm("Wind ~ Temp", air[air.Ozone > 50]).coef)
