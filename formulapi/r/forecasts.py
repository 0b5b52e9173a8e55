"""R's `arima`, and the functions of its forecast package, which fit and forecast in one call."""

from typing import Any

import numpy as np
import pandas as pd

from .._support.errors import FormulapiError
from .._support.pandas_objects import named_columns
from ..models.forecast import arima_fit, random_walk
from ..models.forecast.fit import SeriesFit
from ..models.forecast.model import SeriesModel
from ..protocols import model_of
from .base.generics.annotated import annotated


def arima(
    x: Any, order: Any = (0, 0, 0), seasonal: Any = None, *, include_mean: bool = True, small_sample: bool = False
) -> Any:
    """`formulapi.arima` with R's standard errors. `seasonal` is the orders, or a dict of `order` and `period`."""
    seasonal = seasonal if isinstance(seasonal, dict) else {"order": seasonal}
    if not {"order"} <= seasonal.keys() <= {"order", "period"}:
        raise FormulapiError(f"`seasonal` takes `order` and, if need be, `period`, not {seasonal!r}.")
    return arima_fit.arima(
        x, order, seasonal["order"], seasonal.get("period"), include_mean=include_mean, small_sample=small_sample
    )


def forecast(object: Any, h: int | None = None, level: Any = (80, 95)) -> pd.DataFrame:
    """The fit's `predict()` at each level, under R's headers.

    The table has the attributes `fitted`, `residuals` and `model`.

    Parameters
    ----------
    object : fit of a series
    h : int, optional
        The number of steps: by default two years of a monthly or quarterly series, else 10.
    level : number or list
        Percentages, or proportions if all are below 1.

    Examples
    --------
    >>> import formulapi as fp
    >>> forecast(arima(fp.data("LakeHuron"), [1, 0, 1]), h=1).round(1)
          Point Forecast  Lo 80  Hi 80  Lo 95  Hi 95
    1973           579.7  578.9  580.6  578.4  581.1
    """
    if not isinstance(object, SeriesFit):
        raise FormulapiError(f"forecast() takes the result of arima(), not a {type(object).__name__}.")
    levels = np.ravel(level)
    if levels.dtype.kind not in "iuf" or not ((levels > 0) & (levels < 100)).all():
        raise FormulapiError(f"`level` must be percentages, such as [80, 95], not {level!r}.")
    h = 2 * (model_of(object, SeriesModel, "forecast").series.timeline.period or 5) if h is None else h
    points = object.predict(h)
    columns = {"Point Forecast": points.to_numpy()}
    for percent in np.sort(levels * 100 if (levels < 1).all() else levels):
        _, lower, upper = object.predict(h, "prediction", percent / 100).to_numpy().T
        columns |= {f"Lo {percent:g}": lower, f"Hi {percent:g}": upper}
    return annotated(
        named_columns(columns, points.index), fitted=object.fitted, residuals=object.residuals, model=object
    )


def naive(y: Any, h: int = 10, level: Any = (80, 95)) -> pd.DataFrame:
    """The `forecast` of `formulapi.naive`."""
    return forecast(random_walk.naive(y), h, level)


def snaive(y: Any, h: int | None = None, level: Any = (80, 95)) -> pd.DataFrame:
    """The seasonal naive `forecast` of a monthly or quarterly series. For other periods, use `rwf` with `lag`."""
    return forecast(random_walk.naive(y, period=None), h, level)


def rwf(
    y: Any, h: int = 10, drift: bool = False, level: Any = (80, 95), *, lambda_: float | None = None, lag: int = 1
) -> pd.DataFrame:
    """The `forecast` of a random walk: `formulapi.naive`, or with `drift` and `lambda_=0`, `formulapi.gbm`."""
    if lambda_ is None:
        return forecast(random_walk.naive(y, lag, drift), h, level)
    if lambda_ != 0 or not drift or lag != 1:
        raise FormulapiError("`lambda_` can only be 0, with drift=True and lag=1. Otherwise transform `y` yourself.")
    return forecast(random_walk.gbm(y), h, level)
