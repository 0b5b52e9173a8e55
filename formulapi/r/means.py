"""R's spellings from emmeans and multcomp."""

from collections.abc import Callable
from typing import Any

from .._support.argument_names import completing
from .._support.arguments import choose
from ..inference.classical.adjustments import ADJUSTMENTS
from ..inference.means import emmeans as means
from ..inference.means.glht import FactorComparisons, GeneralHypotheses, general_hypotheses
from ..plots.effects import interaction
from .base.generics.extractors import called
from .base.graphics.columns import pairs_of_data
from .base.statements.formulas import is_formula
from .base.statements.summaries import is_data

_RENAMED = {"vcov_": "vcov", "Letters": "letters", "reversed": "reverse", "decreasing": "reverse"}


def _renamed(options: dict[str, Any]) -> dict[str, Any]:
    """By their names in `formulapi`. `adjust` may be abbreviated."""
    options = {_RENAMED.get(name, name): value for name, value in options.items()}
    if "lmer_df" in options:
        options["mode"] = choose("lmer_df", str(options.pop("lmer_df")).lower(), ("satterthwaite", "asymptotic"))
    return {"adjust" if len(name) > 2 and "adjust".startswith(name) else name: value for name, value in options.items()}


def emmeans(object: Any, specs: Any, by: Any = None, **options: Any) -> Any:
    """`formulapi.emmeans`, with R's `vcov_`. `lsmeans` is the same, but heads the estimates `lsmean`.

    Examples
    --------
    >>> import formulapi as fp
    >>> lsmeans(fp.lm("weight ~ group", fp.data("PlantGrowth")), "~ group")["lsmean"].round(2).tolist()
    [5.03, 4.66, 5.53]
    """
    return completing(means.emmeans)(object, specs, by=by, **_renamed(options))._as_in_r()


def lsmeans(object: Any, specs: Any, by: Any = None, **options: Any) -> Any:
    return emmeans(object, specs, by, **options)._as_in_r("lsmean")


lsmeans.__doc__ = emmeans.__doc__


def emtrends(object: Any, specs: Any = None, var: str | None = None, **options: Any) -> Any:
    """`formulapi.emtrends`, with R's `vcov_`.

    Examples
    --------
    >>> import formulapi as fp
    >>> emtrends(fp.lm("mpg ~ wt * am", fp.data("mtcars")), "~ am", "wt")["wt.trend"].round(2).tolist()
    [-3.79, -9.08]
    """
    return completing(means.emtrends)(object, specs, var, **_renamed(options))._as_in_r()


def contrast(object: Any, method: Any = "eff", **options: Any) -> Any:
    """The `contrast()` of marginal means.

    Examples
    --------
    >>> import formulapi as fp
    >>> groups = emmeans(fp.lm("weight ~ group", fp.data("PlantGrowth")), "~ group")
    >>> contrast(groups, "consec")["estimate"].round(3).tolist()
    [-0.371, 0.865]
    """
    return called(object, "contrast", method, **_renamed(options))


def pairs(x: Any, *arguments: Any, **options: Any) -> Any:
    """The `pairs()` of marginal means or, of a table, matrix or formula, a scatterplot of each pair of columns.

    The scatterplots take the parameters of `plot`, and `labels`, `panel`, `lower_panel`, `upper_panel` and `gap`.

    Examples
    --------
    >>> import formulapi as fp
    >>> pairs(emmeans(fp.lm("weight ~ group", fp.data("PlantGrowth")), "~ group"))["contrast"].tolist()
    ['ctrl - trt1', 'ctrl - trt2', 'trt1 - trt2']
    """
    if is_data(x) or is_formula(x):
        return pairs_of_data(x, *arguments, **options)
    return called(x, "pairs", *arguments, **_renamed(options))


def test(object: Any, null: Any = None, **options: Any) -> Any:
    """The `test()` of marginal means.

    Examples
    --------
    >>> import formulapi as fp
    >>> test(emmeans(fp.lm("weight ~ group", fp.data("PlantGrowth")), "~ group"), 5)["p.value"].round(3).tolist()
    [0.872, 0.097, 0.013]
    """
    return called(object, "test", null, **_renamed(options))


vars(test)["__test__"] = False  # or pytest would run it in every module that has the star import


def regrid(object: Any) -> Any:
    """The `regrid()` of marginal means.

    Examples
    --------
    >>> import formulapi as fp
    >>> wools = emmeans(fp.lm("log(breaks) ~ wool", fp.data("warpbreaks")), "~ wool")
    >>> pairs(regrid(wools))["estimate"].round(2).tolist()
    [3.89]
    """
    return called(object, "regrid")


def cld(object: Any, **options: Any) -> Any:
    """The compact letter display of marginal means, or of `glht`'s pairwise comparisons.

    Examples
    --------
    >>> import formulapi as fp
    >>> groups = emmeans(fp.lm("weight ~ group", fp.data("PlantGrowth")), "~ group")
    >>> cld(groups, Letters="ABC")[".group"].str.strip().tolist()
    ['A', 'AB', 'B']
    """
    return called(object, "cld", **_renamed(options))


def emmip(object: Any, formula: str, CIs: bool = False, plotit: bool = True, **options: Any) -> Any:
    """`formulapi.emmip`, whose `intervals` are `CIs`. With `plotit=False` it gives the means and draws nothing.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("breaks ~ wool * tension", fp.data("warpbreaks"))
    >>> len(emmip(fit, "~ tension | wool", CIs=True).axes)
    2
    """
    if not plotit:
        return interaction.means_to_plot(object, formula, _renamed(options))[0]
    return completing(interaction.emmip)(object, formula, intervals=CIs, **_renamed(options))


def glht(
    model: Any, linfct: Any = None, alternative: Any = None, rhs: Any = None, vcov_: Any = None, df: Any = None
) -> GeneralHypotheses:
    """Linear hypotheses, whose `summary` and `confint` hold for all of them together.

    Parameters
    ----------
    model : fit with a model matrix
    linfct : `mcp`, equations, matrix, DataFrame or dict of rows, optional
        Equations are in the coefficients' names, as in `"a - b = 1"` or `"a <= 0"`. By default, each coefficient.
    alternative : {"two.sided", "less", "greater"}, optional
    rhs : number or list, optional
    vcov_ : matrix or function, optional
        Another covariance of the coefficients.
    df : float, optional
        In place of the model's; 0 means z tests.

    Examples
    --------
    >>> import formulapi as fp
    >>> found = glht(fp.lm("breaks ~ tension", fp.data("warpbreaks")), mcp(tension="Dunnett"))
    >>> found.summary()["Pr(>|t|)"].round(3).tolist()
    [0.028, 0.001]
    """
    return general_hypotheses(model, linfct, alternative, rhs, vcov_, df)


def mcp(*, interaction_average: bool | None = None, **factors: Any) -> FactorComparisons:
    """The comparisons of factors' levels that `glht` is to make.

    Each factor gets "Tukey", "Dunnett", "Sequen", "GrandMean", equations in its levels, or rows of weights. For one
    in an interaction, `interaction_average` says whether to average over the other predictors.

    Examples
    --------
    >>> import formulapi as fp
    >>> glht(fp.lm("breaks ~ tension", fp.data("warpbreaks")), mcp(tension="M - L = 0")).coef.round(1).to_dict()
    {'M - L': -10.0}
    """
    return FactorComparisons(factors, interaction_average)


def adjusted(type: str = "single-step") -> str:
    """The `test` of a `glht`'s summary: "single-step", or a method of `p_adjust`.

    Examples
    --------
    >>> import formulapi as fp
    >>> found = glht(fp.lm("breaks ~ tension", fp.data("warpbreaks")), mcp(tension="Tukey"))
    >>> found.summary(adjusted("holm"))["Pr(>|t|)"].round(3).tolist()
    [0.029, 0.002, 0.239]
    """
    return choose("type", type, ("single-step", *ADJUSTMENTS))


def _choice(name: str, choice: str, description: str) -> Callable[[], str]:
    def function() -> str:
        return choice

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"""{description}

    Examples
    --------
    >>> {name}()
    {choice!r}
    """
    return function


univariate = _choice("univariate", "univariate", "The `test` of a `glht`'s summary that adjusts nothing.")
Ftest = _choice("Ftest", "F", "The `test` of a `glht`'s summary that is one F test of all its hypotheses.")
Chisqtest = _choice("Chisqtest", "Chisq", "The `test` of a `glht`'s summary that is one Wald test of them all.")
univariate_calpha = _choice("univariate_calpha", "univariate", "The `calpha` of a `glht`'s unadjusted intervals.")
