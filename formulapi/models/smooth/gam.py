"""Generalised additive models."""

from collections.abc import Mapping
from typing import Any

from ..._support.caller import warn
from ..._support.errors import FormulapiError
from ...frame.call import record
from ...frame.recipe import NaAction
from ...structures.glm_responses import warn_of_fractions
from ...vectors.inputs import as_switch
from .fit import GamFit
from .model import GamModel
from .setting import GamSetting, Method, gam_family
from .terms import READING, prepare


def gam(
    formula: str,
    family: Any = "gaussian",
    data: Any = None,
    *,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    offset: Any = None,
    method: Method = "GCV.Cp",
    scale: float = 0,
    select: bool = False,
    knots: Mapping[str, Any] | None = None,
    sp: Any = None,
    gamma: float = 1,
    contrasts: Mapping[str, Any] | None = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> GamFit:
    """Fit a generalised additive model, as mgcv's `gam` does (Wood 2017).

    Parameters
    ----------
    formula : str
        With smooth terms: `s(x, ..., k, bs, m, fx, by, sp)`, and the tensor products `te()` and `ti()`.
        `s(x, 4)` and `s(x, df = 4)` are the smoothing splines of the package gam.
    family : str or Family
        Any family of `glm`, or `nb`.
    data, weights, subset, na_action, offset, contrasts, env
        As for `glm`.
    method : {"GCV.Cp", "REML", "ML", "fREML"}
        The criterion that chooses the smoothness. "GCV.Cp" is UBRE if the scale is known; "fREML" is REML.
    scale : float
        If positive, the known scale. If negative, GCV estimates it even for binomial and Poisson models.
    select : bool
        Penalise each smooth's straight line too, so that the smooth can be removed.
    knots : dict, optional
        The knots by variable. Two knots are the ends of a cyclic spline or a P-spline.
    sp : list of float, optional
        The smoothing parameter of each penalty, on mgcv's scale. A negative one is estimated.
    gamma : float
        Above 1, it favours smoother fits.
    small_sample : bool
        Let standard errors, tests and intervals allow for the estimated smoothness. If False they are mgcv's.

    Returns
    -------
    GamFit

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.gam("Ozone ~ s(Wind) + s(Temp)", data=fp.data("airquality"), method="REML")
    >>> fit.edf.round(1).to_dict()
    {'s(Wind)': 3.4, 's(Temp)': 3.4}
    """
    chosen, call = gam_family(family), record(gam, locals(), READING.grammar)
    as_switch("select", select), as_switch("small_sample", small_sample)
    frame, design, smooths = prepare(call, chosen)
    setting = GamSetting.of(call, frame, chosen, smooths)
    width = len(design.column_names)
    if setting.method == "GCV.Cp" and width > frame.weighted_count and setting.estimates_smoothness(smooths):
        raise FormulapiError(
            f"The model has {width} coefficients for {frame.weighted_count} rows, so {setting.criterion_name} may pass "
            'through every row. Lower `k`, or use method="REML".'
        )
    model = GamModel.estimate(call, frame, design, smooths, setting)
    warn_of_fractions(model.y, frame, chosen)
    if model.estimates.is_separated:
        warn(
            "Some fitted means are numerically at the edge of their range, so their coefficients have no finite "
            "estimate and their tests do not hold. Merge the levels concerned, or leave the term out."
        )
    return GamFit(model)
