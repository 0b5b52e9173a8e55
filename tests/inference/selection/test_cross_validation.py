"""Cross-validation gives what fitting each fold's own table would."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import formulapi as fp
from formulapi.r import cv_glm

MTCARS = fp.data("mtcars")


@pytest.mark.parametrize("folds", [None, np.arange(32) % 4])
@pytest.mark.parametrize(
    "right",
    ["ns(hp, 4)", "poly(hp, 2) * wt", "0 + scale(hp)", "scale(hp):wt", "I(wt > median(wt)) + offset(hp / mean(hp))"],
)
def test_each_fold_learns_for_itself(right, folds):
    labels, expected = np.arange(32) if folds is None else folds, np.empty(32)
    for fold in set(labels):
        expected[labels == fold] = fp.lm(f"mpg ~ {right}", MTCARS[labels != fold]).predict(MTCARS[labels == fold])
    assert_allclose(fp.cross_validate(fp.lm(f"mpg ~ {right}", MTCARS), folds).predictions, expected)


def test_cv_glm_gives_the_error_of_r():
    assert_allclose(cv_glm(MTCARS, fp.glm("mpg ~ ns(hp, 4)", "gaussian", MTCARS)).delta[0], 11.01151, rtol=1e-6)
