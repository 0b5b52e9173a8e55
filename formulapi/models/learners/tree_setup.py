"""What trees, forests and boosting share: their parameters, and the arrays that they split.

With raw arrays, scikit-learn's float32 and absolute thresholds would make a fit depend on units and outliers.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np

from ..._support import limits
from ..._support.arguments import random_generator
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ...design.design import Design
from ...design.prepare import Reading
from ...design.variables import Categorical, Survey
from ...evaluate.contrasts import Contrast
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...numerics.linear.aliasing import column_norms
from ...tables.values import Matrix
from .features import Features

_MOST_OUTLIERS = 4  # at each end; more could fill a leaf of their own
_CACHED_VALUES = 1000
_IN_UNITS = "the response is rescaled. Use `max_depth` or `min_samples_leaf`, or for a tree, `cp`"


@dataclass(frozen=True, eq=False)
class TreeFeatures(Features):
    """Each column as ranks among its `distinct` values; the response held within `fences`, and standardised."""

    distinct: tuple[Floats, ...]
    fences: tuple[float, float]
    centre: float
    spread: float

    @classmethod
    def learned(cls, design: Design, frame: Frame) -> Self:
        plain, rows = Features(design.unshifted(), by_name=False), frame.counted()
        response = np.sort(plain.target(rows))
        outliers = min(max(1, len(rows) // 100), len(rows) // 8, _MOST_OUTLIERS)
        low, high, centre = response[outliers], response[-1 - outliers], float(np.median(response))
        fences = low - (high - low), high + (high - low)
        spread = column_norms(response.clip(*fences)[:, None] - centre)[0] / np.sqrt(len(rows))
        return cls(plain.design, False, tuple(map(np.unique, plain.of(rows).T)), fences, centre, spread or 1.0)

    def relearned(self, frame: Frame) -> Self:
        return self.learned(self.design, frame)

    def of(self, frame: Frame) -> Floats:
        columns = super().of(frame)
        ranks = np.empty_like(columns)
        for column, values, own in zip(columns.T, self.distinct, ranks.T, strict=True):
            order = column.argsort() if len(values) > _CACHED_VALUES else slice(None)  # each search starts at the last
            own[order] = np.interp(column[order], values, np.arange(len(values)))
        return np.where(np.isfinite(columns), ranks, np.nan)

    def target(self, frame: Frame) -> Floats:
        return (super().target(frame).clip(*self.fences) - self.centre) / self.spread

    def response(self, target: Floats) -> Floats:
        return self.centre + self.spread * target

    def weights(self, frame: Frame) -> Floats | None:
        """The weights over their median, rounded, lest the last bit break a tie between splits."""
        if frame.weights is None or np.ptp(frame.weights) == 0:
            return None
        fractions, exponents = np.frexp(frame.weights / np.median(frame.weights))
        return np.ldexp(fractions.astype(np.float32).astype(float), exponents)


def configured(estimator: Any, call: ModelCall, **reserved: str) -> Any:
    """The estimator with the call's `seed` and `params`. `reserved` says of some parameters why they cannot be set."""
    params, seed = call.arguments["params"], call.arguments["seed"]
    if not isinstance(params := {} if params is None else params, Mapping):
        raise FormulapiError(f'`params` must be a dict such as {{"max_depth": 3}}, not {params!r:.60}.')
    if params and (unknown := params.keys() - estimator.get_params().keys()):
        raise FormulapiError(f"{type(estimator).__name__} has no parameter {listing(sorted(map(str, unknown)))}.")
    reserved |= {"ccp_alpha": _IN_UNITS, "min_impurity_decrease": _IN_UNITS}
    if seed is not None or not isinstance(params.get("random_state"), Integral):
        reserved["random_state"] = "`seed` sets it. Pass only `seed`"
    if params.get("criterion") == "poisson":
        reserved["criterion"] = "the response is centred, which 'poisson' does not allow. Use `learner`"
    for name in params:
        if name in reserved:
            raise FormulapiError(f"`params` cannot set `{name}` here: {reserved[name]}.")
    return estimator.set_params(**{"random_state": int(random_generator(seed).integers(2**31)), **params})


def _codings(call: ModelCall, found: Survey) -> dict[str, Contrast]:
    """A tree can split off any level, so each gets a column; an ordered factor gets one of its ranks."""
    codings = {}
    for label, variable in found.items():
        if isinstance(variable, Categorical):
            levels = variable.like.in_order(variable.counts)
            if variable.like.is_ordered:
                codings[label] = Contrast(Matrix(np.arange(1.0, len(levels) + 1)[:, None], ("",)), width=1)
            elif 2 < len(levels) <= limits.COLUMNS + 1:  # the design refuses more
                codings[label] = Contrast(Matrix(np.eye(len(levels)), levels), width=len(levels))
    return codings


def prepare_for_trees(call: ModelCall) -> tuple[Frame, TreeFeatures]:
    frame, design = Reading(contrasts=_codings).prepare(call)
    return frame, TreeFeatures.learned(design, frame)
