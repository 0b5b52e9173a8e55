"""R's spellings for lda and qda, and its nearest neighbours."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import spatial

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
from ..tables.levels import as_factor
from .base.statements.inputs import value_of
from .matrix_calls import matrix_call, matrix_table

_TIED_POSTERIOR = 1e-5  # of the largest, as in R's `max.col`
_TIED_DISTANCE = 1e-12  # a squared distance's relative rounding error
_NEAR_DISTANCE = 1e-4  # within which R also lets up to k - 1 further rows vote
_BLOCK_NUMBERS = 2**20
_TREE_COLUMNS = 10  # with more, a k-d tree visits most rows anyway


def _largest_at_random(values: Floats, tolerance: Any, least: Any = -np.inf) -> Integers:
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
        codes = _largest_at_random(posterior, _TIED_POSTERIOR * posterior.max(axis=1))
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


class Votes(pd.Series):
    """The classes from `knn`, with the winners' shares of the votes as `prob`."""

    _metadata: ClassVar[list[str]] = [*pd.Series._metadata, "prob"]


def knn(train: Any, test: Any, cl: Any, k: int = 1, l: int = 0, prob: bool = False) -> pd.Series:  # noqa: E741
    """Classify each row by a vote of its nearest neighbours (Fix and Hodges 1951), as R's class package does.

    Parameters
    ----------
    train, test : matrix or table
        Numbers, with the same columns. Distances are Euclidean, so put the columns on one scale first.
    cl : factor
        The classes of `train`.
    k : int
        The number of neighbours. All that tie with the last also vote. Tied votes are broken on R's random stream.
    l : int
        The fewest votes that decide; with fewer the class is missing. Each further neighbour from a tie adds one.
    prob : bool
        Give the result an attribute `prob`, the winners' shares of the votes.

    Examples
    --------
    >>> knn([[1], [2], [8], [9]], [[3], [7]], ["low", "low", "high", "high"], k=3).tolist()
    ['low', 'high']
    """
    old = _points("train", train)
    new, classes = _points("test", test, old.shape[1]), as_factor(value_of("cl", cl))
    names = [list(each) for each in (train, test) if isinstance(each, pd.DataFrame)]
    if len(names) == 2 and set(names[0]) == set(names[1]) and names[0] != names[1]:
        raise FormulapiError("`test` has the columns of `train` in another order. Pass test[train.columns].")
    if new.shape[1] != old.shape[1] or len(classes.codes) != len(old) or (classes.codes < 0).any():
        raise FormulapiError("`test` must have the columns of `train`, and `cl` a class for each row of `train`.")
    k = whole_number("k", k, 1, len(old))
    votes = _votes(old, new, classes.codes, len(classes.levels), k)
    total, most = votes.sum(axis=1), votes.max(axis=1)
    least = (l + total - k) * (whole_number("l", l, 0) > 0)
    # Doubt leads at first. In R the classes without a vote tie with it, which uses up random numbers.
    codes = _largest_at_random(np.column_stack([np.maximum(least - 1, 0), votes]), 0, l) - 1
    found = Votes(TextCategorical.from_codes(codes, list(classes.levels)))
    found.prob = most / total if prob else None
    return found


def _points(name: str, given: Any, width: int = 1) -> Floats:
    """A vector is one column of `train`, and so one row of a `test` that has several."""
    try:
        points = np.asarray(given.to_numpy() if hasattr(given, "to_numpy") else given, float)
    except (TypeError, ValueError):
        points = np.array(np.nan)
    if points.ndim > 2 or not points.size or not (np.abs(points) < 1e150).all():
        raise FormulapiError(f"`{name}` must be a matrix of finite numbers. Drop missing rows, and code factors.")
    return points if points.ndim == 2 else points.reshape((-1, 1) if width == 1 else (1, -1))


def _votes(old: Floats, new: Floats, codes: Integers, count: int, k: int) -> Floats:
    """For each new row, its neighbours in each class."""
    votes, open_rows = np.zeros((len(new), count)), np.arange(len(new))
    if old.shape[1] <= _TREE_COLUMNS and k < len(old):
        distances, places = spatial.KDTree(old, balanced_tree=False).query(new, k + 1)
        np.add.at(votes, (open_rows[:, None], codes[places[:, :k]]), 1)
        open_rows = np.flatnonzero(distances[:, k] <= distances[:, k - 1] * (1 + _NEAR_DISTANCE))
    centre = old.mean(axis=0)
    centred = old - centre
    lengths = np.einsum("ij,ij->i", centred, centred)
    for rows in np.array_split(open_rows, 1 + len(open_rows) * len(old) // _BLOCK_NUMBERS):
        # One product finds the candidates, whose distances are then worked out exactly.
        rough = lengths - 2 * (own := new[rows] - centre) @ centred.T
        lengths_of_new, last = np.square(own).sum(axis=1), np.partition(rough, k - 1, axis=1)[:, k - 1]
        reach = last + _NEAR_DISTANCE * (last + lengths_of_new) + 1e-10 * (lengths.max() + lengths_of_new)
        row, place = np.nonzero(rough <= reach[:, None])
        squares = np.square(new[rows[row]] - old[place]).sum(axis=1)
        order, starts = np.lexsort((squares, row)), np.searchsorted(row, row)
        squares, place, has_room = squares[order], place[order], np.arange(len(row)) - starts < 2 * k - 1
        is_near = squares <= squares[starts + k - 1] * (1 + np.where(has_room, _NEAR_DISTANCE, _TIED_DISTANCE))
        votes[rows] = np.bincount((row * count + codes[place])[is_near], minlength=len(rows) * count).reshape(-1, count)
    return votes
