"""No public function or method meets an unknown or ambiguous keyword with a raw exception."""

import contextlib
import doctest
import inspect

import pytest

import formulapi as fp
from formulapi import r
from formulapi._support.argument_names import checked

pytestmark = pytest.mark.filterwarnings("ignore")

FUNCTIONS = {
    f"{package.__name__}.{name}": thing
    for package in (fp, r)
    for name in package.__all__
    if callable(thing := getattr(package, name)) and not inspect.isclass(thing)
}
# These name their values, columns or factors by keyword, or hand keywords on to be checked later.
TAKE_ANY_NAME = {
    "boot",
    "c",
    "bind_columns",
    "bind_rows",
    "combine",
    "frame_of",
    "cbind",
    "data_frame",
    "expand_grid",
    "rbind",
    "table",
    "mcp",
    "loess_control",
}

# Aliases have no example to take a call from.
FIT = fp.lm("mpg ~ wt + factor(cyl)", fp.data("mtcars"))
MEANS = fp.emmeans(FIT, "cyl")
ALIAS_ARGUMENTS = {
    "allEffects anova anova_glm anova_lm augment coefci coeftest confint confint_glm confint_lm margins": (FIT,),
    "joint_tests ref_grid summary summary_aov summary_glm summary_lm tidy update vcovCL": (FIT,),
    "avPlot crPlot deltaMethod linearHypothesis": (FIT, "wt"),
    "emmeans emmip lsmeans": (FIT, "~ cyl"),
    "emtrends": (FIT, "~ cyl", "wt"),
    "effect Effect": ("wt", FIT),
    "cld contrast pairs test": (MEANS,),
    "regsubsets": ("mpg ~ wt + hp", fp.data("mtcars")),
    "loess_control lmerControl glmerControl lmeControl": (),
    "bam": ("mpg ~ s(wt)", "gaussian", fp.data("mtcars")),
    "plot_gam plot_Gam": (fp.gam("mpg ~ s(wt)", data=fp.data("mtcars")),),
    "eff_size": (MEANS, 1, 10),
}


class FirstCallError(Exception):
    pass


def call_in_example(function):
    """The arguments of the first call of a function in its own docstring, or those listed for an alias."""
    if ">>>" not in function.__doc__:
        (arguments,) = (each for names, each in ALIAS_ARGUMENTS.items() if function.__qualname__ in names.split())
        return arguments, {}

    def stop(*arguments, **options):
        raise FirstCallError(arguments, options)

    scope, own = {name: getattr(r, name) for name in r.__all__}, function.__wrapped__.__name__
    with pytest.MonkeyPatch.context() as patch, pytest.raises(FirstCallError) as caught:
        scope[own] = stop
        if own in fp.__all__:
            patch.setattr(fp, own, stop)
        for example in doctest.DocTestParser().get_examples(function.__doc__):
            exec(example.source, scope)  # noqa: S102
    return caught.value.args


def takes_others(function):
    return any(each.kind is each.VAR_KEYWORD for each in inspect.signature(function).parameters.values())


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function(name):
    function = FUNCTIONS[name]
    arguments, options = call_in_example(function) if takes_others(function) else ((), {})
    if name.rpartition(".")[2] not in TAKE_ANY_NAME:
        with pytest.raises(fp.FormulapiError, match=r"no.such.thing"):
            function(*arguments, **options, no_such_thing=1)
    # These may be the names that the function, or one behind it, has for what it was given by position.
    for key in {"fit", "object", "formula", "data", "self"} - {*options, *inspect.signature(function).parameters}:
        with contextlib.suppress(fp.FormulapiError):
            function(*arguments, **options, **{key: 1})


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_ambiguous_abbreviation(name):
    function = FUNCTIONS[name]
    parameters = inspect.signature(function).parameters.values()
    names = {each.name for each in parameters if "VAR" not in each.kind.name} - {*getattr(function, "passed_on", ())}
    initials = [each[0] for each in names]
    for letter in {letter for letter in initials if initials.count(letter) > 1} - names:
        with pytest.raises(fp.FormulapiError, match=None if takes_others(function) else f"`{letter}`"):
            function(**{letter: object()})


def test_a_call_that_does_not_fit_the_signature():
    with pytest.raises(fp.FormulapiError, match="multiple values for argument 'formula'"):
        fp.lm("mpg ~ wt", formula="mpg ~ hp")
    with pytest.raises(fp.FormulapiError, match=r"missing a required argument: 'formula'"):
        fp.lm(data=CARS)


def test_a_type_error_in_the_users_function_stays_as_it_is():
    with pytest.raises(TypeError, match="len"):
        checked(lambda x: len(x), "length")(1)


CARS = fp.data("mtcars").assign(gears=lambda cars: cars.gear.astype("category").cat.as_ordered())
RESULTS = {
    "lm": lambda: fp.lm("mpg ~ wt + gears", CARS),
    "several responses": lambda: fp.lm("cbind(mpg, hp) ~ wt", CARS),
    "manova": lambda: fp.manova("cbind(mpg, hp) ~ wt", CARS),
    "aov": lambda: fp.aov("mpg ~ gears", CARS),
    "strata": lambda: fp.aov("yield ~ N + Error(block)", fp.data("npk")),
    "glm": lambda: fp.glm("am ~ wt", "binomial", CARS),
    "gls": lambda: fp.gls("mpg ~ wt", CARS),
    "lmer": lambda: fp.lmer("mpg ~ wt + (1 | cyl)", CARS),
    "nls": lambda: fp.nls("mpg ~ a + b / wt", CARS, start={"a": 1, "b": 10}),
    "rlm": lambda: fp.rlm("mpg ~ wt", CARS),
    "rq": lambda: fp.rq("mpg ~ wt", data=CARS),
    "quantiles": lambda: fp.rq("mpg ~ wt", [0.3, 0.6], CARS),
    "polr": lambda: fp.polr("gears ~ wt", CARS),
    "loess": lambda: fp.loess("mpg ~ wt", CARS),
    "penalty": lambda: fp.glmnet("mpg ~ wt + hp", CARS, lambda_=1),
    "path": lambda: fp.glmnet("mpg ~ wt + hp", CARS),
    "chosen penalty": lambda: fp.cv_glmnet("mpg ~ wt + hp", CARS, foldid=[1, 2, 3, 4] * 8),
    "tree": lambda: fp.tree("mpg ~ wt", CARS, seed=1),
    "arima": lambda: fp.arima(fp.data("LakeHuron"), (1, 0, 0)),
    "means": lambda: fp.emmeans(fp.lm("mpg ~ gears", CARS), "gears"),
    "Tukey": lambda: fp.tukey_hsd(fp.aov("mpg ~ gears", CARS)),
    "subsets": lambda: fp.regsubsets("mpg ~ wt + hp", CARS),
    "table": lambda: CARS[["mpg", "wt"]],
    "column": lambda: CARS.mpg,
}
GENERICS = [
    "anova",
    "augment",
    "cld",
    "confint",
    "contrast",
    "pairs",
    "plot",
    "predict",
    "summary",
    "test",
    "tidy",
    "update",
]


@pytest.mark.parametrize("kind", RESULTS)
def test_every_method_and_generic(kind):
    result = RESULTS[kind]()
    for name in GENERICS:
        with pytest.raises(fp.FormulapiError):
            getattr(r, name)(result, no_such_thing=1)
    is_ours = type(result).__module__.startswith("formulapi")
    for name, _ in inspect.getmembers(type(result), inspect.isfunction) if is_ours else ():
        if not name.startswith("_"):
            with pytest.raises(fp.FormulapiError):
                getattr(result, name)(no_such_thing=1)
