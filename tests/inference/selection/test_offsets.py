"""Offsets where R is no guide, since it ignores or mishandles them."""

import numpy as np
import pytest

import formulapi as fp

MTCARS = fp.data("mtcars")


def test_the_score_of_an_added_term_is_that_of_the_nested_fits():
    small = fp.glm("carb ~ wt + offset(log(hp))", "poisson", MTCARS, weights="cyl")
    nested = small.anova(small.update("~ . + qsec"), test="Rao")["Rao"].iloc[1]
    assert fp.add1(small, "~ . + qsec", test="Rao")["Rao score"].iloc[1] == pytest.approx(nested)


def test_subsets_are_of_the_response_less_the_offset():
    formulas = "mpg ~ wt + hp + offset(qsec)", "I(mpg - qsec) ~ wt + hp"
    np.testing.assert_allclose(*(fp.regsubsets(formula, MTCARS).summary().rss for formula in formulas))


def test_strata_are_of_the_response_less_the_offset():
    formulas = "mpg ~ wt + offset(qsec) + Error(factor(cyl))", "I(mpg - qsec) ~ wt + Error(factor(cyl))"
    np.testing.assert_allclose(*(fp.aov(formula, MTCARS).sigma for formula in formulas))
