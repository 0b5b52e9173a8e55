"""Forecasting models in a file. Without rows, all that is kept of the series is its last state and label."""

from dataclasses import astuple, replace
from typing import Any, cast

import pandas as pd

from ...frame.frame import LEFT_OUT
from ...saving import (
    Attributes,
    Context,
    Entry,
    Form,
    Restored,
    array,
    attempted,
    optional,
    partly,
    read_data,
    read_model,
    refusal_or,
    require,
    restored,
    texts,
    write_data,
)
from ...saving.forms import form_named
from .arima_fit import ArimaFit, GarchFit
from .arima_model import ArimaModel, ArmaMeanModel
from .filters import State
from .fit import SeriesFit
from .forecast_errors import ForecastErrors
from .garch import Garch
from .garch_model import GarchModel
from .model import SeriesEstimates, SeriesModel
from .orders import Orders
from .random_walk import GeometricFit, RandomWalkFit, RandomWalkModel
from .series import TimeSeries
from .timeline import Timeline

_ORDERS = ("p", "d", "q", "P", "D", "Q", "period")


def _write_step(step: Any) -> Any:
    """pandas renames its frequencies, so a calendar's step goes by its class and settings."""
    if not isinstance(step, pd.offsets.BaseOffset):
        return write_data(step)
    settings = {name: value for name, value in step.kwds.items() if name != "calendar"}  # its holidays are there too
    for name in settings.keys() & {"start", "end"}:
        settings[name] = [f"{time:%H:%M}" for time in settings[name]]
    return {"type": "calendar", "name": type(step).__name__, "count": step.n, "settings": write_data(settings)}


def _read_step(item: Any) -> Any:
    if not isinstance(item, dict) or item["type"] != "calendar":
        return read_data(item)
    kind = vars(pd.offsets)[item["name"]]
    require(issubclass(kind, pd.offsets.BaseOffset), "a calendar's step")
    return kind(item["count"], **read_data(item["settings"]))


def _write(model: SeriesModel) -> Entry:
    series, timeline = model.series, model.series.timeline
    last = timeline.index[-1:]
    if isinstance(last, pd.DatetimeIndex) and not replace(timeline, index=last).following(1).equals(
        timeline.following(1)
    ):
        last = timeline.index[-7:]  # a change of the clocks has moved the last label from its usual hour
    return {
        "call": model.call,
        "names": model.estimates.names,
        "values": model.estimates.values,
        "covariance": model.estimates.covariance,
        "series": {
            "name": series.name,
            "is_labelled": series.is_labelled,
            "last_labels": write_data(last),
            "step": _write_step(timeline.step),
            "skips_holidays": timeline.skips_holidays,
            "steps_since_last_value": series.overhang,
        },
    }


def _read(entry: Entry) -> Attributes:
    own, count = entry["series"], len(names := texts(entry["names"]))
    timeline = Timeline(read_data(own["last_labels"]), _read_step(own["step"]), LEFT_OUT, bool(own["skips_holidays"]))
    described = {"timeline": timeline, "name": str(own["name"]), "is_labelled": bool(own["is_labelled"])}
    numbers = {"values": array(entry["values"], count), "covariance": array(entry["covariance"], count, count)}
    return {
        "call": str(entry["call"]),
        "series": restored(TimeSeries, described | {"overhang": range(2**24)[own["steps_since_last_value"]]}),
        "estimates": partly(SeriesEstimates, names=names, **numbers),
    }


def _write_rows(model: SeriesModel) -> Entry:
    series = model.series
    labels = {"labels": write_data(series.timeline.index), "places": series.timeline.places, "first": series.start}
    return {"values": series.values, "residuals": model.estimates.residuals, **labels}


def _with_rows(document: Entry, context: Context) -> SeriesFit:
    form, rows = form_named(document["kind"]), document["rows"]
    model, index = read_model(form, document, None), read_data(rows["labels"])
    own = model.series
    timeline = replace(own.timeline, index=index, places=array(rows["places"], len(index), kinds="i"))
    series = TimeSeries(array(rows["values"], None), int(rows["first"]), timeline, own.name, own.is_labelled)
    require(series.overhang == own.overhang and series.start in range(2**24), "the series that was fitted")
    estimates = replace(model.estimates, residuals=array(rows["residuals"], None))
    return cast(SeriesFit, form.fit(replace(model, series=series, estimates=estimates)))


def _write_state(state: State) -> Entry:
    system = {"loading": state.loading, "transition": state.transition, "shock": state.shock}
    return system | {"mean": state.mean, "covariance": state.covariance, "level": state.level}


def _read_state(entry: Entry) -> State:
    size = len(loading := array(entry["loading"], None))
    transition, covariance = (array(entry[name], size, size) for name in ("transition", "covariance"))
    return State(
        loading, transition, array(entry["shock"], size), array(entry["mean"], size), covariance, float(entry["level"])
    )


def _write_arma(model: ArmaMeanModel) -> Entry:
    return _write(model) | {
        "orders": dict(zip(_ORDERS, astuple(model.orders), strict=True)),
        "has_mean": model.has_mean,
        "small_sample": model.is_corrected,
        "state": _write_state(model.state),
    }


def _read_arma(entry: Entry) -> Attributes:
    return _read(entry) | {
        "orders": Orders(*(int(entry["orders"][name]) for name in _ORDERS)),
        "has_mean": bool(entry["has_mean"]),
        "is_corrected": bool(entry["small_sample"]),
        "state": _read_state(entry["state"]),
    }


def _write_errors(errors: ForecastErrors, level: float, unit: float) -> Entry:
    return {
        "level": level,
        "unit": unit,
        "state": _write_state(errors.state),
        "moved_states": [list(map(_write_state, pair)) for pair in errors.moved],
        "to_gradients": errors.to_gradients,
        "raised_state": optional(_write_state, errors.raised),
        "shock_variance": errors.variance,
        "covariance": errors.covariance,
        "expected_root": errors.root,
        "df_residual": errors.df_residual,
    }


def _read_errors(entry: Entry) -> tuple[ForecastErrors, float, float]:
    count = len(moved := [(_read_state(up), _read_state(down)) for up, down in entry["moved_states"]])
    to_gradients, covariance, root = (
        array(entry[x], count, count) for x in ("to_gradients", "covariance", "expected_root")
    )
    state, raised = _read_state(entry["state"]), optional(_read_state, entry["raised_state"])
    variance, df = float(entry["shock_variance"]), float(entry["df_residual"])
    errors = ForecastErrors(state, moved, to_gradients, raised, variance, covariance, root, df)
    return errors, float(entry["level"]), float(entry["unit"])


def _write_arima(model: ArimaModel) -> Entry:
    errors = attempted(lambda: _write_errors(*model.forecast_errors)) if model.small_sample else None
    return _write_arma(model) | {"by_reml": errors}


def _read_arima(entry: Entry, context: Context) -> Restored:
    return ArimaModel, _read_arma(entry) | {"forecast_errors": optional(refusal_or, entry["by_reml"], _read_errors)}


def _write_garch(model: GarchModel) -> Entry:
    orders = {"alphas": model.garch.alphas, "betas": model.garch.betas}
    return _write_arma(model) | orders | {"last_squared_errors": model.recent[0], "last_variances": model.recent[1]}


def _read_garch(entry: Entry, context: Context) -> Restored:
    recent = array(entry["last_squared_errors"], None), array(entry["last_variances"], None)
    return GarchModel, _read_arma(entry) | {"garch": Garch(int(entry["alphas"]), int(entry["betas"])), "recent": recent}


def _write_walk(model: RandomWalkModel) -> Entry:
    return _write(model) | {"latest": model.latest, "ages": model.ages}


def _read_walk(entry: Entry, context: Context) -> Restored:
    latest = array(entry["latest"], None)
    return RandomWalkModel, _read(entry) | {"latest": latest, "ages": array(entry["ages"], len(latest))}


Form("arima", ArimaFit, (), _write_arima, _read_arima, write_rows=_write_rows, with_rows=_with_rows)
Form("garch", GarchFit, (), _write_garch, _read_garch, write_rows=_write_rows, with_rows=_with_rows)
Form("naive", RandomWalkFit, (), _write_walk, _read_walk, write_rows=_write_rows, with_rows=_with_rows)
Form("gbm", GeometricFit, (), _write_walk, _read_walk, write_rows=_write_rows, with_rows=_with_rows)
