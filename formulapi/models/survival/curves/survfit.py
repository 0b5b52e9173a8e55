"""Survival curves of groups of rows, or of a Cox model's new rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from ...._support.arguments import choose, instance_of, proportion, whole_number
from ...._support.arrays import rows_by_group
from ...._support.errors import FormulapiError, listing
from ....design.blocks import model_matrix
from ....evaluate.expression import columns_in
from ....frame.assemble import new_frame, new_table
from ....frame.call import ModelCall, call_text
from ....frame.frame import Frame
from ....frame.recipe import NaAction
from ..cox.fit import CoxFit
from ..cox.model import CoxModel
from ..fit import finite_times
from ..reading import cluster_variables, codes_of, has_sampling_weights, is_robust_by_default, recorded
from ..response import censoring_of, follow_up, time_brackets
from .curve import ConfType, Curve, Limits
from .estimators import Estimator, cox_curves, origin_of, some_rows
from .groups import frame_of, groups_of
from .results import SurvivalCurves
from .turnbull import redistributed

_OLD_TYPES = {"kaplan-meier": (1, 1), "fleming-harrington": (2, 1), "fh2": (2, 2)}
_OF_EXACT_TIMES = ("stype", "ctype", "type", "robust", "conf_lower", "start_time")
_OF_FORMULAS = ("weights", "subset", "na_action", "stype", "ctype", "type", "id", "cluster", "robust", "conf_lower")


def survfit(
    formula: str | CoxFit,
    data: Any = None,
    *,
    newdata: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    stype: Literal[1, 2] | None = None,
    ctype: Literal[1, 2] | None = None,
    id: Any = None,
    cluster: Any = None,
    robust: bool | None = None,
    type: Literal["kaplan-meier", "fleming-harrington", "fh2"] | None = None,
    conf_int: float = 0.95,
    conf_type: ConfType | None = None,
    conf_lower: Literal["usual", "peto", "modified"] | None = None,
    start_time: float | None = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> SurvivalCurves:
    """Estimate survival curves: Kaplan and Meier's for each group of a formula, or a Cox model's for new rows.

    Parameters
    ----------
    formula : str, or fit from coxph
        Such as `"Surv(time, status) ~ arm"`, or `~ 1`. Left- and interval-censored times get Turnbull's curve, with no
        limits unless `robust=False` asks for Greenwood's, which are too narrow.
    data, newdata : table or dict, optional
        For a Cox model, the rows to draw curves for; by default its `means`. Rows without the strata get a curve in
        each stratum.
    weights, subset, na_action, id, cluster, robust, env
        As for `coxph`. The robust variance is the infinitesimal jackknife's.
    stype, ctype : {1, 2}
        With `stype=2` the survival is exp(-hazard). With `ctype=2` the hazard is corrected for ties.
    type : {"kaplan-meier", "fleming-harrington", "fh2"}, optional
        R's older name for those two.
    conf_int : float
        The confidence level. As in R, True is 0.95, and False gives no limits.
    conf_type : {"log", "log-log", "plain", "logit", "arcsin", "none"}, optional
    conf_lower : {"usual", "peto", "modified"}, optional
        The last two widen the lower limit with each censoring.
    start_time : float, optional
        Give the survival of those who reach this time.
    small_sample : bool
        Make "log-log" the default `conf_type`, and count those at risk between the curve's times by their entries.
        False, or a Cox model that was fitted so, gives R's "log", and the count at the curve's next time.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.survfit("Surv(dist, dist < 80) ~ speed > 15", fp.data("cars")).table["median"].to_dict()
    {'speed > 15=FALSE': 26.0, 'speed > 15=TRUE': 55.0}
    """
    given = dict(locals())
    is_corrected = small_sample and not (isinstance(formula, CoxFit) and formula._model.small_sample is False)
    scale = choose("conf_type", conf_type or ("log-log" if is_corrected else "log"), get_args(ConfType))
    limits = Limits(
        "none" if conf_int is False else scale, 0.95 if isinstance(conf_int, bool) else proportion("conf_int", conf_int)
    )
    notes = ["The confidence limits are set on the log-log scale."] * (
        is_corrected and conf_type is None and conf_int is not False
    )
    start = None if start_time is None else float(finite_times("start_time", start_time)[0])
    if isinstance(formula, CoxFit):
        if idle := [name for name in _OF_FORMULAS if given[name] is not None] + ["data"] * (
            data is not None and newdata is not None
        ):
            raise FormulapiError(f"A Cox model's curves follow its fit, so leave out {listing(idle)}.")
        rows = data if newdata is None else newdata
        shown = call_text(survfit, given | {"data": None, "newdata": rows, "small_sample": True})
        curves, groups, new_rows = _of_model(formula._with_baseline("survfit"), rows, limits, start)
        return SurvivalCurves(
            shown, curves, groups, new_rows, limits, 0, notes, False, not is_corrected, _is_observed=False
        )
    if not isinstance(formula, str) or newdata is not None:
        raise FormulapiError(
            "survfit takes a formula and `data`, or a fit from coxph and `newdata`. "
            'For a survreg fit, call predict(type="survival", times=...).'
        )
    call = recorded(survfit, given)
    if type is not None:
        stype, ctype = _OLD_TYPES[choose("type", type, _OLD_TYPES)]  # type: ignore[assignment]
    kinds = whole_number("stype", stype or 1, 1, 2) == 2, whole_number("ctype", ctype or 1, 1, 2) == 2
    lower = choose("conf_lower", conf_lower or "usual", ("usual", "peto", "modified"))
    frame = frame_of(call)
    if censoring_of(frame) in ("left", "interval"):
        if idle := [name for name in _OF_EXACT_TIMES if given[name]]:
            raise FormulapiError(f"Turnbull's curve of left- or interval-censored times takes no {listing(idle)}.")
        return _of_brackets(call, frame, limits if robust is False else None)
    if lower == "peto" and is_corrected and has_sampling_weights(frame):
        raise FormulapiError("Peto's limit counts rows, so it takes no sampling weights. Leave out `conf_lower`.")
    found = _of_groups(call, frame, Estimator(limits, lower, *kinds, False, counts_entries=is_corrected), start)
    return replace(found, _notes=notes, _is_greenwood=not (is_corrected and found._is_robust))


def _of_groups(call: ModelCall, whole: Frame, estimator: Estimator, start: float | None) -> SurvivalCurves:
    frame = whole.counted()
    if start is not None and not len(frame := frame.take(np.flatnonzero(follow_up(frame).stop >= start))):
        raise FormulapiError("`start_time` is past the end of the follow-up. Choose an earlier one.")
    rows, (labels, codes), variables = follow_up(frame), groups_of(call, frame, True), cluster_variables(call)
    if (is_robust := call.arguments["robust"]) is None:
        is_robust = is_robust_by_default(call, frame, rows.is_event)
    estimator, origin = replace(estimator, is_robust=bool(is_robust)), origin_of(rows) if start is None else start
    subjects = None if call.arguments["id"] is None else codes_of(frame, ("(id)",))
    marks, weights = (subjects, codes_of(frame, variables) if variables else None), frame.weights_or_ones
    curves = [
        estimator.curve(
            some_rows(rows, own), weights[own], origin, *(None if each is None else each[own] for each in marks)
        )
        for own in rows_by_group(codes, len(labels))
    ]
    missing = whole.rows.missing_count
    return SurvivalCurves(call.text(), curves, labels, (), estimator.limits, missing, (), estimator.is_robust, True)


def _of_brackets(call: ModelCall, whole: Frame, limits: Limits | None) -> SurvivalCurves:
    """Greenwood's variance takes the shared-out events as observed and so is too small. It comes only with `limits`."""
    if cluster_variables(call):
        raise FormulapiError("Turnbull's curve of left- or interval-censored times takes no clusters or subjects.")
    frame, estimator = whole.counted(), Estimator(limits or Limits("none", 0.95), "usual", False, False, False)
    (lower, upper), (labels, codes), curves = time_brackets(frame), groups_of(call, frame, True), []
    for own in rows_by_group(codes, len(labels)):
        rows, weights = redistributed(lower[own], upper[own], frame.weights_or_ones[own])
        curve = replace(estimator.curve(rows, weights, origin_of(rows), None, None), records=len(own))
        curves.append(curve if limits else replace(curve, std_err=curve.surv * np.nan, std_chaz=curve.surv * np.nan))
    notes = ["Turnbull's estimate has no valid standard errors. For intervals, use survreg."] * (limits is None)
    return SurvivalCurves(
        call.text(), curves, labels, (), estimator.limits, whole.rows.missing_count, notes, False, True
    )


def _of_model(
    model: CoxModel, newdata: Any, limits: Limits, start: float | None
) -> tuple[list[Curve], list[str], list[str]]:
    """The curves, and the labels of their groups and of the new rows that share those."""
    strata, recipe = model.strata, model.frame.recipe
    columns, offset, names, codes = model.centres.sample[None], None, [""], None
    if model.frame.offset is not None:
        offset = np.average(model.frame.offset, weights=model.frame.weights, keepdims=True)
    if newdata is not None:
        table = new_table(recipe, newdata)
        needed = {column.name for label in strata.variables for column in columns_in(recipe.variables[label])}
        has_strata = bool(needed) and needed <= set(table.keys)
        frame = new_frame(recipe.keeping({*model.design.variables, *strata.variables * has_strata}), table)
        if frame.rows.missing_count or not len(frame):
            raise FormulapiError("Each row of `newdata` needs a value of every predictor. Drop the incomplete rows.")
        columns, offset, names = (
            model_matrix(model.design, frame).dense(),
            frame.offset,
            list(map(str, frame.rows.printed)),
        )
        codes = strata.codes(frame) if has_strata else None
    groups, new_rows = (
        (strata.labels(), names * (len(names) > 1)) if codes is None else (names if len(names) > 1 else [""], [])
    )
    if codes is None:
        codes, rows = np.tile(np.arange(strata.count), len(names)), np.repeat(np.arange(len(names)), strata.count)
        columns, offset = columns[rows], None if offset is None else offset[rows]
    curves = list(cox_curves(model, columns - model.centres.strata[codes], codes, offset, limits, start))
    if not all(len(curve.time) for curve in curves):
        raise FormulapiError("A stratum has no follow-up, or none after `start_time`. Name the strata in `newdata`.")
    return curves, groups, new_rows


def basehaz(fit: CoxFit, newdata: Any = None, centered: bool = True) -> pd.DataFrame:
    """The cumulative hazard of a Cox model, at each time in each stratum.

    Parameters
    ----------
    fit : fit from coxph
    newdata : table or dict, optional
        The rows whose hazards are wanted.
    centered : bool
        Without `newdata`, give the hazard at the fit's `means`, and not where every column is zero.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.basehaz(fp.coxph("Surv(dist) ~ speed", fp.data("cars"))).head(2).round(3)
       hazard  time
    0   0.007   2.0
    1   0.015   4.0
    """
    model, curves = (
        instance_of(CoxFit, fit, "basehaz", "coxph")._with_baseline("basehaz"),
        survfit(fit, newdata, conf_type="none"),
    )
    hazards = curves.cumhaz
    if newdata is None and not centered:
        hazards = hazards * np.exp(-model.centres.sample @ model.predictor.working)
    table = (
        {"hazard": hazards}
        if hazards.ndim == 1
        else {f"hazard.{name}": each for name, each in zip(curves._new_rows, hazards.T, strict=True)}
    )
    sizes = curves.strata
    strata = {} if sizes is None else {"strata": pd.Categorical(sizes.index.repeat(sizes), sizes.index.unique())}
    return pd.DataFrame({**table, "time": curves.time, **strata})
