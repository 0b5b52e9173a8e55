"""The functions that fit Cox's model: to survival times, and to matched sets."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

import numpy as np

from ...._support.arguments import choose
from ...._support.caller import warn
from ...._support.errors import BadValueError, FormulapiError, listing
from ....evaluate.binder import Binder
from ....evaluate.expression import Apply, Bound, Constant
from ....formula.nodes import Node
from ....frame.call import ModelCall
from ....frame.recipe import NaAction
from ....tables.values import Factor
from ..reading import SURVIVAL, cluster_variables, recorded, specials_of
from ..response import lowest_status
from .fit import CoxFit
from .model import ClusteredCoxModel, CoxModel, CoxReading

TieMethod = Literal["efron", "breslow", "exact"]


def coxph(
    formula: str,
    data: Any = None,
    *,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    ties: TieMethod = "efron",
    robust: bool | None = None,
    id: Any = None,
    cluster: Any = None,
    contrasts: Mapping[str, Any] | None = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> CoxFit:
    """Fit Cox's proportional hazards model.

    Parameters
    ----------
    formula : str
        Such as `"Surv(time, status) ~ age + strata(site)"`, or with `Surv(start, stop, status)`. It may have
        `cluster()` and `offset()`.
    data : table or dict, optional
        As for `lm`.
    weights : str or array, optional
        Whole weights count rows. Others are sampling weights, and make the covariance robust.
    subset, na_action, contrasts, env
        As for `lm`.
    ties : {"efron", "breslow", "exact"}
        "exact" is the conditional logistic likelihood, for times that are truly discrete.
    robust : bool, optional
        Use the sandwich covariance. By default, with clusters, sampling weights, or an `id` that has several events.
    id, cluster : str or array, optional
        Each row's subject, and its group of dependent rows.
    small_sample : bool
        Make a robust covariance CR2, with Bell and McCaffrey's degrees of freedom, and the baseline's variance robust
        with it. Set the limits of a survival probability on the log-log scale. False gives R's.
        The estimates are the same.

    Returns
    -------
    CoxFit
        If the likelihood rises for ever in a coefficient, that is infinite, and a warning names it.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.coxph("Surv(dist, dist < 80) ~ speed", fp.data("cars")).coef.round(3).to_dict()
    {'speed': -0.276}
    """
    call = recorded(coxph, locals())
    return _fitted(
        ClusteredCoxModel if cluster_variables(call) else CoxModel, call, choose("ties", ties, get_args(TieMethod))
    )


def _read_case(binder: Binder, node: Node) -> Bound:
    """All the rows of a set have one time, at which its cases fail."""
    if isinstance(status := binder.source.whole(case := binder.bind(node)), Factor):
        raise BadValueError('the response must mark the cases by 1 or TRUE. Write it as group == "case".')
    return Apply("survival.surv", (Constant(np.ones(1)), case), ("right", 0.0, lowest_status("right", status)))


class MatchedModel(ClusteredCoxModel):
    ratio_name = "Odds ratio"
    reading = CoxReading(**{**SURVIVAL, "response": _read_case})


def clogit(
    formula: str,
    data: Any = None,
    *,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    method: TieMethod | Literal["approximate"] = "exact",
    robust: bool | None = None,
    cluster: Any = None,
    contrasts: Mapping[str, Any] | None = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> CoxFit:
    """Fit a conditional logistic regression to matched sets (Breslow and Day 1980, chapter 7).

    Parameters
    ----------
    formula : str
        Such as `"case ~ exposure + strata(set)"`.
    data, weights, subset, na_action, robust, cluster, contrasts, small_sample, env
        As for `coxph`.
    method : {"exact", "approximate", "efron", "breslow"}
        For sets with several cases. "approximate" is Breslow's. The exact likelihood takes no weights.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.clogit("case ~ spontaneous + induced + strata(stratum)", fp.data("infert")).coef.round(3).to_dict()
    {'spontaneous': 1.986, 'induced': 1.409}
    """
    call, ties = recorded(clogit, locals()), choose("method", method, (*get_args(TieMethod), "approximate"))
    if not specials_of(call, "strata"):
        raise FormulapiError("clogit needs the matched sets, as in case ~ x + strata(set). Without any, use glm.")
    return _fitted(MatchedModel, call, "breslow" if ties == "approximate" else ties)


def _fitted(kind: type[CoxModel], call: ModelCall, ties: str) -> CoxFit:
    model = kind.estimate(call, *kind.reading.prepare(call), ties)
    if model.is_robust:
        model.refuse_exact("robust covariance")
    if model.divergence is not None:
        warn(
            f"The coefficient of {listing(model.coef.index[np.isinf(model.coef)], 12)} is infinite: the likelihood "
            "rises for ever, as when a group has no events. Merge sparse levels or drop the predictor; "
            "likelihood-ratio tests remain valid."
        )
    return CoxFit(model)
