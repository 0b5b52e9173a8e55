"""`formulapi.r` completes argument names as R does, and `formulapi` suggests them."""

import inspect
import pickle
import warnings

import pytest

import formulapi as fp
from formulapi import r

cars, mtcars = fp.data("cars"), fp.data("mtcars")
fit = fp.lm("dist ~ speed", cars)


@pytest.mark.parametrize("name", [name for name in r.__all__ if inspect.isfunction(getattr(r, name))])
def test_every_function_is_covered_and_pickles(name):
    function = getattr(r, name)
    assert str(inspect.signature(function)) == str(inspect.signature(function.__wrapped__))
    assert pickle.loads(pickle.dumps(function)) is function


def test_a_generic_completes_the_arguments_of_the_method():
    full = fit.predict({"speed": 9}, interval="prediction", level=0.9, se_fit=True)
    assert full.equals(r.predict(fit, new={"speed": 9}, int="pred", lev=0.9, se=True))
    assert r.update(fit, weight="speed").coef.equals(fp.lm("dist ~ speed", cars, weights="speed").coef)


def test_arguments_that_are_passed_on_are_completed():
    groups = fp.lm("mpg ~ factor(cyl)", mtcars)
    assert r.emmeans(groups, "cyl", lev=0.8).to_frame().equals(fp.emmeans(groups, "cyl", level=0.8).to_frame())
    assert r.vcovCL(groups, mtcars.gear, cadj=False).equals(fp.vcov_cl(groups, mtcars.gear, cadjust=False))
    assert len(r.regsubsets("mpg ~ .", mtcars, nv=2).summary().rss) == 2


def test_the_steps_of_a_forecast_may_be_abbreviated():
    assert len(r.predict(fp.naive(cars.dist.to_numpy()), n_a=3)) == 3


def test_the_callers_variables_and_names_are_still_read():
    power, own = 2, cars[:30]
    found = r.lm("dist ~ I(speed^power)", dat=own, weight="speed^-power")
    assert found.coef.iloc[1] == fp.lm("dist ~ I(speed^2)", own, weights=own.speed**-power).coef.iloc[1]
    assert "data = own" in found.call.text()


def test_a_warning_points_at_the_callers_line():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        r.lm("dist ~ log(speed - 5)", dat=cars)
    assert caught[0].filename == __file__


def test_positional_arguments_step_over_named_ones():
    assert r.pnorm(3, 2, mean=1) == r.pnorm(3, 1, 2)
    for package in (fp, r):
        assert package.glm("am ~ wt", mtcars, family=package.binomial).coef.equals(
            fp.glm("am ~ wt", "binomial", mtcars).coef
        )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.glm("am ~ wt", f="binomial"), "could be any of 'formula', 'family'"),
        (lambda: r.lm("dist ~ speed", cars, w="speed", wei="speed"), "given twice"),
        (lambda: r.lm("dist ~ speed", cars, wieghts="speed"), "Did you mean `weights`"),
        (lambda: fp.lm("dist ~ speed", cars, weight="speed"), "Did you mean `weights`"),
        (lambda: fit.predict(int="confidence"), "Did you mean `interval`"),
        (lambda: fit.update(sub="speed > 9"), "Did you mean `subset`"),
    ],
)
def test_what_cannot_be_completed_is_explained(call, message):
    with pytest.raises(fp.FormulapiError, match=message) as caught:
        call()
    assert isinstance(caught.value, TypeError)
