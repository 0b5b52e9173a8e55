"""R's spellings and argument order for robust covariances and the tests of a fit."""

from typing import Any

import pandas as pd

from ..._support.argument_names import completing
from ..._support.errors import FormulapiError
from ...inference.anova.coefficient_tests import CoefficientTest, coef_ci, coef_test, linear_hypothesis
from ...inference.anova.nested_tests import wald_test
from ...inference.classical.null_distributions import Alternative
from ...inference.covariance.robust import newey_west, vcov_cl, vcov_hc
from ...inference.delta import DeltaEstimates, delta_method
from ...inference.diagnostics.residual_tests import bp_test, dw_test
from ...inference.diagnostics.specification_tests import SerialCorrelationTest
from ...models.glm.fit import GlmFit
from ...models.linear.fit import LinearFit
from ...models.panel.fit import EffectsFit
from ...models.panel.ivreg.ivreg import IvFit
from ...models.panel.plm.fit import PanelFit
from ...models.rlm.rlm import RobustFit
from ...report.htest import HypothesisTest
from ...report.tables import AnovaTable
from ..large_sample import has_no_switch


def _either(vcov_: Any, vcov: Any) -> Any:
    if vcov_ is not None and vcov is not None:
        raise FormulapiError("`vcov_` and `vcov` are the same argument. Leave one out.")
    return vcov if vcov_ is None else vcov_


def _wald_df(fit: Any, vcov: Any, df: float | None) -> float | None:
    """lmtest takes z for rlm and every glm, even one whose dispersion is estimated."""
    return 0 if df is None and isinstance(fit, GlmFit | RobustFit) and has_no_switch(fit, vcov) else df


def _takes_chi_squared(fit: Any, vcov: Any, with_f: Any) -> bool:
    """R's joint tests are chi-squared by default, except for the fits `with_f`."""
    is_as_in_r = not fit._model.small_sample if isinstance(fit, EffectsFit | IvFit) else has_no_switch(fit, vcov)
    return is_as_in_r and not isinstance(fit, with_f)


def vcovHC(x: Any, type: Any = None, method: Any = None, cluster: Any = None) -> pd.DataFrame:
    """`formulapi.vcov_hc`. For a fit from plm, its `robust_vcov`, with `method` and `type` in either order."""
    if isinstance(x, PanelFit):
        method, type = (type, method) if type in ("arellano", "white1", "white2") else (method, type)
        return x.robust_vcov(method or "arellano", type or "HC0", cluster)
    if method is not None or cluster is not None:
        raise FormulapiError("`method` and `cluster` are for a fit from plm. For clusters in another, use vcovCL.")
    return vcov_hc(x, type)


def vcovCL(x: Any, cluster: Any = None, type: str | None = None, **options: Any) -> pd.DataFrame:
    """`formulapi.vcov_cl`."""
    return completing(vcov_cl)(x, cluster, type, **options)


def NeweyWest(
    x: Any,
    lag: int | None = None,
    order_by: Any = None,
    prewhite: bool | int = True,
    adjust: bool = False,
    *,
    data: Any = None,
) -> pd.DataFrame:
    """`formulapi.newey_west`."""
    return newey_west(x, lag, order_by=order_by, prewhite=prewhite, adjust=adjust, data=data)


def coeftest(
    x: Any, vcov_: Any = None, df: float | None = None, *, vcov: Any = None, **options: Any
) -> CoefficientTest:
    """`formulapi.coef_test`."""
    if isinstance(x, SerialCorrelationTest) and vcov_ is vcov is df is None:
        return x.coef_test()
    vcov = _either(vcov_, vcov)
    return completing(coef_test)(x, vcov, df=_wald_df(x, vcov, df), **options)


def coefci(
    x: Any,
    parm: Any = None,
    level: float = 0.95,
    vcov_: Any = None,
    df: float | None = None,
    *,
    vcov: Any = None,
    **options: Any,
) -> pd.DataFrame:
    """`formulapi.coef_ci`."""
    vcov = _either(vcov_, vcov)
    return completing(coef_ci)(x, parm, level, vcov=vcov, df=_wald_df(x, vcov, df), **options)


def linearHypothesis(
    model: Any,
    hypothesis_matrix: Any,
    rhs: Any = None,
    test: str | None = None,
    vcov_: Any = None,
    *,
    vcov: Any = None,
    **options: Any,
) -> AnovaTable:
    """`formulapi.linear_hypothesis`."""
    vcov = _either(vcov_, vcov)
    if test is None and _takes_chi_squared(model, vcov, LinearFit | RobustFit | IvFit):
        test = "Chisq"
    return completing(linear_hypothesis)(model, hypothesis_matrix, rhs, test=test, vcov=vcov, **options)


def waldtest(object: Any, *others: Any, vcov: Any = None, test: str | None = None) -> AnovaTable:
    """`formulapi.wald_test`. As in R, the default is F only for lm, glm and rlm."""
    if test is None and _takes_chi_squared(object, vcov, LinearFit | GlmFit | RobustFit):
        test = "Chisq"
    return completing(wald_test)(object, *others, vcov=vcov, test=test)


def deltaMethod(
    object: Any,
    g_: Any,
    vcov_: Any = None,
    *,
    func: str | None = None,
    constants: Any = None,
    parameterNames: Any = None,
    vcov: Any = None,
    **options: Any,
) -> DeltaEstimates:
    """`formulapi.delta_method`. `func` labels the result, and `constants` is a dict."""
    code, covariance = g_ if func is None else {func: g_}, _either(vcov_, vcov)
    if has_no_switch(object, covariance):
        options.setdefault("df", 0)  # car takes the normal
    return completing(delta_method)(
        object, code, vcov=covariance, parameter_names=parameterNames, env=constants, **options
    )


def bptest(
    formula: Any, varformula: str | None = None, studentize: bool = True, data: Any = None, weights: Any = None
) -> HypothesisTest:
    """`formulapi.bp_test`."""
    return bp_test(formula, varformula, studentize=studentize, data=data, weights=weights)


def dwtest(
    formula: Any,
    order_by: Any = None,
    alternative: Alternative = "greater",
    *,
    exact: bool | None = None,
    data: Any = None,
) -> HypothesisTest:
    """`formulapi.dw_test`."""
    return dw_test(formula, order_by=order_by, alternative=alternative, exact=exact, data=data)
