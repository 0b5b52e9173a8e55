"""R's spellings and argument order for diagnostics."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ..._support.argument_names import completing
from ..._support.caller import caller_arguments
from ..._support.errors import FormulapiError
from ..._support.signatures import spelled_out
from ...inference.classical.samples import typed_as
from ...inference.covariance.robust import vcov_hc, white_type
from ...inference.diagnostics import autocorrelations
from ...inference.diagnostics.autocorrelations import AcfType, Autocorrelations, Gaps
from ...inference.diagnostics.influence_tables import RowInfluence, influence
from ...inference.diagnostics.specification_tests import bg_test, reset_test
from ...inference.selection.power_transform import PowerTest, PowerTransform, power_transform
from ...protocols import Scored, model_of
from .plots import restyle_correlogram, styled
from .sample_arguments import spelled

resettest = spelled(reset_test, "resettest", "model power type data")
bgtest = spelled(bg_test, "bgtest", "model order order_by type data fill")
powerTransform = spelled(power_transform, "powerTransform", "object data subset weights na_action family")


def lm_influence(model: Any, do_coef: bool = True) -> RowInfluence:
    """`formulapi.influence`."""
    return replace(influence(model, do_coef), _printed_residuals=("wt_res",))


def hccm(model: Any, type: str = "hc3", singular_ok: bool = True) -> pd.DataFrame:
    """`formulapi.vcov_hc`, with car's names for the types: "hc0" to "hc4"."""
    if model_of(model, Scored, "hccm").coef.hasnans and not singular_ok:
        raise FormulapiError("The fit has aliased coefficients. Drop their terms, or leave out `singular_ok`.")
    return vcov_hc(model, white_type("type", type))


def testTransform(object: Any, lambda_: Any = 1) -> PowerTest:
    """The `test()` of the result of `powerTransform`."""
    if not isinstance(object, PowerTransform):
        raise FormulapiError(f"testTransform needs the result of powerTransform, not a {type(object).__name__}.")
    return object.test(lambda_)


_plot_correlations = completing(styled(Autocorrelations.plot, restyle_correlogram, "ci_col"))


def _drawn(found: Autocorrelations, plot: bool, style: dict[str, Any]) -> Autocorrelations:
    if plot:
        _plot_correlations(found, **style)
    return found


@spelled_out(_plot_correlations)
def acf(
    x: Any,
    lag_max: int | None = None,
    type: AcfType = "correlation",
    plot: bool = True,
    na_action: Gaps = "na.fail",
    demean: bool = True,
    **style: Any,
) -> Autocorrelations:
    """`formulapi.acf`, which as in R is drawn unless `plot` is False. `style` goes to its `plot()`."""
    with typed_as(caller_arguments("acf", ("x",))):
        return _drawn(autocorrelations.acf(x, lag_max, type, na_action=na_action, demean=demean), plot, style)


@spelled_out(_plot_correlations)
def pacf(
    x: Any, lag_max: int | None = None, plot: bool = True, na_action: Gaps = "na.fail", **style: Any
) -> Autocorrelations:
    """`formulapi.pacf`, drawn as `acf` is."""
    with typed_as(caller_arguments("pacf", ("x",))):
        return _drawn(autocorrelations.pacf(x, lag_max, na_action=na_action), plot, style)


@spelled_out(_plot_correlations)
def ccf(
    x: Any,
    y: Any,
    lag_max: int | None = None,
    type: AcfType = "correlation",
    plot: bool = True,
    na_action: Gaps = "na.fail",
    **style: Any,
) -> Autocorrelations:
    """`formulapi.ccf`, drawn as `acf` is."""
    with typed_as(caller_arguments("ccf", ("x", "y"))):
        return _drawn(autocorrelations.ccf(x, y, lag_max, type, na_action=na_action), plot, style)
