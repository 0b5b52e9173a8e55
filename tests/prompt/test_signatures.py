"""`help` shows a method's real parameters, and they agree with what it passes them to."""

import inspect
from typing import get_args

import pytest

import formulapi as fp
from formulapi.fits.options import IntervalMethod
from formulapi.intervals.methods.choice import METHODS


def defaults(function):
    named = list(inspect.signature(function).parameters.values())[1:]
    return {each.name: each.default for each in named if each.kind is not each.VAR_KEYWORD}


@pytest.mark.parametrize("cls", [fp.LinearFit, fp.GlmFit, fp.NonlinearFit, fp.QuantileFit, fp.QuantileFits])
@pytest.mark.parametrize("name", ["predict", "augment", "coverage", "confint", "tidy", "summary", "plot", "plot_fit"])
def test_no_method_hides_its_parameters(cls, name):
    assert "**" not in str(inspect.signature(getattr(cls, name)))


@pytest.mark.parametrize("cls", [fp.MarginalMeans, fp.MeansAndContrasts])
@pytest.mark.parametrize("name", ["summary", "confint", "test", "contrast", "pairs", "cld", "plot"])
def test_the_methods_of_means_show_the_options_of_a_summary(cls, name):
    assert {"adjust", "by", "level", "type"} <= set(inspect.signature(getattr(cls, name)).parameters)


def test_an_option_without_its_method_names_the_methods():
    with pytest.raises(fp.FormulapiError, match=r"`n_boot` goes with a `method`.*'bootstrap'"):
        fp.lm("dist ~ speed", fp.data("cars")).confint(n_boot=10)


def test_methods_have_the_defaults_of_what_they_call():
    assert defaults(fp.Fit.augment) == defaults(fp.Fit.predict)
    assert defaults(fp.Fit.plot) == defaults(fp.plot_diagnostics)
    assert defaults(fp.Fit.plot_fit).items() > defaults(fp.plot_fit).items()
    assert set(defaults(fp.Fit.predict)) - set(defaults(fp.Fit.plot_fit)) == {"newdata", "se_fit"}
    for name in ("augment", "coverage", "confint", "tidy"):
        assert defaults(getattr(fp.StackedFit, name)) == defaults(getattr(fp.LinearFit, name))
    assert set(get_args(IntervalMethod)) == set(METHODS)


def test_a_mistyped_option_gets_its_spelling():
    with pytest.raises(fp.FormulapiError, match="Did you mean `n_boot`"):
        fp.lm("dist ~ speed", fp.data("cars")).confint(method="bootstrap", nboot=10)
