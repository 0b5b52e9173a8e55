"""R's spellings from emmeans and multcomp."""

import math
from typing import Any

from .._support.argument_names import completing
from .._support.arguments import choose
from ..inference.classical.adjustments import ADJUSTMENTS
from ..inference.means import emmeans as means, joint
from ..inference.means.glht import FactorComparisons, GeneralHypotheses, general_hypotheses
from ..inference.means.results import MeansAndContrasts
from ..inference.means.table import MeansTable
from ..models.glm.fit import GlmFit
from ..models.linear.fit import LinearFit
from ..models.rlm.rlm import RobustFit
from ..plots.effects import interaction
from .base.generics.extractors import called
from .base.graphics.columns import pairs_of_data
from .base.statements.formulas import is_formula
from .base.statements.summaries import is_data
from .large_sample import has_no_switch

_RENAMED = {"vcov_": "vcov", "Letters": "letters", "reversed": "reverse", "decreasing": "reverse"}


def _renamed(options: dict[str, Any]) -> dict[str, Any]:
    """The options under their names in `formulapi`. `adjust` may be abbreviated."""
    options = {_RENAMED.get(name, name): value for name, value in options.items()}
    if "lmer_df" in options:
        options["mode"] = options.pop("lmer_df")
    return {"adjust" if len(name) > 2 and "adjust".startswith(name) else name: value for name, value in options.items()}


def _for_fit(fit: Any, options: dict[str, Any]) -> dict[str, Any]:
    """The renamed options, with emmeans's df: it takes z for rlm, and for a glm that is not Gaussian or Gamma."""
    options = _renamed(options)
    takes_z = isinstance(fit, RobustFit) or (isinstance(fit, GlmFit) and fit.family.family not in ("gaussian", "Gamma"))
    is_open = options.get("df") is options.get("mode") is None and has_no_switch(fit, options.get("vcov"))
    return options | {"df": math.inf} if takes_z and is_open else options


def emmeans(object: Any, specs: Any, by: Any = None, **options: Any) -> Any:
    """`formulapi.emmeans`, with R's `vcov_`."""
    return completing(means.emmeans)(object, specs, by=by, **_for_fit(object, options))._as_in_r()


def ref_grid(object: Any, **options: Any) -> Any:
    """`formulapi.ref_grid`, with R's `vcov_`."""
    return completing(means.ref_grid)(object, **_for_fit(object, options))._as_in_r()


def eff_size(object: Any, sigma: float, edf: float, method: Any = "pairwise", **options: Any) -> Any:
    """The means' `eff_size()`."""
    own = object.emmeans if isinstance(object, MeansAndContrasts) else object
    return called(own, "eff_size", sigma, edf, method, **_renamed(options))


def lsmeans(object: Any, specs: Any, by: Any = None, **options: Any) -> Any:
    """`formulapi.emmeans`, with the estimates headed `lsmean`."""
    return emmeans(object, specs, by, **options)._as_in_r("lsmean")


def emtrends(object: Any, specs: Any = None, var: str | None = None, **options: Any) -> Any:
    """`formulapi.emtrends`, with R's `vcov_`."""
    return completing(means.emtrends)(object, specs, var, **_for_fit(object, options))._as_in_r()


def joint_tests(object: Any, by: Any = None, **options: Any) -> MeansTable:
    """`formulapi.joint_tests`, with R's `vcov_`."""
    return completing(joint.joint_tests)(object, by, **_for_fit(object, options))


def contrast(object: Any, method: Any = "eff", **options: Any) -> Any:
    """The `contrast()` of marginal means."""
    return called(object, "contrast", method, **_renamed(options))


def pairs(x: Any, *arguments: Any, **options: Any) -> Any:
    """The `pairs()` of marginal means or, of a table, matrix or formula, a scatterplot of each pair of columns.

    The scatterplots take the parameters of `plot`, and `labels`, `panel`, `lower_panel`, `upper_panel` and `gap`.
    """
    if is_data(x) or is_formula(x):
        return pairs_of_data(x, *arguments, **options)
    return called(x, "pairs", *arguments, **_renamed(options))


def test(object: Any, null: Any = None, **options: Any) -> Any:
    """The `test()` of marginal means."""
    return called(object, "test", null, **_renamed(options))


vars(test)["__test__"] = False  # or pytest would run it in every module that has the star import


def regrid(object: Any) -> Any:
    """The `regrid()` of marginal means."""
    return called(object, "regrid")


def cld(object: Any, **options: Any) -> Any:
    """The compact letter display of marginal means, or of `glht`'s pairwise comparisons."""
    return called(object, "cld", **_renamed(options))


def emmip(object: Any, formula: str, CIs: bool = False, plotit: bool = True, **options: Any) -> Any:
    """`formulapi.emmip`, whose `intervals` are `CIs`. With `plotit=False` it gives the means and draws nothing."""
    if not plotit:
        return interaction.means_to_plot(object, formula, _for_fit(object, options))[0]
    return completing(interaction.emmip)(object, formula, intervals=CIs, **_for_fit(object, options))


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
        0 means z tests, which multcomp takes for all but lm. A fit with `small_sample=True` has its own.

    Examples
    --------
    >>> import formulapi as fp
    >>> found = glht(fp.lm("breaks ~ tension", fp.data("warpbreaks")), mcp(tension="Dunnett"))
    >>> found.summary()["Pr(>|t|)"].round(3).tolist()
    [0.028, 0.001]
    """
    if df is None and has_no_switch(model, vcov_) and not isinstance(model, LinearFit):
        df = 0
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
    """The `test` of a `glht`'s summary: "single-step", or a method of `p_adjust`."""
    return choose("type", type, ("single-step", *ADJUSTMENTS))


def univariate() -> str:
    """The `test` of a `glht`'s summary that adjusts nothing; also `univariate_calpha`, for its intervals."""
    return "univariate"


def Ftest() -> str:
    """The `test` of a `glht`'s summary that is one F test of all its hypotheses."""
    return "F"


def Chisqtest() -> str:
    """The `test` of a `glht`'s summary that is one Wald test of all its hypotheses."""
    return "Chisq"


univariate_calpha = univariate
