"""Quantile regression."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arguments import proportion
from ..._support.caller import warn
from ..._support.errors import FormulapiError
from ...design.prepare import prepare
from ...frame.call import record
from ...frame.recipe import NaAction
from .fit import QuantileFit, QuantileFits, stacked
from .model import fit_quantiles


def rq(
    formula: str,
    tau: Any = 0.5,
    data: Any = None,
    *,
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction | None = None,
    contrasts: Mapping[str, Any] | None = None,
    offset: Any = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> QuantileFit | QuantileFits:
    """Fit conditional quantiles exactly, as `rq` of R's quantreg does.

    Parameters
    ----------
    formula : str
        An R formula.
    tau : float or list of float
        The quantiles, from 0 to 1. Several are sorted, and results have a column for each.
    data : table or dict, optional
        Note that it comes third, as in R.
    weights : str or array, optional
        Multipliers of each row's loss. Rows of weight zero get fitted values but do not count.
    small_sample : bool
        Standard errors, tests and intervals by induced smoothing (Brown and Wang 2005), which hold their level with
        few rows. False gives quantreg's: rank inversion in a summary of up to 1,000 rows, and otherwise "nid".
    subset, offset, na_action, contrasts, env
        As for `lm`.

    Returns
    -------
    QuantileFit or QuantileFits
        The second for several `tau`.

    Warns
    -----
    FormulapiWarning
        If other coefficients may fit equally well.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.rq("dist ~ speed", [0.5, 0.9], fp.data("cars")).coef.round(2)
                 tau= 0.5  tau= 0.9
    (Intercept)     -11.6     -8.86
    speed             3.4      4.71
    """
    taus = _checked_taus(tau)
    call = record(rq, locals())
    frame, design = prepare(call)
    models = fit_quantiles(call, frame, design, taus)
    if doubtful := ", ".join(f"{each.tau:g}" for each in models if not each.is_unique):
        warn(f"Solution may be nonunique at tau = {doubtful}.")
    return QuantileFit(models[0]) if len(models) == 1 else stacked(models)


def _checked_taus(tau: Any) -> list[float]:
    if isinstance(tau, Mapping) or hasattr(tau, "columns"):
        raise FormulapiError("The second argument of rq is `tau`, as in R. Pass the table as data=.")
    given = list(tau) if pd.api.types.is_list_like(tau) else [np.asarray(tau).item()]
    if not given:
        raise FormulapiError("`tau` is empty. Give one or more numbers between 0 and 1.")
    return sorted({float(each) if _is_end(each) else proportion("tau", each) for each in given})


def _is_end(tau: Any) -> bool:
    return (pd.api.types.is_float(tau) or pd.api.types.is_integer(tau)) and tau in (0, 1)
