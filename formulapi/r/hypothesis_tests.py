"""R's spellings and argument order for robust covariances and classical tests."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ..caller import caller_arguments
from ..errors import FormulapiError
from ..inference.anova.coefficient_tests import CoefficientTest, coef_ci, coef_test, linear_hypothesis
from ..inference.classical.correlation_tests import cor_test as _cor_test
from ..inference.classical.sample_tests import t_test as _t_test
from ..inference.covariance.robust import newey_west, vcov_cl, vcov_hc
from ..inference.diagnostics.residual_tests import bp_test, dw_test, shapiro_test as _shapiro_test
from ..report.htest import HypothesisTest
from ..report.tables import AnovaTable

_AFTER_FORMULA = ("data", "subset", "na_action")


def _either(vcov_: Any, vcov: Any) -> Any:
    if vcov_ is not None and vcov is not None:
        raise FormulapiError("`vcov_` and `vcov` are the same argument. Leave one out.")
    return vcov if vcov_ is None else vcov_


def _named(names: tuple[str, ...], values: tuple[Any, ...]) -> dict[str, Any]:
    if len(values) > len(names):
        raise FormulapiError(f"There are too many unnamed arguments. Name those after `{names[-1]}`.")
    return dict(zip(names, values, strict=False))


def _as_typed(test: HypothesisTest, function: str, x: Any, y: Any = None) -> HypothesisTest:
    """As in R, the `data:` line shows the samples as they were typed."""
    samples = ("x",) if y is None else ("x", "y")
    typed = {} if isinstance(x, str) else caller_arguments(function, samples)
    if len(typed) < len(samples):
        return test
    return replace(test, data_name=" and ".join(typed[name] for name in samples))


def vcovHC(x: Any, type: str | None = None) -> pd.DataFrame:
    """`formulapi.vcov_hc`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> float(vcovHC(fit).iloc[1, 1].round(3))
    0.183
    """
    return vcov_hc(x, type)


def vcovCL(x: Any, cluster: Any = None, type: str | None = None, **options: Any) -> pd.DataFrame:
    """`formulapi.vcov_cl`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("weight ~ Time", fp.data("ChickWeight"))
    >>> float(vcovCL(fit, cluster="~ Chick").iloc[1, 1].round(3))
    0.281
    """
    return vcov_cl(x, cluster, type, **options)


def NeweyWest(
    x: Any,
    lag: int | None = None,
    order_by: Any = None,
    prewhite: bool | int = True,
    adjust: bool = False,
    *,
    data: Any = None,
) -> pd.DataFrame:
    """`formulapi.newey_west`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> float(NeweyWest(fit, lag=0, prewhite=False).iloc[1, 1].round(3))
    0.159
    """
    return newey_west(x, lag, order_by=order_by, prewhite=prewhite, adjust=adjust, data=data)


def coeftest(
    x: Any, vcov_: Any = None, df: float | None = None, *, vcov: Any = None, **options: Any
) -> CoefficientTest:
    """`formulapi.coef_test`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> coeftest(fit, vcov=vcovHC)["Std. Error"].round(3).tolist()
    [5.932, 0.428]
    """
    return coef_test(x, _either(vcov_, vcov), df=df, **options)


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
    """`formulapi.coef_ci`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> coefci(fit, vcov_=vcovHC).loc["speed"].round(3).tolist()
    [3.073, 4.792]
    """
    return coef_ci(x, parm, level, vcov=_either(vcov_, vcov), df=df, **options)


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
    """`formulapi.linear_hypothesis`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> float(linearHypothesis(fit, "speed = 3")["F"]["2"].round(3))
    5.036
    """
    return linear_hypothesis(model, hypothesis_matrix, rhs, test=test, vcov=_either(vcov_, vcov), **options)


def bptest(
    formula: Any, varformula: str | None = None, studentize: bool = True, data: Any = None, weights: Any = None
) -> HypothesisTest:
    """`formulapi.bp_test`.

    Examples
    --------
    >>> import formulapi as fp
    >>> cars = fp.data("cars")
    >>> round(bptest("dist ~ speed", data=cars).statistic, 3)
    3.215
    """
    return bp_test(formula, varformula, studentize=studentize, data=data, weights=weights)


def dwtest(
    formula: Any, order_by: Any = None, alternative: str = "greater", *, exact: bool | None = None, data: Any = None
) -> HypothesisTest:
    """`formulapi.dw_test`.

    Examples
    --------
    >>> import formulapi as fp
    >>> cars = fp.data("cars")
    >>> round(dwtest("dist ~ speed", data=cars).statistic, 3)
    1.676
    """
    return dw_test(formula, order_by=order_by, alternative=alternative, exact=exact, data=data)


def t_test(x: Any, *arguments: Any, **options: Any) -> HypothesisTest:
    """`formulapi.t_test`, with unnamed arguments in R's order.

    Examples
    --------
    >>> import formulapi as fp
    >>> cars = fp.data("cars")
    >>> round(t_test(cars.speed, None, "less", 16).p_value, 3)
    0.213
    """
    names = ("y", "alternative", "mu", "paired", "var_equal", "conf_level")
    given = _named(_AFTER_FORMULA if isinstance(x, str) else names, arguments)
    return _as_typed(_t_test(x, **given, **options), "t_test", x, (given | options).get("y"))


def cor_test(x: Any, *arguments: Any, **options: Any) -> HypothesisTest:
    """`formulapi.cor_test`, with unnamed arguments in R's order.

    Examples
    --------
    >>> import formulapi as fp
    >>> cars = fp.data("cars")
    >>> round(cor_test("~ speed + dist", cars).estimate, 3)
    0.807
    """
    names = ("y", "alternative", "method", "exact", "conf_level", "continuity")
    given = _named(_AFTER_FORMULA if isinstance(x, str) else names, arguments)
    return _as_typed(_cor_test(x, **given, **options), "cor_test", x, (given | options).get("y"))


def shapiro_test(x: Any) -> HypothesisTest:
    """`formulapi.shapiro_test`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> shapiro_test(fit.residuals).data_name
    'fit.residuals'
    """
    return _as_typed(_shapiro_test(x), "shapiro_test", x)


def hccm(model: Any, type: str = "hc3") -> Any:
    """car's name for `vcov_hc`.

    Examples
    --------
    >>> import formulapi as fp
    >>> float(hccm(fp.lm("dist ~ speed", fp.data("cars"))).loc["speed", "speed"].round(4))
    0.1828
    """
    return vcovHC(model, str(type).upper())
