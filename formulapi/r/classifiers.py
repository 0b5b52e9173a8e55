"""R's spellings for lda and qda."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._support.arguments import whole_number
from .._support.arrays import Floats, Integers
from .._support.errors import FormulapiError
from .._support.signatures import spelled_out
from ..frame.assemble import new_frame
from ..frame.frame import Frame
from ..models.discriminant import discriminant
from ..models.discriminant.discriminant import DiscriminantFit, LinearDiscriminantFit
from ..models.discriminant.model import predictors_of, prior_of
from ..probability.random import runif
from ..report.layout import number_grid
from ..report.printout import Part, Result
from ..tables.categorical import TextCategorical
from .matrix_calls import matrix_call, matrix_table

_TIED_POSTERIOR = 1e-5  # of the largest, as in R's `max.col`


def largest_at_random(values: Floats, tolerance: Any, least: Any = -np.inf) -> Integers:
    """Each row's largest column. Ties that reach `least` are broken by reservoir sampling on R's stream."""
    best, ties = values[:, 0], np.ones(len(values))
    candidates = np.zeros(values.shape)  # how many columns share the lead with this one; 0 if it is behind
    for place in range(1, values.shape[1]):
        is_ahead = values[:, place] > best + tolerance
        is_tied = ~is_ahead & (values[:, place] >= np.maximum(best - tolerance, least))
        best, ties = np.where(is_ahead, values[:, place], best), np.where(is_ahead, 1, ties + is_tied)
        candidates[:, place] = ties * (is_ahead | is_tied)
    takes_lead, is_drawn = candidates == 1, candidates > 1
    takes_lead[is_drawn] = runif(int(is_drawn.sum())) * candidates[is_drawn] < 1
    return (takes_lead * np.arange(values.shape[1])).max(axis=1)


@dataclass(frozen=True, eq=False, repr=False)
class Classification(Result):
    """R's list of the likeliest `class_`, the `posterior` probabilities and, for lda, the discriminants `x`."""

    class_: pd.Series
    posterior: pd.DataFrame
    x: pd.DataFrame | None = None

    @classmethod
    def of(cls, fit: DiscriminantFit, frame: Frame, posterior: Floats, x: Any = None) -> "Classification":
        codes = largest_at_random(posterior, _TIED_POSTERIOR * posterior.max(axis=1))
        codes = frame.rows.series(np.where(np.isnan(posterior[:, 0]), np.nan, codes)).fillna(-1)
        classes = pd.Series(TextCategorical.from_codes(codes.to_numpy(int), fit.lev), codes.index)
        return cls(classes, frame.rows.table(posterior, fit.lev), x)

    def keys(self) -> list[str]:
        """R's names of the parts."""
        return ["class", "posterior", "x"][: 2 + (self.x is not None)]

    def __getitem__(self, name: str) -> Any:
        if name not in self.keys():
            raise FormulapiError(f"The parts are {', '.join(self.keys())}; not {name!r}.")
        return getattr(self, "class_" if name == "class" else name)

    def _parts(self) -> list[Part]:
        parts: list[Part] = [f"$class\n{self.class_.array}"]
        for name in self.keys()[1:]:
            parts += [f"\n${name}", number_grid(self[name])]
        return parts


def classification(fit: DiscriminantFit, newdata: Any, /, prior: Any = None, dimen: Any = None) -> Classification:
    """R's `predict`, which may take another `prior`, and for lda only the first `dimen` discriminants."""
    model = fit._model
    newdata = matrix_table(newdata, [column.name for column in model.frame.recipe.predictors()])
    frame = model.frame if newdata is None else new_frame(model.frame.recipe, newdata)
    columns, prior = predictors_of(model.design, frame), None if prior is None else prior_of(prior, model.levels)
    if not isinstance(fit, LinearDiscriminantFit):
        if dimen is not None:
            raise FormulapiError("qda has no discriminants to count. Leave `dimen` out.")
        return Classification.of(fit, frame, model.posterior(model.log_densities(columns), prior))
    linear, dimen = fit._model, None if dimen is None else whole_number("dimen", dimen)
    centre = (linear.groups.prior if prior is None else prior) @ linear.groups.means
    x = frame.rows.table((columns - centre) @ linear.scaling[:, :dimen], fit._labels[:dimen])
    return Classification.of(fit, frame, linear.posterior(linear.log_densities(columns, dimen), prior), x)


def _discriminant(function: Callable[..., Any], x: Any, second: Any, CV: bool, options: Mapping[str, Any]) -> Any:
    fit = matrix_call(function, x, second, "grouping", **options)
    if not CV:
        return fit
    model, is_own = fit._model, fit._model.counts().T
    if not np.isin(is_own, (0, 1)).all() or not (is_own.sum(axis=0) == 1).all():
        raise FormulapiError("CV=True leaves out one individual at a time, so fit a row for each, without weights.")
    with np.errstate(all="ignore"):
        densities = model.held_out_log_densities(predictors_of(model.design, model.frame), is_own)
    return Classification.of(fit, model.frame, model.posterior(densities))


@spelled_out(discriminant.lda)
def lda(x: Any = None, grouping: Any = None, *, formula: Any = None, CV: bool = False, **options: Any) -> Any:
    """`formulapi.lda` of a formula and a table, or of a matrix and classes. `CV` classifies each row by the others."""
    return _discriminant(discriminant.lda, x if formula is None else formula, grouping, CV, options)


@spelled_out(discriminant.qda)
def qda(x: Any = None, grouping: Any = None, *, formula: Any = None, CV: bool = False, **options: Any) -> Any:
    """`formulapi.qda` of a formula and a table, or of a matrix and classes. `CV` classifies each row by the others."""
    return _discriminant(discriminant.qda, x if formula is None else formula, grouping, CV, options)
