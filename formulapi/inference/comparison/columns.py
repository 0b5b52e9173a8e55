"""The numbers that one fit gives to a table of several."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ..._support.arrays import Floats
from ...frame.frame import Frame
from ...numerics.irls.distributions import Binomial
from ...protocols import (
    Capability,
    Estimated,
    Fitted,
    LeastSquares,
    Model,
    NamedPredictors,
    Restricted,
    Termwise,
    model_of,
)
from ...report.numbers import Cell
from ...structures.responses import Counts
from ..anova.ratios import has_partial_likelihood
from ..anova.wald_tables import slopes_test
from ..wald import coefficient_columns, uncertainty_of

Key = tuple[str, int]  # a fit may have several coefficients of one name
MODEL_BASED = "model-based"


class Specified(ABC):
    """A fit with further rows in the table, which say how it was specified."""

    @abstractmethod
    def _specification(self, vcov: Any) -> dict[str, float]:
        """By label: True for what it includes, where other fits show "No"; a count; or a statistic."""

    def _row_names(self) -> dict[str, str]:
        """The coefficients that share a row with other fits' under another name."""
        return {}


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
    method: str = ""  # of its own standard errors and tests, if that is not R's
    observed: Floats | None = None  # the ends of the responses, sorted, if the fit holds them all
    specification: dict[str, float] = field(default_factory=dict)
    measure: str = "Estimate"  # what its coefficients are
    is_partial: bool = False  # whether its likelihood is

    def has_same_data(self, other: "Column") -> bool:
        """Whether the two likelihoods are of the same numbers."""
        if self.is_partial != other.is_partial:
            return False
        if self.observed is None or other.observed is None:
            return self.response == other.response and self.statistics.get("nobs") == other.statistics.get("nobs")
        return self.observed.shape == other.observed.shape and np.allclose(self.observed, other.observed, 1e-12, 0)


def keys_by_name(fits: Iterable[Fitted]) -> tuple[list[Key], dict[str, list[Key]]]:
    """All coefficients in order, and those that each name stands for: its own, or a term's."""
    every: list[Key] = []
    named: dict[str, list[Key]] = {}
    for fit in fits:
        model = model_of(fit, Capability, "compare_models")
        keys = _keys(fit, model)
        every += keys[model.tabled_coefficients] if isinstance(model, Estimated) else []
        for key, own in zip(keys, _names(model), strict=True):
            for name in dict.fromkeys([key[0], own]):
                named.setdefault(name, []).append(key)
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
    if isinstance(model, Restricted) and "log_lik" in statistics:  # restricted likelihoods do not compare
        aic, count = model.comparable_aic, model.parameter_count
        statistics |= {"log_lik": count - aic / 2, "aic": aic, "bic": aic + (math.log(model.nobs) - 2) * count}
    uncertainty, keys = uncertainty_of(fit, vcov), _keys(fit, model)
    if vcov is not None and isinstance(model, LeastSquares) and "statistic" in statistics:
        overall = slopes_test(model, uncertainty)
        statistics |= {"statistic": overall.statistic, "p_value": overall.p_value}
    estimates, errors, _, p_values = coefficient_columns(fit, uncertainty).values()
    places = [place for place, key in enumerate(keys) if key in shown]
    rows = {keys[place]: Coefficient(estimates[place], errors[place], p_values[place]) for place in places}
    is_own = vcov is None or isinstance(vcov, str)
    kind = uncertainty.kind or (MODEL_BASED if is_own else "from a supplied covariance")
    if level is not None and places:
        if vcov is None:
            limits, kind = (
                model.limits(places, level),
                "profile" if model.has_profile and not model.small_sample else kind,
            )
        else:
            limits = model.wald_limits(places, level, uncertainty)
        for key, low, high in zip(rows, *limits, strict=True):
            if rows[key].estimate is not None:
                rows[key] = rows[key]._replace(conf_low=float(low), conf_high=float(high))
    if exponentiate:
        rows = {key: row.exponentiated() for key, row in rows.items()}
    method = uncertainty.method if vcov is None else ""
    specification = fit._specification(vcov) if isinstance(fit, Specified) else {}
    return Column(
        model.response_name,
        rows,
        statistics,
        kind,
        exponentiate,
        method,
        _observed(model),
        specification,
        _ratio_name(model) if exponentiate else "Estimate",
        has_partial_likelihood(model),
    )


def _ratio_name(model: Estimated) -> str:
    # Each of several predictors has its own link.
    if isinstance(model, NamedPredictors) or not (isinstance(model, Model) and isinstance(model.response, Counts)):
        return model.ratio_name
    family = model.response.family
    of_log = "Risk ratio" if isinstance(family.distribution, Binomial) else "Rate ratio"
    return {"logit": "Odds ratio", "log": of_log if family.distribution.is_discrete else "Ratio"}.get(
        family.link, "Ratio"
    )


def _observed(model: Estimated) -> Floats | None:
    if not isinstance(model, Model) or not isinstance(model.frame, Frame):  # a series, or rows on Dask
        return None
    if len(counted := model.frame.counted()) != model.nobs:
        return None
    ends = np.array(model.response_ends(counted))
    ends = ends[..., 1:] if ends.ndim == 3 else ends[..., None]  # without the first class, two are a binomial response
    return np.sort(ends, axis=1)


def _names(model: Capability) -> list[str]:
    return model.coef.index.tolist() if isinstance(model, Estimated) else []


def _keys(fit: Fitted, model: Capability) -> list[Key]:
    seen, keys, shared = Counter[str](), [], fit._row_names() if isinstance(fit, Specified) else {}
    for name in (shared.get(own, own) for own in _names(model)):
        seen[name] += 1
        keys.append((name, seen[name]))
    return keys
