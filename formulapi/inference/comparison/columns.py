"""The numbers that one fit gives to a table of several."""

import math
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...protocols import Capability, Estimated, Fitted, LeastSquares, Restricted, Termwise, model_of
from ...report.numbers import Cell
from ..anova.tables import f_tail
from ..wald import coefficient_columns, covariance_of, given_covariance, wald_statistic

Key = tuple[str, int]  # a fit may have several coefficients of one name
MODEL_BASED = "model-based"


class Coefficient(NamedTuple):
    estimate: Cell = None
    std_error: Cell = None
    p_value: Cell = None
    conf_low: Cell = None
    conf_high: Cell = None

    def exponentiated(self) -> "Coefficient":
        """The standard error is by the delta method."""
        with np.errstate(over="ignore"):
            ratio, low, high = (None if each is None else float(np.exp(each)) for each in (self.estimate, *self[3:]))
        error = None if ratio is None or self.std_error is None else ratio * self.std_error
        return Coefficient(ratio, error, self.p_value, low, high)


@dataclass(frozen=True)
class Column:
    response: str
    coefficients: dict[Key, Coefficient]
    statistics: dict[str, float]
    kind: str = MODEL_BASED  # of its standard errors or intervals
    is_exponentiated: bool = False


def keys_by_name(fits: Iterable[Fitted]) -> tuple[list[Key], dict[str, list[Key]]]:
    """All coefficients in order, and those that each name stands for: its own, or a term's."""
    every: list[Key] = []
    named: dict[str, list[Key]] = {}
    for fit in fits:
        model = model_of(fit, Capability, "compare_models")
        keys = _keys(model)
        every += keys
        for key in keys:
            named.setdefault(key[0], []).append(key)
        if isinstance(model, Termwise):
            for label, places in model.term_places.items():
                named.setdefault(label, []).extend(keys[place] for place in places)
    return list(dict.fromkeys(every)), named


def column_of(fit: Fitted, vcov: Any, shown: Collection[Key], level: float | None, exponentiate: bool) -> Column:
    """`level` is that of the confidence intervals, if there are to be any."""
    model, summary = model_of(fit, Capability, "compare_models"), fit._statistics().items()
    statistics = {name: float(value) for name, value in summary if isinstance(value, Real) and not math.isnan(value)}
    if not isinstance(model, Estimated):
        return Column(model.response_name, {}, statistics)
    if not model.has_common_sigma:
        statistics.pop("sigma", None)
    if isinstance(model, Restricted) and "log_lik" in statistics:  # the one from which the criteria come
        statistics["log_lik"] = model.parameter_count - model.aic / 2
    given, keys = given_covariance(fit, vcov), _keys(model)
    if given is not None and isinstance(model, LeastSquares) and "statistic" in statistics:
        slopes = model.factorization.kept[model.design.has_intercept :]
        wald = wald_statistic(model.coef.to_numpy()[slopes], covariance_of(fit, given)[np.ix_(slopes, slopes)])
        statistics["statistic"] = ratio = wald / len(slopes)
        statistics["p_value"] = f_tail(ratio, len(slopes), model.df_residual)
    estimates, errors, _, p_values = coefficient_columns(fit, given).values()
    places = [place for place, key in enumerate(keys) if key in shown]
    rows = {keys[place]: Coefficient(estimates[place], errors[place], p_values[place]) for place in places}
    kind = _kind_of(given)
    if level is not None and places:
        if given is None:
            limits, kind = model.limits(places, level), "profile" if model.has_profile else kind
        else:
            limits = model.wald_limits(places, level, covariance_of(fit, given), model.wald_df)
        for key, low, high in zip(rows, *limits, strict=True):
            if rows[key].estimate is not None:
                rows[key] = rows[key]._replace(conf_low=float(low), conf_high=float(high))
    if exponentiate:
        rows = {key: row.exponentiated() for key, row in rows.items()}
    return Column(model.response_name, rows, statistics, kind, exponentiate)


def _keys(model: Capability) -> list[Key]:
    seen, keys = Counter[str](), []
    for name in model.coef.index.tolist() if isinstance(model, Estimated) else ():
        seen[name] += 1
        keys.append((name, seen[name]))
    return keys


def _kind_of(covariance: Any) -> str:
    if covariance is None:
        return MODEL_BASED
    known = covariance.attrs if isinstance(covariance, pd.DataFrame) else {}
    return str(known.get("kind", "from a supplied covariance"))
