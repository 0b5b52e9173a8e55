"""Nonlinear least squares."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, get_args

from ..._support.arguments import choose
from ...formula.nodes import Formula, Number
from ...frame.call import record
from ...frame.recipe import NaAction
from .arguments import control_of
from .fit import NonlinearFit
from .model import NonlinearModel
from .setup import set_up

Algorithm = Literal["default", "plinear", "port"]


def nls(
    formula: str,
    data: Any = None,
    start: Any = None,
    control: Mapping[str, Any] | None = None,
    algorithm: Algorithm = "default",
    trace: bool = False,
    *,
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction | None = None,
    lower: Any = None,
    upper: Any = None,
    env: Mapping[str, Any] | None = None,
) -> NonlinearFit:
    """Fit a curve by least squares, as R's `nls` does.

    Parameters
    ----------
    formula : str
        The response, and arithmetic in columns and parameters: `"y ~ a * exp(b * x)"`. A one-sided
        formula gives the residual itself.
    data : table or dict, optional
        As for `lm`.
    start : dict or Series, optional
        The parameters' starting values; a list for one with a subscript, as in `a[group]`. A
        self-starting model such as `SSlogis` needs none. Otherwise unknown names start at 1, with a warning.
    control : dict, optional
        See `nls_control`.
    algorithm : {"default", "port", "plinear"}
        The first two are the same. With "plinear" the right side gives columns, which get linear coefficients.
    trace : bool
        Print the sum of squares and the parameters at each iteration.
    subset, weights, na_action, env
        As for `lm`.
    lower, upper : number, list, dict or Series, optional
        Bounds: one for all parameters, one each in the order of `start`, or some by name.

    Raises
    ------
    FormulapiError
        If the search does not converge, or the data do not determine the parameters.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.nls("rate ~ Vm * conc / (K + conc)", fp.data("Puromycin"), {"Vm": 200, "K": 0.05})
    >>> fit.coef.round(3).to_dict()
    {'Vm': 190.806, 'K': 0.06}
    """
    call = record(nls, locals())
    if call.formula.response is None:
        call = replace(call, formula=Formula(Number(0), call.formula.predictors))
    settings = control_of(control, trace)
    is_partly_linear = choose("algorithm", algorithm, get_args(Algorithm)) == "plinear"
    return NonlinearFit(NonlinearModel.estimate(call, *set_up(call, is_partly_linear), settings))
