"""What holds for every public result that is not a fit."""

import copy
import functools
import inspect
import warnings

import numpy as np
import pandas as pd
import pytest

import formulapi as fp
from formulapi import r
from formulapi.protocols import Fitted
from formulapi.report.printout import Printout, TablePrintout


@functools.cache
def results():
    cars, npk, pines = fp.data("mtcars"), fp.data("npk"), fp.data("Loblolly")
    fit, plots = fp.lm("mpg ~ wt + hp", cars), fp.aov("yield ~ N * P", npk)
    mixed, means = fp.lmer("height ~ age + (1 | Seed)", pines), fp.emmeans(plots, "N", by="P")
    resampled = fp.boot(cars.mpg.to_numpy(), lambda values, rows: values[rows - 1].mean(), 99)
    powers, subsets = fp.power_transform(fit), fp.regsubsets("mpg ~ wt + hp + qsec", cars)
    gls, logit = fp.gls("mpg ~ wt", cars), fp.glm("am ~ wt", "binomial", cars)
    doses = fp.data("Indometh").query("time <= 0.75")
    classes = fp.multinom("factor(gear) ~ wt", cars)
    summarised = [
        fit,
        plots,
        logit,
        gls,
        mixed,
        powers,
        subsets,
        means,
        fp.aov("yield ~ N + Error(block)", npk),
        fp.lm("cbind(mpg, qsec) ~ wt", cars),
        fp.glm_nb("breaks ~ wool", fp.data("warpbreaks")),
        fp.hetlm("mpg ~ wt", cars),
        fp.rlm("mpg ~ wt", cars),
        fp.rq("mpg ~ wt", 0.5, cars),
        fp.rq("mpg ~ wt", [0.3, 0.6], cars),
        fp.nls("mpg ~ a + b / wt", cars, start={"a": 1, "b": 10}),
        fp.intreg("cbind(mpg - 1, mpg + 1) ~ wt", cars),
        (cox := fp.coxph("Surv(mpg, vs) ~ wt", cars)),
        (curves := fp.survfit("Surv(mpg, vs) ~ am", cars)),
        fp.tobit("mpg ~ wt", cars, left=17),
        (instrumented := fp.ivreg("mpg ~ wt | disp + hp", cars)),
        fp.feols("mpg ~ wt | cyl", cars),
        fp.plm("height ~ age", pines.assign(year=pines.age), index=["Seed", "year"]),
        (smooth := fp.gam("mpg ~ s(wt, k = 5) + hp", data=cars)),
        fp.gam("mpg ~ s(wt, 3)", data=cars),
        (nested := fp.lme("height ~ age", pines, random="~ 1 | Seed")),
        fp.hurdle("count ~ 1", fp.data("InsectSprays")),
        classes,
        fp.arima(cars.mpg.to_numpy(), (1, 0, 0)),
        fp.polr("factor(gear) ~ wt", cars),
        fp.loess("mpg ~ wt", cars),
        fp.tree("mpg ~ wt", cars, seed=1),
        fp.influence_measures(fit),
    ]
    return [
        *(each.summary() for each in summarised),
        fit.anova(),
        gls.anova(),
        r.anova(r.gls("mpg ~ wt", cars)),
        fp.multinom("factor(gear) ~ 1", cars).anova(classes),
        mixed.anova(fp.lmer("height ~ 1 + (1 | Seed)", pines)),
        mixed.var_corr(),
        mixed.ranef(),
        mixed.group_coef(),
        means,
        means.contrast(simple="each"),
        resampled,
        powers,
        powers.test(),
        subsets,
        fp.acf(cars.mpg),
        fp.bg_test(fit),
        fp.boot_ci(resampled, type="perc"),
        fp.boxcox(fit),
        fp.chisq_test([12, 20, 30]),
        fp.coef_test(fit),
        fp.compare_models(fit, logit),
        fp.cross_validate(fit),
        fp.cross_validate(classes, 3, seed=1),
        fp.cross_validate(logit, 3, seed=1),
        fp.roc(logit),
        fp.calibration(logit),
        fp.pcr("mpg ~ wt + hp", cars, validation="LOO").validation,
        fp.cross_validate(cox, 3, seed=1),
        curves,
        fp.concordance(cox),
        fp.cox_zph(cox),
        fp.survdiff("Surv(mpg, vs) ~ am", cars),
        instrumented.anderson_rubin(),
        smooth.anova(),
        smooth.k_check(10),
        fp.smooth_spline(cars.wt, cars.mpg),
        nested.intervals(),
        fp.effect_sizes(plots),
        fp.ref_grid(plots),
        fp.partial_anova(fp.aov("conc ~ factor(time) + Error(Subject / factor(time))", doses), type=3),
        fp.simulated_residuals(fit, seed=1),
        fp.delta_method(fit, "wt / hp", rhs=0),
        fp.durbin_watson_test(fit, reps=10),
        fp.effects(fit),
        fp.emmeans(plots, "pairwise ~ N"),
        fp.influence(fit),
        fp.influence_measures(fit),
        fp.linear_hypothesis(fit, "wt = 0"),
        fp.marginal_effects(logit),
        fp.model_tables(plots, se=True),
        fp.ncv_test(fit),
        fp.outlier_test(fit),
        fp.pairwise_t_test("mpg ~ cyl", cars),
        fp.power_t_test(20, 1),
        fp.step(fit, trace=0).anova,
        fp.t_test("mpg ~ am", cars),
        fp.tukey_hsd(plots),
        r.ggpredict(fit, "wt"),
        r.glht(fit, "wt = 0").summary(),
        r.summary(cars),
    ]


CLASSES = [
    found
    for name in fp.__all__
    if inspect.isclass(found := getattr(fp, name)) and issubclass(found, Printout) and not issubclass(found, Fitted)
]
TABLES = [each for each in CLASSES if issubclass(each, TablePrintout)]


def instances(kind):
    with warnings.catch_warnings(action="ignore", category=fp.FormulapiWarning):
        found = [each for each in results() if isinstance(each, kind)]
    assert found, f"add a {kind.__name__} to results()"
    return found


def test_only_results_that_print_no_table_lack_the_interface():
    others = {each.__name__ for each in CLASSES if each not in TABLES}
    others -= {"BinomialValidation", "ClassScores", "ComponentValidation", "SplineFit"}
    assert others <= {"ClassValidation", "Concordance", "CrossValidation", "RankValidation", "LoessSummary", "Subsets"}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_is_indexed_as_its_frame_and_is_exported(kind):
    for table in instances(kind):
        frame = table.to_frame()
        column = frame.columns[-1]
        assert column in table
        pd.testing.assert_series_equal(table[column], frame[column])
        pd.testing.assert_series_equal(table.loc[:, column], frame[column])
        assert "|" in table.to_markdown() and "tabular" in table.to_latex() and "<table" in table.to_html()
        if hasattr(table, "tidy"):
            assert isinstance(table.tidy().index, pd.RangeIndex) and len(table.tidy())


@pytest.mark.parametrize("kind", TABLES)
def test_an_unknown_column_is_refused_with_the_known_ones(kind):
    for table in instances(kind):
        assert "nothing" not in table
        with pytest.raises(fp.FormulapiError, match=r"no 'nothing'.*Choose from") as caught:
            table["nothing"]
        assert isinstance(caught.value, KeyError)


def attributes(result):
    values = {name: getattr(result, name) for name in dir(result) if not name.startswith("_") and name != "loc"}
    return {name: value for name, value in values.items() if not callable(value)}


def spoil(value):
    if isinstance(value, pd.Series | pd.DataFrame):
        value.iloc[:] = value.iloc[::-1].to_numpy()
        value.index = range(100, 100 + len(value))
    elif isinstance(value, np.ndarray) and value.flags.writeable:
        value[...] = 0
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            spoil(member)
        value.clear()


@pytest.mark.parametrize("kind", CLASSES)
def test_changing_what_a_result_hands_out_leaves_it_alone(kind):
    for result in instances(kind):
        before = str(result), repr(attributes(result))
        for value in attributes(result).values():
            spoil(value)
        if isinstance(result, TablePrintout):
            spoil(result.to_frame())
            spoil(result[result.to_frame().columns[-1]])
        assert (str(result), repr(attributes(result))) == before
        assert str(copy.copy(result)) == before[0]


@pytest.mark.parametrize("kind", CLASSES)
def test_a_result_has_numbers_as_attributes(kind):
    for result in instances(kind):
        numbers = float | int | np.ndarray | pd.Series | pd.DataFrame | dict | TablePrintout
        assert any(isinstance(value, numbers) for value in attributes(result).values()), type(result)
